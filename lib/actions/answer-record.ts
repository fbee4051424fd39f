import { personName } from "../git/commits.ts";
import type { Repo } from "../git/repo.ts";
import { timestamp } from "../os/clock.ts";
import type { AnswerFile } from "../rules/generated/formats.ts";
import { addRecord } from "../store/records.ts";

/** A person's reply, as they typed it. */
export interface Reply {
  word: string;
  why?: string;
  option?: string;
  rounds?: number;
  usd?: number;
  saveDefault?: boolean;
  endAgent?: boolean;
  /** It was typed in a terminal. */
  atTerminal: boolean;
}

/** What an answer did: a sentence for the person, and the files of the checkout that it changed. */
export interface Answered {
  note: string;
  paths?: string[];
}

/** Returns the record's id. */
export async function addAnswer(repo: Repo, answer: Omit<AnswerFile, "version" | "by" | "at">): Promise<string> {
  return addRecord(repo, "answer", answer.to.replaceAll(".", "-"), {
    version: 1,
    ...answer,
    by: await personName(repo),
    at: timestamp(),
  });
}
