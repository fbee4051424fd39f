// What it is about a repository that would park every card.

import { rmSync, truncateSync } from "node:fs";
import { gitConfig, isGitTrouble } from "../git/git.ts";
import { branchRef, readRefs } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { localPath } from "../git/repo.ts";
import { messageFor } from "../messages/commit.ts";
import { indent } from "../messages/layout.ts";
import { writeWhole } from "../os/files.ts";
import { LIMITS } from "../rules/limits.ts";
import type { Problem } from "../rules/refusal.ts";
import type { Card } from "../rules/state/facts.ts";
import { oneLine, tail } from "../rules/text.ts";
import { CONFIG } from "../store/layout.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { hookGrant, runIn } from "../worktrees/commands.ts";
import { withWorktree } from "../worktrees/lifecycle.ts";
import { hooksScript } from "../worktrees/project-hooks.ts";
import { setUp } from "../worktrees/setup.ts";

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
const TRY_EACH =
  'file=$(mktemp); for message; do printf "%s\\n" "$message" > "$file"; sh -c "$0" commit-msg "$file" || { echo "The message: $message"; exit 1; }; done';

/** forge makes its commits without hooks, so the project's commit-msg hook is shown the cards' messages beforehand. */
export async function commitMessageProblems(
  runner: CommandRunner,
  base: string,
  cards: readonly Card[],
): Promise<Problem[]> {
  const hook = hooksScript(runner, "commit-msg");
  if (cards.length === 0 || !hook) return [];
  const messages = cards.slice(0, MOST_MESSAGES).map((card) => messageFor(runner.config, card).join("\n\n"));
  const { ok, output } = await withWorktree(runner, { start: base }, async (worktree) => {
    await setUp(runner, worktree, base);
    return runIn(runner, worktree, ["/bin/sh", "-c", TRY_EACH, hook, ...messages], hookGrant(runner, "commit-msg"));
  });
  const problem = `The project's commit-msg hook refuses a card's message:\n${indent(tail(output.trim(), 1000), 4)}`;
  return ok
    ? []
    : [
        {
          file: CONFIG,
          problem,
          cure: 'Change the card\'s title, or set a form such as: commit_message: "feat: {title}"',
        },
      ];
}
