import { execFile } from "node:child_process";
import { lstatSync, rmdirSync } from "node:fs";
import { promisify } from "node:util";
import { peek } from "./files.ts";

/** A command line has a limit on its length. */
const AT_ONCE = 500;

/** `rm` is several times faster than Node's own on a large tree. Some tools, such as Go, leave folders read-only. */
export async function removeFolders(...folders: string[]): Promise<void> {
  const script = 'rm -rf "$@" 2>/dev/null || { chmod -R u+w "$@" 2>/dev/null; rm -rf "$@"; }';
  const isEmptied = (folder: string) => peek(() => rmdirSync(folder) ?? true);
  const left = folders.filter((path) => lstatSync(path, { throwIfNoEntry: false }) && !isEmptied(path));
  for (let at = 0; at < left.length; at += AT_ONCE)
    await promisify(execFile)("/bin/sh", ["-c", script, "sh", ...left.slice(at, at + AT_ONCE)]);
}
