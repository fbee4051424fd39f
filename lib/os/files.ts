import {
  appendFileSync,
  closeSync,
  fsyncSync,
  linkSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { refuse } from "../rules/refusal.ts";

export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

/** Whether Node or git says so. A cap on the size of files comes to the same. */
export const isDiskFull = (error: unknown): boolean =>
  error instanceof Error &&
  /ENOSPC|EDQUOT|EFBIG|SIGXFSZ|No space left on device|quota exceeded|Out of diskspace/i.test(error.message);

export function unlessMissing<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

export const readText = (file: string): string | undefined => unlessMissing(() => readFileSync(file, "utf8"));

export const namesIn = (folder: string): string[] => unlessMissing(() => readdirSync(folder)) ?? [];

/** For forge's own local files, which only a power cut can leave half written. */
export function readJson<Value>(file: string): Value | undefined {
  const text = readText(file);
  try {
    return text === undefined ? undefined : (JSON.parse(text) as Value);
  } catch {
    return refuse(`${file} is damaged.`, "Make sure that no forge is running here, and delete that file.");
  }
}

export const jsonFilesIn = <Value>(folder: string): Value[] =>
  namesIn(folder).flatMap((name) => (name.endsWith(".json") ? (readJson<Value>(join(folder, name)) ?? []) : []));

interface WriteOptions {
  /** Fail with EEXIST rather than replace a file. */
  exclusive?: boolean;
  /** Survive a power cut too, at the price of a disk flush. */
  durable?: boolean;
  mode?: number;
}

/** Readers see the whole file or none of it, even if forge is killed or the disk is full. */
export function writeWhole(
  file: string,
  content: string | Uint8Array,
  { exclusive, durable, mode }: WriteOptions = {},
): void {
  mkdirSync(dirname(file), { recursive: true });
  const partial = join(dirname(file), `.${basename(file)}.${process.pid}.tmp`);
  try {
    const fd = openSync(partial, "w", mode);
    try {
      writeFileSync(fd, content);
      if (durable) fsyncSync(fd);
    } finally {
      closeSync(fd);
    }
    (exclusive ? linkSync : renameSync)(partial, file);
  } finally {
    rmSync(partial, { force: true });
  }
}

/** False when the file is already there. */
export function createNew(file: string, content: string, durable = false): boolean {
  try {
    writeWhole(file, content, { exclusive: true, durable });
    return true;
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    throw error;
  }
}

/**
 * Writes a file that only its owner can read, under a folder in which a sandboxed child may have left links. It removes
 * any link on the way, because one could lead to the person's own files. Returns the file's path.
 */
export function writeInside(folder: string, name: string, content: string): string {
  const file = join(folder, name);
  let step = folder;
  for (const part of dirname(name).split("/")) {
    step = join(step, part);
    if (lstatSync(step, { throwIfNoEntry: false })?.isDirectory() === false) rmSync(step);
  }
  mkdirSync(dirname(file), { recursive: true });
  const partial = `${file}.${process.hrtime.bigint()}.tmp`;
  writeFileSync(partial, content, { flag: "wx", mode: 0o600 });
  if (lstatSync(file, { throwIfNoEntry: false })?.isDirectory()) rmSync(file, { recursive: true });
  renameSync(partial, file);
  return file;
}

/** Appends to a file that only its owner can read. */
export function appendPrivately(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  appendFileSync(file, text, { mode: 0o600 });
}

/** A path as a person types it in a file of settings, which may begin with their home. */
export const expandedPath = (from: string, path: string): string =>
  resolve(from, path.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, homedir()));

export function isInside(folder: string, path: string): boolean {
  const from = relative(folder, path);
  return from !== ".." && !from.startsWith("../") && !isAbsolute(from);
}

/** Where a path really leads. Each `..` applies after the links before it, as in the kernel, and a link may dangle. */
export function realPath(path: string, hops = 0): string {
  try {
    return realpathSync.native(path);
  } catch {
    const here = join(realPath(dirname(path), hops), basename(path));
    try {
      const target = readlinkSync(here);
      return hops > 40 ? here : realPath(isAbsolute(target) ? target : `${dirname(here)}/${target}`, hops + 1);
    } catch {
      return here;
    }
  }
}

/** For what is none of forge's own: it may be gone, unreadable, or of another kind than its name suggests. */
export function peek<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export const peekFile = (file: string): string | undefined => peek(() => readFileSync(file, "utf8"));

/** The first bytes of a file, however large it is. */
export function startOf(file: string, count: number): Buffer {
  const bytes = Buffer.alloc(count);
  const fd = openSync(file, "r");
  try {
    return bytes.subarray(0, readSync(fd, bytes));
  } finally {
    closeSync(fd);
  }
}
