import { changesBetween, codePatch, readTexts } from "../git/objects.ts";
import { wholeMessage } from "../messages/commit.ts";
import { lines } from "../messages/layout.ts";
import type { Check, Round } from "../rules/generated/formats.ts";
import { LIMITS } from "../rules/limits.ts";
import { changeDigest } from "../rules/plan/fingerprint.ts";
import { scopeViolations } from "../rules/plan/scope.ts";
import { failureText } from "../rules/review/failure-output.ts";
import { UNRESOLVED } from "../rules/review/rounds.ts";
import type { Passed } from "../rules/state/facts.ts";
import { listed } from "../rules/text.ts";
import { leaksIn } from "../secrets/in-changes.ts";
import { hasCommitHooks, runMessageHooks, runPreCommit } from "../worktrees/commit-hooks.ts";
import { setUp } from "../worktrees/setup.ts";
import { discardUnstaged, showAsCommitted, showTree, stageWork } from "../worktrees/snapshot.ts";
import type { Attempt } from "./attempt.ts";
import { saveProgress } from "./attempt.ts";
import { roundNumber } from "./briefs.ts";
import { withoutByProducts } from "./by-products.ts";
import { type Checked, type CheckOptions, checkCard } from "./checks.ts";
import { ignoredWork, unfitContents } from "./contents.ts";
import type { Judgment } from "./judgment.ts";
import { leakFinding } from "./leaks.ts";
import { reviewChange } from "./review.ts";
import { isUnrevised } from "./revision.ts";

// What a round's change is, and whether it passes. All of it is bound to one snapshot.

/** How a round ends, and what was found on the way. */
type Finding = Pick<Round, "outcome" | "detail"> &
  Partial<
    Pick<Round, "paths" | "reviewed" | "findings"> &
      Pick<Judgment, "checks" | "removed" | "criteria" | "proof" | "unchanged" | "needsPerson"> &
      Pick<Checked, "rewritten">
  >;

type Snapshot = Pick<Judgment, "tree" | "changes" | "patch">;

export const step = ({ session, card }: Attempt, text: string): void =>
  session.journal.add({ type: "step", card: card.id, text });

/** The project's own pre-commit hook may reformat and stage, so the snapshot is taken after it. */
async function takeSnapshot(attempt: Attempt): Promise<{ tree: string; failed?: Check }> {
  const { runner, worktree, progress, scope } = attempt;
  const { repo } = runner;
  if (progress.snapshot) {
    await showTree(repo, worktree, progress.snapshot);
    return { tree: progress.snapshot };
  }
  let tree = await withoutByProducts(attempt, attempt.staged ?? (await stageWork(repo, worktree, scope.allow)));
  // The hook needs what `setup` installs. If that fails, the checks will say so.
  if (attempt.staged && hasCommitHooks(runner)) await setUp(runner, worktree, tree);
  const hook = await runPreCommit(runner, worktree, tree);
  tree = hook?.tree ?? tree;
  if (hook && !hook.check.ok) return { tree, failed: hook.check };
  const { message, failed } = await runMessageHooks(runner, worktree, [wholeMessage(runner.config, attempt.card)]);
  if (failed) return { tree, failed };
  if (hook || message !== undefined) await discardUnstaged(repo, worktree);
  saveProgress(attempt, { snapshot: tree, message });
  return { tree };
}

/** The files that still hold a conflict which forge marked. Its markers name a commit, so no file's own text is mistaken for one. */
async function unresolvedFiles({ runner, history }: Attempt, { tree, changes }: Snapshot): Promise<string[]> {
  if (!history.seed) return [];
  const paths = changes.filter(({ status }) => status !== "D").map(({ path }) => path);
  const texts = await readTexts(runner.repo, tree, paths);
  return paths.filter((_, index) => /^(<{7}|>{7}) [0-9a-f]{40}\b/m.test(texts[index] ?? ""));
}

/** What can be said against a change by looking at it, before anything is run. */
async function inspect(attempt: Attempt, snapshot: Snapshot): Promise<Finding | undefined> {
  const { runner, worktree, scope } = attempt;
  const { changes } = snapshot;
  const unfit = [
    ...(await unfitContents(runner.repo, worktree, changes)),
    ...(await ignoredWork(runner.repo, worktree, scope.allow)),
  ];
  if (unfit.length > 0)
    return {
      outcome: "scope",
      detail: lines(
        "This cannot be committed:",
        unfit.slice(0, 50).map(({ path, why }) => `${path} ${why}.`),
      ),
    };
  if (changes.length === 0)
    return { outcome: "no-change", detail: "No file was changed. Those that git ignores do not count." };
  if (await isUnrevised(attempt, snapshot.tree, changes))
    return {
      outcome: "no-change",
      detail: `The work is as it was before the person's request: ${attempt.history.revision?.why}`,
    };

  const leaks = await leaksIn(runner.repo, runner.config, worktree.start, changes);
  if (leaks.length > 0) return { outcome: "secret", ...leakFinding(leaks, scope) };

  const unresolved = await unresolvedFiles(attempt, snapshot);
  if (unresolved.length > 0)
    return {
      outcome: "checks",
      detail: `${UNRESOLVED} ${listed(unresolved)}. Resolve each conflict, and remove its markers.`,
    };

  const violations = scopeViolations(
    changes.map(({ path }) => path),
    scope,
  ).slice(0, 50);
  if (violations.length === 0) return undefined;
  const detail = lines(
    "Undo the changes outside the card's paths:",
    violations.map(({ text }) => text),
  );
  return { outcome: "scope", detail, paths: violations.map(({ path }) => path) };
}

