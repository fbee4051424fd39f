// A worktree is a worktree with forge's notes on it: whose it is, what runs in it and how far its attempt has come.
// The notes outlive a crash, so the next run can go on at the same worktree.
import { localPath, type Repo } from "../git/repo.ts";
import type { Started } from "../os/child.ts";
import { jsonFilesIn, writeWhole } from "../os/files.ts";
import { isAlive, type ProcessId } from "../os/processes.ts";
import type { Round, Tally } from "../rules/generated/formats.ts";
import type { Role } from "../rules/sets.ts";
import type { Worker } from "../rules/state/facts.ts";

export interface CallNote {
  role: Role;
  /** Where its request and raw output are. It also identifies the call. */
  folder: string;
  from: string;
}

export interface Progress {
  /** The card's fingerprint and chain when the attempt began. If either has changed, the attempt is over. */
  key: string;
  builtOn: string[];
  rounds: Round[];
  lessons: string[];
  tally: Tally;
  /** What the engineer has to put right in the next round. */
  feedback?: string;
  /** This round's change is that of a receipt which lost its foundation, so there is nothing for an engineer to do. */
  replayed?: boolean;
  /** The tree that this round is judging, once the engineer is through. */
  snapshot?: string;
  /** The calls of this round, by purpose. A resumed round reads their output instead of paying again. */
  calls: Record<string, string>;
  /** The calls that `tally` includes. */
  paid: string[];
}

export interface Worktree {
  name: string;
  root: string;
  /** Its agents' TMPDIR. It is not beside the worktree, because tools put sockets there, whose paths must be short. */
  scratch: string;
  /** Absent for a worktree that only runs checks. */
  card?: string;
  /** The commit that its work is measured from. */
  start: string;
  /** `copy` and `setup` are through. */
  ready?: boolean;
  holder?: ProcessId | "person";
  child?: Started & { call?: CallNote };
  hung?: boolean;
  /** For a person's worktree: the checkout in which they ran `forge start`. */
  origin?: string;
  /** Its work is in a commit of forge's, so nothing is lost with the worktree unless it changes again. */
  keptAs?: string;
  progress?: Progress;
  /** The person works in their own checkout. These paths were already changed there, and are not the card's. */
  here?: { theirs: string[] };
}

export const noteFile = (repo: Repo, name: string, extension = "json"): string =>
  localPath(repo, "benches", `${name}.${extension}`);

export const readWorktrees = (repo: Repo): Worktree[] => jsonFilesIn<Worktree>(localPath(repo, "benches"));

export function noteWorktree(repo: Repo, worktree: Worktree, changes: Partial<Worktree> = {}): Worktree {
  writeWhole(noteFile(repo, worktree.name), JSON.stringify(Object.assign(worktree, changes)));
  return worktree;
}

export const liveChild = ({ child }: Worktree): Started | undefined => (child && isAlive(child) ? child : undefined);

export function workerAt(worktree: Worktree): Worker | undefined {
  const { holder, root, card, here } = worktree;
  if (holder === "person")
    return {
      kind: "person",
      detail: `A person has started it, in ${here ? "their own checkout" : root}. Next: forge finish ${card}`,
    };
  if (holder && isAlive(holder))
    return { kind: "run", detail: `forge (process ${holder.pid}) is working on it in ${root}.` };
  const child = liveChild(worktree);
  if (!child || !worktree.child?.call) return undefined;
  const route = `forge answer ${card} redo --end-agent`;
  if (worktree.hung)
    return {
      kind: "hung",
      detail: `Its hung agent (process ${child.pid}) is still alive. End it with: ${route}`,
      route,
    };
  return {
    kind: "stray",
    detail: `Its agent (process ${child.pid}) has outlived the run. The next run takes it over.`,
  };
}
