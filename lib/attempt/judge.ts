// Steps two to five: what a round's change is, and whether it passes. All of it is bound to one snapshot.

import { readObjects } from "../git/cat-file.ts";
import { scratchCommit } from "../git/commits.ts";
import { git } from "../git/git.ts";
import { changesBetween, codePatch, type FileChange } from "../git/objects.ts";
import type { Check, CriterionVerdict, Round } from "../rules/generated/formats.ts";
import { LIMITS } from "../rules/limits.ts";
import { unique } from "../rules/lists.ts";
import { changeDigest } from "../rules/plan/fingerprint.ts";
import { scopeViolations } from "../rules/plan/scope.ts";
import { failureExcerpt } from "../rules/review/failure-output.ts";
import { UNRESOLVED } from "../rules/review/rounds.ts";
import { listed } from "../rules/text.ts";
import { checkTree, failedOf } from "../worktrees/checker.ts";
import { asCheck, runAt, runChecks } from "../worktrees/command-runner.ts";
import { discardUnstaged, placeOf, removeNewIgnored, showTree, stageWork } from "../worktrees/snapshot.ts";
import { type Attempt, saveProgress } from "./attempt.ts";
import { roundNumber } from "./briefs.ts";
import { reviewChange } from "./review.ts";

export interface Judgment {
  round: Round;
  tree: string;
  changes: FileChange[];
  patch: string;
  checks: Check[];
  criteria: CriterionVerdict[];
  /** The change is the very one that a replayed receipt was reviewed for. */
  unchanged?: boolean;
}

export const step = ({ session, card }: Attempt, text: string): void =>
  session.journal.add({ type: "step", card: card.id, text });

/** The project's own pre-commit hook may reformat and stage again, so the snapshot is taken after it. */
async function takeSnapshot(attempt: Attempt): Promise<{ tree: string; failed?: Check }> {
  const { runner, worktree, progress, scope } = attempt;
  if (progress.snapshot) {
    await showTree(runner.repo, worktree, progress.snapshot);
    return { tree: progress.snapshot };
  }
  let tree = await stageWork(runner.repo, worktree, scope.allow);
  if (runner.preCommit) {
    const result = await runAt(runner, worktree, [runner.preCommit]);
    if (!result.ok) return { tree, failed: asCheck("the pre-commit hook", result) };
    tree = await git(placeOf(runner.repo, worktree), ["write-tree"]);
    await discardUnstaged(runner.repo, worktree);
  }
  saveProgress(attempt, { snapshot: tree });
  return { tree };
}

const failureText = (command: string, output: string) => `${command} failed:\n${failureExcerpt(output, 6000)}`;

/** The files that still hold a conflict which forge marked. Its markers name a commit, so no file's own text is mistaken for one. */
async function unresolvedFiles(
  { runner, history }: Attempt,
  tree: string,
  changes: readonly FileChange[],
): Promise<string[]> {
  if (!history.seed) return [];
  const paths = changes.filter(({ status }) => status !== "D").map(({ path }) => path);
  const objects = await readObjects(
    runner.repo,
    paths.map((path) => `${tree}:${path}`),
  );
  return paths.filter((_, index) =>
    /^(<{7}|>{7}) [0-9a-f]{40}\b/m.test(objects[index]?.bytes.toString("latin1") ?? ""),
  );
}

/**
 * Runs the commands that the card has made fail for its wave, or `test` for a card that has no wave's end before it.
 * They run in a clean worktree, so a pass counts for the wave and for the push too.
 */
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

/** The shell's statuses for a command that could not be run. That is not a failing test. */
const NOT_RUN = [126, 127];

/** Returns the checks, and why they do not pass. A red card's must fail. */
async function verify(attempt: Attempt): Promise<{ checks: Check[]; fault?: string }> {
  const { runner, worktree, card, progress } = attempt;
  const checks: Check[] = [];
  const failing = ({ command, output }: Check) => ({ checks, fault: failureText(command, output) });
  const red = card.kind === "red";
  for await (const { check, result } of runChecks(runner, worktree, card.verify, !red)) {
    checks.push(check);
    progress.tally.flaky += Number(check.flaky);
    if (check.flaky)
      attempt.session.journal.add({
        type: "warning",
        text: `${check.command} is flaky: for ${card.id} it failed, and then passed.`,
      });
    if (!check.ok && (!red || result.timedOut || NOT_RUN.includes(result.status))) return failing(check);
  }
  const vacuous = red && checks.every(({ ok }) => ok);
  return { checks, fault: vacuous ? "The verify commands pass, but a red card's new tests must fail." : undefined };
}

export async function judgeRound(attempt: Attempt): Promise<Judgment> {
  const { runner, worktree, scope, history, view } = attempt;
  const { tree, failed } = await takeSnapshot(attempt);
  const [changes, patch] = await Promise.all([
    changesBetween(runner.repo, worktree.start, tree),
    codePatch(runner.repo, worktree.start, tree, LIMITS.promptDiffBytes),
  ]);
  const judged = (
    outcome: Round["outcome"],
    detail: string,
    round: Partial<Round> = {},
    more: Partial<Judgment> = {},
  ): Judgment => ({
    round: {
      attempt: history.attempt,
      round: roundNumber(attempt),
      outcome,
      reviewed: false,
      detail,
      findings: [],
      ...round,
    },
    ...{ tree, changes, patch, checks: [], criteria: [], ...more },
  });

  if (changes.length === 0) return judged("no-change", "No file was changed.");
  const unresolved = await unresolvedFiles(attempt, tree, changes);
  if (unresolved.length > 0)
    return judged("checks", `${UNRESOLVED} ${listed(unresolved)}. Resolve each conflict, and remove its markers.`);
  const violations = scopeViolations(
    changes.map(({ path }) => path),
    scope,
  );
  if (violations.length > 0) {
    const shown = violations.slice(0, 50);
    return judged("scope", `Undo the changes outside the card's paths:\n${shown.map(({ text }) => text).join("\n")}`, {
      paths: shown.map(({ path }) => path),
    });
  }
  if (failed) return judged("checks", failureText(failed.command, failed.output), {}, { checks: [failed] });
  step(attempt, `round ${roundNumber(attempt)}: checks`);
  const ignored = await removeNewIgnored(runner.repo, worktree);
  const { checks, fault } = await verify(attempt);
  const note =
    ignored.length > 0
      ? `\n\nBefore the checks, forge removed what git ignores and setup did not make: ${listed(ignored)}`
      : "";
  if (fault) return judged("checks", fault + note, {}, { checks });
  const broken = await waveFault(attempt, tree);
  if (broken) return judged("checks", failureText(broken.command, broken.output), {}, { checks: [...checks, broken] });
  if (view.stale?.change === changeDigest(changes) && !view.stale.override) {
    return judged(
      "passed",
      "The same change passed its commands again.",
      {},
      { checks, criteria: view.stale.criteria, unchanged: true },
    );
  }

  step(attempt, `round ${roundNumber(attempt)}: reviewer`);
  const { review, result } = await reviewChange(attempt, tree, patch, checks);
  const reviewed = { reviewed: true, findings: review.findings };
  const more = { checks, criteria: review.criteria };
  return result.is === "approved"
    ? judged("passed", "The commands and both verifiers passed.", reviewed, more)
    : judged("review", result.detail, reviewed, more);
}
