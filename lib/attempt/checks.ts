import { scratchCommit } from "../git/commits.ts";
import type { FileChange } from "../git/objects.ts";
import { blocks } from "../messages/layout.ts";
import type { Check, Proof } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import { failureExcerpt } from "../rules/review/failure-output.ts";
import { listed } from "../rules/text.ts";
import { checkTree, failedOf, passesOf } from "../worktrees/checks.ts";
import { runChecks } from "../worktrees/commands.ts";
import { setUp } from "../worktrees/setup.ts";
import type { Attempt } from "./attempt.ts";
import { prove } from "./proof.ts";

// Running a card's commands on its snapshot.

export interface Checked {
  checks: Check[];
  /** Why they do not pass, in words for the engineer. */
  fault?: string;
  proof?: Proof;
}

export const failureText = ({ command, output }: Check): string =>
  `${command} failed:\n${failureExcerpt(output, 6000)}`;

/** The shell's statuses for a command that could not be run. That is not a failing test. */
const NOT_RUN = [126, 127];

/** The card's own worktree is first put back to what `setup` makes of the snapshot. A red card's commands must fail. */
async function verify({ session, runner, worktree, card, progress }: Attempt, tree: string): Promise<Checked> {
  const [{ failed, removed }, passes] = await Promise.all([setUp(runner, worktree, tree), passesOf(runner, tree)]);
  const note =
    removed.length > 0 &&
    `Before the checks, forge removed what git ignores and setup did not make: ${listed(removed)}`;
  if (failed) return { checks: [failed], fault: failureText(failed) };

  const checks: Check[] = [];
  const isRed = card.kind === "red";
  for await (const { check, result } of runChecks(runner, worktree, card.verify, !isRed)) {
    checks.push(check);
    passes.note(check);
    progress.tally.flaky += Number(check.flaky);
    if (check.flaky)
      session.journal.add({
        type: "warning",
        text: `${check.command} is flaky: for ${card.id} it failed, and then passed.`,
      });
    if (!check.ok && (!isRed || result.timedOut || NOT_RUN.includes(result.status)))
      return { checks, fault: blocks(failureText(check), note) };
  }
  const isVacuous = isRed && checks.every(({ ok }) => ok);
  return { checks, fault: isVacuous ? "The verify commands pass, but a red card's new tests must fail." : undefined };
}

/** Runs the commands that the card has made fail for its wave, or `test` for a card that has no wave's end before it. */
async function waveFault(
  { runner, worktree, history, card, alone }: Attempt,
  tree: string,
): Promise<Check | undefined> {
  const { test } = runner.config;
  const due = unique([...history.mustPass, ...(alone && test ? [test] : [])]);
  const commands = due.filter((command) => !card.verify.includes(command));
  if (commands.length === 0) return undefined;
  const commit = await scratchCommit(runner.repo, tree, [worktree.start]);
  const [failed] = failedOf(await checkTree(runner, commit, commands));
  if (!failed || history.mustPass.includes(failed.command)) return failed;
  const failedBefore = failedOf(await checkTree(runner, worktree.start, [failed.command])).length > 0;
  return failedBefore ? undefined : failed;
}

export async function checkCard(attempt: Attempt, tree: string, changes: readonly FileChange[]): Promise<Checked> {
  const own = verify(attempt, tree);
  const ownChecks = own.then(
    ({ checks }) => checks,
    () => [],
  );
  // Whoever runs one card at a time may have checks that cannot run side by side, such as on a fixed port.
  const turn = attempt.runner.config.parallel === 1 ? own : Promise.resolve(undefined);
  const proving = turn.then((done) => (done?.fault ? undefined : prove(attempt, tree, changes, ownChecks)));
  await Promise.allSettled([own, proving]);

  const { checks, fault } = await own;
  if (fault) return { checks, fault };
  const broken = await waveFault(attempt, tree);
  return broken ? { checks: [...checks, broken], fault: failureText(broken) } : { checks, proof: await proving };
}
