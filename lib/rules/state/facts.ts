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
  ParkFile,
  ReceiptFile,
  RetryFile,
  WaitFile,
  WaveFile,
} from "../generated/formats.ts";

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
  reverted: Pick<Receipt, "id" | "card" | "follows" | "fingerprint" | "wave">[];
  /** Cards whose parked work is in the commit. */
  markers: string[];
  landings: Landing[];
  parks: Park[];
  retries: Retry[];
  /** People write answers too, so the plan holds those in the checkout, and reports the ones that are broken. */
  answers: Answer[];
  audits: Audit[];
  waits: WaitRecord[];
}

/**
 * Who is at work on a card. A `stray` is an agent that outlived its run, and `hung` one that was parked as such.
 * `ahead` is a machine that has passed it on a newer base.
 */
export interface Worker {
  kind: "run" | "person" | "stray" | "hung" | "claim" | "stale-claim" | "ahead";
  detail: string;
  /** The command that frees the card, where only a person can. */
  route?: string;
}

export interface Facts {
  plan: Plan;
  records: Records;
  /** The receipts on card branches, valid or not. */
  passed: Passed[];
  /** Receipt ids in each wave's staging. */
  staged: Map<number, Set<string>>;
  workers: Map<string, Worker>;
}
