// Keeping the files that a move replaces, and putting them back. That takes no filter, and as a rule no space on the disk.

import { copyFileSync, linkSync, lstatSync, mkdirSync, readlinkSync, rmdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { peek, unlessMissing } from "../os/files.ts";

export const statsOf = (file: string) => unlessMissing(() => lstatSync(file));

/** Innermost first. */
const foldersAbove = (path: string): string[] =>
  dirname(path) === "." ? [] : [dirname(path), ...foldersAbove(dirname(path))];

/** A path that leads through a link names some other file, which must be left alone. */
const isBehindFile = (root: string, path: string) =>
  foldersAbove(path)
    .reverse()
    .some((folder) => statsOf(join(root, folder))?.isDirectory() === false);

export const statsInside = (root: string, path: string) =>
  isBehindFile(root, path) ? undefined : statsOf(join(root, path));

/** git removes a file before it writes the new one, so a hard link keeps the old bytes. A folder is made empty. */
export function duplicate(source: string, target: string): void {
  const stats = lstatSync(source);
  mkdirSync(stats.isDirectory() ? target : dirname(target), { recursive: true });
  if (stats.isSymbolicLink()) symlinkSync(readlinkSync(source, "buffer"), target);
  if (!stats.isFile()) return;
  try {
    linkSync(source, target);
  } catch {
    // A linked worktree can be on another disk than its repository.
    copyFileSync(source, target);
  }
}

/** Removes the file, if there is one, and the folders that are empty without it. */
export function removeWithFolders(root: string, path: string): void {
  if (isBehindFile(root, path)) return;
  if (statsOf(join(root, path))?.isDirectory() === false) rmSync(join(root, path));
  const folders = [path, ...foldersAbove(path)].map((folder) => join(root, folder));
  // Like git, this spares the folder that the person's shell is in.
  for (const folder of folders) if (folder !== peek(process.cwd)) peek(() => rmdirSync(folder));
}

/** Returns false if something else stands in the original's place. */
export function restore(original: string, root: string, path: string): boolean {
  const kept = statsOf(original);
  if (!kept) return true;
  if (isBehindFile(root, path)) return false;
  const present = statsOf(join(root, path));
  if (present) return present.isDirectory() === kept.isDirectory();
  duplicate(original, join(root, path));
  return true;
}
