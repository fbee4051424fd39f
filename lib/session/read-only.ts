// Where an agent that only reads is consulted.

import { readProjectRules } from "../agents/prompt.ts";
import { baseCommit } from "../project/project.ts";
import { NO_TALLY } from "../rules/state/history.ts";
import { withWorktree } from "../worktrees/lifecycle.ts";
import type { AgentContext } from "./ask-agent.ts";
import type { Session } from "./session.ts";

/** A context in a worktree of `commit`, for an agent that only reads. */
export function withReadOnlyAgent<Result>(
  session: Session,
  commit: string,
  subject: string,
  use: (context: AgentContext) => Promise<Result>,
): Promise<Result> {
  const { runner } = session;
  // It is new, because a worktree from the pool holds the files of `copy`.
  return withWorktree(runner, { start: commit, isolated: true }, async (worktree) => {
    worktree.progress = { key: "", builtOn: [], rounds: [], lessons: [], tally: { ...NO_TALLY }, calls: {}, paid: [] };
    return use({
      session,
      runner,
      worktree,
      progress: worktree.progress,
      subject,
      rules: await readProjectRules(runner.repo, baseCommit(await session.read())),
    });
  });
}