/** Whether the change is the one that the receipt was reviewed for, though it may stand at other lines now. */
async function isSameChange({ runner }: Attempt, receipt: Passed, { changes, patch }: Snapshot): Promise<boolean> {
  if (receipt.override) return false;
  if (receipt.change === changeDigest(changes)) return true;
  const reviewed = await codePatch(runner.repo, receipt.parent, receipt.commit, LIMITS.promptDiffBytes);
  const withoutPlaces = (text: string) => text.replace(/^(index |@@ ).*\n/gm, "");
  return !/^(Binary files|\[The diff is cut)/m.test(patch) && withoutPlaces(reviewed) === withoutPlaces(patch);
}

async function checkAndReview(attempt: Attempt, snapshot: Snapshot, options: CheckOptions): Promise<Finding> {
  const { tree, changes, patch } = snapshot;
  const { stale } = attempt.view;
  step(attempt, `round ${roundNumber(attempt)}: checks${options.failedBefore ? ", once more" : ""}`);
  await showAsCommitted(attempt.runner.repo, attempt.worktree, changes);
  const { checks, fault, rewritten, removed, proof, oldFailure } = await checkCard(attempt, tree, changes, options);
  if (fault) return { outcome: "checks", detail: fault, checks, rewritten, removed };

  if (
    stale &&
    (await isSameChange(attempt, stale, snapshot)) &&
    (proof?.old_tests === "broken") === (stale.proof?.old_tests === "broken")
  ) {
    const detail = "The same change passed its commands again.";
    return { outcome: "passed", detail, checks, proof, criteria: stale.criteria, unchanged: true };
  }
  step(attempt, `round ${roundNumber(attempt)}: reviewer`);
  const { review, result } = await reviewChange(attempt, { tree, patch, checks, proof, oldFailure });
  const reviewed = { reviewed: true, findings: review.findings, checks, proof, criteria: review.criteria };
  return result.is === "approved"
    ? { ...reviewed, outcome: "passed", detail: "Its paths, its commands and its review have all passed." }
    : { ...reviewed, outcome: "review", detail: result.detail };
}

/** A check that writes over a new file may have built it in the first place. Returns whether the snapshot has lost such a file. */
async function takesOutRewritten(
  attempt: Attempt,
  { tree, changes }: Snapshot,
  { rewritten = [] }: Finding,
): Promise<boolean> {
  const added = changes.filter(({ status }) => status === "A").map(({ path }) => path);
  if (rewritten.length === 0 || !rewritten.every((path) => added.includes(path))) return false;
  const snapshot = await withoutByProducts(attempt, tree, rewritten);
  if (snapshot !== tree) saveProgress(attempt, { snapshot });
  return snapshot !== tree;
}

export async function judgeRound(attempt: Attempt, options: CheckOptions = {}): Promise<Judgment> {
  const { runner, worktree, history } = attempt;
  const { tree, failed } = await takeSnapshot(attempt);
  const [changes, patch] = await Promise.all([
    changesBetween(runner.repo, worktree.start, tree),
    codePatch(runner.repo, worktree.start, tree, LIMITS.promptDiffBytes),
  ]);
  const snapshot = { tree, changes, patch: runner.secrets.clean(patch) };
  const byHook: Finding | undefined = failed && { outcome: "checks", detail: failureText(failed), checks: [failed] };
  const finding = (await inspect(attempt, snapshot)) ?? byHook ?? (await checkAndReview(attempt, snapshot, options));
  if (await takesOutRewritten(attempt, snapshot, finding)) return judgeRound(attempt);

  const {
    outcome,
    detail,
    paths,
    reviewed = false,
    findings = [],
    checks = [],
    removed,
    criteria = [],
    proof,
    unchanged,
    needsPerson,
  } = finding;
  const round = { attempt: history.attempt, round: roundNumber(attempt), outcome, reviewed, detail, findings, paths };
  return { ...snapshot, round, checks, removed, criteria, proof, unchanged, needsPerson };
}
