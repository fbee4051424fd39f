// Committing to base: the outbox, and the plan as the checkout has it.

import { cpSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { makeCommit, readCommits } from "../git/commits.ts";
import { git, tryGit } from "../git/git.ts";
import { moveBranch } from "../git/move-branch.ts";
import type { Move } from "../git/move-journal.ts";
import type { Repo } from "../git/repo.ts";
import { baseOf } from "../git/repo.ts";
import { editTree } from "../git/trees.ts";
import { timestamp } from "../os/clock.ts";
import { unlessMissing } from "../os/files.ts";
import { liveRun } from "../project/lock.ts";
import type { Project } from "../project/project.ts";
import type { Config } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import { refuse } from "../rules/refusal.ts";
import type { Say } from "../rules/text.ts";
import { refuseLeaksInPlan } from "../secrets/in-changes.ts";
import { CONFIG, NIGHT_BRANCH } from "../store/layout.ts";
import type { Pending } from "../store/outbox.ts";
import { outboxOf, pendingEdits } from "../store/outbox.ts";
import { isPublishBranch } from "../store/publish.ts";
import { randomCode } from "../store/records.ts";
import { changedPlanFiles, planNote } from "../worktrees/plan-changes.ts";
import { treeFromCheckout } from "../worktrees/snapshot.ts";

export interface Commit {
  /** The commit's subject, after "chore(forge): ". */
  subject: string;
  /** It also commits the person's own changes to the plan. */
  withPlan?: boolean;
  /** If the plan has not changed, the outbox is left for a later commit. */
  onlyForPlan?: boolean;
}

export const newNightBranch = (): string => `${NIGHT_BRANCH}${timestamp().slice(0, 10)}-${randomCode(2)}`;

/** With `pull_requests`, forge commits to no publish branch. The new branch has the same commit and takes the outbox. */
export async function leavePublishBranch(repo: Repo, config: Config, say: Say): Promise<void> {
  const from = baseOf(repo);
  if (!config.pull_requests || !(await isPublishBranch(repo, config.publish, from))) return;
  const branch = newNightBranch();
  await git(repo, ["switch", "--quiet", "--no-track", "--create", branch]);
  const [old, outbox] = [outboxOf(repo, from), outboxOf(repo, branch)];
  // A team's worker that is running on the publish branch still needs its records there.
  const isInUse = (liveRun(repo)?.pid ?? process.pid) !== process.pid;
  unlessMissing(() => (isInUse ? cpSync(old, outbox, { recursive: true }) : renameSync(old, outbox)));
  repo.branch = branch;
  say(`Switched to ${branch}, because pull_requests is on. That branch is the pull request.`);
}

/** By path as well as by file, because the outbox moves with a switch to a night's branch. */
export function clearPending(repo: Repo, records: readonly Pending[]): void {
  for (const { file, path } of records) {
    rmSync(file, { force: true });
    rmSync(join(outboxOf(repo, baseOf(repo)), path.slice(".forge/".length)), { force: true });
  }
}

/** Returns why it declined, if it did. Then nothing has changed. */
export async function moveBase(
  { repo, plan }: Project,
  { from, to, adopted, records = [] }: Omit<Move, "branch" | "others"> & { records?: readonly Pending[] },
  say: Say,
): Promise<string | undefined> {
  await leavePublishBranch(repo, plan.config, say);
  const declined = await moveBranch(repo, { branch: baseOf(repo), from, to, adopted });
  if (!declined) clearPending(repo, records);
  return declined;
}

export async function refuseIgnoredPlan(repo: Repo): Promise<void> {
  const { ok } = await tryGit(repo, ["--no-literal-pathspecs", "check-ignore", "--quiet", "--no-index", CONFIG]);
  if (ok)
    refuse(
      ".forge/ is ignored by git, and forge keeps its state in commits.",
      "Remove it from .gitignore. If a wider pattern ignores it, forge init adds an exception.",
    );
}

/**
 * Commits the outbox, together with the `edited` files of the checkout. If base cannot move now, the records stay where
 * they are, still count, and go with the next commit. Returns whether base has moved.
 */
export async function commitToBase(
  project: Project,
  { subject, withPlan, onlyForPlan }: Commit,
  edited: readonly string[],
  say: Say,
): Promise<boolean> {
  const { repo, pending, base } = project;
  if (withPlan) await refuseIgnoredPlan(repo);
  const own = withPlan ? await changedPlanFiles(repo) : [];
  const adopted = unique([...own, ...edited]);
  if (!base || adopted.length + (onlyForPlan ? 0 : pending.length) === 0) return false;

  if (adopted.length > 0) await refuseLeaksInPlan(repo, project.plan.config, base, adopted);
  const withFiles = adopted.length > 0 ? await treeFromCheckout(repo, base, adopted) : base;
  const tree = await editTree(repo, withFiles, pendingEdits(pending));
  if (tree === (await readCommits(repo, base))[0]?.tree) {
    clearPending(repo, pending);
    return false;
  }
  const to = await makeCommit(repo, tree, [base], `chore(forge): ${subject}`);
  const declined = await moveBase(project, { from: base, to, adopted, records: pending }, say);
  if (declined && own.length > 0)
    refuse(`The plan's changes cannot be committed: ${declined}.`, "Finish that, or commit .forge/ yourself.");
  if (declined) say(`This will be committed later, because ${declined}. It counts already.`);
  else if (own.length > 0) say(planNote(repo, own));
  return !declined;
}
