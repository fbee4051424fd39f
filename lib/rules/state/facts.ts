// Everything that forge's decisions are made from.

import type {
  AnswerFile,
  AuditFile,
  CardFile,
  Config,
  Decision,
  Defaults,
  DesignReview,
  FeatureFile,
  LandingFile,
  MergeFile,
  ParkFile,
  ReceiptFile,
  RetryFile,
  WaitFile,
  WaveFile,
} from "../generated/formats.ts";
import type { Problem } from "../refusal.ts";

export interface Card extends CardFile {
  id: string;
  file: string;
  fingerprint: string;
}

/** A record's id is its file's name. */
export type Answer = AnswerFile & { id: string };
export type Park = ParkFile & { id: string };
export type Retry = RetryFile & { id: string };
export type Landing = LandingFile & { id: string };
export type Audit = AuditFile & { id: string };
export type WaitRecord = WaitFile & { name: string };

/** A receipt's id is its blob's: a landed one need not be parsed to be recognised, and an edited one is another. */
export type Receipt = ReceiptFile & { id: string };

/** A receipt with the unlanded commit that carries it. */
export type Passed = Receipt & { commit: string };

/** What is known of a receipt that base once held. */
export type Reverted = Pick<Receipt, "id" | "card" | "follows" | "fingerprint" | "wave">;

export interface Feature {
  name: string;
  /** The files in its folder, relative to it. */
  files: string[];
  design?: DesignReview & { code: string };
  conduct?: FeatureFile;
}

/** What people write. */
export interface Plan {
  config: Config;
  cards: Card[];
  /** By card, what in its file can be read in two ways. That no longer matters once the card is done. */
  cardAmbiguities?: ReadonlyMap<string, Problem[]>;
  waves: Map<number, WaveFile>;
  defaults: Defaults;
  decisions: (Decision & { id: string; file: string })[];
  features: Feature[];
  answers: Answer[];
}

/** What forge has written, as one commit and an outbox hold it. */
export interface Records {
  /** Card id to receipt id, for each receipt in the commit. */
  landed: Map<string, string>;
  /** The receipts in the commit that no landing covers. */
  unsigned: Receipt[];
  /** The earlier receipts, once in base, of cards whose work was reverted and has not been signed for again. */
  reverted: Reverted[];
  /** Cards whose parked work is in the commit. */
  markers: string[];
  landings: Landing[];
  parks: Park[];
  retries: Retry[];
  merges: MergeFile[];
  /** People write answers too, so the plan holds those in the checkout, and reports the ones that are broken. */
  answers: Answer[];
  audits: Audit[];
  waits: WaitRecord[];
}

/** Who has a card in hand, so that nobody else may start it. */
export type Worker =
  | { kind: "run"; pid: number; folder: string }
  /** Without a folder the person works in their own checkout. `knows` lists the card's records when they began. */
  | { kind: "person"; folder?: string; knows?: readonly string[] }
  /** A stray agent has outlived its run. A hung one was parked for its silence, and is still alive. */
  | { kind: "stray" | "hung"; pid: number }
  /** The card has passed the gate, and its receipt lies uncommitted in the checkout. */
  | { kind: "gated"; receipt: ReceiptFile }
  | { kind: "claim" | "stale-claim"; owner: string; silentMs: number }
  /** Another machine has passed the card on commits that base lacks. */
  | { kind: "ahead"; remote: string; branch: string };

export interface Facts {
  plan: Plan;
  records: Records;
  /** The receipts on card branches, valid or not. */
  passed: Passed[];

  workers: Map<string, Worker>;
}
