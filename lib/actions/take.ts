// Taking a card in hand, for a run, a person or the gate. Of all who try at once, one gets it.

import { newProgress } from "../attempt/attempt.ts";
import type { Project } from "../project/project.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { allIds } from "../rules/state/chain.ts";
import type { Passed, Worker } from "../rules/state/facts.ts";
import { historyOf } from "../rules/state/history.ts";
import { foundationOf, topsOf } from "../rules/state/stack.ts";
import type { CardView } from "../rules/state/state.ts";
import { withoutWorker } from "../rules/state/state.ts";
import type { Conflict } from "../staging/replay.ts";
import { replayOnBase } from "../staging/replay.ts";
import { ownClaims } from "../team/claims.ts";
import { planWorktree } from "../worktrees/lifecycle.ts";
import type { Decision } from "../write/write.ts";

export interface Taken {
  /** The facts as they would be if nobody had the card. */
  project: Project;
  view: CardView;
  worktree: Worktree;
}

/** A claim is this clone's own by the time that a card is taken, and a run takes a stray agent over. */
export function asIfFree(project: Project, id: string, ...alsoIgnoring: Worker["kind"][]): Project {
  const kind = project.state.facts.workers.get(id)?.kind;
  const isOwnClaim = (kind === "claim" || kind === "stale-claim") && ownClaims(project.repo).includes(id);
  const isFree = isOwnClaim || alsoIgnoring.some((ignored) => ignored === kind);
  return isFree ? { ...project, state: withoutWorker(project.state, id) } : project;
}

/** A new worktree's note for the card. It starts from `start`, with the given passed work in that. */
export function holding(
  { repo }: Project,
  view: CardView,
  start: string,
  foundation: readonly Passed[] = [],
  isolated?: boolean,
): Worktree {
  const progress = newProgress(view, topsOf(foundation));
  return planWorktree(repo, {
    card: view.id,
    start,
    progress,
    isolated,
    // Its engineer has to be able to see the failure that a clean room has shown.
    isClean: historyOf(view).mustPass.length > 0,
    branch: repo.branch,
    knows: allIds(view.links),
  });
}

export const hold = (project: Project, view: CardView, worktree: Worktree): Decision<Taken> => ({
  effects: [{ kind: "hold", worktree }],
  result: { project, view, worktree },
});

/** Takes the card on its foundation. If a card of that no longer applies to base, the result is that conflict. */
export async function holdOnFoundation(
  project: Project,
  view: CardView,
  isolated?: boolean,
): Promise<Decision<Taken | Conflict>> {
  const foundation = foundationOf(project.state, view);
  const { tip, conflicts } = await replayOnBase(project, foundation);
  if (conflicts[0]) return { effects: [], result: conflicts[0] };
  return hold(project, view, holding(project, view, tip, foundation, isolated));
}
