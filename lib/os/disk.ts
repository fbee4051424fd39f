import { execFile } from "node:child_process";
import { statfsSync } from "node:fs";
import { promisify } from "node:util";
import type { DiskSpace } from "../rules/review/environment.ts";
import { isDiskFull } from "./files.ts";

/**
 * `to` must not exist. Unlike Node's own copy, `cp` keeps exact times, and shares blocks where the file system can.
 * Returns false if the copy is not whole, as when a command has left a file that nobody may read.
 */
export const copyFolder = (from: string, to: string): Promise<boolean> =>
  promisify(execFile)("cp", ["-a", from, to]).then(
    () => true,
    (error) => (isDiskFull(error) ? Promise.reject(error) : false),
  );

export function roomAt(folder: string): DiskSpace {
  const { bsize, blocks, bavail, files, ffree } = statfsSync(folder);
  // A file system that makes its inodes as it needs them reports none at all.
  return { folder, bytes: blocks * bsize, freeBytes: bavail * bsize, hasFreeInodes: files === 0 || ffree > 16 };
}
