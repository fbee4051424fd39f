// Running commands in a kept worktree. That is quick, and it tells an engineer of a failure early. What is left in such
// a worktree can give a wrong result, so a pass here lands nothing, and a failure counts only if a clean room shows it too.

import type { Worktree } from "../project/worktree-notes.ts";
import type { Check } from "../rules/generated/formats.ts";
import { distinctGroups } from "../rules/review/conditions.ts";
import { checkInCleanRoom } from "./clean-room.ts";
import type { CommandRunner } from "./command-runner.ts";
import type { Tried } from "./commands.ts";
import { failedAtOnce, failedOf, isWorthRepeating, runCheck, runGroup, withFlaky } from "./commands.ts";
import { withWorktree } from "./lifecycle.ts";
import { memoryOf } from "./passes.ts";
import { inCheckLane, noteDisagreement } from "./pool.ts";
import { setUp } from "./setup.ts";

/** Puts the worktree, whose index holds `tree`, back to what `setup` makes of that, and runs the group there. */
export async function tryInWorktree(
  runner: CommandRunner,
  worktree: Worktree,
  tree: string,
  group: readonly string[],
): Promise<Tried & { removed: string[] }> {
  const [{ failed, removed }, memory] = await Promise.all([
    setUp(runner, worktree, tree),
    memoryOf(runner, tree, group),
  ]);
  const tried = failed ? failedAtOnce(failed) : await runGroup(runner, worktree, group);
  memory.note("kept", !tried.failed);
  return { ...tried, removed };
}

export const tryInPool = (runner: CommandRunner, commit: string, group: readonly string[]): Promise<Tried> =>
  inCheckLane(() =>
    withWorktree(runner, { start: commit }, (worktree) => tryInWorktree(runner, worktree, commit, group)),
  );

/**
 * Gives a failure in a kept worktree its second try, in a clean room. If it passes there, then trying `again` where it
 * failed shows whether the command is flaky, or the kept worktree was wrong.
 */
export async function secondTry(
  runner: CommandRunner,
  commit: string,
  group: readonly string[],
  first: Tried,
  again = () => tryInPool(runner, commit, group),
): Promise<Tried> {
  if (!first.failed || !isWorthRepeating(first.failed)) return first;
  const inRoom = { ...runner, occasion: [runner.occasion ?? [], "again, in a clean room"].flat().join(", ") };
  const checks = await checkInCleanRoom(inRoom, commit, [group], { fresh: true, once: true, isProvisional: true });
  const [failed] = failedOf(checks);
  if (failed) return { checks, failed, rewritten: first.rewritten };
  if (!(await again()).failed) return withFlaky({ checks }, first.failed);
  noteDisagreement(runner.repo, runner.config);
  return { checks };
}

/** Runs the groups side by side, unless they have passed on this code. Returns the first failure. With `once`, it is only a hint. */
export async function failureInPool(
  runner: CommandRunner,
  commit: string,
  all: readonly (readonly string[])[],
  once = false,
): Promise<Check | undefined> {
  const groups = distinctGroups(all);
  const jobs = groups.map(async (group): Promise<Tried> => {
    const memory = await memoryOf(runner, commit, group);
    return memory.holds("kept") || memory.holds("clean") ? { checks: [] } : tryInPool(runner, commit, group);
  });
  // No command is still running when another's error is passed on, or when one that was only in its way is tried again.
  await Promise.allSettled(jobs);
  for (const [index, first] of (await Promise.all(jobs)).entries()) {
    const { failed } = once ? first : await secondTry(runner, commit, groups[index] ?? [], first);
    if (failed) return failed;
  }
  return undefined;
}

/** Runs the commands, whether they pass or not. After each, `isEnough` looks at the worktree, and may end it there. */
export function lookAfterEach(
  runner: CommandRunner,
  commit: string,
  commands: readonly string[],
  isEnough: (worktree: Worktree) => Promise<boolean>,
): Promise<void> {
  return inCheckLane(() =>
    withWorktree(runner, { start: commit }, async (worktree) => {
      if ((await setUp(runner, worktree, commit)).failed) return;
      for (const command of commands) {
        await runCheck(runner, worktree, command);
        if (await isEnough(worktree)) return;
      }
    }),
  );
}
