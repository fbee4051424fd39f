import { join } from "node:path";
import type { Child, ChildOptions } from "../os/child.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { boxOf } from "../project/worktree-notes.ts";
import type { Route } from "../rules/network.ts";
import type { HomeLink } from "../sandbox/home.ts";
import type { Launch } from "../sandbox/launch.ts";

/** What sets one child apart from the others. */
export interface Grant {
  /** For a message about something that it did. */
  name: string;
  /** Each has its own home and /tmp, so that no agent can leave something there for a check or a reviewer. */
  as: "setup" | "check" | "engineer" | "reader";
  read?: readonly string[];
  write?: readonly string[];
  /** Folders of the real home that it may use, which hold an agent's login. */
  logins?: readonly HomeLink[];
  /** Where its provider is. */
  routes?: readonly Route[];
  /** The secret variables that it is entitled to, besides those of `sandbox.env`. */
  maySee?(variable: string): boolean;
  /** Its silence is taken for waiting, whatever it has said last. */
  mayWatch?: boolean;
  env?: Record<string, string>;
  /** For a child that outlives forge, and so cannot have its network served by forge. */
  start?(launch: Launch, options: Omit<ChildOptions, "env">): Child;
}

/** Its home, its /tmp and its redirected build folders. Checks get what `setup` has left there. */
export const quartersOf = (worktree: Worktree, as: Grant["as"]): string =>
  join(boxOf(worktree), as === "setup" ? "check" : as);
