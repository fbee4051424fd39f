import type { Span } from "../rules/secrets/disguises.ts";
import { CANNOT_BE_OPENED, unpacked } from "./archives.ts";
import type { Secrets } from "./secrets.ts";

// Searching one file to its end, and all that is packed in it.

export interface Find extends Span {
  /** One of this machine's values, something in the shape of a secret, or an archive that may hide either. */
  kind: "value" | "shape" | "sealed";
  /** It is inside an archive, so the span is the whole file. */
  isPacked?: boolean;
}

/** A file is searched in pieces, since the search takes many times its text in memory. They overlap by more than any key. */
const PIECE_BYTES = 2 * 1024 * 1024;
const OVERLAP_BYTES = 64 * 1024;

function spansIn(bytes: Buffer, find: (text: string) => Span[]): Span[] {
  const spans: Span[] = [];
  for (let from = 0; from === 0 || from + OVERLAP_BYTES < bytes.length; from += PIECE_BYTES) {
    const piece = bytes.toString("latin1", from, from + PIECE_BYTES + OVERLAP_BYTES);
    for (const { name, start, end } of find(piece)) spans.push({ name, start: from + start, end: from + end });
  }
  return spans;
}

function packedFind(bytes: Buffer, { findKnown }: Secrets): Find | undefined {
  const whole = { start: 0, end: bytes.length, isPacked: true };
  let sealed: Find | undefined;
  for (const content of unpacked(bytes)) {
    if (content === CANNOT_BE_OPENED) {
      sealed = { ...whole, kind: "sealed", name: "an archive that could not be searched" };
      continue;
    }
    const [known] = spansIn(content, findKnown);
    if (known) return { ...whole, kind: "value", name: known.name };
  }
  return sealed;
}

/** `isAllowed` says that a person has listed the file under `allow_secrets`, which excuses all but this machine's values. */
export function findInFile(bytes: Buffer, secrets: Secrets, isAllowed: boolean): Find[] {
  const findLikely = (text: string) => secrets.findPatterns(text).filter(({ isDoubtful }) => !isDoubtful);
  const packed = packedFind(bytes, secrets);
  const values = spansIn(bytes, secrets.findKnown).map((span): Find => ({ ...span, kind: "value" }));
  const shapes = isAllowed ? [] : spansIn(bytes, findLikely).map((span): Find => ({ ...span, kind: "shape" }));
  return [...values, ...shapes, ...(packed && (packed.kind === "value" || !isAllowed) ? [packed] : [])];
}
