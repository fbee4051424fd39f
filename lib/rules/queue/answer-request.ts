// A person's answer, and what comes of it.
import type { Effect, NewRecord } from "../effects.ts";
import { newRecord } from "../effects.ts";
import type { AnswerFile } from "../generated/formats.ts";
import { unique } from "../lists.ts";
import { Refusal } from "../refusal.ts";
import type { Answer } from "../state/facts.ts";
import { oneLine } from "../text.ts";
import type { OpenItem, Word } from "./item.ts";

/** An answer as it was given, by whichever way. */
export interface AnswerRequest extends Pick<AnswerFile, "to" | "why" | "option" | "rounds" | "usd" | "allow" | "at"> {
  word: string;
  by: string;
  /** Only a terminal can give an override. */
  via: "terminal" | "command" | "file" | "comment";
  /** For a comment: when it was written, and the stamps of what the queue showed then, if it showed anything. */
  written?: { at: string; against?: readonly string[] };
  /** Makes the names of its records unique. */
  code: string;
  /** The file that holds the answer, if it was written by hand. */
  file?: Answer;
  /** Where the standing answers are, if the reply is to become one. */
  saveDefaultIn?: string;
  endAgent?: boolean;
  /** For a feature's budget: what it has cost by now. */
  spentUsd?: number;
}

export type Answered =
  | { kind: "cards"; word: Word; cards: string[] }
  | { kind: "deferred"; moves: { card: string; wave: number }[] }
  | { kind: "item"; word: Word; item: OpenItem; usd?: number };

export interface AnswerDecision {
  effects: Effect[];
  answered: Answered;
}

/** The field of the answer that is at fault gives a problem in a file its line. */
export function refuseAnswer(field: keyof AnswerFile, problem: string, cure: string): never {
  throw new Refusal({ problem, cure, field: [field] });
}

/** Returns the word if it is one of the fixed ones. */
export function wordAmong(word: string, words: readonly Word[], subject: string): Word {
  const shown = words.map((one) => (one === "raise" ? "raise <usd>" : one)).join(", ");
  const cure = `Answer with one of: ${shown}. Put free text in --why.`;
  return (
    words.find((one) => one === word) ??
    refuseAnswer("answer", `"${oneLine(word, 60)}" is no answer to ${subject}.`, cure)
  );
}

/** `follows` is what the answer follows when a command gives it. A file follows what it names. */
export function answerRecord(request: AnswerRequest, fields: Omit<AnswerFile, "version">): NewRecord {
  const { file, code, why, by, at } = request;
  const adopts = file?.to === fields.to ? file.id : undefined;
  const follows = file && adopts ? unique([...file.follows, adopts]) : fields.follows;
  const value = { version: 1 as const, why, ...fields, follows, by, at, adopts };
  return newRecord("answer", `${fields.to.replaceAll(".", "-")}-${code}`, value);
}
