import { mkdirSync, statSync, unlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import pLimit from "p-limit";
import type { Repo } from "../git/repo.ts";
import { localPath } from "../git/repo.ts";
import { namesIn, readJson, unlessMissing, writeWhole } from "../os/files.ts";
import { worktreeHome } from "../project/forge-home.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import type { Config } from "../rules/generated/formats.ts";
import { randomCode } from "../store/records.ts";

// Worktrees that nobody is using, kept with what `setup` made in them. Each has an empty file here while it is idle,
// and whoever deletes that file has the worktree.

/** Checks that are no card's own run in up to this many worktrees at once. */
const CHECK_LANES = 3;

export const inCheckLane = pLimit(CHECK_LANES);

const idleFolder = (repo: Repo) => join(worktreeHome(repo), "idle");

/** Returns the root of an idle worktree that is now the caller's. The one that was used last is the likeliest to fit. */
export function takeIdle(repo: Repo): string | undefined {
  const marks = namesIn(idleFolder(repo)).map((name) => join(idleFolder(repo), name));
  const usedMs = (mark: string) => statSync(mark, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const taken = marks
    .sort((a, b) => usedMs(b) - usedMs(a))
    .find((mark) => unlessMissing(() => unlinkSync(mark) ?? true));
  return taken && join(worktreeHome(repo), basename(taken));
}

export function hasRoomFor(repo: Repo, { parallel }: Config, { root }: Worktree): boolean {
  return dirname(root) === worktreeHome(repo) && namesIn(idleFolder(repo)).length < parallel + CHECK_LANES;
}

export function markIdle(repo: Repo, { root }: Worktree): void {
  mkdirSync(idleFolder(repo), { recursive: true });
  writeFileSync(join(idleFolder(repo), basename(root)), "");
}

/** The last time that a kept worktree gave another result than a clean room. */
interface Disagreement {
  /** It names the pool's download caches since then. */
  code: string;
  setup?: string;
}

const disagreementFile = (repo: Repo) => localPath(repo, "cache", "disagreement.json");

export const lastDisagreement = (repo: Repo): Disagreement | undefined => readJson(disagreementFile(repo));

/** Nobody knows which leftover it was. So the pool gets new download caches, and `setup` runs for every change. */
export function noteDisagreement(repo: Repo, { setup }: Config): void {
  writeWhole(disagreementFile(repo), JSON.stringify({ code: randomCode(), setup } satisfies Disagreement));
}
