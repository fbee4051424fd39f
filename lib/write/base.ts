// Committing to base: the plan as the checkout has it, and the outbox.
import { renameSync, rmSync } from "node:fs";
import { makeCommit, readCommits, scratchCommit } from "../git/commits.ts";
import { git, tryGit } from "../git/git.ts";
import { finishMove, moveBranch } from "../git/move-branch.ts";
import type { Repo } from "../git/repo.ts";
import { dirtyFiles } from "../git/status.ts";
import { editTree } from "../git/trees.ts";
import { timestamp } from "../os/clock.ts";
import { unlessMissing } from "../os/files.ts";
import { isAncestorOfThis } from "../os/processes.ts";
import { readRunLock, withLock } from "../project/lock.ts";
import { baseCommit, type Project } from "../project/project.ts";
import { readWorktrees } from "../project/worktree-notes.ts";
import type { Config } from "../rules/generated/formats.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import { refuse } from "../rules/refusal.ts";
import { count, listed } from "../rules/text.ts";
import { IMPORTED, isLitter, isRecord, locate } from "../store/layout.ts";
import { outboxOf, type Pending } from "../store/outbox.ts";
import { publishBranches } from "../store/publish.ts";
import { baseOf, randomCode } from "../store/records.ts";
import { treeFromCheckout } from "../worktrees/snapshot.ts";

/** Tells the user what a command is doing on the way. */
export type Say = (text: string) => void;

export function withWriteLock<Result>(repo: Repo, work: () => Promise<Result>): Promise<Result> {
  return withLock(repo, "write", async () => {
    await finishMove(repo);
    return work();
  });
}

/** The environment can be cleared, so the process tree is asked as well. */
export function refuseInsideRun(repo: Repo, command: string): void {
  const parents = [readRunLock(repo), ...readWorktrees(repo).map(({ child }) => child)];
  if (process.env.FORGE_RUN || parents.some((parent) => parent && isAncestorOfThis(parent))) {
    refuse(`forge ${command} speaks for a person, and was started from inside a run.`, "Run it in your own shell.");
  }
}

export const NIGHT_BRANCH = "forge/night-";

/** With `pull_requests`, forge commits to no publish branch. The new branch has the same commit and takes the outbox. */
export async function leavePublishBranch(repo: Repo, config: Config, say: Say): Promise<void> {
  const from = baseOf(repo);
  if (!config.pull_requests || !matchesAny(from, await publishBranches(repo, config.publish))) return;
  const branch = `${NIGHT_BRANCH}${timestamp().slice(0, 10)}-${randomCode(2)}`;
  await git(repo, ["switch", "--quiet", "--no-track", "--create", branch]);
  unlessMissing(() => renameSync(outboxOf(repo, from), outboxOf(repo, branch)));
  repo.branch = branch;
  say(`Switched to ${branch}, because pull_requests is on. That branch is the pull request.`);
}

export interface PlanCommit {
  commit: string;
  paths: string[];
}

/** What people write, and what init puts beside it. Never a record. */
function isPlanFile(path: string): boolean {
  const located = locate(path);
  if (located) return !isRecord(located.kind);
  return (
    [".forge/.gitattributes", IMPORTED].includes(path) ||
    (/^\.forge\/(charters|schemas|hooks)\//.test(path) && !isLitter(path.split("/").at(-1) ?? ""))
  );
}

export async function changedPlanFiles(repo: Repo): Promise<string[]> {
  return [...new Set((await dirtyFiles(repo, { paths: [".forge"] })).map(({ path }) => path).filter(isPlanFile))];
}

/** Base plus the plan as the checkout has it. No branch moves. A `scratch` commit is only for looking at. */
export async function planCommit(project: Project, scratch = false): Promise<PlanCommit> {
  const { repo } = project;
  const base = baseCommit(project);
  const paths = await changedPlanFiles(repo);
  if (paths.length === 0) return { commit: base, paths };
  const tree = await treeFromCheckout(repo, base, paths);
  if (tree === (await readCommits(repo, base))[0]?.tree) return { commit: base, paths: [] };
  return {
    commit: await (scratch ? scratchCommit : makeCommit)(repo, tree, [base], "chore(forge): update the plan"),
    paths,
  };
}

export const planNote = ({ paths }: PlanCommit): string =>
  `Committed ${count(paths.length, "plan file")}: ${listed(
    paths.map((path) => path.slice(".forge/".length)),
    5,
  )}`;

export async function commitPlan(project: Project, say: Say): Promise<void> {
  const { repo } = project;
  if (
    (await tryGit(repo, ["--no-literal-pathspecs", "check-ignore", "--quiet", "--no-index", ".forge/config.yaml"])).ok
  ) {
    refuse(".forge/ is ignored by git, and forge keeps its state in commits.", "Remove it from .gitignore.");
  }
  const plan = await planCommit(project);
  if (plan.paths.length === 0) return;
  const declined = await moveBranch(repo, {
    branch: baseOf(repo),
    from: baseCommit(project),
    to: plan.commit,
    adopted: plan.paths,
  });
  if (declined)
    refuse(`The plan's changes cannot be committed: ${declined}.`, "Finish that, or commit .forge/ yourself.");
  say(planNote(plan));
}

export const pendingEdits = (pending: readonly Pending[]) => pending.map(({ path, text }) => [path, text] as const);

export function clearPending(pending: readonly Pending[]): void {
  for (const { file } of pending) rmSync(file, { force: true });
}

/**
 * Commits the outbox, together with the `adopted` files of the checkout. If base cannot move now, the records stay
 * where they are, still count, and go with the next writer.
 */
export async function commitOutbox(
  project: Project,
  subject: string,
  say: Say,
  paths: readonly string[] = [],
): Promise<void> {
  const { repo, pending, base } = project;
  if (pending.length + paths.length === 0 || !base) return;
  const adopted = [...paths];
  const tree = await editTree(
    repo,
    adopted.length > 0 ? await treeFromCheckout(repo, base, adopted) : base,
    pendingEdits(pending),
  );
  const changed = tree !== (await readCommits(repo, base))[0]?.tree;
  const declined =
    changed &&
    (await moveBranch(repo, {
      branch: baseOf(repo),
      from: base,
      adopted,
      to: await makeCommit(repo, tree, [base], `chore(forge): ${subject}`),
    }));
  if (declined) say(`This will be committed later, because ${declined}. It counts already.`);
  else clearPending(pending);
}
