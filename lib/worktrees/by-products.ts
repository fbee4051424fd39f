// What the project's commands build in a worktree, and git does not ignore.

import { gitList } from "../git/git.ts";
import { localPath, type Repo } from "../git/repo.ts";
import { readJson, writeWhole } from "../os/files.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { builtEntries } from "../rules/review/by-products.ts";
import { placeOf } from "./snapshot.ts";

const MOST_REMEMBERED = 5000;

export async function unignoredEntries(repo: Repo, worktree: Worktree): Promise<string[]> {
  return builtEntries(await gitList(placeOf(repo, worktree), ["ls-files", "-z", "--others", "--exclude-standard"]));
}

const fileOf = (repo: Repo) => localPath(repo, "cache", "by-products.json");

/** What `test` and `smoke` have been seen to leave on base. */
export const knownByProducts = (repo: Repo): string[] => readJson<string[]>(fileOf(repo)) ?? [];

export function noteByProducts(repo: Repo, entries: readonly string[]): void {
  const known = new Set(knownByProducts(repo));
  if (entries.every((entry) => known.has(entry))) return;
  writeWhole(fileOf(repo), JSON.stringify([...new Set([...known, ...entries])].slice(-MOST_REMEMBERED)));
}
