// An attempt's rounds, from the engineer to the manager's decision.

import { programFor } from "../agents/roster.ts";
import { git, isGitTrouble } from "../git/git.ts";
import { changesBetween } from "../git/objects.ts";
import type { ManagerOutput, Round } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { Refusal } from "../rules/refusal.ts";
import {
  conflictFailure,
  hopelessFailure,
  programMissedTwice,
  protectedFailure,
  secretFailure,
} from "../rules/review/failure.ts";
import { failureExcerpt } from "../rules/review/failure-output.ts";
import { installCure } from "../rules/review/missing-tools.ts";
import {
  BY_MANAGER,
  decideAfterRound,
  type Failure,
  lostRoundText,
  neighbourConflict,
  outputSignature,
  summarise,
  withManager,
} from "../rules/review/rounds.ts";
import { replyLesson } from "../rules/state/history.ts";
import { oneLine } from "../rules/text.ts";
import { askAgent } from "../session/ask-agent.ts";
import { askFor, choose, Ended, Halted } from "../session/session.ts";
import { noteInCardLog } from "../worktrees/commands.ts";
import { placeOf, showTree } from "../worktrees/snapshot.ts";
import { type Attempt, saveProgress } from "./attempt.ts";
import { engineerBrief, managerBrief, roundNumber } from "./briefs.ts";
import { step } from "./judge.ts";
import type { Judgment } from "./judgment.ts";
import { judgeFairly, wasBlockedByOutage } from "./second-look.ts";

export interface Decided {
  id: string;
  reason: string;
}

export interface Pass {
  judgment: Judgment;
  decision: Decided;
  failure?: undefined;
}

/** `judgment` is the last round's, if one was judged. */
export type Verdict = Pass | { judgment?: Judgment; decision?: Decided; failure: Failure };

async function engineer(attempt: Attempt): Promise<void> {
  const { runner, worktree, progress, scope } = attempt;
  step(attempt, `round ${roundNumber(attempt)}: engineer`);
  const writes = { scope, undo: progress.rounds.at(-1)?.paths ?? [] };
  const staged = progress.feedback ? await git(placeOf(runner.repo, worktree), ["write-tree"]) : worktree.start;
  const soFar = await changesBetween(runner.repo, worktree.start, staged);
  const { status, summary, question, station } = await askAgent(attempt, {
    role: "engineer",
    task: "engineer",
    purpose: "engineer",
    writes,
    ...engineerBrief(attempt, soFar),
  });
  if (status === "blocked")
    throw new Ended({ cause: "blocked", station: station ?? undefined, reason: summary, signature: summary });
  const asked = question ?? (status === "question" ? { topic: "question", text: summary } : undefined);
  if (asked)
    throw new Ended({
      cause: "question",
      reason: `The engineer asks: ${asked.text}`,
      question: asked,
      signature: asked.topic,
    });
}

async function manager(attempt: Attempt, judgment: Judgment): Promise<ManagerOutput> {
  const { round, tree } = judgment;
  const { session, worktree, progress, card, runner } = attempt;
  const verdict = round.outcome === "passed" ? "pass" : "fail";
  const decision_id = `${card.id}-${digest([worktree.name, round.round, tree, verdict], 8)}`;
  if (!programFor(runner.config, "manager")) {
    const passes =
      verdict === "pass" &&
      (await choose(
        session,
        `${card.id} passed its checks and its review.`,
        ["Pass it", true],
        ["Send it back", false],
      ));
    let reason = "A person passed it.";
    if (verdict === "fail") reason = summarise(round);
    else if (!passes) reason = await askFor(session, "What has to change?");
    return {
      decision_id,
      decision: passes ? "pass" : "correct",
      reason,
      station: null,
      options: [],
      lesson: null,
      rule_suggestion: null,
    };
  }
  step(attempt, `round ${round.round}: manager`);
  const brief = managerBrief(attempt, judgment, decision_id);
  const output = await askAgent(attempt, { role: "manager", task: "manager", purpose: decision_id, ...brief });
  const malformed = (why: string) =>
    new Ended({ cause: "malformed", reason: `The manager's output is malformed: ${why}.`, signature: "manager" });
  if (output.decision_id !== decision_id)
    throw malformed(`it answers decision "${oneLine(output.decision_id, 60)}", not ${decision_id}`);
  if (output.decision === "pass" && verdict === "fail")
    throw malformed(`it passes what was refused (${round.outcome})`);
  if (output.rule_suggestion)
    session.journal.add({
      type: "suggestion",
      text: `A rule for the project, from ${card.id}: ${oneLine(output.rule_suggestion, 500)}`,
    });
  if (output.lesson) progress.lessons = unique([...progress.lessons, oneLine(output.lesson, 1000)]);
  return output;
}

