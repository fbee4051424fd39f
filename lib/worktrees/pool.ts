import { mkdirSync, statSync, unlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Repo } from "../git/repo.ts";
import { namesIn, unlessMissing } from "../os/files.ts";
import { worktreeHome } from "../project/forge-home.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import type { Config } from "../rules/generated/formats.ts";

// Worktrees that nobody is using, kept with what `setup` made in them. Each has an empty file here while it is idle,
// and whoever deletes that file has the worktree.

/** Checks that are no card's own run in up to this many worktrees at once. */
export const CHECK_LANES = 3;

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
