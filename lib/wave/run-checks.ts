// Running commands on exactly the tree of a commit.
import { existsSync, rmSync } from "node:fs";
import { digest } from "../rules/fingerprint.ts";
import type { Check } from "../rules/generated/formats.ts";
import { writeWhole } from "../system/files.ts";
import { localPath } from "../system/repo.ts";
import { codeTree } from "../system/trees.ts";
import type { Bench } from "../workspace/bench.ts";
import { runChecks, type Shop, setUp } from "../workspace/shop.ts";
import { showCommit } from "../workspace/snapshot.ts";
import { addWorktree, newBench, removeBench } from "../workspace/worktrees.ts";

/** One worktree for checking one commit after another. It is made when it is first needed. */
export class Checker {
  #bench: Bench | undefined;

  async #benchAt({ repo }: Shop, commit: string): Promise<Bench> {
    if (this.#bench) await showCommit(repo, this.#bench, commit);
    else {
      this.#bench = newBench(repo, { start: commit });
      await addWorktree(repo, this.#bench);
    }
    return this.#bench;
  }

  async run(
    shop: Shop,
    commit: string,
    commands: readonly string[],
    onCheck?: (check: Check) => void,
  ): Promise<Check[]> {
    if (commands.length === 0) return [];
    const bench = await this.#benchAt(shop, commit);
    const failedSetup = await setUp(shop, bench);
    if (failedSetup) return [failedSetup];
    const checks: Check[] = [];
    for await (const { check } of runChecks(shop, bench, commands)) {
      onCheck?.(check);
      checks.push(check);
    }
    return checks;
  }

  static async with<Result>({ repo }: Shop, use: (checker: Checker) => Promise<Result>): Promise<Result> {
    const checker = new Checker();
    try {
      return await use(checker);
    } finally {
      if (checker.#bench) await removeBench(repo, checker.#bench);
    }
  }
}

/** In a new worktree. A pass is remembered for the code tree, at once, because connections drop during long hooks. A failure never is. */
export async function checkTree(
  shop: Shop,
  commit: string,
  commands: readonly string[],
  fresh = false,
): Promise<Check[]> {
  const tree = await codeTree(shop.repo, commit);
  const memo = (command: string) =>
    localPath(shop.repo, "cache", "passed", digest([tree, shop.config.setup, command], 40));
  // A command may need what an earlier one builds, so those before one that is due run again too.
  const due = commands.slice(0, commands.findLastIndex((command) => fresh || !existsSync(memo(command))) + 1);
  const note = ({ command, ok }: Check) =>
    ok ? writeWhole(memo(command), "") : rmSync(memo(command), { force: true });
  const reused = commands
    .filter((command) => !due.includes(command))
    .map((command) => ({ command, ok: true, flaky: false, output: "" }));
  return [...reused, ...(await Checker.with(shop, (checker) => checker.run(shop, commit, due, note)))];
}
