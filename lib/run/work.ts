// One attempt at one card in a run, from taking it to its record.

import { existsSync } from "node:fs";
import { examineGround, waitOrHalt } from "../actions/inquiry.ts";
import { conflictRejection, recordFailure, recordPass, recordRejections } from "../actions/outcome.ts";
import type { Taken } from "../actions/take.ts";
import { asIfFree, hold, holdOnFoundation } from "../actions/take.ts";
import type { Attempt } from "../attempt/attempt.ts";
import { attemptAt, canResume, newProgress, prepareWithEarlierWork, progressKey } from "../attempt/attempt.ts";
import { step } from "../attempt/judge.ts";
import { playRounds, verdictOf } from "../attempt/rounds.ts";
import { onFullDisk } from "../landing/unowned.ts";
import { identify } from "../os/processes.ts";
import { cardProblems } from "../preflight/cards.ts";
import type { Project } from "../project/project.ts";
import { liveChild, noteWorktree, readWorktrees } from "../project/worktree-notes.ts";
import { count } from "../rules/amounts.ts";
import { messageOf } from "../rules/refusal.ts";
import { asIntegration, hopelessFailure, unrevisedFailure } from "../rules/review/failure.ts";
import { groundOf } from "../rules/state/stack.ts";
import { whyNotStartable } from "../rules/state/startable.ts";
import { markHung, waitForAgent } from "../session/ask-agent.ts";
import type { Session } from "../session/session.ts";
import { Ended, Halted } from "../session/session.ts";
import { charge } from "../session/spending.ts";
import type { Conflict } from "../staging/replay.ts";
import { closeWorktree } from "../worktrees/lifecycle.ts";
import { releaseSlot } from "../worktrees/slots.ts";
import type { Decision } from "../write/write.ts";
import { write } from "../write/write.ts";

/** Takes the worktree that a crash or a stop left for the card, or else a new one. */
async function decideTake(now: Project, id: string): Promise<Decision<Taken | Conflict | undefined>> {
  const project = asIfFree(now, id, "stray");
  const view = project.state.cards.get(id);
  if (!view || view.state === "running") return { effects: [], result: undefined };
  const earlier = readWorktrees(project.repo).find(
    (note) => note.card === id && !note.here && (note.progress || liveChild(note)) && note.holder !== "person",
  );
  if (earlier) return hold(project, view, { ...earlier, holder: identify(process.pid), branch: project.repo.branch });
  if (whyNotStartable(project.state, view, { hasTurn: true })) return { effects: [], result: undefined };
  return holdOnFoundation(project, view);
}

/** Sees an attempt that cannot go on to its end, since a card never gets a second agent while its first lives. Returns whether it has ended. */
async function closeEarlier(
  session: Session,
  { project, view, worktree }: Taken,
  isStartable: boolean,
): Promise<boolean> {
  const isHung = (await waitForAgent(session, worktree, view.id)) === "hung";
  if (worktree.child?.call) charge(session, worktree, worktree.child.call, view.id);
  if (isHung) {
    const failure = markHung(session.runner, worktree);
    if (isStartable)
      await recordFailure(await attemptAt(session, project, view, worktree, newProgress(view, [])), failure);
  }
  await closeWorktree(session.runner, worktree);
  return !isHung;
}

async function takeCard(session: Session, id: string): Promise<Taken | undefined> {
  for (;;) {
    const taken = await write(session, (project) => decideTake(project, id));
    if (!taken) return undefined;
    if (!("worktree" in taken)) {
      await recordRejections(session, [conflictRejection(taken)]);
      return undefined;
    }
    const { project, view, worktree } = taken;
    const isStartable = !whyNotStartable(project.state, view, { hasTurn: true });
    const isUntouched = worktree.progress?.key === progressKey(view) && !worktree.ready && !worktree.child;
    if (isStartable && ((isUntouched && !existsSync(worktree.root)) || canResume(worktree, view))) return taken;
    if (!(await closeEarlier(session, taken, isStartable))) return undefined;
  }
}

/** Nobody is paid for a card that cannot pass. Its red card may have taken paths from it, so those count too. */
async function endIfHopeless(project: Project, { card, scope }: Attempt): Promise<void> {
  const [found] = await cardProblems(project, [{ ...card, forbid: [...scope.forbid] }]);
  if (found) throw new Ended(hopelessFailure(found));
}

/** Tests what the card stands on: the earlier waves, and with `suspectsCards` the cards of its own wave too. */
function examinerFor(session: Session, { card, view, progress }: Attempt): Attempt["examine"] {
  return async (failed, { suspectsCards }) => {
    const { state } = await session.read();
    const under = groundOf(state, card.id, progress.builtOn);
    if (!under) return suspectsCards ? "sent-back" : "unknown";
    const wave = view.wave ?? 1;
    const receipts = under.filter((receipt) => suspectsCards || state.cards.get(receipt.card)?.wave !== wave);
    return examineGround(session, { wave, receipts }, failed);
  };
}

/** Returns whether the card passed. */
async function attemptCard(project: Project, attempt: Attempt): Promise<boolean> {
  const { session, worktree, card, history } = attempt;
  attempt.examine = examinerFor(session, attempt);
  let counts = false;
  const { failure, judgment } = await verdictOf(async () => {
    step(attempt, `attempt ${history.attempt}`);
    if (!worktree.ready) await endIfHopeless(project, attempt);
    if (!worktree.ready || !existsSync(worktree.root)) await prepareWithEarlierWork(attempt);
    const verdict = await playRounds(attempt);
    if (!verdict.failure) counts = await recordPass(attempt, verdict);
    return verdict;
  });
  // An agent or git that meets a full disk fails in words of its own.
  const trouble = failure?.cause === "environment" && { command: "", ok: false, flaky: false, output: failure.reason };
  const full = trouble && onFullDisk(attempt.runner, [trouble]);
  if (full) {
    await waitOrHalt(session, full);
    return attemptCard(project, attempt);
  }
  // With no work to keep, the card simply starts again, on what is under it by then.
  if (failure?.isOnCulprit && !worktree.ready) {
    session.journal.add({ type: "ended", card: card.id, outcome: "returned", note: failure.reason });
    return false;
  }
  if (failure) {
    await recordFailure(attempt, unrevisedFailure(asIntegration(failure, history), history));
    return false;
  }
  noteWorktree(session.repo, worktree, { card: undefined, progress: undefined });
  const note = `after ${count(judgment?.round.round ?? 1, "round")}`;
  if (counts) session.journal.add({ type: "ended", card: card.id, outcome: "passed", note });
  return true;
}

export async function workCard(session: Session, id: string): Promise<void> {
  const { repo, journal } = session;
  const taken = await takeCard(session, id);
  if (!taken?.worktree.progress) return;
  const { project, view, worktree } = taken;
  let hasPassed: boolean;
  try {
    hasPassed = await attemptCard(project, await attemptAt(session, project, view, worktree, taken.worktree.progress));
  } catch (error) {
    noteWorktree(repo, worktree, { holder: undefined });
    releaseSlot(repo, worktree);
    if (!(error instanceof Halted) && error !== session.runner.abort?.reason) throw error;
    const why = error instanceof Halted ? messageOf(error) : "It was interrupted.";
    journal.add({ type: "ended", card: id, outcome: "left", note: `${why} The next run goes on from its work.` });
    return;
  }
  await closeWorktree(session.runner, worktree, hasPassed);
}
