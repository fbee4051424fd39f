import { execFile, spawn } from "node:child_process";
import { lstatSync, renameSync, rmdirSync } from "node:fs";
import { promisify } from "node:util";
import { peek, unlessMissing } from "./files.ts";

/** Some tools, such as Go, leave folders read-only. */
const REMOVE = ["-c", 'rm -rf "$@" 2>/dev/null || { chmod -R u+w "$@" 2>/dev/null; rm -rf "$@"; }', "sh"];
/** A command line has a limit on its length. */
const AT_ONCE = 500;

/** `rm` is several times faster than Node's own on a large tree. */
export async function removeFolders(...folders: string[]): Promise<void> {
  const isEmptied = (folder: string) => peek(() => rmdirSync(folder) ?? true);
  const left = folders.filter((path) => lstatSync(path, { throwIfNoEntry: false }) && !isEmptied(path));
  for (let at = 0; at < left.length; at += AT_ONCE)
    await promisify(execFile)("/bin/sh", [...REMOVE, ...left.slice(at, at + AT_ONCE)]);
}

/** The folder is gone from its place at once, and from the disk a little later, whether or not forge is still there. */
export function discardFolder(folder: string): void {
  const aside = `${folder}.${process.pid}-${Date.now()}.trash`;
  if (!unlessMissing(() => renameSync(folder, aside) ?? true)) return;
  spawn("/bin/sh", [...REMOVE, aside], { cwd: "/", detached: true, stdio: "ignore" })
    .on("error", () => {})
    .unref();
}
