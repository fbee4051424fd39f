import type { Scope } from "../rules/plan/scope.ts";

/** What forge tells the guard about an agent that it starts. A person's own agent has none. */
export interface RunPolicy {
  /** The worktree, and the folder for temporary files. Both are real paths. */
  root: string;
  scratch: string;
  /** The person's checkout. */
  checkout?: string;
  /** Only the engineer has one. The other roles cannot write. */
  scope?: Scope;
  /** Paths outside the scope that the last round changed, and that may be put back. */
  undo: string[];
  deny?: string[];
  /** Each call is logged here, as a sign of life and because Codex reports no denials. */
  log: string;
  /** Claude Code, run fail-closed, needs an explicit "allow". Codex takes that for a broken hook. */
  sayAllow: boolean;
}

export interface GuardNote {
  tool: string;
  denied?: string;
  question?: string;
}

export interface Denial {
  why: string;
  instead: string;
}
