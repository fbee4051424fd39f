// What it is about a repository that would park every card.

import { rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { gitConfig, isGitTrouble } from "../git/git.ts";
import { changesBetween } from "../git/objects.ts";
import { branchRef, readRefs } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { localPath } from "../git/repo.ts";
import { wholeMessage } from "../messages/commit.ts";
import { indent } from "../messages/layout.ts";
import { readText, writeWhole } from "../os/files.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import type { Check } from "../rules/generated/formats.ts";
import { LIMITS } from "../rules/limits.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import type { Problem } from "../rules/refusal.ts";
import type { Card } from "../rules/state/facts.ts";
import { listed, oneLine, tail } from "../rules/text.ts";
import { CONFIG } from "../store/layout.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { hasCommitHooks, LACKS_ITS_TOOL, runMessageHooks, runPreCommit } from "../worktrees/commit-hooks.ts";
import { withWorktree } from "../worktrees/lifecycle.ts";
import { setUp } from "../worktrees/setup.ts";
import { showTree, stagePaths } from "../worktrees/snapshot.ts";

/** Throws if files are capped below the size of a record. The trial file is sparse, so nothing is written. */
export function tryLargeFile(repo: Repo): void {
  const file = localPath(repo, `trial-${process.pid}`);
  writeWhole(file, "");
  try {
    truncateSync(file, LIMITS.recordBytes);
  } finally {
    rmSync(file);
  }
}

/** git cannot have a branch, and others whose names go on from its name. */
export async function branchProblems(repo: Repo): Promise<Problem[]> {
  const refs = await readRefs(repo, ["refs/heads/forg[e]", "refs/heads/forge/car[d]"]);
  return ["forge", "forge/card"]
    .filter((name) => refs.has(branchRef(name)))
    .map((name) => ({
      problem: `The branch ${name} is in the way of forge's own, whose names begin with ${name}/.`,
      cure: `git branch --move ${name} my-${name.replace("/", "-")}`,
    }));
}

/** A filter such as git-crypt's looks for its key in the checkout's own git folder, and a worktree has another. */
export async function filterProblems(runner: CommandRunner, base: string): Promise<Problem[]> {
  const filters = await gitConfig(runner.repo, "--local", "--name-only", "--get-regexp", "^filter\\.");
  if (!filters) return [];
  try {
    return await withWorktree(runner, { start: base }, async () => []);
  } catch (error) {
    if (!isGitTrouble(error)) throw error;
    const cure = "Have the filter find its key in a worktree too, or run forge in a clone where it is not set up.";
    return [{ problem: `No worktree can be made: ${oneLine(error.message)}`, cure }];
  }
}

const MOST_MESSAGES = 20;
const TRIAL_FILE = "forge-trial.txt";

const shown = ({ output }: Check) => indent(tail(output.trim(), 1000), 4);

const lackProblem = (check: Check): Problem => ({
  problem: `In a worktree, ${check.command} would check nothing:\n${shown(check)}`,
  cure: `Change setup, copy or sandbox.read in ${CONFIG}, as that says.`,
});

/**
 * A hook that refuses a harmless new file would refuse every card, unless it is about a file that a card may change.
 * One that adds to the commit has to stay in the cards' paths.
 */
async function preCommitProblems(
  runner: CommandRunner,
  worktree: Worktree,
  cards: readonly Card[],
): Promise<Problem[]> {
  const { repo } = runner;
  writeWhole(join(worktree.root, TRIAL_FILE), "A trial.\n");
  const tree = await stagePaths(repo, worktree, [TRIAL_FILE]);
  const hook = await runPreCommit(runner, worktree, tree);
  await showTree(repo, worktree, worktree.start);
  if (!hook) return [];
  if (hook.check.output.includes(LACKS_ITS_TOOL)) return [lackProblem(hook.check)];
  const anyway = "If the cards will get past it all the same, run with --red-base.";
  const isAllowed = (path: string) => cards.some(({ allow }) => matchesAny(path, allow));
  const said = `${hook.check.output} ${readText(join(runner.hooks, "pre-commit"))}`;
  const named = (said.match(/[\w./-]+\.\w+/g) ?? []).map((path) => path.replace(/^\.\//, ""));
  const mayBeMended = named.some((path) => path !== TRIAL_FILE && isAllowed(path));
  if (!hook.check.ok && !mayBeMended)
    return [
      {
        problem: `The project's pre-commit hook refuses even one new text file, in a worktree:\n${shown(hook.check)}`,
        cure: `Mend the hook, list the ignored files that it needs under copy, or open the sandbox with sandbox.read. ${anyway}`,
      },
    ];
  const added = await changesBetween(repo, tree, hook.tree);
  const outside = added.map(({ path }) => path).filter((path) => path !== TRIAL_FILE && !isAllowed(path));
  if (outside.length === 0) return [];
  const problem = `The project's pre-commit hook adds ${listed(outside)} to a commit, which no card allows.`;
  return [{ problem, cure: `Commit what the hook changes, or add it to each card's allow. ${anyway}` }];
}

/** With `baseline`, the pre-commit hook has to pass on base. The hooks for the message are shown the cards' messages. */
export async function commitHookProblems(
  runner: CommandRunner,
  base: string,
  cards: readonly Card[],
  baseline = true,
): Promise<Problem[]> {
  if (cards.length === 0 || !hasCommitHooks(runner)) return [];
  const messages = cards.slice(0, MOST_MESSAGES).map((card) => wholeMessage(runner.config, card));
  return withWorktree(runner, { start: base }, async (worktree) => {
    await setUp(runner, worktree, base);
    const problems = baseline ? await preCommitProblems(runner, worktree, cards) : [];
    const { failed } = await runMessageHooks(runner, worktree, messages);
    if (!failed) return problems;
    if (failed.output.includes(LACKS_ITS_TOOL)) return problems.length > 0 ? problems : [lackProblem(failed)];
    const problem = `The project's commit-msg or prepare-commit-msg hook refuses a card's message:\n${shown(failed)}`;
    const cure = 'Change the card\'s title, or set a form such as: commit_message: "feat: {title}"';
    return [...problems, { file: CONFIG, problem, cure }];
  });
}
