// A bench is a worktree with forge's notes on it: whose it is, what runs in it and how far its attempt has come.
// The notes outlive a crash, so the next run can go on at the same bench.
import type { Worker } from "../rules/facts.ts";
import type { Round, Tally } from "../rules/generated/formats.ts";
import type { Role } from "../rules/sets.ts";
import type { Started } from "../system/child.ts";
import { jsonFilesIn, writeWhole } from "../system/files.ts";
import { isAlive, type ProcessId } from "../system/processes.ts";
import { localPath, type Repo } from "../system/repo.ts";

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

export interface Bench {
  name: string;
  root: string;
  /** Its agents' TMPDIR. It is not beside the worktree, because tools put sockets there, whose paths must be short. */
  scratch: string;
  /** Absent for a bench that only runs checks. */
  card?: string;
  /** The commit that its work is measured from. */
  start: string;
  /** `copy` and `setup` are through. */
  ready?: boolean;
  holder?: ProcessId | "person";
  child?: Started & { call?: CallNote };
  hung?: boolean;
  /** For a person's bench: the checkout in which they ran `forge start`. */
  origin?: string;
  /** Its work is in a commit of forge's, so nothing is lost with the worktree unless it changes again. */
  keptAs?: string;
  progress?: Progress;
  /** The person works in their own checkout. These paths were already changed there, and are not the card's. */
  here?: { theirs: string[] };
}

export const benchFile = (repo: Repo, name: string, extension = "json"): string =>
  localPath(repo, "benches", `${name}.${extension}`);

export const readBenches = (repo: Repo): Bench[] => jsonFilesIn<Bench>(localPath(repo, "benches"));

export function noteBench(repo: Repo, bench: Bench, changes: Partial<Bench> = {}): Bench {
  writeWhole(benchFile(repo, bench.name), JSON.stringify(Object.assign(bench, changes)));
  return bench;
}

export const liveChild = ({ child }: Bench): Started | undefined => (child && isAlive(child) ? child : undefined);

export function workerAt(bench: Bench): Worker | undefined {
  const { holder, root, card, here } = bench;
  if (holder === "person")
    return {
      kind: "person",
      detail: `A person has started it, in ${here ? "their own checkout" : root}. Next: forge finish ${card}`,
    };
  if (holder && isAlive(holder))
    return { kind: "run", detail: `forge (process ${holder.pid}) is working on it in ${root}.` };
  const child = liveChild(bench);
  if (!child || !bench.child?.call) return undefined;
  const route = `forge answer ${card} redo --end-agent`;
  if (bench.hung)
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
