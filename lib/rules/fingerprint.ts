import { createHash } from "node:crypto";
import type { CardFile } from "./generated/formats.ts";

export const digest = (value: unknown, length = 16): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, length);

/** What a receipt vouches for. The order of these fields is part of the stored format. */
export function fingerprint(card: CardFile): string {
  return digest([
    card.goal ?? null,
    card.kind,
    card.acceptance,
    card.must_not_break,
    card.allow,
    card.forbid,
    card.verify,
  ]);
}
