import { existsSync, rmSync } from "node:fs";
import pLimit from "p-limit";
import { localPath } from "../git/repo.ts";
import { codeTree } from "../git/trees.ts";
import { writeWhole } from "../os/files.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import type { Check, Config } from "../rules/generated/formats.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { valuesNamedIn } from "../rules/text.ts";
import { noteByProducts, unignoredEntries } from "./by-products.ts";
import type { CommandRunner } from "./command-runner.ts";
import { runChecks } from "./commands.ts";
import { readCopies } from "./copy.ts";
import { withWorktree } from "./lifecycle.ts";
import { CHECK_LANES } from "./pool.ts";
import { setUp } from "./setup.ts";

// Running commands on exactly the tree of a commit. No command runs twice on the same code, unless it failed.

export interface CheckOptions {
  /** Reuse no earlier pass, and no worktree. */
  fresh?: boolean;
  /** Do not run a failing command a second time. */
  once?: boolean;
  /** Remember what the commands leave in the worktree. */
  notesByProducts?: boolean;
  /** Is told of the tracked files that a command has written over. */
  onRewritten?(paths: readonly string[]): void;
}

/**
 * The passes of these commands on this code. Each holds only after the same commands as before it, since it may have
 * used what they built. A failure is never remembered.
 */
export async function passesOf(runner: CommandRunner, commit: string, commands: readonly string[]) {
  const { repo, config, isolation, survey, landedWith } = runner;
  const [tree, { stamp }] = await Promise.all([codeTree(repo, commit), readCopies(repo, config)]);
  function filesFor({ network, hosts, ports }: Config["sandbox"]): string[] {
    let key = digest([tree, config.setup, stamp, isolation.is === "sandbox" && [network, hosts, ports, survey]]);
    return commands.map((command) => {
      key = digest([key, command, valuesNamedIn(command, process.env)], 40);
      return localPath(repo, "cache", "passed", key);
    });
  }
  const files = filesFor(config.sandbox);
  const known = landedWith ? [files, filesFor(landedWith)] : [files];
  return {
    has: (index: number) => known.some((passes) => existsSync(passes[index] ?? "")),
    // At once, because connections drop during long hooks.
    note: (index: number, { ok }: Check) =>
      ok ? writeWhole(files[index] ?? "", "") : rmSync(files[index] ?? "", { force: true }),
  };
}

const lanes = pLimit(CHECK_LANES);

/** Runs the commands one after another, in one worktree. */
export async function checkTree(
  runner: CommandRunner,
  commit: string,
  commands: readonly string[],
  { fresh, once, notesByProducts, onRewritten }: CheckOptions = {},
): Promise<Check[]> {
  if (commands.length === 0) return [];
  const passes = await passesOf(runner, commit, commands);
  // A command may need what an earlier one builds, so those before one that is due run again too.
  const dueCount = commands.findLastIndex((_, index) => fresh || !passes.has(index)) + 1;
  const reused = commands.slice(dueCount).map((command) => ({ command, ok: true, flaky: false, output: "" }));
  if (dueCount === 0) return reused;

  return lanes(() =>
    withWorktree(runner, { start: commit, isolated: fresh }, async (worktree) => {
      const { failed } = await setUp(runner, worktree, commit);
      if (failed) return [failed];
      const checks: Check[] = [];
      for await (const { check, result } of runChecks(runner, worktree, commands.slice(0, dueCount), !once)) {
        if (result.changed) onRewritten?.(result.changed);
        if (!runner.isTrial) passes.note(checks.length, check);
        checks.push(check);
      }
      if (notesByProducts) noteByProducts(runner.repo, await unignoredEntries(runner.repo, worktree));
      return [...checks, ...reused];
    }),
  );
}

/** Runs the commands, whether they pass or not. After each, `isEnough` looks at the worktree, and may end it there. */
export function lookAfterEach(
  runner: CommandRunner,
  commit: string,
  commands: readonly string[],
  isEnough: (worktree: Worktree) => Promise<boolean>,
): Promise<void> {
  return lanes(() =>
    withWorktree(runner, { start: commit }, async (worktree) => {
      if ((await setUp(runner, worktree, commit)).failed) return;
      for await (const _ of runChecks(runner, worktree, commands, false)) if (await isEnough(worktree)) return;
    }),
  );
}

/** Waits for all, so that no command is still running when one's error is passed on. */
async function allEnded<Result>(jobs: readonly Promise<Result>[]): Promise<Result[]> {
  await Promise.allSettled(jobs);
  return Promise.all(jobs);
}

/** Runs the groups side by side. One that fails gets its second try alone, since it may only have been in another's way. */
export async function checkSideBySide(
  runner: CommandRunner,
  commit: string,
  all: readonly (readonly string[])[],
  options: CheckOptions = {},
): Promise<Check[]> {
  const groups = [...new Map(all.map((group) => [JSON.stringify(group), group])).values()].filter(
    (group) => group.length > 0,
  );
  if (groups.length <= 1) return checkTree(runner, commit, groups[0] ?? [], options);

  const firstTries = await allEnded(
    groups.map((group) => checkTree(runner, commit, group, { ...options, once: true })),
  );
  const checks = new Map<string, Check>();
  for (const [index, first] of firstTries.entries()) {
    const failing = failedOf(first).map(({ command }) => command);
    const second =
      failing.length > 0 &&
      !options.once &&
      (await checkTree(runner, commit, groups[index] ?? [], { ...options, once: true }));
    for (const check of second || first)
      if (checks.get(check.command)?.ok !== false)
        checks.set(check.command, { ...check, flaky: check.ok && failing.includes(check.command) });
  }
  return [...checks.values()];
}

export const failedOf = (checks: readonly Check[]): Check[] => checks.filter(({ ok }) => !ok);
