import { scratchCommit } from "../git/commits.ts";
import type { FileChange } from "../git/objects.ts";
import { blocks } from "../messages/layout.ts";
import type { Check, Proof } from "../rules/generated/formats.ts";
import { distinctGroups, ONLY_SETUP } from "../rules/review/conditions.ts";
import { failureText } from "../rules/review/failure-output.ts";
import { listed } from "../rules/text.ts";
import { secondTry, tryInWorktree } from "../worktrees/checks.ts";
import { checkInCleanRoom, type RoomOptions } from "../worktrees/clean-room.ts";
import { failedOf, runCheck } from "../worktrees/commands.ts";
import { setUp } from "../worktrees/setup.ts";
import type { Attempt } from "./attempt.ts";
import { prove, takesTurns } from "./proof.ts";

// Running a card's commands on its snapshot.

export interface Checked {
  checks: Check[];
  /** Why they do not pass, in words for the engineer. */
  fault?: string;
  /** The files of the snapshot that a command has written over, if that is the fault. */
  rewritten?: string[];
  removed?: string[];
  proof?: Proof;
  /** How the old tests fail, if they do. */
  oldFailure?: Check;
}

/** The shell's statuses for a command that could not be run. That is not a failing test. */
const NOT_RUN = [126, 127];

/** A red card's commands must fail. */
async function verifyRed({ runner, worktree, card }: Attempt, tree: string): Promise<Checked> {
  const { failed } = await setUp(runner, worktree, tree);
  if (failed) return { checks: [failed], fault: failureText(failed) };
  const checks: Check[] = [];
  for (const command of card.verify) {
    const { check, result } = await runCheck(runner, worktree, command);
    checks.push(check);
    if (result.timedOut || NOT_RUN.includes(result.status)) return { checks, fault: failureText(check) };
  }
  const isVacuous = checks.every(({ ok }) => ok);
  return { checks, fault: isVacuous ? "The verify commands pass, but a red card's new tests must fail." : undefined };
}

/** The card's own worktree is first put back to what `setup` makes of the snapshot. */
async function verify(
  { session, runner, worktree, card, progress }: Attempt,
  tree: string,
  removedBefore: readonly string[] = [],
): Promise<Checked> {
  const tryHere = () => tryInWorktree(runner, worktree, tree, card.verify);
  const first = await tryHere();
  const group = card.verify.length > 0 ? card.verify : ONLY_SETUP;
  const commit = first.failed && (await scratchCommit(runner.repo, tree, [worktree.start]));
  const { checks, failed, rewritten } = commit ? await secondTry(runner, commit, group, first, tryHere) : first;
  for (const { command } of checks.filter(({ flaky }) => flaky)) {
    progress.tally.flaky += 1;
    session.journal.add({ type: "warning", text: `${command} is flaky: for ${card.id} it failed, and then passed.` });
  }
  if (!failed) return { checks };
  const removed = removedBefore.length > 0 ? [...removedBefore] : first.removed;
  const note =
    removed.length > 0 &&
    `Before the checks, forge removed what git ignores and setup did not make: ${listed(removed)}`;
  return { checks, fault: blocks(failureText(failed), note), rewritten, removed };
}

const ON_LEFTOVERS =
  "Its pass in your worktree rested on leftovers. It fails in a clean room, which has only what is committed and what setup makes, and nothing that you leave in ignored folders, your home, /tmp or the download caches.";

/** Runs the commands that the card has made fail for its wave. A card with no wave's end before it gets all of that end here. */
async function checkForWave(
  { runner, worktree, history, alone, card }: Attempt,
  tree: string,
  onRewritten: RoomOptions["onRewritten"],
): Promise<Check[]> {
  const { test } = runner.config;
  const ofItsOwn = alone ? [card.kind === "red" ? [] : card.verify, test ? [test] : []] : [];
  const groups = distinctGroups([history.mustPass, ...ofItsOwn]);
  if (groups.length === 0) return [];
  const commit = await scratchCommit(runner.repo, tree, [worktree.start]);
  const options = { isProvisional: true, untilFailure: true };
  const checks = await checkInCleanRoom(runner, commit, groups, { ...options, onRewritten });
  const [failed] = failedOf(checks);
  if (!failed || failed.command !== test || [...history.mustPass, ...card.verify].includes(test)) return checks;
  const before = await checkInCleanRoom(runner, worktree.start, [[test]], { ...options, fresh: true });
  return failedOf(before).length > 0 ? [] : checks;
}

export interface CheckOptions {
  /** The snapshot has failed once. The proof then waits for the card's own commands, since it is of no use if they fail. */
  failedBefore?: Pick<Checked, "removed">;
}

export async function checkCard(
  attempt: Attempt,
  tree: string,
  changes: readonly FileChange[],
  { failedBefore }: CheckOptions,
): Promise<Checked> {
  const own = attempt.card.kind === "red" ? verifyRed(attempt, tree) : verify(attempt, tree, failedBefore?.removed);
  const ownChecks = own.then(
    ({ checks }) => checks,
    () => [],
  );
  const turn = failedBefore || takesTurns(attempt.runner) ? own : Promise.resolve(undefined);
  const proving = turn.then((done) => (done?.fault ? undefined : prove(attempt, tree, changes, ownChecks)));
  await Promise.allSettled([own, proving]);

  const { checks, fault } = await own;
  if (fault) return own;
  const { proof, oldFailure, ownFailure } = (await proving) ?? {};
  const byOthers: string[] = [];
  const further = ownFailure ? [ownFailure] : await checkForWave(attempt, tree, (paths) => byOthers.push(...paths));
  const all = [...checks, ...further.filter(({ ok, command }) => !ok || !attempt.card.verify.includes(command))];
  const [broken] = failedOf(further);
  if (!broken) return { checks: all, proof, oldFailure };
  const passesInWorktree = attempt.card.verify.includes(broken.command);
  return { checks: all, fault: blocks(failureText(broken), passesInWorktree && ON_LEFTOVERS), rewritten: byOthers };
}
