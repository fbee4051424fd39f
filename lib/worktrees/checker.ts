// Running commands on exactly the tree of a commit.
import { existsSync, rmSync } from "node:fs";
import { localPath } from "../git/repo.ts";
import { codeTree } from "../git/trees.ts";
import { writeWhole } from "../os/files.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import type { Check } from "../rules/generated/formats.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { type CommandRunner, runChecks, setUp } from "./command-runner.ts";
import { addWorktree, removeWorktree, reserveWorktree } from "./lifecycle.ts";
import { showCommit } from "./snapshot.ts";

/** One worktree for checking one commit after another. It is made when it is first needed. */
export class Checker {
  #worktree: Worktree | undefined;

  async #worktreeAt({ repo }: CommandRunner, commit: string): Promise<Worktree> {
    if (this.#worktree) await showCommit(repo, this.#worktree, commit);
    else {
      this.#worktree = reserveWorktree(repo, { start: commit });
      await addWorktree(repo, this.#worktree);
    }
    return this.#worktree;
  }

  async run(
    runner: CommandRunner,
    commit: string,
    commands: readonly string[],
    onCheck?: (check: Check) => void,
  ): Promise<Check[]> {
    if (commands.length === 0) return [];
    const worktree = await this.#worktreeAt(runner, commit);
    const failedSetup = await setUp(runner, worktree);
    if (failedSetup) return [failedSetup];
    const checks: Check[] = [];
    for await (const { check } of runChecks(runner, worktree, commands)) {
      onCheck?.(check);
      checks.push(check);
    }
    return checks;
  }

  static async with<Result>({ repo }: CommandRunner, use: (checker: Checker) => Promise<Result>): Promise<Result> {
    const checker = new Checker();
    try {
      return await use(checker);
    } finally {
      if (checker.#worktree) await removeWorktree(repo, checker.#worktree);
    }
  }
}

/** In a new worktree. A pass is remembered for the code tree, at once, because connections drop during long hooks. A failure never is. */
export async function checkTree(
  runner: CommandRunner,
  commit: string,
  commands: readonly string[],
  fresh = false,
): Promise<Check[]> {
  const tree = await codeTree(runner.repo, commit);
  const memo = (command: string) =>
    localPath(runner.repo, "cache", "passed", digest([tree, runner.config.setup, command], 40));
  // A command may need what an earlier one builds, so those before one that is due run again too.
  const due = commands.slice(0, commands.findLastIndex((command) => fresh || !existsSync(memo(command))) + 1);
  const note = ({ command, ok }: Check) =>
    ok ? writeWhole(memo(command), "") : rmSync(memo(command), { force: true });
  const reused = commands
    .filter((command) => !due.includes(command))
    .map((command) => ({ command, ok: true, flaky: false, output: "" }));
  return [...reused, ...(await Checker.with(runner, (checker) => checker.run(runner, commit, due, note)))];
}
