import {
  closeSync,
  fsyncSync,
  linkSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { refuse } from "../rules/refusal.ts";

export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

/** Whether Node or git says so. */
export const isDiskFull = (error: unknown): boolean =>
  error instanceof Error &&
  /ENOSPC|EDQUOT|No space left on device|quota exceeded|Out of diskspace/i.test(error.message);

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

export function isInside(folder: string, path: string): boolean {
  const from = relative(folder, path);
  return from !== ".." && !from.startsWith("../") && !isAbsolute(from);
}
