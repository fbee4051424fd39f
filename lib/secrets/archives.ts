import { spawnSync } from "node:child_process";
import { brotliDecompressSync, constants, gunzipSync, inflateRawSync, inflateSync } from "node:zlib";
import { codeOf } from "../os/files.ts";
import { LIMITS } from "../rules/limits.ts";

// Unpacking what a file holds, so that it can be searched. Packed data is found by its first bytes, wherever in the
// file those stand. That covers an archive in an archive, and tar and its like, which store their files as they are.

export const CANNOT_BE_OPENED = Symbol("cannot be opened");
type Unpacked = Buffer | typeof CANNOT_BE_OPENED;

interface Format {
  magic: Buffer;
  /** Throws if it is not of this format after all, is damaged, or would grow past `most` bytes. */
  unpack(bytes: Buffer, most: number): Buffer;
}

/** A file that is cut short gives as much as it has. */
const upTo = (most: number) => ({ maxOutputLength: most, finishFlush: constants.Z_SYNC_FLUSH });

const [STORED, DEFLATED] = [0, 8];

function zipEntry(bytes: Buffer, most: number): Buffer {
  const isEncrypted = bytes.readUInt16LE(6) & 1;
  const method = bytes.readUInt16LE(8);
  const data = bytes.subarray(30 + bytes.readUInt16LE(26) + bytes.readUInt16LE(28));
  if (isEncrypted || (method !== STORED && method !== DEFLATED)) throw new Error("This entry cannot be read.");
  return method === STORED ? Buffer.alloc(0) : inflateRawSync(data, upTo(most));
}

/** These programs complain of whatever follows their data, so their output counts for more than their status. */
const byProgram = (program: string) => (input: Buffer, most: number) => {
  const { stdout, status, signal } = spawnSync(program, ["-dc"], { input, maxBuffer: most, timeout: 60_000 });
  if (signal || !stdout || stdout.length > most || (status !== 0 && stdout.length === 0))
    throw new Error(`${program} cannot read this.`);
  return stdout;
};

function unknownFormat(): never {
  throw new Error("forge has no way to read this.");
}

const hex = (digits: string) => Buffer.from(digits, "hex");

const FORMATS: Format[] = [
  { magic: hex("1f8b08"), unpack: (bytes, most) => gunzipSync(bytes, upTo(most)) },
  { magic: hex("504b0304"), unpack: zipEntry },
  { magic: hex("fd377a585a00"), unpack: byProgram("xz") },
  { magic: hex("28b52ffd"), unpack: byProgram("zstd") },
  ...[..."123456789"].map((level) => ({ magic: Buffer.from(`BZh${level}1AY&SY`), unpack: byProgram("bzip2") })),
  // 7-Zip and RAR.
  { magic: hex("377abcaf271c"), unpack: unknownFormat },
  { magic: hex("526172211a07"), unpack: unknownFormat },
];

/** zlib's own format has too short a mark to be looked for everywhere. git's objects begin with it, and so do a PDF's streams. */
function zlibStarts(bytes: Buffer): number[] {
  const streams = ["stream\n", "stream\r\n"].flatMap((word) =>
    [...placesOf(bytes, word)].map((at) => at + word.length),
  );
  return [0, ...streams].filter(
    (at) => at + 2 < bytes.length && bytes[at] === 0x78 && bytes.readUInt16BE(at) % 31 === 0,
  );
}

/** gzip and zip, once they are written in base64. */
const IN_BASE64 = ["H4sI", "UEsDB"];

function* placesOf(bytes: Buffer, magic: Buffer | string): Generator<number> {
  for (let at = bytes.indexOf(magic); at >= 0; at = bytes.indexOf(magic, at + 1)) yield at;
}

function base64At(bytes: Buffer, start: number): Buffer {
  let end = start;
  while (end < bytes.length && /[\w+/\r\n-]/.test(String.fromCharCode(bytes[end] ?? 0))) end++;
  return Buffer.from(bytes.toString("latin1", start, end), "base64");
}

interface Part {
  unpack(most: number): Buffer;
  /** It is no chance likeness, so it matters if it cannot be read. */
  isCertain: boolean;
}

function* partsOf(bytes: Buffer): Generator<Part> {
  for (const { magic, unpack } of FORMATS) {
    // Each entry of a zip file has a mark of its own, with a small version number behind it.
    const isZipEntry = (at: number) => unpack === zipEntry && bytes.indexOf(magic) === 0 && bytes[at + 5] === 0;
    for (const at of placesOf(bytes, magic))
      yield { unpack: (most) => unpack(bytes.subarray(at), most), isCertain: at === 0 || isZipEntry(at) };
  }
  for (const at of zlibStarts(bytes))
    yield { unpack: (most) => inflateSync(bytes.subarray(at), upTo(most)), isCertain: false };
  // Brotli has no mark at all. Anything else fails within its first bytes.
  if (bytes.length > 0)
    yield { unpack: (most) => brotliDecompressSync(bytes, { maxOutputLength: most }), isCertain: false };
  for (const mark of IN_BASE64)
    for (const at of placesOf(bytes, mark))
      if (!/[\w+/]/.test(bytes.toString("latin1", at - 1, at)))
        yield { unpack: () => base64At(bytes, at), isCertain: false };
}

/** All that is packed in `bytes`, at any depth. `CANNOT_BE_OPENED` stands for a part that is unreadable, or past a limit. */
export function* unpacked(
  bytes: Buffer,
  left = { bytes: LIMITS.unpackedBytes as number },
  depth = 1,
): Generator<Unpacked> {
  for (const { unpack, isCertain } of partsOf(bytes)) {
    if (left.bytes <= 0) return;
    let content: Buffer;
    try {
      content = unpack(left.bytes);
    } catch (error) {
      const isTooLarge = codeOf(error) === "ERR_BUFFER_TOO_LARGE";
      if (isCertain || isTooLarge) yield CANNOT_BE_OPENED;
      if (isTooLarge) left.bytes = 0;
      continue;
    }
    // Each part costs something, so that countless empty ones come to an end too.
    left.bytes -= content.length + 1024;
    yield content;
    if (left.bytes <= 0 || depth > LIMITS.archiveDepth) yield CANNOT_BE_OPENED;
    else yield* unpacked(content, left, depth + 1);
  }
}
