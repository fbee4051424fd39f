// A person takes a card, in a worktree of its own or in their checkout.

import { attemptAt, prepareWithEarlierWork } from "../attempt/attempt.ts";
import { theirFiles } from "../attempt/by-person.ts";
import { changesBetween } from "../git/objects.ts";
import { mergeBase } from "../git/refs.ts";
import { baseOf } from "../git/repo.ts";
import { refuseUnlessStartable } from "../messages/card.ts";
import type { Project } from "../project/project.ts";
import { baseCommit } from "../project/project.ts";
import { noteWorktree, readWorktrees } from "../project/worktree-notes.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import { refuse } from "../rules/refusal.ts";
import type { Session } from "../session/session.ts";
import type { Conflict } from "../staging/replay.ts";
import { publishBranches } from "../store/publish.ts";
import { closeWorktree } from "../worktrees/lifecycle.ts";
import type { Decision } from "../write/write.ts";
import { write } from "../write/write.ts";
import { claimCard, releaseCard } from "./claim.ts";
import { conflictRejection, recordRejections } from "./outcome.ts";
import type { Taken } from "./take.ts";
import { asIfFree, hold, holding, holdOnFoundation } from "./take.ts";

/** Where the person's own branch left a publish branch. On a publish branch, that is its tip. */
async function branchPoint(project: Project): Promise<string> {
  const { repo, plan } = project;
  const base = baseCommit(project);
  const publish = await publishBranches(repo, plan.config.publish);
  for (const branch of matchesAny(baseOf(repo), publish) ? [] : publish) {
    const point = await mergeBase(repo, "HEAD", branch);
    // Work of other cards on this branch is not this card's.
    if (point && (await changesBetween(repo, point, base, [".forge/receipts"])).length === 0) return point;
  }
  return base;
}

export interface StartOrder {
  inCheckout: boolean;
  /** The work was begun without `forge start`, and may be in commits already. */
  isLate?: boolean;
}

async function decideStart(
  now: Project,
  id: string,
  { inCheckout, isLate }: StartOrder,
): Promise<Decision<Taken | Conflict>> {
  const project = asIfFree(now, id);
  const view = refuseUnlessStartable(project.state, id, { inCheckout, hasTurn: true });
  // A person's worktree is named after its card, and stays out of the pool, since their shell may linger in it.
  if (!inCheckout) return holdOnFoundation(project, view, true);
  const worktree = holding(project, view, isLate ? await branchPoint(project) : baseCommit(project));
  return hold(project, view, { ...worktree, holder: "person", here: { theirs: await theirFiles(project, view.card) } });
}

async function takeAndPrepare(session: Session, id: string, order: StartOrder): Promise<Taken> {
  const { repo } = session;
  const taken = await write(session, (project) => decideStart(project, id, order));
  if (!("worktree" in taken)) {
    await recordRejections(session, [conflictRejection(taken)]);
    refuse(
      `${id} stands on ${taken.receipt.card}, which no longer applies to base.`,
      `forge start ${taken.receipt.card}`,
    );
  }
  const { project, view, worktree } = taken;
  if (order.inCheckout || !worktree.progress) return taken;
  await prepareWithEarlierWork(await attemptAt(session, project, view, worktree, worktree.progress)).catch(
    async (error) => {
      await closeWorktree(session.runner, worktree);
      throw error;
    },
  );
  noteWorktree(repo, worktree, { holder: "person", origin: repo.root });
  return taken;
}

export async function startCard(session: Session, id: string, order: StartOrder): Promise<Taken> {
  if (!(await claimCard(session, id, order))) refuse(`Somebody else has taken ${id}.`, "forge next");
  return takeAndPrepare(session, id, order).catch(async (error) => {
    if (!readWorktrees(session.repo).some(({ card }) => card === id)) await releaseCard(session, id, session.say);
    throw error;
  });
}
