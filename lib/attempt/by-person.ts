// A person, or the agent that they are talking to, as the engineer.

import { isRecordPath } from "../git/objects.ts";
import { dirtyFiles } from "../git/status.ts";
import type { Project } from "../project/project.ts";
import type { Progress } from "../project/worktree-notes.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import type { Card } from "../rules/state/facts.ts";
import type { CardView } from "../rules/state/state.ts";
import type { Session } from "../session/session.ts";
import { withWorktree } from "../worktrees/lifecycle.ts";
import type { Attempt } from "./attempt.ts";
import { attemptAt } from "./attempt.ts";
import type { Verdict } from "./rounds.ts";
import { playRounds, verdictOf } from "./rounds.ts";

/** The person's changed files that are not the card's business. */
export async function theirFiles({ repo }: Project, card: Card): Promise<string[]> {
  const dirty = await dirtyFiles(repo);
  return dirty.map(({ path }) => path).filter((path) => !isRecordPath(path) && !matchesAny(path, card.allow));
}

/** Judges a tree in a worktree of its own, so that no check and no agent touches the place where the person works. */
export async function judgePersonsWork(
  session: Session,
  project: Project,
  view: CardView,
  { start, tree, progress, alone }: { start: string; tree: string; progress: Progress; alone: boolean },
): Promise<{ attempt: Attempt; verdict: Verdict }> {
  return withWorktree(session.runner, { start, tree }, async (worktree) => {
    const fresh = { ...progress, snapshot: undefined, calls: {} };
    const attempt = {
      ...(await attemptAt(session, project, view, worktree, fresh)),
      byHand: true,
      alone,
      staged: tree,
      usdLimit: undefined,
    };
    const verdict = await verdictOf(() => playRounds(attempt));
    return { attempt, verdict };
  });
}
