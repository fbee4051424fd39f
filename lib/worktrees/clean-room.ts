// The clean room, which gives the only pass that can land or be pushed. It is a new checkout with forge's own files in
// it, a new home and /tmp, `setup` run anew, and download caches that no agent has had.

import { scratchCommit } from "../git/commits.ts";
import { codeTree, editTree } from "../git/trees.ts";
import { lines } from "../messages/layout.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import type { Check } from "../rules/generated/formats.ts";
import { distinctGroups, ONLY_SETUP } from "../rules/review/conditions.ts";
import { SAMPLES } from "../store/samples.ts";
import { noteByProducts, unignoredEntries } from "./by-products.ts";
import { keepCaches } from "./caches.ts";
import type { CommandRunner } from "./command-runner.ts";
import type { Tried } from "./commands.ts";
import { failedAtOnce, failedOf, isWorthRepeating, runGroup, withFlaky } from "./commands.ts";
import { withWorktree } from "./lifecycle.ts";
import { memoryOf } from "./passes.ts";
import { inCheckLane } from "./pool.ts";
import { setUp } from "./setup.ts";
import { showTree } from "./snapshot.ts";

export interface RoomOptions {
  /** Reuse no earlier pass. */
  fresh?: boolean;
  /** Do not run a failing group a second time. */
  once?: boolean;
  /** Run it a second time even if it has used up its time. */
  evenAfterTimeout?: boolean;
  /** The commit lacks records that would land with its code, so its pass counts like that of a kept worktree. */
  isProvisional?: boolean;
  /** The first group that fails ends it. */
  untilFailure?: boolean;
  /** It is base's check before a run. What the commands leave is noted, and the room then joins the pool. */
  isBase?: boolean;
  /** Leave out `.forge/`. That is no longer what would land, so nothing is remembered. */
  withoutForge?: boolean;
  /** Is told of the tracked files that a command has written over. */
  onRewritten?(paths: readonly string[]): void;
}

/** For a failure that somebody would be blamed for. */
export const SURE: RoomOptions = { fresh: true, evenAfterTimeout: true, untilFailure: true };

const ONLY_AS_SET_UP =
  "[forge: It passes as committed, and fails once setup has rewritten tracked files. Run setup first to see that.]";

/** Each group starts from what `setup` has made, and from nothing that another has left. */
async function tryOnce(runner: CommandRunner, room: Worktree, group: readonly string[]): Promise<Tried> {
  const { failed, asSetUp } = await setUp(runner, room, room.start);
  const tried = failed ? failedAtOnce(failed) : await runGroup(runner, room, group);
  if (tried.failed || !asSetUp) return tried;

  // Nobody puts back in a fresh clone what `setup` has rewritten, so the commands have to pass that way too.
  await setUp(runner, room, room.start);
  await showTree(runner.repo, room, asSetUp);
  const asInAClone = await runGroup(runner, room, group);
  await showTree(runner.repo, room, room.start);
  if (!asInAClone.failed) return asInAClone;
  const failedAsSetUp = { ...asInAClone.failed, output: lines(asInAClone.failed.output.trimEnd(), ONLY_AS_SET_UP) };
  return { checks: asInAClone.checks.with(-1, failedAsSetUp), failed: failedAsSetUp };
}

async function tryGroup(
  runner: CommandRunner,
  room: Worktree,
  group: readonly string[],
  { once, evenAfterTimeout }: RoomOptions,
) {
  const first = await tryOnce(runner, room, group);
  if (once || !first.failed || !(evenAfterTimeout || isWorthRepeating(first.failed))) return first;
  return withFlaky(await tryOnce(runner, room, group), first.failed);
}

async function startOf({ repo }: CommandRunner, commit: string, withoutForge?: boolean): Promise<string> {
  const tree = withoutForge ? await codeTree(repo, commit) : await editTree(repo, commit, SAMPLES);
  return scratchCommit(repo, tree, [commit]);
}

/** Runs the groups one after another in one clean room, and makes none if all of them have passed on this code. */
export async function checkInCleanRoom(
  runner: CommandRunner,
  commit: string,
  groups: readonly (readonly string[])[],
  options: RoomOptions = {},
): Promise<Check[]> {
  const { fresh, untilFailure, isProvisional, isBase, withoutForge, onRewritten } = options;
  const { repo, config } = runner;
  const all = await Promise.all(
    distinctGroups(groups).map(async (group) => ({ group, memory: await memoryOf(runner, commit, group) })),
  );
  const due = all.filter(({ memory }) => fresh || withoutForge || !memory.holds("clean"));
  const reused = all.filter((one) => !due.includes(one)).flatMap(({ group }) => group);
  const checks: Check[] = reused.map((command) => ({ command, ok: true, flaky: false, output: "" }));

  async function useRoom(room: Worktree): Promise<void> {
    for (const { group, memory } of due) {
      const { checks: own, failed, rewritten } = await tryGroup(runner, room, group, options);
      // It is noted at once, because a connection may drop during a long hook.
      if (!withoutForge) memory.note(isProvisional && !failed ? "kept" : "clean", !failed);
      checks.push(...own);
      if (rewritten) onRewritten?.(rewritten);
      if (isBase) noteByProducts(repo, await unignoredEntries(repo, room));
      if (failed && (untilFailure || failed.command === config.setup)) return;
    }
    if (failedOf(checks).length > 0 || withoutForge || isProvisional || runner.isTrial) return;
    (await memoryOf(runner, commit, ONLY_SETUP)).note("clean", true);
    await keepCaches(repo, room, Boolean(isBase));
    if (isBase) room.isClean = false;
  }

  if (due.length > 0) {
    const start = await startOf(runner, commit, withoutForge);
    await inCheckLane(() => withWorktree(runner, { start, isClean: true }, useRoom));
  }
  // A command that stands in several groups has passed only if it has in all of them.
  const failuresLast = checks.toSorted((a, b) => Number(b.ok) - Number(a.ok));
  return [...new Map([...checks, ...failuresLast].map((check) => [check.command, check])).values()];
}

/** Whether groups that have failed on this commit pass without `.forge/`, and then fail again with it. */
export async function failsOnForgesFiles(
  runner: CommandRunner,
  commit: string,
  groups: readonly (readonly string[])[],
): Promise<boolean> {
  const fails = async (options: RoomOptions) =>
    failedOf(await checkInCleanRoom(runner, commit, groups, { untilFailure: true, ...options })).length > 0;
  return !(await fails({ withoutForge: true, once: true })) && fails({ fresh: true });
}
