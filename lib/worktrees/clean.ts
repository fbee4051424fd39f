import { lstatSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Repo } from "../git/repo.ts";
import { localPath } from "../git/repo.ts";
import { namesIn, peek, readText, realPath } from "../os/files.ts";
import { isAlive } from "../os/processes.ts";
import { removeFolders } from "../os/remove.ts";
import { projectHome, worktreeHome } from "../project/forge-home.ts";
import { readRunTotals, runJournalFile } from "../project/journal.ts";
import { noteFile, readWorktrees, type Worktree } from "../project/worktree-notes.ts";
import { LIMITS } from "../rules/limits.ts";
import { sum, unique } from "../rules/lists.ts";
import { CACHES } from "./caches.ts";
import { outputFolder } from "./commands.ts";
import { takeIdle } from "./pool.ts";

// Freeing the disk. None of this holds work.

function bytesIn(folder: string): number {
  const names = peek(() => readdirSync(folder, { recursive: true, encoding: "utf8" })) ?? [];
  return sum([folder, ...names.map((name) => join(folder, name))].map((path) => peek(() => lstatSync(path).size) ?? 0));
}

/** The logs, newest first, but for those of a run that is unfinished, or of an attempt that is to go on. */
function spareLogs(repo: Repo): string[] {
  const logs = localPath(repo, "logs");
  const inUse = readWorktrees(repo).flatMap(({ child, progress }) => [
    child?.call?.folder ?? "",
    ...Object.values(progress?.calls ?? {}),
  ]);
  const unfinished = readRunTotals(runJournalFile(repo)).run;
  const runs = namesIn(logs)
    .filter((name) => name !== "output" && name !== unfinished)
    .map((name) => join(logs, name));
  const outputs = namesIn(outputFolder(repo)).map((name) => join(outputFolder(repo), name));
  const changedMs = new Map([...runs, ...outputs].map((path) => [path, peek(() => statSync(path).mtimeMs) ?? 0]));
  return [...changedMs.keys()]
    .filter((path) => !inUse.some((call) => call.startsWith(`${path}/`)))
    .sort((a, b) => (changedMs.get(b) ?? 0) - (changedMs.get(a) ?? 0));
}

/** Keeps the newest logs that fit in the limit. */
export async function trimLogs(repo: Repo): Promise<void> {
  let total = 0;
  const excess = spareLogs(repo).filter((path) => {
    total += total > LIMITS.logBytes ? 0 : bytesIn(path);
    return total > LIMITS.logBytes;
  });
  await removeFolders(...excess);
}

/** The idle worktrees in one folder: the names that git knows them by, and all that has to go with them. */
function spareWorktreesIn(repo: Repo, home: string, noted: readonly Worktree[]) {
  const isNoted = (name: string) => noted.some(({ root }) => [root, `${root}.box`].includes(join(home, name)));
  const spare = namesIn(home).filter((name) => /^slot-|\.trash$/.test(name) && !isNoted(name));
  const registered = namesIn(join(repo.common, "worktrees")).filter(
    (name) => readText(join(repo.common, "worktrees", name, "gitdir"))?.startsWith(`${home}/slot-`) && !isNoted(name),
  );
  const notes = registered.flatMap((name) => [join(repo.common, "worktrees", name), noteFile(repo, name, "left")]);
  return { registered, paths: [...spare.map((name) => join(home, name)), ...notes] };
}

/** Removes the pool, the logs and the caches. Returns how many worktrees it removed, and how many are in use. */
export async function clean(repo: Repo): Promise<{ removed: number; kept: number }> {
  // Worktrees are under forge's own home too, if FORGE_HOME has been set to its usual place.
  const homes = unique([worktreeHome(repo), realPath(projectHome(repo))]);
  while (takeIdle(repo));
  const noted = readWorktrees(repo);
  const isBusy = noted.some(({ holder }) => typeof holder === "object" && isAlive(holder));
  const spare = homes.map((home) => spareWorktreesIn(repo, home, noted));
  const cachesIn = (home: string) => namesIn(home).flatMap((name) => (name.startsWith(CACHES) ? join(home, name) : []));
  const caches = [...homes.flatMap(cachesIn), localPath(repo, "cache")];
  await removeFolders(...spare.flatMap(({ paths }) => paths), ...(isBusy ? [] : [...caches, ...spareLogs(repo)]));
  return { removed: sum(spare.map(({ registered }) => registered.length)), kept: noted.length };
}
