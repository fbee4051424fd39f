// What a decision asks to be done. Rules return these, and lib/write carries them out.
import type { Formats } from "./generated/formats.ts";
import type { Receipt } from "./state/facts.ts";

/** The records that wait in the outbox until they are committed. */
export type OutboxKind = "parked" | "retry" | "merge" | "audit" | "wait" | "run" | "answer";

export type NewRecord = {
  [Name in OutboxKind]: { kind: "record"; record: Name; id: string; value: Formats[Name] };
}[OutboxKind];

/** `undefined` removes the key. */
export type Fields = Record<string, string | number | boolean | readonly string[] | undefined>;

export type PlanEffect =
  | { kind: "create"; file: string; text: string }
  | { kind: "edit"; file: string; fields: Fields }
  | { kind: "delete"; file: string }
  | { kind: "rename"; file: string; to: string };

export type Effect =
  | NewRecord
  | PlanEffect
  /** What the branch held before is saved to a ref. */
  | { kind: "card-branch"; card: string; commit: string | null }
  /** Keeps work under a ref, where nothing else will hold it. */
  | { kind: "save"; card: string; commit: string }
  /** Takes work that nobody signed off out of base again, with a new commit. */
  | { kind: "take-back"; card: string }
  /** Ends the card's agent, saves what is in its worktrees, and removes them. */
  | { kind: "release"; card: string };

export function newRecord<Name extends OutboxKind>(record: Name, id: string, value: Formats[Name]): NewRecord {
  return { kind: "record", record, id, value } as NewRecord;
}

/** Its name and content follow from the receipt, so two clones that merge the same card write the same file. */
export const mergeRecord = ({ card, id }: Pick<Receipt, "card" | "id">): NewRecord =>
  newRecord("merge", `${card}-${id.slice(0, 8)}`, { version: 1, card, receipt: id });
