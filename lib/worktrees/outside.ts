// What `setup` has left outside the worktree: in the checks' home, their /tmp and their TMPDIR. A check may change all
// of that, so a copy is kept, and each check starts from the copy.

import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { copyFolder } from "../os/disk.ts";
import { namesIn } from "../os/files.ts";
import { removeFolders } from "../os/remove.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { boxOf } from "../project/worktree-notes.ts";
import type { CommandRunner } from "./command-runner.ts";
import { quartersOf } from "./grant.ts";
import type { Inventory } from "./inventory.ts";
import { compareWith, takeInventory } from "./inventory.ts";

const copiesOf = (worktree: Worktree) => join(boxOf(worktree), "as-set-up");

const placesOf = (worktree: Worktree) => [
  { folder: quartersOf(worktree, "setup"), copy: join(copiesOf(worktree), "quarters") },
  { folder: worktree.scratch, copy: join(copiesOf(worktree), "scratch") },
];

export const clearOutside = (worktree: Worktree): Promise<void> =>
  removeFolders(copiesOf(worktree), ...placesOf(worktree).map(({ folder }) => folder));

/** Returns the inventory of each place, or nothing if one cannot be copied. */
export async function keepOutside({ secrets }: CommandRunner, worktree: Worktree): Promise<Inventory[] | undefined> {
  const inventories: Inventory[] = [];
  for (const { folder, copy } of placesOf(worktree)) {
    const inventory = takeInventory(folder, namesIn(folder));
    // The copies of the person's settings are written anew for each child.
    for (const { name } of secrets.settings) delete inventory[join("home", name)];
    inventories.push(inventory);
    if (Object.keys(inventory).length === 0) continue;
    mkdirSync(copiesOf(worktree), { recursive: true });
    if (!(await copyFolder(folder, copy))) return undefined;
  }
  return inventories;
}

export async function restoreOutside(worktree: Worktree, inventories: readonly Inventory[]): Promise<void> {
  for (const [index, { folder, copy }] of placesOf(worktree).entries()) {
    const { added, isIntact } = compareWith(inventories[index] ?? {}, folder, namesIn(folder));
    await removeFolders(...(isIntact ? added.map((path) => join(folder, path)) : [folder]));
    if (!isIntact && existsSync(copy)) await copyFolder(copy, folder);
  }
}
