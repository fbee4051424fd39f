// One attempt at one card, from its worktree to its record.
import { recordFailedAttempt, recordRejection } from "../actions/failure.ts";
import { rejectedBy } from "../actions/stage.ts";
import { type Attempt, attemptAt, canResume, newProgress, prepareWithEarlierWork } from "../attempt/attempt.ts";
import { step } from "../attempt/judge.ts";
import { commitWithReceipt, receiptFor } from "../attempt/receipt.ts";
import { playRounds, type Verdict } from "../attempt/rounds.ts";
import { isGitTrouble } from "../git/git.ts";
import { identify } from "../os/processes.ts";
import type { Project } from "../project/project.ts";
import { noteWorktree, readWorktrees, type Worktree } from "../project/worktree-notes.ts";
import { messageOf, Refusal } from "../rules/refusal.ts";
import { outputSignature } from "../rules/review/rounds.ts";
import { foundationOf, topsOf } from "../rules/state/stack.ts";
import { type CardView, deriveState } from "../rules/state/state.ts";
import { count } from "../rules/text.ts";
import { markHung, waitForAgent } from "../session/ask-agent.ts";
import { Ended, Halted, type Session } from "../session/session.ts";
import { charge } from "../session/spending.ts";
import { replayOnBase } from "../staging/replay.ts";
import { removeWorktree, reserveWorktree } from "../worktrees/lifecycle.ts";
import { setCardBranch } from "../write/branches.ts";

/** The project as it would be if nobody were working on the card. */
export function withoutWorker(project: Project, id: string): Project {
  const { facts } = project.state;
  return facts.workers.has(id)
    ? {
        ...project,
        state: deriveState({ ...facts, workers: new Map([...facts.workers].filter(([card]) => card !== id)) }),
      }
    : project;
}

export async function clearWorktree(session: Session, worktree: Worktree, unchanged = false): Promise<void> {
  const note = await removeWorktree(session.runner.repo, worktree, unchanged);
  if (note) session.say(note);
}

/** A new worktree on the card's foundation. There is none if a card of that no longer applies, which is then recorded. */
export async function worktreeOnFoundation(
  session: Session,
  project: Project,
  view: CardView,
  fields: Partial<Worktree> = {},
): Promise<Worktree | undefined> {
  const foundation = foundationOf(project.state, view);
  const { tip, conflicts } = await replayOnBase(project, foundation);
  if (!conflicts[0])
    return reserveWorktree(project.repo, {
      card: view.id,
      start: tip,
      progress: newProgress(view, topsOf(foundation)),
      ...fields,
    });
  await recordRejection(session, project, rejectedBy(conflicts[0]));
  return undefined;
}

/** The worktree that a crash or a stop left, or a new one. A card never gets a second agent while its first lives. */
async function worktreeFor(session: Session, project: Project, view: CardView): Promise<Worktree | undefined> {
  const { repo } = project;
  for (const worktree of readWorktrees(repo).filter(({ card }) => card === view.id)) {
    if (view.state === "ready" && canResume(worktree, view))
      return noteWorktree(repo, worktree, { holder: identify(process.pid) });
    const hung = (await waitForAgent(session, worktree, view.id)) === "hung";
    if (worktree.child?.call) charge(session, worktree, worktree.child.call, view.id);
    if (hung) {
      const failure = markHung(session.runner, worktree);
      if (view.state === "ready")
        await recordFailedAttempt(
          await attemptAt(session, project, view, worktree, newProgress(view, [])),
          project,
          failure,
        );
      return undefined;
    }
    await clearWorktree(session, worktree);
  }
  return view.state === "ready" ? worktreeOnFoundation(session, project, view) : undefined;
}

/** Trouble with git in one worktree is that card's environment. A full disk is everybody's. */
export async function orEnvironment(work: () => Promise<Verdict>): Promise<Verdict> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Ended) return { failure: error.failure };
    if (error instanceof Halted || !(isGitTrouble(error) || error instanceof Refusal)) throw error;
    return {
      failure: {
        cause: "environment",
        reason: error.message,
        signature: outputSignature(error.message.split(":")[0] ?? ""),
      },
    };
  }
}

async function attemptCard(attempt: Attempt, project: Project): Promise<boolean> {
  const { session, runner, worktree, card } = attempt;
  const { failure, judgment } = await orEnvironment(async () => {
    step(attempt, `attempt ${attempt.history.attempt}`);
    if (!worktree.ready) await prepareWithEarlierWork(attempt);
    const verdict = await playRounds(attempt);
    if (verdict.failure) return verdict;
    const receipt = receiptFor(attempt, verdict.judgment, verdict.decision);
    await setCardBranch(
      runner.repo,
      project.refs,
      card.id,
      await commitWithReceipt(runner.repo, runner.config, card, verdict.judgment.tree, receipt),
    );
    return verdict;
  });
  if (failure) {
    await recordFailedAttempt(attempt, project, failure);
    return false;
  }
  noteWorktree(runner.repo, worktree, { card: undefined, progress: undefined });
  session.journal.add({
    type: "ended",
    card: card.id,
    outcome: "passed",
    note: `after ${count(judgment?.round.round ?? 1, "round")}`,
  });
  return true;
}

/** If the card passes, returns its worktree, for the caller to remove at leisure. */
export async function workCard(
  session: Session,
  start: Project,
  id: string,
  slot: number,
): Promise<Worktree | undefined> {
  const project = withoutWorker(start, id);
  const view = project.state.cards.get(id);
  const worktree = view && (await worktreeFor(session, project, view));
  if (!view || !worktree?.progress) return undefined;
  try {
    if (await attemptCard(await attemptAt(session, project, view, worktree, worktree.progress, slot), project))
      return worktree;
  } catch (error) {
    noteWorktree(project.repo, worktree, { holder: undefined });
    if (!(error instanceof Halted) && error !== session.runner.abort?.reason) throw error;
    session.journal.add({
      type: "ended",
      card: id,
      outcome: "left",
      note: `${error instanceof Halted ? messageOf(error) : "It was interrupted."} The next run goes on from its work.`,
    });
    return undefined;
  }
  await clearWorktree(session, worktree);
  return undefined;
}
