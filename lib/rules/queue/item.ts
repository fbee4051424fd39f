// The one model of something that needs a person. An item is open for as long as its fact is missing.
import type { AnswerFile } from "../generated/formats.ts";
import { missingCostControls } from "../plan/hints.ts";
import type { ParkForm } from "../review/park-form.ts";
import type { Audit, Card, Plan, WaitRecord, Worker } from "../state/facts.ts";
import type { CardView, State, WaveView } from "../state/state.ts";

export type Word = AnswerFile["answer"];

interface Open {
  id: string;
  /** A command that works when it is pasted, and that takes the item a step towards being closed. */
  route: string;
  /** The words that `forge answer` takes for it. */
  words: readonly Word[];
  /** What an answer has to follow, so that it cannot be taken for the answer to a later question. */
  follows: string[];
  feature?: string;
}

/** One way on from a parked card. The first ones come from its record, and forge adds those that depend on the plan. */
export type Offer = { id: string; answer: Word; command: string } & (
  | { kind: "recorded"; text: string }
  | { kind: "allow"; paths: string[] }
  | { kind: "defer"; wave: number }
);

export type CardItem = Open & { view: CardView } & (
    | { kind: "parked"; park: ParkForm; offers: Offer[]; recommended: string; blocks: string[] }
    /** A stranded card waits for one that will never come. A draft keeps its wave from landing. */
    | { kind: "stranded" | "draft" | "merge" }
    | { kind: "conflict"; paths: string[] }
    /** Its commit is no longer the one that passed, or holds a path that is now protected. */
    | { kind: "altered" }
    /** It counts as running, and only a person can free it. */
    | { kind: "held"; worker: Worker }
  );

export type WaveItem = Open & { view: WaveView } & (
    | { kind: "checkpoint"; check: string; failure?: string }
    | { kind: "sign-off"; baseHasMoved: boolean; inTheWay: string[]; gitChanges: readonly string[] }
    | { kind: "red-wave"; verdict: Audit }
    | { kind: "goal"; goal: string; reason: string }
  );

export type PlanningItem = Open &
  (
    | { kind: "brainstorm"; missing: string[]; drafted: boolean }
    | { kind: "design-review"; code: string; approvedBefore: boolean }
    | { kind: "decision"; decision: Plan["decisions"][number] }
    | { kind: "split"; replaces: string; drafts: Card[] }
    | { kind: "recorded"; wait: WaitRecord }
    | { kind: "stopped-feature" }
  );

/** Something about this checkout, rather than about one card's turn. */
export type Alert = Open &
  (
    | { kind: "no-wave"; cards: string[] }
    | { kind: "parked-work"; commit?: string }
    | { kind: "unsigned"; cards: string[]; isVoid: boolean }
    | { kind: "foreign-staging"; wave: number }
    | { kind: "stale-lock"; text: string }
    | { kind: "outage"; why: string }
    | { kind: "gated"; worker: Worker }
  );

export type OpenItem = CardItem | WaveItem | PlanningItem | Alert;

/** For an item that takes no answer. */
export const NO_ANSWER = { words: [], follows: [] as string[] } as const;

/** Why the environment has stopped a run, and the command that starts it again. */
export interface Outage {
  why: string;
  route: string;
}

/** What only git or the disk can say, and only the queue needs. Without it, the items follow from the records alone. */
export interface CheckoutFacts {
  /** By card, the files in which its passed work conflicts with base, or with the work before it. */
  conflicts: ReadonlyMap<string, string[]>;
  /** Passed cards whose commit has been amended. */
  amended: ReadonlySet<string>;
  /** By wave, the code tree that its passed work gives on base as it is now. */
  trees: ReadonlyMap<number, string>;
  /** By wave, the person's uncommitted files that its landing would overwrite. */
  inTheWay: ReadonlyMap<number, { path: string; isDeleted: boolean }[]>;
  /** Waves whose staging branch holds commits that forge did not make. */
  foreignStaging: readonly number[];
  /** By card, the commit that brought its parked work into base. */
  parkedWork: ReadonlyMap<string, string>;
  /** Cards that a person has started, and changed since forge last judged their work. */
  unjudged: ReadonlySet<string>;
  /** By card that has passed the gate, the command that commits it, unless its files have changed since. */
  gateCommands: ReadonlyMap<string, string>;
  /** What commands without a sandbox have done to git's settings and hooks. */
  gitChanges: readonly string[];
  /** A run has found `test` or `smoke` to fail on base as it is now. */
  baseIsRed?: boolean;
  staleLock?: string;
  outage?: Outage;
}

export const RECORDS_ONLY: CheckoutFacts = {
  conflicts: new Map(),
  amended: new Set(),
  trees: new Map(),
  inTheWay: new Map(),
  foreignStaging: [],
  parkedWork: new Map(),
  unjudged: new Set(),
  gateCommands: new Map(),
  gitChanges: [],
};

/** A run can be offered as a route only where it would not refuse for want of agents or a budget. */
export function runRoute({ facts }: State, wave: number | null): string | undefined {
  const { agents } = facts.plan.config;
  const hasPerson = (["engineer", "reviewer", "manager"] as const).some(
    (role) => (agents[role] ?? agents.default)?.use === "human",
  );
  if (hasPerson || missingCostControls(facts.plan.config)) return undefined;
  return `forge run auto${wave === null ? "" : ` --wave ${wave}`}`;
}