/** Why the rounds end after this one, or nothing if there is another. */
async function endAfter(attempt: Attempt, { round, needsPerson = false }: Judgment): Promise<Failure | undefined> {
  const { session, progress, card, history, runner } = attempt;
  if (attempt.byHand) return { cause: round.outcome === "passed" ? "escalated" : round.outcome, reason: round.detail };
  const rounds = [...progress.rounds, round];
  const conflict = conflictFailure(rounds, history);
  if (conflict) return conflict;
  const secret = secretFailure(rounds, needsPerson, runner.config.allow_secrets);
  if (secret) return secret;
  const closed = protectedFailure(rounds, attempt.scope);
  if (closed) return closed;
  const missing = programMissedTwice(rounds, card.verify);
  if (missing) return hopelessFailure({ problem: `${missing} is not installed.`, cure: installCure(missing) });
  const neighbour = neighbourConflict(rounds, attempt.ownerOf);
  if (neighbour) {
    const reason = `${card.id} keeps changing ${neighbour.path}, which belongs to ${neighbour.owner}.`;
    return choose<Failure | undefined>(
      session,
      reason,
      ["Park it", { cause: "neighbour", reason, signature: neighbour.path }],
      ["Give it another round", undefined],
    );
  }
  const after = decideAfterRound(rounds, runner.config.review, history.granted);
  if (after.next === "round") return undefined;
  if (after.next === "end") {
    return choose<Failure | undefined>(
      session,
      `${card.id}: ${after.failure.reason}`,
      ["End the attempt", after.failure],
      ["Give it another round", undefined],
    );
  }
  const granted = await choose(
    session,
    `${card.id} has used its rounds, but its serious findings are falling.`,
    ["Give it another round", true],
    ["End the attempt", false],
  );
  progress.tally.extra_rounds += Number(granted);
  return granted ? undefined : { cause: "review", reason: summarise(round) };
}

/** A manager can add nothing to these: the way out lies with another card, or with a setting. */
const isBeyondManager = ({ cause, final }: Failure) =>
  cause === "neighbour" || cause === "integration" || ((cause === "secret" || cause === "scope") && final);

function tellLoss({ session, runner, card }: Attempt, round: Round, check: string): void {
  session.journal.add({ type: "refused", check, text: `${card.id} loses ${lostRoundText(round)}` });
  noteInCardLog(
    runner,
    `attempt ${round.attempt}, round ${round.round} is lost (${check})`,
    failureExcerpt(round.detail, 2000),
  );
}

/** Returns a verdict, or nothing when the change goes back to the engineer. */
async function decide(attempt: Attempt, judgment: Judgment): Promise<Verdict | undefined> {
  const { round } = judgment;
  const { stale } = attempt.view;
  if (judgment.unchanged && stale) return { judgment, decision: stale.decision };
  const passed = round.outcome === "passed";
  if (!passed) tellLoss(attempt, round, round.outcome);
  let ended = passed ? undefined : await endAfter(attempt, judgment);
  if (!passed && !ended) return undefined;
  if (ended && (attempt.byHand || isBeyondManager(ended))) return { judgment, failure: ended };

  const output = await manager(attempt, judgment);
  const decision = { id: output.decision_id, reason: output.reason };
  if (output.decision === "pass") return { judgment, decision };
  if (passed) {
    round.detail = `${BY_MANAGER} ${output.reason}`;
    tellLoss(attempt, round, "manager");
    if (output.decision === "correct") ended = await endAfter(attempt, judgment);
    if (output.decision === "correct" && !ended) return undefined;
  }
  return { judgment, decision, failure: withManager(ended, output) };
}

/** In an interactive run a person can answer on the spot. Returns whether they did. */
async function answeredNow(attempt: Attempt, { question }: Failure): Promise<boolean> {
  const { session, card, progress } = attempt;
  if (
    !question ||
    !(await choose(
      session,
      `${card.id} asks: ${question.text}`,
      ["Park it, and answer later", false],
      ["Answer now", true],
    ))
  )
    return false;
  saveProgress(attempt, {
    lessons: [...progress.lessons, replyLesson(await askFor(session, question.text), question.text)],
    calls: {},
  });
  return true;
}

/** When this returns, `progress.rounds` includes the last round. */
export async function playRounds(attempt: Attempt): Promise<Verdict> {
  const { progress, runner, worktree } = attempt;
  for (;;) {
    let judgment: Judgment | undefined;
    let verdict: Verdict | undefined;
    try {
      if (!progress.snapshot && !progress.replayed && !attempt.byHand) await engineer(attempt);
      judgment = await judgeFairly(attempt);
      verdict = await decide(attempt, judgment);
    } catch (error) {
      if (!(error instanceof Ended)) throw error;
      if ((await answeredNow(attempt, error.failure)) || (await wasBlockedByOutage(attempt, error.failure))) continue;
      verdict = { judgment, failure: error.failure };
    }
    const rounds = [...progress.rounds, ...(judgment ? [judgment.round] : [])];
    if (verdict) {
      // Saved without the last round: after a crash that round is judged again, from the answers that are on disk.
      saveProgress(attempt);
      attempt.progress = { ...progress, rounds };
      return verdict;
    }
    if (judgment) await showTree(runner.repo, worktree, judgment.tree);
    saveProgress(attempt, {
      rounds,
      feedback: judgment?.round.detail,
      snapshot: undefined,
      replayed: false,
      calls: {},
    });
  }
}

/** Trouble with git in one worktree is that card's environment. A full disk is everybody's. */
export async function verdictOf(work: () => Promise<Verdict>): Promise<Verdict> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Ended) return { failure: error.failure };
    if (error instanceof Halted || !(isGitTrouble(error) || error instanceof Refusal)) throw error;
    const signature = outputSignature(error.message.split(":")[0] ?? "");
    return { failure: { cause: "environment", reason: error.message, signature } };
  }
}
