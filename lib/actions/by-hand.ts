// A person, or the agent that they are talking to, as the engineer.
import { existsSync } from "node:fs";
import {
  type Attempt,
  attemptAt,
  newProgress,
  prepareWithEarlierWork,
  prepareWorktree,
  progressKey,
} from "../attempt/attempt.ts";
import { commitWithReceipt, receiptFor } from "../attempt/receipt.ts";
import { playRounds, type Verdict } from "../attempt/rounds.ts";
import { tryGit } from "../git/git.ts";
import { moveBranch } from "../git/move-branch.ts";
import { changesBetween, codeChanges, isRecordPath } from "../git/objects.ts";
import { dirtyFiles } from "../git/status.ts";
import { asEdit, editTree } from "../git/trees.ts";
import { baseCommit, type Project } from "../project/project.ts";
import { noteWorktree, type Progress, type Worktree } from "../project/worktree-notes.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import { refuse } from "../rules/refusal.ts";
import { holdsBack } from "../rules/state/checkpoint.ts";
import type { CardView } from "../rules/state/state.ts";
import { listed } from "../rules/text.ts";
import { claimCard, releaseCard } from "../run/claim.ts";
import { clearWorktree, orEnvironment, worktreeOnFoundation } from "../run/work.ts";
import type { Session } from "../session/session.ts";
import { publishBranches } from "../store/publish.ts";
import { baseOf } from "../store/records.ts";
import { reserveWorktree } from "../worktrees/lifecycle.ts";
import { applyToCheckout, treeFromCheckout, treeOfWorktree } from "../worktrees/snapshot.ts";
import { setCardBranch } from "../write/branches.ts";

/** In the person's own checkout a card stands on base alone, so only a checkpoint holds it back, and its needs must be done. */
export function refuseUnlessStartable({ state }: Project, view: CardView, inCheckout: boolean): void {
  const { id, card } = view;
  const unlanded = state.graph.needsOf(card).filter((need) => !state.facts.records.landed.has(need));
  if (view.state !== "ready" && !(inCheckout && view.state === "blocked"))
    refuse(`${id} is ${view.state}. ${view.why}`, view.park?.route ?? "See what can start: forge next");
  if (inCheckout && unlanded.length > 0)
    refuse(`${id} needs ${listed(unlanded)}, which this branch does not hold.`, "Land that first.");
  const unchecked = state.waves.find((other) => other.wave < (view.wave ?? 0) && holdsBack(other));
  if (unchecked)
    refuse(
      `The checkpoint of wave ${unchecked.wave} has to pass before ${id} starts.`,
      "See: forge status, forge queue",
    );
  if (inCheckout && card.kind === "red")
    refuse(`${id} is a red card, and its failing tests cannot be committed alone.`, `forge start ${id}`);
}

/** The person's changed files that are not the card's business. */
export async function theirFiles({ repo }: Project, { card }: CardView): Promise<string[]> {
  return (await dirtyFiles(repo))
    .map(({ path }) => path)
    .filter((path) => !isRecordPath(path) && !matchesAny(path, card.allow));
}

/** `start` plus what the person has committed or changed in their checkout since. */
export async function treeOfCheckout(project: Project, start: string, theirs: readonly string[]): Promise<string> {
  const { repo } = project;
  const committed = codeChanges(await changesBetween(repo, start, baseCommit(project)));
  const dirty = (await dirtyFiles(repo)).filter(({ path }) => !isRecordPath(path) && !theirs.includes(path));
  return treeFromCheckout(
    repo,
    start,
    [...committed, ...dirty].map(({ path }) => path),
  );
}

/** Where the person's own branch left a publish branch. On a publish branch, that is its tip. */
async function branchPoint(project: Project): Promise<string> {
  const { repo, state } = project;
  const publish = await publishBranches(repo, state.facts.plan.config.publish);
  for (const branch of matchesAny(baseOf(repo), publish) ? [] : publish) {
    const { ok, text } = await tryGit(repo, ["merge-base", "--end-of-options", "HEAD", branch]);
    const point = text.trim();
    // Work of other cards on this branch is not this card's.
    if (ok && (await changesBetween(repo, point, baseCommit(project), [".forge/receipts"])).length === 0) return point;
  }
  return baseCommit(project);
}

