// What forge remembers of the commands that have run. Only a pass from a clean room counts for a verdict. One from a
// kept worktree saves a run there, and no more.

import { localPath, type Repo } from "../git/repo.ts";
import { codeTree } from "../git/trees.ts";
import { readText, writeWhole } from "../os/files.ts";
import type { Config } from "../rules/generated/formats.ts";
import { sum } from "../rules/lists.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { valuesNamedIn } from "../rules/text.ts";
import type { CommandRunner } from "./command-runner.ts";
import { readCopies } from "./copy.ts";

export type Where = "clean" | "kept";

const PASSED = "passed";
const FAILED_SINCE = "failed since";

export interface Memory {
  /** The commands have passed there, and have not failed since. */
  holds(where: Where): boolean;
  /** They have passed in a clean room at some time, so that a failure now does not lie in the code. */
  hasEverPassed(): boolean;
  note(where: Where, ok: boolean): void;
}

/** The memory of a group of commands on this code. It is the whole group's, since each may use what the earlier ones built. */
export async function memoryOf(runner: CommandRunner, commit: string, group: readonly string[]): Promise<Memory> {
  const { repo, config, isolation, survey, landedWith, isTrial } = runner;
  const [tree, { stamp }] = await Promise.all([codeTree(repo, commit), readCopies(repo, config)]);
  const commands = [config.setup ?? "", ...group].map((command) => [command, valuesNamedIn(command, process.env)]);
  function fileFor(where: Where, sandbox: Config["sandbox"] = config.sandbox): string {
    const opened = isolation.is === "sandbox" && [Object.entries(sandbox).sort(), survey];
    return localPath(repo, "cache", "passed", digest([where, tree, commands, stamp, opened], 40));
  }
  const readAll = (where: Where) =>
    [config.sandbox, landedWith ?? []].flat().map((one) => readText(fileFor(where, one)));
  return {
    holds: (where) => readAll(where).includes(PASSED),
    hasEverPassed: () => readAll("clean").some((text) => text !== undefined),
    note(where, ok) {
      const isNews = ok || readText(fileFor(where)) === PASSED;
      if (isNews && !isTrial) writeWhole(fileFor(where), ok ? PASSED : FAILED_SINCE);
    },
  };
}

const durationFile = (repo: Repo, command: string) => localPath(repo, "cache", "took", digest(command));

export const noteDuration = (repo: Repo, command: string, ms: number): void =>
  writeWhole(durationFile(repo, command), String(ms));

/** How long the commands took when they last passed. One that never has may take for ever. */
export const durationOf = (repo: Repo, commands: readonly string[]): number =>
  sum(commands.map((command) => Number(readText(durationFile(repo, command)) ?? Number.POSITIVE_INFINITY)));
