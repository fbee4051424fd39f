import type { Stats } from "node:fs";
import { existsSync, lstatSync, readdirSync } from "node:fs";
import { dirname } from "node:path";
import { peek } from "../os/files.ts";

// The files of a worktree that git does not track, as `setup` left them, so that it can be put back to just that.

/** By path, each file's size, time and mode. A folder has "". */
export type Inventory = Record<string, string>;

export function signatureOf(stats: Stats): string {
  return stats.isDirectory() ? "" : `${stats.size} ${stats.mtimeMs} ${stats.mode}`;
}

/** Goes into a folder only if `visit` says so. */
function walk(root: string, paths: readonly string[], visit: (path: string, signature: string) => boolean): void {
  for (const path of paths) {
    const stats = lstatSync(`${root}/${path}`, { throwIfNoEntry: false });
    if (!stats || !visit(path, signatureOf(stats)) || !stats.isDirectory()) continue;
    const names = peek(() => readdirSync(`${root}/${path}`)) ?? [];
    walk(
      root,
      names.map((name) => `${path}/${name}`),
      visit,
    );
  }
}

export function takeInventory(root: string, paths: readonly string[]): Inventory {
  const inventory: Inventory = {};
  for (const path of paths)
    for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) inventory[folder] = "";
  walk(root, paths, (path, signature) => {
    inventory[path] = signature;
    return true;
  });
  return inventory;
}

/** `paths` are all that git does not track now. Returns what has been added, and whether the rest is as it was. */
export function compareWith(
  inventory: Inventory,
  root: string,
  paths: readonly string[],
): { added: string[]; isIntact: boolean } {
  const added: string[] = [];
  let unchanged = 0;
  walk(root, paths, (path, signature) => {
    const isKnown = Object.hasOwn(inventory, path);
    if (!isKnown) added.push(path);
    else if (signature !== "" && signature === inventory[path]) unchanged += 1;
    return isKnown;
  });
  const known = Object.entries(inventory);
  const hasAllFolders = () => known.every(([path, signature]) => signature !== "" || existsSync(`${root}/${path}`));
  return { added, isIntact: unchanged === known.filter(([, signature]) => signature !== "").length && hasAllFolders() };
}
