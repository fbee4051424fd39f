import { scratchCommit } from "../git/commits.ts";
import type { FileChange } from "../git/objects.ts";
import { blocks } from "../messages/layout.ts";
import type { Check, Proof } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import { failureText } from "../rules/review/failure-output.ts";
import { listed } from "../rules/text.ts";
import { type CheckOptions, checkTree, failedOf, passesOf } from "../worktrees/checks.ts";
import { runChecks } from "../worktrees/commands.ts";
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
  proof?: Proof;
  /** How the old tests fail, if they do. */
  oldFailure?: Check;
}

/** The shell's statuses for a command that could not be run. That is not a failing test. */
const NOT_RUN = [126, 127];

/** The card's own worktree is first put back to what `setup` makes of the snapshot. A red card's commands must fail. */
async function verify({ session, runner, worktree, card, progress }: Attempt, tree: string): Promise<Checked> {
  const [{ failed, removed }, passes] = await Promise.all([
    setUp(runner, worktree, tree),
    passesOf(runner, tree, card.verify),
  ]);
  const note =
    removed.length > 0 &&
    `Before the checks, forge removed what git ignores and setup did not make: ${listed(removed)}`;
  if (failed) return { checks: [failed], fault: failureText(failed) };

  const checks: Check[] = [];
  const isRed = card.kind === "red";
  for await (const { check, result } of runChecks(runner, worktree, card.verify, !isRed)) {
    passes.note(checks.length, check);
    checks.push(check);
    progress.tally.flaky += Number(check.flaky);
    if (check.flaky)
      session.journal.add({
        type: "warning",
        text: `${check.command} is flaky: for ${card.id} it failed, and then passed.`,
      });
    if (!check.ok && (!isRed || result.timedOut || NOT_RUN.includes(result.status)))
      return { checks, fault: blocks(failureText(check), note), rewritten: result.changed };
  }
  const isVacuous = isRed && checks.every(({ ok }) => ok);
  return { checks, fault: isVacuous ? "The verify commands pass, but a red card's new tests must fail." : undefined };
}

/** Runs the commands that the card has made fail for its wave, or `test` for a card that has no wave's end before it. */
async function checkForWave(
  { runner, worktree, history, alone }: Attempt,
  tree: string,
  onRewritten: CheckOptions["onRewritten"],
): Promise<Check[]> {
  const { test } = runner.config;
  const commands = unique([...history.mustPass, ...(alone && test ? [test] : [])]);
  if (commands.length === 0) return [];
  const checks = await checkTree(runner, await scratchCommit(runner.repo, tree, [worktree.start]), commands, {
    onRewritten,
  });
  const [failed] = failedOf(checks);
  if (!failed || history.mustPass.includes(failed.command)) return checks;
  const failedBefore = failedOf(await checkTree(runner, worktree.start, [failed.command])).length > 0;
  return failedBefore ? [] : checks;
}

export async function checkCard(attempt: Attempt, tree: string, changes: readonly FileChange[]): Promise<Checked> {
  const own = verify(attempt, tree);
  const ownChecks = own.then(
    ({ checks }) => checks,
    () => [],
  );
  const turn = takesTurns(attempt.runner) ? own : Promise.resolve(undefined);
  const proving = turn.then((done) => (done?.fault ? undefined : prove(attempt, tree, changes, ownChecks)));
  await Promise.allSettled([own, proving]);

  const { checks, fault, rewritten } = await own;
  if (fault) return { checks, fault, rewritten };
  const { proof, oldFailure, ownFailure } = (await proving) ?? {};
  const byOthers: string[] = [];
  const further = ownFailure ? [ownFailure] : await checkForWave(attempt, tree, (paths) => byOthers.push(...paths));
  const all = [...checks, ...further.filter(({ ok, command }) => !ok || !attempt.card.verify.includes(command))];
  const [broken] = failedOf(further);
  return broken ? { checks: all, fault: failureText(broken), rewritten: byOthers } : { checks: all, proof, oldFailure };
}