/** `late` is for work that was begun without `forge start`. */
export async function startByHand(
  session: Session,
  start: Project,
  view: CardView,
  here: boolean,
  late = false,
): Promise<Worktree> {
  const project =
    (await claimCard(session, start, view.id)) ?? refuse(`Another machine has taken ${view.id}.`, "forge next");
  if (here) {
    const fields = {
      card: view.id,
      holder: "person" as const,
      progress: newProgress(view, []),
      here: { theirs: await theirFiles(project, view) },
    };
    return reserveWorktree(project.repo, { ...fields, start: late ? await branchPoint(project) : baseCommit(project) });
  }
  const worktree = await worktreeOnFoundation(session, project, view);
  if (!worktree?.progress) refuse(`Work that ${view.id} stands on no longer applies to base.`, "forge status");
  await prepareWithEarlierWork(await attemptAt(session, project, view, worktree, worktree.progress)).catch(
    async (error) => {
      await clearWorktree(session, worktree);
      await releaseCard(session, view.id);
      throw error;
    },
  );
  return noteWorktree(project.repo, worktree, { holder: "person", origin: project.repo.root });
}

/** Judges a tree at a worktree of its own, so that no check and no agent touches the place where the person works. */
export async function judgeByHand(
  session: Session,
  project: Project,
  view: CardView,
  start: string,
  tree: string,
  progress: Progress,
): Promise<{ attempt: Attempt; verdict: Verdict }> {
  const worktree = reserveWorktree(project.repo, { start });
  try {
    const attempt = {
      ...(await attemptAt(session, project, view, worktree, { ...progress, snapshot: undefined, calls: {} })),
      byHand: true,
      usdLimit: undefined,
    };
    const verdict = await orEnvironment(async () => {
      await prepareWorktree(attempt.runner, worktree, tree);
      return playRounds(attempt);
    });
    return { attempt, verdict };
  } finally {
    await clearWorktree(session, worktree);
  }
}

async function commitHere(
  attempt: Attempt,
  project: Project,
  typed: string,
  verdict: Verdict & { failure?: undefined },
): Promise<void> {
  const { repo } = project;
  const { tree, changes } = verdict.judgment;
  const head = baseCommit(project);
  const receipt = { ...receiptFor(attempt, verdict.judgment, verdict.decision), solo: true };
  const to = await commitWithReceipt(
    repo,
    attempt.runner.config,
    attempt.card,
    await editTree(repo, head, changes.map(asEdit)),
    receipt,
    head,
  );
  const declined =
    (await applyToCheckout(repo, typed, tree)) ??
    (await moveBranch(repo, { branch: baseOf(repo), from: head, to, adopted: receipt.files }));
  if (declined)
    refuse(
      `${attempt.card.id} passed, but cannot be committed: ${declined}.`,
      `Put that right, and run forge finish ${attempt.card.id} again.`,
    );
}

/** A failure parks nothing: the person reads it, and tries again. */
export async function finishByHand(
  session: Session,
  project: Project,
  view: CardView,
  worktree: Worktree,
): Promise<Verdict> {
  const { repo } = project;
  if (!worktree.here && !existsSync(worktree.root))
    refuse(`The worktree of ${view.id} is gone: ${worktree.root}`, `Begin again: forge answer ${view.id} redo`);
  const typed = worktree.here
    ? await treeOfCheckout(project, worktree.start, worktree.here.theirs)
    : await treeOfWorktree(repo, worktree, view.card.allow);
  const progress = { ...(worktree.progress ?? newProgress(view, [])), key: progressKey(view) };
  const { attempt, verdict } = await judgeByHand(session, project, view, worktree.start, typed, progress);
  noteWorktree(repo, worktree, { progress: attempt.progress });
  if (verdict.failure) return verdict;
  if (worktree.here) await commitHere(attempt, project, typed, verdict);
  else {
    const receipt = receiptFor(attempt, verdict.judgment, verdict.decision);
    await setCardBranch(
      repo,
      project.refs,
      view.id,
      await commitWithReceipt(repo, session.plan.config, view.card, verdict.judgment.tree, receipt),
    );
  }
  await releaseCard(session, view.id);
  await clearWorktree(session, noteWorktree(repo, worktree, { keptAs: typed, holder: undefined }));
  return verdict;
}
