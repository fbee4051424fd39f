// Staging branches and worktrees are caches of the facts. This brings them into line, and removes only what a fact
// says is over, never what the checked-out branch merely lacks.

import { readObjects } from "../git/cat-file.ts";
import { isCheckedOut } from "../git/checkouts.ts";
import { branchRef, setRefs } from "../git/refs.ts";
import { isAlive } from "../os/processes.ts";
import type { Project } from "../project/project.ts";
import { remoteOf } from "../project/project.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { isOnBase, readWorktrees } from "../project/worktree-notes.ts";
import { unique } from "../rules/lists.ts";
import { hasMovedOn } from "../rules/state/chain.ts";
import { stagingOf } from "../rules/state/stack.ts";
import type { WaveView } from "../rules/state/state.ts";
import { unsignedInBase } from "../rules/state/state.ts";
import type { Say } from "../rules/text.ts";
import { replayOnBase } from "../staging/replay.ts";
import { cardCommits, readPassed, receiptsBeyond, stagingTips } from "../store/branches.ts";
import { builtRef, cardBranch, receiptPath, stagingBranch, UNRECORDED_MERGES } from "../store/layout.ts";
import { closeWorktree } from "../worktrees/lifecycle.ts";
import { retireCardBranches, setStaging } from "./branches.ts";

/** Staging is base plus the merged cards. Kept as history instead, it would bring abandoned and reverted work back. */
export async function reconcileStaging(start: Project, say: Say): Promise<void> {
  const { repo, state } = start;
  const tips = stagingTips(start.refs);
  const hasStaged = ({ cards }: WaveView) => cards.some((view) => view.state === "staged");
  const emptied = [...tips.keys()].filter((wave) =>
    state.facts.records.landings.some((landing) => landing.wave === wave),
  );
  const planned = state.waves.filter((view) => tips.has(view.wave) || hasStaged(view)).map(({ wave }) => wave);
  const project = { ...start, refs: new Map(start.refs) };
  for (const wave of unique([...planned, ...emptied]).sort((a, b) => a - b)) {
    const stack = stagingOf(state, wave);
    const isNeeded = stack.some(({ card }) => state.cards.get(card)?.wave === wave);
    // A card that conflicts with base is left out. The queue says so, and the next run sends it back.
    const tip = isNeeded ? (await replayOnBase(project, stack)).tip : undefined;
    if (tip === tips.get(wave) && tip === project.refs.get(builtRef(wave))) continue;
    await setStaging(repo, project.refs, wave, tip ?? null, say);
    // The next wave is replayed on this one.
    if (tip) project.refs.set(branchRef(stagingBranch(wave)), tip).set(builtRef(wave), tip);
  }
}

/** A landed card's branch goes, and comes back if base loses the landing. */
async function reconcileCardBranches({ repo, refs, plan, state }: Project): Promise<void> {
  const { landed } = state.facts.records;
  const unsigned = new Set(unsignedInBase(state).map(({ card }) => card));
  const isLocal = (card: string, commit: string) => refs.get(branchRef(cardBranch(card))) === commit;
  const spent = cardCommits(refs, remoteOf(plan)).filter(
    ([card, commit]) =>
      landed.has(card) && !unsigned.has(card) && isLocal(card, commit) && !isCheckedOut(repo, cardBranch(card)),
  );
  const receipts = await readObjects(
    repo,
    spent.map(([card, commit]) => `${commit}:${receiptPath(card)}`),
  );
  const isTheLandedOne = ([card]: [string, string], index: number) => receipts[index]?.oid === landed.get(card);
  await retireCardBranches(repo, refs, [...new Map(spent.filter(isTheLandedOne))]);

  const onBranches = new Set(cardCommits(refs, remoteOf(plan)).map(([, commit]) => commit));
  const displaced = [...state.cards.values()].flatMap(({ receipt }) =>
    receipt && !onBranches.has(receipt.commit) ? receipt : [],
  );
  await setRefs(repo, Object.fromEntries(displaced.map(({ card, commit }) => [branchRef(cardBranch(card)), commit])));
}

/** The tips that stood in for merge records are of no more use once every card that they hold has landed or been replaced. */
async function forgetUnrecordedMerges({ repo, refs, base, plan }: Project): Promise<void> {
  const tips = [...refs].filter(([ref]) => ref.startsWith(UNRECORDED_MERGES));
  if (!base || tips.length === 0) return;
  const open = new Set((await readPassed(repo, cardCommits(refs, remoteOf(plan)))).map(({ id }) => id));
  for (const [ref, tip] of tips)
    if (!(await receiptsBeyond(repo, base, tip)).some((id) => open.has(id))) await setRefs(repo, { [ref]: null });
}

function isFinishedWith({ repo, state }: Project, worktree: Worktree): boolean {
  const { card, holder, progress, knows } = worktree;
  if (typeof holder === "object" && isAlive(holder)) return false;
  if (card === undefined || (holder !== "person" && !progress)) return true;
  if (!isOnBase(repo, worktree)) return false;
  if (state.facts.records.landed.has(card)) return true;
  if (knows) return hasMovedOn(state.chains.get(card) ?? [], knows);
  return ["abandoned", "parked", "passed", "staged"].includes(state.cards.get(card)?.state ?? "");
}

export async function reconcile(project: Project, say: Say): Promise<void> {
  await reconcileStaging(project, say);
  await reconcileCardBranches(project);
  await forgetUnrecordedMerges(project);
  const { repo, plan } = project;
  for (const worktree of readWorktrees(repo))
    if (isFinishedWith(project, worktree)) await closeWorktree({ repo, config: plan.config, warn: say }, worktree);
}
