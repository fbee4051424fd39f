// Blame needs fresh evidence. A failed check counts against a card only once the project's commands have passed without
// the card, and the check has then failed again with it.

import type { Progress } from "../project/worktree-notes.ts";
import type { Check } from "../rules/generated/formats.ts";
import { projectsGroups } from "../rules/review/conditions.ts";
import type { Ground } from "../rules/review/environment.ts";
import { soundsLikeEnvironment } from "../rules/review/environment.ts";
import { onACulprit } from "../rules/review/failure.ts";
import type { Failure } from "../rules/review/rounds.ts";
import { decideAfterRound } from "../rules/review/rounds.ts";
import { Ended } from "../session/session.ts";
import { failedOf } from "../worktrees/commands.ts";
import { isCommitHook } from "../worktrees/commit-hooks.ts";
import { fullDisk } from "../worktrees/disk.ts";
import { durationOf } from "../worktrees/passes.ts";
import type { Attempt } from "./attempt.ts";
import { saveProgress } from "./attempt.ts";
import { judgeRound } from "./judge.ts";
import type { Judgment } from "./judgment.ts";

/** A look that takes less than this is cheaper than any round, and so is had after every failure. */
const QUICK_MS = 15_000;
const MOST_LOOKS = 3;

function isWorthALook({ runner }: Attempt, failed: Check): boolean {
  const { repo, config } = runner;
  const commands = [...projectsGroups(config).flat(), ...(config.setup ? [config.setup] : [])];
  return (
    commands.includes(failed.command) ||
    isCommitHook(failed) ||
    durationOf(repo, commands) < QUICK_MS ||
    soundsLikeEnvironment(failed.output) ||
    fullDisk(runner, failed) !== undefined
  );
}

/**
 * An outage costs no round, so those that were lost to failed checks just before it was found are given back, and the
 * attempt gets the `further` changes. That holds too if the run ends before the outage does.
 */
async function look(
  attempt: Attempt,
  failed: Check,
  suspectsCards: boolean,
  further?: Partial<Progress>,
): Promise<Ground> {
  const { rounds } = attempt.progress;
  const kept = rounds.slice(0, rounds.findLastIndex(({ outcome }) => outcome !== "checks") + 1);
  const refund = () => saveProgress(attempt, { rounds: kept, ...further });
  const ground = await attempt.examine?.(failed, { suspectsCards }).catch((error) => {
    refund();
    throw error;
  });
  if (ground === "restored") refund();
  return ground ?? "unknown";
}

/** Judges the round, and again if its failure may not be the card's. */
export async function judgeFairly(attempt: Attempt): Promise<Judgment> {
  const { progress, runner, history, examine } = attempt;
  let judgment = await judgeRound(attempt);
  for (let looks = 0; examine && looks < MOST_LOOKS; looks++) {
    const failed = judgment.round.outcome === "checks" ? failedOf(judgment.checks).at(-1) : undefined;
    if (!failed) break;
    const rounds = [...progress.rounds, judgment.round];
    const isLast = decideAfterRound(rounds, runner.config.review, history.granted).next !== "round";
    if (!isLast && !isWorthALook(attempt, failed)) break;

    // A card may be there to finish what one under it has begun, so those are suspected only once it has failed for good.
    const ground = await look(attempt, failed, isLast);
    if (ground === "sent-back") throw new Ended(onACulprit(failed));
    if (ground === "red" || ground === "unknown") break;
    judgment = await judgeRound(attempt, { failedBefore: judgment });
    if (ground === "sound") break;
  }
  return judgment;
}

/** An engineer who meets an outage gives up. Returns whether there was one, so that the engineer can go on now. */
export async function wasBlockedByOutage(attempt: Attempt, { cause, reason }: Failure): Promise<boolean> {
  if (cause !== "blocked") return false;
  const complaint = { command: "", ok: false, flaky: false, output: reason };
  const feedback = "The environment had broken, and works again. Go on with your work.";
  return (await look(attempt, complaint, false, { calls: {}, feedback })) === "restored";
}
