// forge's note on each of its worktrees: whose it is, what runs in it, and how far its attempt has come.
// The notes outlive a crash, so the next run can go on in the same worktree.
import { localPath, type Repo } from "../git/repo.ts";
import type { Started } from "../os/child.ts";
import { jsonFilesIn, writeWhole } from "../os/files.ts";
import { isAlive, isAncestorOfThis, type ProcessId } from "../os/processes.ts";
import type { Round, Tally } from "../rules/generated/formats.ts";
import { refuse } from "../rules/refusal.ts";
import type { Role } from "../rules/sets.ts";
import { readRunLock } from "./lock.ts";

export interface CallNote {
  role: Role;
  /** Where its request and raw output are. It also identifies the call. */
  folder: string;
  from: string;
}

export interface Conversation {
  /** The key of the agent that holds it. */
  of: string;
  id: string;
  /** What the program has reported for it so far. A call that goes on with it reports the sum. */
  usd: number;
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
  /** The worktree holds earlier work that only has to be judged again, so this round needs no engineer. */
  replayed?: boolean;
  /** The tree that this round is judging, once the engineer is through. */
  snapshot?: string;
  /** The snapshot's commit message, as the project's hooks have left it. */
  message?: string;
  /** The calls of this round, by purpose. A resumed round reads their output instead of paying again. */
  calls: Record<string, string>;
  /** The engineer's conversation, for its next round to go on with. */
  conversation?: Conversation;
  /** By role, the agents whose work this attempt holds. */
  by?: Partial<Record<Role, string[]>>;
  /** The calls that `tally` includes. */
  paid: string[];
}

/** The worktree itself. */
interface Folder {
  name: string;
  root: string;
  /** Its children's TMPDIR. It is not beside the worktree, because tools put sockets there, whose paths must be short. */
  scratch: string;
  /** The commit that its work is measured from. */
  start: string;
  /** It is made anew, and never goes to the pool. */
  isolated?: boolean;
  /** It is made as a clean room is: anew, and with download caches of its own. */
  isClean?: boolean;
  /** `copy` and `setup` are through. */
  ready?: boolean;
  /** A tree that a commit of forge's holds. Nothing is lost with the worktree while it has this tree. */
  keptAs?: string;
}

/** Who has it, and what for. */
interface Holding {
  /** Absent for a worktree that only runs checks. */
  card?: string;
  holder?: ProcessId | "person";
  /** The base that the card was taken on, and the card's records at that time. Any later record ends the turn. */
  branch?: string;
  knows?: string[];
  child?: Started & { call?: CallNote };
  /** The FORGE_SLOT of that child. */
  slot?: number;
  hung?: boolean;
  /** For a person's worktree: the checkout in which they ran `forge start`. */
  origin?: string;
  /** The person works in their own checkout. These paths were already changed there, and are not the card's. */
  here?: { theirs: string[] };
  /** The person's tree when `forge finish` last judged it. */
  judged?: string;
}

export type Worktree = Folder & Holding & { progress?: Progress };

/** What another branch says, or lacks, is no fact about a card that was taken on this one. */
export const isOnBase = (repo: Repo, { branch }: Worktree): boolean => (branch ?? repo.branch) === repo.branch;

/** Beside the worktree: the private homes and the private git folder of its children. */
export const boxOf = ({ root }: Worktree): string => `${root}.box`;

export const noteFile = (repo: Repo, name: string, extension = "json"): string =>
  localPath(repo, "benches", `${name}.${extension}`);

export const readWorktrees = (repo: Repo): Worktree[] => jsonFilesIn<Worktree>(localPath(repo, "benches"));

export function noteWorktree(repo: Repo, worktree: Worktree, changes: Partial<Worktree> = {}): Worktree {
  writeWhole(noteFile(repo, worktree.name), JSON.stringify(Object.assign(worktree, changes)));
  return worktree;
}

export const liveChild = ({ child }: Worktree): Started | undefined => (child && isAlive(child) ? child : undefined);

/** The environment can be cleared, so the process tree is asked as well. */
export function refuseInsideRun(repo: Repo, command: string): void {
  const parents = [readRunLock(repo), ...readWorktrees(repo).map(({ child }) => child)];
  if (process.env.FORGE_RUN || parents.some((parent) => parent && isAncestorOfThis(parent)))
    refuse(`forge ${command} speaks for a person, and was started from inside a run.`, "Run it in your own shell.");
}
