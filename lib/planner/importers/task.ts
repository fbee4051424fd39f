// What every importer gives: tasks in forge's terms.

import { readFileSync, statSync } from "node:fs";
import { peek } from "../../os/files.ts";
import { LIMITS } from "../../rules/limits.ts";
import { messageOf, Refusal } from "../../rules/refusal.ts";
import { plain } from "../../rules/text.ts";
import { decode, lineOfJsonError } from "../../store/yaml-document.ts";

export interface Task {
  /** Unique within its tool, and the same at the next import. */
  key: string;
  title: string;
  goal?: string;
  notes?: string;
  acceptance?: string[];
  allow?: string[];
  /** As its tool writes it: a digit, or a word such as `high`. */
  priority?: string;
  /** The keys of the tasks that block it. */
  needs: string[];
  /** Its links to other tasks that are not needs. */
  links?: string[];
  /** The paths that its text names without asking for a change to them. */
  mentions?: string[];
  /** Why it is not imported. */
  leftOut?: string;
}

/** Gives a file's text. An importer reads in no other way, so that the files which it leaves unread can be named. */
export type Open = (file: string) => string;

export interface Importer {
  /** Where the tool keeps its tasks, from the repository's root. */
  places: string[];
  /** The place that the tool's settings name, which comes before the usual ones. */
  configuredPlace?(root: string): string | undefined;
  /** What to do if none of them exists. */
  otherwise?: string;
  read(path: string, open: Open, root: string): Task[];
  /** Why a file is not read. Its path starts at the tool's folder. */
  whyUnread(path: string): string;
}

export const unreadable = (file: string, line: number, problem: string) =>
  new Refusal({ file, line, problem, cure: "Correct the file, or export it again. Nothing was imported." });

export const isFile = (path: string): boolean => peek(() => statSync(path).isFile()) ?? false;

export function readSource(file: string): string {
  if (statSync(file).size > LIMITS.importBytes)
    throw unreadable(file, 1, `It is larger than ${LIMITS.importBytes / 2 ** 20} MiB.`);
  try {
    return plain(decode(readFileSync(file)));
  } catch (error) {
    throw error instanceof Refusal ? new Refusal(error.problems.map((problem) => ({ ...problem, file }))) : error;
  }
}

export function parseJson(file: string, text: string, firstLine = 1): Record<string, unknown> {
  try {
    return asObject(JSON.parse(text));
  } catch (error) {
    throw unreadable(file, firstLine + lineOfJsonError(text, error) - 1, `This is not JSON: ${messageOf(error)}`);
  }
}

export const asObject = (value: unknown): Record<string, unknown> =>
  typeof value === "object" && value !== null ? (value as Record<string, unknown>) : {};
export const asText = (value: unknown): string =>
  typeof value === "string" || typeof value === "number" ? plain(String(value)).trim() : "";
export const asList = (value: unknown): unknown[] => [value ?? []].flat();

export const paragraphs = (...texts: unknown[]): string => texts.map(asText).filter(Boolean).join("\n\n");

/** Who touched a task, when, and where it stands on a board. That says nothing of the work. */
const BOOKKEEPING =
  /^(?!due|defer).*(_at|_by|date|count|hash|[a-z]At)$|^(_|id$|status$|assignee|reporter|owner|author|ordinal|issue_id$)/;

/** An item of a list, such as a comment, has bookkeeping of its own. All of any other object is the user's. */
function textOf(value: unknown, isItem = false): string {
  if (Array.isArray(value))
    return value
      .map((item) => textOf(item, true))
      .filter(Boolean)
      .join(", ");
  if (typeof value !== "object") return value === true ? "yes" : asText(value);
  const fields = asObject(value);
  return (isItem ? otherFields(fields, []) : fieldLines(Object.entries(fields))).replaceAll("\n", "; ");
}

const fieldLines = (fields: [string, unknown][]) =>
  fields.flatMap(([key, value]) => (textOf(value) ? `${key}: ${textOf(value)}` : [])).join("\n");

/** The fields that a card has no place for, one to a line, for its notes. */
export function otherFields(fields: Record<string, unknown>, taken: readonly string[]): string {
  return fieldLines(Object.entries(fields).filter(([key]) => !taken.includes(key) && !BOOKKEEPING.test(key)));
}

/** The items of a Markdown list, without bullets, boxes and numbers. Prose is one item. */
export const itemsIn = (text: string): string[] =>
  text
    .split(/^[ \t]*(?:[-*+]|\d+[.)])[ \t]+(?:\[[ xX]\][ \t]*)?(?:#\d+[ \t]+)?/m)
    .map((item) => item.replace(/\s+/g, " ").trim())
    .filter(Boolean);

const PRIORITIES = ["critical", "high", "medium", "low"];

export function priorityOf(typed: string): number | undefined {
  const word = typed.toLowerCase();
  const rank = /^p?\d$/.test(word) ? Number(word.at(-1)) : PRIORITIES.indexOf(word);
  return rank >= 0 ? rank : undefined;
}

const CLOSED: Record<string, string[]> = {
  finished: ["done", "completed", "closed"],
  cancelled: ["cancelled"],
  deleted: ["tombstone"],
};

export const leftOutFor = (status: unknown): string | undefined =>
  Object.keys(CLOSED).find((why) => CLOSED[why]?.includes(asText(status).toLowerCase()));
