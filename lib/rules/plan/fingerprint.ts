import type { CardFile } from "../generated/formats.ts";

/** `forge next` seldom hashes anything, so crypto is loaded at the first call. */
export const digest = (value: unknown, length = 16): string =>
  process
    .getBuiltinModule("node:crypto")
    .createHash("sha256")
    .update(JSON.stringify(value))
    .digest("hex")
    .slice(0, length);

/** The same for the same edit of the same files, whichever commit it was made on. */
export function changeDigest(changes: readonly { path: string; mode: string; oid: string; oldOid: string }[]): string {
  return digest(changes.map(({ path, mode, oldOid, oid }) => [path, mode, oldOid, oid]));
}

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
