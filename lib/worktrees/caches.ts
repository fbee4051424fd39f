// The download caches. The pool shares one set, which any agent can write, so no verdict may rest on it. A clean room
// gets its own copy of the trusted set, which only base's code has ever written.

import { existsSync, lstatSync, mkdirSync, renameSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { ECOSYSTEMS, ofAllEcosystems } from "../ecosystems/all.ts";
import { commitOf } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { codeTree } from "../git/trees.ts";
import { runCommand } from "../os/command.ts";
import { copyFolder } from "../os/disk.ts";
import { namesIn, peek, realPath } from "../os/files.ts";
import { discardFolder, removeFolders } from "../os/remove.ts";
import { worktreeHome } from "../project/forge-home.ts";
import { withLock } from "../project/lock.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { boxOf, readWorktrees } from "../project/worktree-notes.ts";
import { DOWNLOAD_CACHES } from "../sandbox/home.ts";
import { IS_MAC } from "../sandbox/policy.ts";
import { lastDisagreement } from "./pool.ts";

/** Every set is a folder beside the worktrees, whose name begins with this. */
export const CACHES = "caches";
const TRUSTED = `${CACHES}-trusted`;
/** The set of the last green clean room, followed by its code tree. It is trusted once that code is base's. */
const WAITING = `${CACHES}-for-`;
const POOL = `${CACHES}-pool-`;

const folderOf = (repo: Repo, name: string) => join(worktreeHome(repo), name);

function poolsSet(repo: Repo): string {
  const disagreement = lastDisagreement(repo);
  return folderOf(repo, disagreement ? POOL + disagreement.code : CACHES);
}

/** The worktree's own set, or a link to the pool's. */
const setOf = (worktree: Worktree) => join(boxOf(worktree), CACHES);

/** Some tools write a cache's path into it. Linux shows every set at one path, and a Mac cannot. */
const COPIED = DOWNLOAD_CACHES.filter((name) => !IS_MAC || !ofAllEcosystems("fixedCaches").includes(name));

/** Gives each cache that is empty a copy of the trusted one. */
async function fillFromTrusted(repo: Repo, set: string): Promise<void> {
  const trusted = folderOf(repo, TRUSTED);
  const isDue = (name: string) => namesIn(join(trusted, name)).length > 0 && namesIn(join(set, name)).length === 0;
  if (!COPIED.some(isDue)) return;
  await withLock(repo, CACHES, async () => {
    for (const name of COPIED.filter(isDue)) {
      // The copy is made where no child can reach it, and half a copy never takes a cache's place.
      const copy = folderOf(repo, `${CACHES}-copy`);
      await removeFolders(copy);
      const isWhole = await copyFolder(join(trusted, name), copy);
      if (isWhole && isInPlace(set, name)) peek(() => renameSync(copy, join(set, name)));
    }
  });
}

/** A child may have put a link on the way to a cache, and nothing is ever written through that. */
const isInPlace = (set: string, name: string) => realPath(dirname(join(set, name))) === dirname(join(set, name));

async function trustWhatHasLanded(repo: Repo): Promise<void> {
  const head = namesIn(worktreeHome(repo)).some((name) => name.startsWith(WAITING)) && (await commitOf(repo, "HEAD"));
  if (!head) return;
  const landed = folderOf(repo, WAITING + (await codeTree(repo, head)));
  await withLock(repo, CACHES, async () => {
    if (!existsSync(landed)) return;
    discardFolder(folderOf(repo, TRUSTED));
    renameSync(landed, folderOf(repo, TRUSTED));
  });
}

export interface Caches {
  /** Where the set is, and where a child finds it. */
  source: string;
  seenAt: string;
}

export async function provideCaches(repo: Repo, worktree: Worktree): Promise<Caches> {
  const own = setOf(worktree);
  if (!lstatSync(own, { throwIfNoEntry: false })) {
    mkdirSync(worktree.isClean ? own : dirname(own), { recursive: true });
    if (!worktree.isClean) symlinkSync(poolsSet(repo), own);
    await trustWhatHasLanded(repo);
  }
  const source = realPath(own);
  const seenAt = IS_MAC ? own : folderOf(repo, CACHES);
  for (const folder of [source, seenAt]) mkdirSync(folder, { recursive: true });
  for (const name of DOWNLOAD_CACHES.filter((name) => isInPlace(source, name)))
    peek(() => mkdirSync(join(source, name), { recursive: true }));
  await fillFromTrusted(repo, source);
  return { source, seenAt };
}

/** With its next child, a kept worktree gets the set that the pool has by then. */
export async function rejoinPoolsCaches(worktree: Worktree): Promise<void> {
  if (!worktree.isClean) await removeFolders(setOf(worktree));
}

/** A later commit may no longer build what this one has installed, and must not find it there. */
async function removeOwnBuilds(set: string): Promise<void> {
  const marks = ECOSYSTEMS.flatMap(({ marksOwnBuild }) => (marksOwnBuild ? ["-o", "-name", marksOwnBuild] : []));
  const search = ["find", set, "(", ...marks.slice(1), ")", "-print0"];
  const { output } = await runCommand(search, { cwd: set, env: process.env, timeoutMs: 60_000 });
  const found = output.split("\0").filter((path) => path.startsWith(`${set}/`));
  await removeFolders(...found.map((mark) => dirname(mark)).filter((folder) => folder !== set));
}

/** Keeps what a green clean room has downloaded. One that goes on to the pool keeps its own set as well. */
export async function keepCaches(repo: Repo, worktree: Worktree, joinsPool: boolean): Promise<void> {
  const own = setOf(worktree);
  if (!DOWNLOAD_CACHES.some((name) => namesIn(join(own, name)).length > 0)) return;
  const kept = joinsPool ? `${own}.copy` : own;
  if (joinsPool && !(await copyFolder(own, kept))) return;
  await removeOwnBuilds(kept);
  const waiting = folderOf(repo, WAITING + (await codeTree(repo, worktree.start)));
  await withLock(repo, CACHES, async () => {
    for (const name of namesIn(worktreeHome(repo)))
      if (name.startsWith(WAITING) && !name.endsWith(".trash")) discardFolder(folderOf(repo, name));
    renameSync(kept, waiting);
  });
}

/** Removes the sets that the pool has given up, unless a worktree in use still has one. */
export async function trimCaches(repo: Repo): Promise<void> {
  const inUse = [poolsSet(repo), ...readWorktrees(repo).map((worktree) => realPath(setOf(worktree)))];
  const sets = namesIn(worktreeHome(repo)).filter((name) => name.startsWith(POOL));
  await removeFolders(...sets.map((name) => folderOf(repo, name)).filter((set) => !inUse.includes(set)));
}
