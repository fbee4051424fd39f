// A person's work on a card is judged, and gets its receipt. A failure parks nothing: they read it, and try again.

import type { Attempt } from "../attempt/attempt.ts";
import { newProgress, progressKey } from "../attempt/attempt.ts";
import { judgePersonsWork } from "../attempt/by-person.ts";
import { commitWithReceipt, receiptFor } from "../attempt/receipt.ts";
import type { Pass, Verdict } from "../attempt/rounds.ts";
import type { Repo } from "../git/repo.ts";
import { asEdit, editTree } from "../git/trees.ts";
import { refuseUnlessStartable } from "../messages/card.ts";
import { baseCommit } from "../project/project.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { noteWorktree, readWorktrees } from "../project/worktree-notes.ts";
import { canOverlap } from "../rules/plan/scope.ts";
import { Refusal, refuse } from "../rules/refusal.ts";
import { hasMovedOn } from "../rules/state/chain.ts";
import { listed } from "../rules/text.ts";
import type { Session } from "../session/session.ts";
import { recordSpend } from "../session/spending.ts";
import { closeWorktree } from "../worktrees/lifecycle.ts";
import { treeOfWork } from "../worktrees/plan-changes.ts";
import { applyToCheckout, placeOf } from "../worktrees/snapshot.ts";
import { submodulesWithWork } from "../worktrees/submodules.ts";
import type { Decision } from "../write/write.ts";
import { write } from "../write/write.ts";
import { releaseCard } from "./claim.ts";
import { recordPass } from "./outcome.ts";
import { startCard } from "./start.ts";
import { asIfFree } from "./take.ts";

export const startedWorktree = (repo: Repo, id: string): Worktree | undefined =>
  readWorktrees(repo).find(({ card, holder }) => card === id && holder === "person");

/** The change and its receipt go on the person's own branch, as one commit that publishes without its wave. */
async function commitInCheckout(attempt: Attempt, typed: string, { judgment, decision }: Pass): Promise<void> {
  const { session, runner, card, history, progress } = attempt;
  const { repo } = session;
  const receipt = { ...receiptFor(attempt, judgment, decision), solo: true };
  const refusal = (why: string) => ({
    problem: `${card.id} passed, but cannot be committed: ${why}.`,
    cure: `Put that right, and run forge finish ${card.id} again.`,
  });
  await write(session, async (project): Promise<Decision<undefined>> => {
    if (hasMovedOn(project.state.chains.get(card.id) ?? [], history.follows))
      throw new Refusal(refusal("it has been answered since"));
    const head = baseCommit(project);
    const tree = await editTree(repo, head, judgment.changes.map(asEdit));
    const to = await commitWithReceipt(repo, runner.config, card, tree, receipt, {
      parent: head,
      message: progress.message,
    });
    // The pre-commit hook may have reformatted what the person typed.
    const declined = await applyToCheckout(repo, typed, judgment.tree);
    if (declined) throw new Refusal(refusal(declined));
    return { effects: [{ kind: "move-base", to, adopted: receipt.files, refusal }], result: undefined };
  });
}

async function judgeAndRecord(session: Session, worktree: Worktree, id: string): Promise<Verdict> {
  const { repo, say } = session;
  const project = asIfFree(await session.read(), id, "person");
  const view = refuseUnlessStartable(project.state, id, { inCheckout: worktree.here !== undefined, hasTurn: true });

  const place = worktree.here ? repo : placeOf(repo, worktree);
  const found = await submodulesWithWork(place, worktree.start);
  // In their own checkout a person may have other work too.
  const inSubmodules = found.filter((path) => !worktree.here || canOverlap([path], view.card.allow));
  if (inSubmodules.length > 0) {
    const reason = `${listed(inSubmodules)} is a submodule with work in it, which no commit of this repository can hold. Commit and push it there first.`;
    return { failure: { cause: "scope", reason } };
  }
  const tree = await treeOfWork(project, worktree, view.card);
  const progress = { ...(worktree.progress ?? newProgress(view, [])), key: progressKey(view) };
  const { attempt, verdict } = await judgePersonsWork(session, project, view, {
    start: worktree.start,
    tree,
    progress,
    alone: worktree.here !== undefined,
  });
  if (verdict.failure) {
    // The card may have been answered meanwhile, and its worktree removed.
    if (startedWorktree(repo, id)) noteWorktree(repo, worktree, { progress: attempt.progress, judged: tree });
    return verdict;
  }
  if (worktree.here) await commitInCheckout(attempt, tree, verdict);
  else if (!(await recordPass(attempt, verdict))) refuse(`${id} was answered while it was judged.`, `forge show ${id}`);
  await releaseCard(session, id, say);
  await closeWorktree(session.runner, noteWorktree(repo, worktree, { keptAs: tree, holder: undefined }));
  return verdict;
}

/** A card that was not started is taken now, as work in the checkout. */
export async function finishCard(session: Session, id: string): Promise<{ verdict: Verdict; inCheckout: boolean }> {
  const started = startedWorktree(session.repo, id);
  const worktree = started ?? (await startCard(session, id, { inCheckout: true, isLate: true })).worktree;
  const verdict = await judgeAndRecord(session, worktree, id).finally(() => recordSpend(session));
  return { verdict, inCheckout: worktree.here !== undefined };
}
