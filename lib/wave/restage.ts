// Staging is a cache. Kept as history, it would bring abandoned and reverted work back.
import { stagingOf } from "../rules/stack.ts";
import { listed } from "../rules/text.ts";
import { stagingTips } from "../store/branches.ts";
import { stagingBranch } from "../store/layout.ts";
import { branchRef } from "../system/refs.ts";
import { commitOutbox, type Say, withWriteLock } from "../workspace/base.ts";
import { setStaging } from "../workspace/branches.ts";
import { liveRun } from "../workspace/lock.ts";
import { tidyBenches } from "../workspace/worktrees.ts";
import { remoteOf, rereadWorld, type World } from "../workspace/world.ts";
import { replayOnBase } from "./replay.ts";

/** A card that no longer applies drops out and is `passed` again, so that its next merge fails as its own. */
export async function restage(start: World, say: Say): Promise<void> {
  const { repo, state } = start;
  let world = start;
  for (const wave of [...stagingTips(start.refs, remoteOf(state.facts.plan)).keys()].sort((a, b) => a - b)) {
    const stack = stagingOf(state, wave);
    const needed = stack.some(({ card }) => state.cards.get(card)?.wave === wave);
    const { tip = null, conflicts = [] } = needed ? await replayOnBase(world, stack) : {};
    for (const { receipt, paths } of conflicts)
      say(
        `${receipt.card} has dropped out of wave ${wave}'s staging: it now conflicts in ${listed(paths)}. The next run or merge deals with it.`,
      );
    if (tip === (world.refs.get(branchRef(stagingBranch(wave))) ?? null)) continue;
    const note = await setStaging(repo, world.refs, wave, tip);
    if (note) say(note);
    world = await rereadWorld(repo, state.facts.plan);
  }
}

/** For a command that may be given during a run. Then the run commits its records, when it ends. */
export async function conclude(world: World, subject: string, say: Say, paths?: readonly string[]): Promise<void> {
  if (!liveRun(world.repo)) await withWriteLock(world.repo, () => settle(world, subject, say, paths));
}

/** How every writer ends: the outbox is committed, staging is rebuilt, and benches that nobody needs are removed. */
export async function settle(
  { repo, state }: World,
  subject: string,
  say: Say,
  paths: readonly string[] = [],
): Promise<World> {
  const reread = () => rereadWorld(repo, state.facts.plan);
  await commitOutbox(await reread(), subject, say, paths);
  const world = await reread();
  await restage(world, say);
  const open = (card = "") => ["ready", "blocked", "running"].includes(world.state.cards.get(card)?.state ?? "");
  for (const note of await tidyBenches(
    repo,
    ({ card, holder, progress }) => open(card) && (holder === "person" || progress !== undefined),
  ))
    say(note);
  return reread();
}
