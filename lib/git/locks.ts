// git's lock files name no owner. These functions make it possible to tell those that a killed move has left.

import { linkSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { pause } from "../os/clock.ts";
import { createNew, peek, peekFile, startOf, unlessMissing } from "../os/files.ts";
import { branchRef } from "./refs.ts";
import type { Repo } from "./repo.ts";

const SIGNATURE = "forge is moving this branch. If it was interrupted, run: forge status\n";

/** An editor's git takes the index for a moment whenever a file changes. */
const INDEX_WAIT_MS = 1000;

/** git itself gives up on a locked ref after 100 ms. */
const REF_WAIT_MS = 300;

export const indexLockOf = ({ gitDir }: Repo): string => join(gitDir, "index.lock");
const draftOf = ({ gitDir }: Repo) => join(gitDir, "index.forge");

/**
 * Takes git's lock on the index, and signs it. Only the holder of forge's write lock does this, so a lock that is
 * signed already is that of a dead forge, and is taken over. Returns false if a git has the lock.
 */
export async function lockIndex(checkout: Repo): Promise<boolean> {
  const giveUpAt = Date.now() + INDEX_WAIT_MS;
  while (!hasIndexLock(checkout) && !createNew(indexLockOf(checkout), SIGNATURE, true)) {
    if (Date.now() >= giveUpAt) return false;
    await pause(20);
  }
  return true;
}

function hasIndexLock(checkout: Repo): boolean {
  return peek(() => startOf(indexLockOf(checkout), SIGNATURE.length).toString()) === SIGNATURE;
}

export function unlockIndex(checkout: Repo): void {
  dropDraft(checkout);
  if (hasIndexLock(checkout)) rmSync(indexLockOf(checkout));
}

function dropDraft(checkout: Repo): void {
  rmSync(`${draftOf(checkout)}.lock`, { force: true });
  rmSync(draftOf(checkout), { force: true });
}

/** While forge has the lock, git works on a draft of the index. Returns the variables that send it there. */
export function draftIndex(checkout: Repo): NodeJS.ProcessEnv {
  dropDraft(checkout);
  // git replaces an index and never edits it, so a link will do. It also keeps the time by which git trusts the entries.
  unlessMissing(() => linkSync(join(checkout.gitDir, "index"), draftOf(checkout)));
  return { GIT_INDEX_FILE: draftOf(checkout) };
}

export function installDraft(checkout: Repo): void {
  renameSync(draftOf(checkout), join(checkout.gitDir, "index"));
}

/**
 * Removes the locks of a dead `update-ref` that ran in `repo`. The branch's lock is known by the commit that it holds.
 * HEAD's is empty, and is taken after it. A living git that held that one would soon give up, for want of the branch.
 */
export async function removeRefLocks(repo: Repo, branch: string, to: string): Promise<void> {
  const branchLock = join(repo.common, `${branchRef(branch)}.lock`);
  if (peekFile(branchLock)?.trim() !== to) return;
  const headLock = join(repo.gitDir, "HEAD.lock");
  const before = peek(() => statSync(headLock));
  if (before) await pause(REF_WAIT_MS);
  const after = peek(() => statSync(headLock));
  if (after?.size === 0 && after.ctimeMs === before?.ctimeMs) rmSync(headLock);
  rmSync(branchLock, { force: true });
}
