// Running commands on exactly the tree of a commit.
import { existsSync, rmSync } from "node:fs";
import { localPath } from "../git/repo.ts";
import { codeTree } from "../git/trees.ts";
import { writeWhole } from "../os/files.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import type { Check } from "../rules/generated/formats.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import type { CommandRunner } from "./command-runner.ts";
import { runChecks, setUp } from "./command-runner.ts";
import { addWorktree, clearWorktree, reserveWorktree } from "./lifecycle.ts";
import { removeNewIgnored, showCommit } from "./snapshot.ts";

export interface CheckOptions {
  /** Reuse no earlier pass. */
  fresh?: boolean;
  /** Do not run a failing command a second time. */
  once?: boolean;
}

/** One worktree for checking one commit after another. It is made when it is first needed. */
export class Checker {
  #worktree: Worktree | undefined;

  async #worktreeAt({ repo }: CommandRunner, commit: string): Promise<Worktree> {
    if (this.#worktree) {
      await showCommit(repo, this.#worktree, commit);
      await removeNewIgnored(repo, this.#worktree);
    } else {
      this.#worktree = reserveWorktree(repo, commit);
      await addWorktree(repo, this.#worktree);
    }
    return this.#worktree;
  }

  /** A pass is remembered for the code tree, at once, because connections drop during long hooks. A failure never is. */
  async check(
    runner: CommandRunner,
    commit: string,
    commands: readonly string[],
    { fresh, once }: CheckOptions = {},
  ): Promise<Check[]> {
    if (commands.length === 0) return [];
    const { repo, config } = runner;
    const tree = await codeTree(repo, commit);
    const memo = (command: string) =>
      localPath(repo, "cache", "passed", digest([tree, config.setup, config.copy, command], 40));
    // A command may need what an earlier one builds, so those before one that is due run again too.
    const dueCount = commands.findLastIndex((command) => fresh || !existsSync(memo(command))) + 1;
    const reused = commands.slice(dueCount).map((command) => ({ command, ok: true, flaky: false, output: "" }));
    if (dueCount === 0) return reused;

    const worktree = await this.#worktreeAt(runner, commit);
    const failedSetup = await setUp(runner, worktree);
    if (failedSetup) return [failedSetup];
    const checks: Check[] = [];
    for await (const { check } of runChecks(runner, worktree, commands.slice(0, dueCount), !once)) {
      if (check.ok) writeWhole(memo(check.command), "");
      else rmSync(memo(check.command), { force: true });
      checks.push(check);
    }
    return [...checks, ...reused];
  }

  static async with<Result>({ repo }: CommandRunner, use: (checker: Checker) => Promise<Result>): Promise<Result> {
    const checker = new Checker();
    try {
      return await use(checker);
    } finally {
      if (checker.#worktree) await clearWorktree(repo, checker.#worktree);
    }
  }
}

/** In a new worktree. */
export const checkTree = (
  runner: CommandRunner,
  commit: string,
  commands: readonly string[],
  options?: CheckOptions,
): Promise<Check[]> => Checker.with(runner, (checker) => checker.check(runner, commit, commands, options));

export const failedOf = (checks: readonly Check[]): Check[] => checks.filter(({ ok }) => !ok);
