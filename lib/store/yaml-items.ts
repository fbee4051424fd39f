// Where one item ends and the next begins, in a value that a person may have meant as several.

import { CST, type Scalar } from "yaml";
import type { Problem } from "../rules/refusal.ts";
import { oneLine } from "../rules/text.ts";

/** A value as it stands in the file. */
export interface Typed {
  /** What YAML makes of it. */
  text: string;
  /** The same, with `LINE_END` where a line of the file ended. */
  marked: string;
  isQuoted: boolean;
  /** Whether it is the key's whole value, follows a dash, or stands between brackets. */
  place: "alone" | "dashed" | "bracketed";
}

/** With an `ambiguity`, the value can be read in two ways. `items` is then the reading for files that can no longer be changed. */
interface Reading {
  items: string[];
  ambiguity?: Pick<Problem, "problem" | "cure">;
}

/** No file that forge reads holds this character. */
const LINE_END = "\0";

export const markLineEnds = (source: string): string => source.replace(/(?<=\S)[ \t]*\n/g, `${LINE_END}\n`);

/** YAML itself resolves the marked source, so that its rules for folding and escapes are not written a second time. */
export function markedText({ srcToken: token, value }: Scalar): string {
  if (!CST.isScalar(token)) return String(value ?? "");
  const marked = markLineEnds(token.source);
  // Between double quotes, a backslash at a line's end says that the line goes on.
  const source = token.type === "double-quoted-scalar" ? marked.replace(/\\[\s\S]/g, withoutLineEnd) : marked;
  return CST.resolveAsScalar({ ...token, source }, false, () => {}).value;
}

const withoutLineEnd = (escaped: string) => escaped.replace(LINE_END, "");

const BETWEEN_WORDS = /(?:\s|,(?![^{]*\}))+/;

const split = (text: string, separator: RegExp) =>
  text
    .split(separator)
    .map((part) => part.trim())
    .filter(Boolean);

const linesOf = ({ marked }: Typed) => split(marked, /,?(?:\0|\n)/);

const oneToALine = 'Start each with "- ", on a line of its own.';

const QUOTED_FOR_THE_SHELL = /\\.|'[^']*'|"(?:\\.|[^"\\])*"/g;

/** No command ends with an operator, or begins with one or with an option. A comment would swallow what is joined to it. */
function continues(before: string, after: string): boolean {
  const line = before.slice(before.lastIndexOf("\n") + 1).replace(QUOTED_FOR_THE_SHELL, "x");
  if (/(^|\s)#/.test(line) || line.endsWith("\\")) return false;
  return /(&&|\|&?|;)$/.test(line) || /^(&&|\||-\S)/.test(after);
}

function readCommand(key: string, { text, marked }: Typed): Reading {
  const parts = marked.trim().split(`${LINE_END} `);
  const isOne = parts.slice(1).every((after, index) => continues(parts[index] ?? "", after));
  if (isOne) return { items: [text] };
  const several = key === "verify" ? 'Start each command with "- ", on a line of its own.' : "Join them with &&.";
  const cure = `${several} If it is one command, write it on one line.`;
  return { items: [text], ambiguity: { problem: `YAML joins the lines of ${key} into one command.`, cure } };
}

function strayDash(key: string, items: readonly string[], { isQuoted }: Typed): Reading["ambiguity"] {
  const item = isQuoted ? undefined : items.find((one) => one.startsWith("-"));
  if (item === undefined) return undefined;
  return {
    problem: `The dash of "${oneLine(item, 60)}" under ${key} is read as part of a name.`,
    cure: "Put a space after each dash, and line the dashes up. If it is part of the name, put that in quotes.",
  };
}

/** A name holds no space and no comma, so each of those ends one. */
function readNames(key: string, typed: Typed): Reading {
  const items = split(typed.text, BETWEEN_WORDS);
  return { items, ambiguity: strayDash(key, items, typed) };
}

/** A path can hold a space or a comma. After a dash that is how forge itself has written one, and so is not refused. */
function readPaths(key: string, typed: Typed): Reading {
  const items = linesOf(typed);
  if (typed.isQuoted && items.length === 1) return { items };
  const isContinued = typed.place !== "alone" && items.length > 1;
  const isCrowded = typed.place !== "dashed" && items.some((line) => BETWEEN_WORDS.test(line));
  const twoWays = {
    problem: `"${oneLine(typed.text, 60)}" under ${key} could be one path or several.`,
    cure: `${oneToALine} If it is one path, write it on one line, in quotes.`,
  };
  return { items, ambiguity: strayDash(key, items, typed) ?? (isContinued || isCrowded ? twoWays : undefined) };
}

/** In a list of what is closed, it is strict to take every reading. In a list of what is open, it is strict to take the whole. */
function readClosedPaths(key: string, typed: Typed): Reading {
  const { items, ambiguity } = readPaths(key, typed);
  if (typed.isQuoted && items.length === 1) return { items };
  const whole = ambiguity && typed.place !== "alone" ? [typed.text] : [];
  const words = items.flatMap((line) => split(line, BETWEEN_WORDS));
  return { items: [...new Set([...whole, ...items, ...words])], ambiguity };
}

/** Each item is the first words of a command, so a shorter one denies more. */
function readDenied(key: string, typed: Typed): Reading {
  const items = linesOf(typed).flatMap((line) => split(line, /,/));
  return { items, ambiguity: strayDash(key, items, typed) };
}

type Reader = (key: string, typed: Typed) => Reading;

const each = (reader: Reader, ...keys: string[]) => keys.map((key) => [key, reader] as const);

const READERS = new Map([
  ...each(readCommand, "verify", "test", "smoke", "setup", "run", "notify"),
  ...each(readNames, "publish", "needs", "env", "hosts"),
  ...each(readPaths, "allow", "copy", "allow_secrets", "read", "write"),
  ...each(readClosedPaths, "protect", "forbid", "tests"),
  ...each(readDenied, "deny"),
]);

/** The value of any other key is prose, which says the same however its lines are joined. */
export function readItems(key: string, typed: Typed): Reading {
  const reader = typed.text === "" ? undefined : READERS.get(key);
  return reader ? reader(key, typed) : { items: [typed.text] };
}
