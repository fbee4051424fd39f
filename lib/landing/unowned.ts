// Failures that no card is at fault for: what is at fault instead, and how to see that they are over.

import type { Check } from "../rules/generated/formats.ts";
import { groupsBehind, projectsGroups, verifyCommandsOf } from "../rules/review/conditions.ts";
import { soundsLikeEnvironment } from "../rules/review/environment.ts";
import { failureLine } from "../rules/review/failure-output.ts";
import type { Passed } from "../rules/state/facts.ts";
import { listed } from "../rules/text.ts";
import { SKIP_FORGES_FILES } from "../store/samples.ts";
import { tryInPool } from "../worktrees/checks.ts";
import { checkInCleanRoom, failsOnForgesFiles } from "../worktrees/clean-room.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { failedOf } from "../worktrees/commands.ts";
import { fullDisk } from "../worktrees/disk.ts";
import { memoryOf } from "../worktrees/passes.ts";

/** A failure that no card is at fault for. */
export interface Unowned {
  is: "unowned";
  failed: Check[];
  /** What is at fault instead, in a sentence. */
  why: string;
  /** Whether the failure has gone by now. There is none where waiting cannot help. */
  isOver?: () => Promise<boolean>;
  /** The code without the cards is not known to have ever passed here, so it may be red itself. */
  mayBeRedBase?: boolean;
}

export const quoted = ({ output }: Pick<Check, "output">): string => `It says: "${failureLine(output, 160)}".`;

export function onFullDisk(runner: CommandRunner, failed: Check[]): Unowned | undefined {
  const find = () => failed.map((check) => fullDisk(runner, check)).find(Boolean);
  const why = find();
  return why ? { is: "unowned", failed, why, isOver: async () => !find() } : undefined;
}

/**
 * A service that only a card's `verify` uses has no witness among the project's commands. It is taken to be down if that
 * `verify` cannot connect, and now fails in a kept worktree too, on the very commit on which it passed in one.
 */
export async function outOfReach(
  runner: CommandRunner,
  passed: readonly Passed[],
  failed: Check[],
): Promise<Unowned | undefined> {
  for (const { command, output } of failed.filter((check) => soundsLikeEnvironment(check.output))) {
    const receipt = passed.find((one) => verifyCommandsOf([one]).includes(command));
    if (!receipt) continue;
    const isOver = async () => !(await tryInPool(runner, receipt.commit, receipt.verify)).failed;
    const { failed: again } = await tryInPool(runner, receipt.commit, receipt.verify);
    if (!again || !soundsLikeEnvironment(again.output)) continue;
    const why = `${command} now fails on the code on which it passed, so the environment has broken. ${quoted({ output })}`;
    return { is: "unowned", failed, why, isOver };
  }
  return undefined;
}

/** The groups have failed on `commit`, which holds no suspect's code. */
export async function withoutCards(
  runner: CommandRunner,
  commit: string,
  groups: string[][],
  failed: Check[],
): Promise<Unowned> {
  const failing = failed.map(({ command }) => command);
  const due = groupsBehind(runner.config, groups, failing);
  if (await failsOnForgesFiles(runner, commit, due))
    return { is: "unowned", failed, why: `${listed(failing)} fails on forge's own files. ${SKIP_FORGES_FILES}` };

  const known = failing.includes(runner.config.setup ?? "") ? projectsGroups(runner.config) : due;
  const memories = await Promise.all(known.map((group) => memoryOf(runner, commit, group)));
  const mayBeRedBase = !memories.some((memory) => memory.hasEverPassed());
  const cause = mayBeRedBase ? "base is red, or the environment has broken" : "the environment has broken";
  const options = { fresh: true, once: true, untilFailure: true, isProvisional: true };
  return {
    is: "unowned",
    failed,
    why: `${listed(failing)} fails without any new work too, so ${cause}. ${quoted(failed[0] ?? { output: "" })}`,
    isOver: async () => failedOf(await checkInCleanRoom(runner, commit, groups, options)).length === 0,
    mayBeRedBase,
  };
}
