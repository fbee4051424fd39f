import type { FileChange } from "../git/objects.ts";
import type { Check, CriterionVerdict, Proof, Round } from "../rules/generated/formats.ts";

/** What a round found out about one snapshot. */
export interface Judgment {
  round: Round;
  tree: string;
  changes: FileChange[];
  patch: string;
  checks: Check[];
  criteria: CriterionVerdict[];
  /** What the engineer had left in the worktree, and forge removed before the checks. */
  removed?: string[];
  proof?: Proof;
  /** The change is the very one that a replayed receipt was reviewed for. */
  unchanged?: boolean;
  /** It holds a key or the like, which only a person can allow. */
  needsPerson?: boolean;
}
