// Staging is a cache. Kept as history, it would bring abandoned and reverted work back.
import { branchRef } from "../git/refs.ts";
import { liveRun } from "../project/lock.ts";
import { type Project, remoteOf, rereadProject } from "../project/project.ts";
import { stagingOf } from "../rules/state/stack.ts";
import { listed } from "../rules/text.ts";
import { replayOnBase } from "../staging/replay.ts";
import { stagingTips } from "../store/branches.ts";
import { stagingBranch } from "../store/layout.ts";
import { tidyWorktrees } from "../worktrees/lifecycle.ts";
import { commitOutbox, type Say, withWriteLock } from "./base.ts";
import { setStaging } from "./branches.ts";

/** A card that no longer applies drops out and is `passed` again, so that its next merge fails as its own. */
export async function restage(start: Project, say: Say): Promise<void> {
  const { repo, state } = start;
  let project = start;
  for (const wave of [...stagingTips(start.refs, remoteOf(state.facts.plan)).keys()].sort((a, b) => a - b)) {
    const stack = stagingOf(state, wave);
    const needed = stack.some(({ card }) => state.cards.get(card)?.wave === wave);
    const { tip = null, conflicts = [] } = needed ? await replayOnBase(project, stack) : {};
    for (const { receipt, paths } of conflicts)
      say(
        `${receipt.card} has dropped out of wave ${wave}'s staging: it now conflicts in ${listed(paths)}. The next run or merge deals with it.`,
      );
    if (tip === (project.refs.get(branchRef(stagingBranch(wave))) ?? null)) continue;
    const note = await setStaging(repo, project.refs, wave, tip);
    if (note) say(note);
    project = await rereadProject(repo, state.facts.plan);
  }
}

/** For a command that may be given during a run. Then the run commits its records, when it ends. */
export async function conclude(project: Project, subject: string, say: Say, paths?: readonly string[]): Promise<void> {
  if (!liveRun(project.repo)) await withWriteLock(project.repo, () => settle(project, subject, say, paths));
}

/** How every writer ends: the outbox is committed, staging is rebuilt, and worktrees that nobody needs are removed. */
export async function settle(
  { repo, state }: Project,
  subject: string,
  say: Say,
  paths: readonly string[] = [],
): Promise<Project> {
  const reread = () => rereadProject(repo, state.facts.plan);
  await commitOutbox(await reread(), subject, say, paths);
  const project = await reread();
  await restage(project, say);
  const open = (card = "") => ["ready", "blocked", "running"].includes(project.state.cards.get(card)?.state ?? "");
  for (const note of await tidyWorktrees(
    repo,
    ({ card, holder, progress }) => open(card) && (holder === "person" || progress !== undefined),
  ))
    say(note);
  return reread();
}
