import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** `rm` is several times faster than Node's own on a large tree. Some tools, such as Go, leave folders read-only. */
export async function removeFolders(...folders: string[]): Promise<void> {
  await promisify(execFile)("/bin/sh", [
    "-c",
    'rm -rf "$@" 2>/dev/null || { chmod -R u+w "$@"; rm -rf "$@"; }',
    "sh",
    ...folders,
  ]);
}
