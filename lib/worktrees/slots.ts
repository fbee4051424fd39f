import { rmSync } from "node:fs";
import type { Repo } from "../git/repo.ts";
import { localPath } from "../git/repo.ts";
import { tryClaim } from "../os/claim.ts";
import { identify } from "../os/processes.ts";
import { liveRun } from "../project/lock.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { liveChild, readWorktrees } from "../project/worktree-notes.ts";
import type { Config } from "../rules/generated/formats.ts";

// FORGE_SLOT: a small number that no other worktree of the repository has at the same time, in this forge or another.

const held = new Map<string, number>();

const claimFile = (repo: Repo, slot: number) => localPath(repo, "slots", String(slot));

/** The lowest that is free. During a run, the first `parallel` numbers are left to its cards. */
export function slotOf(repo: Repo, { parallel }: Config, worktree: Worktree): number {
  const known = held.get(worktree.name);
  if (known !== undefined) return known;
  // An agent that has outlived its forge still has its slot, though the claim has ended.
  const outliving = new Set(readWorktrees(repo).flatMap((other) => (liveChild(other) ? (other.slot ?? []) : [])));
  let slot = !worktree.card && liveRun(repo) ? parallel : 0;
  while (outliving.has(slot) || !tryClaim(claimFile(repo, slot), identify(process.pid))) slot += 1;
  held.set(worktree.name, slot);
  worktree.slot = slot;
  return slot;
}

export function releaseSlot(repo: Repo, { name }: Worktree): void {
  const slot = held.get(name);
  if (slot !== undefined) rmSync(claimFile(repo, slot), { force: true });
  held.delete(name);
}
