import { stripVTControlCharacters } from "node:util";
import { parsed, shellQuote } from "../ecosystems/shared.ts";

export { parsed, shellQuote };

/** Text that cannot move a terminal's cursor or change its reading direction. */
export function plain(text: string): string {
  return stripVTControlCharacters(text).replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "");
}

/** For code that a person reviews: a control character is shown rather than dropped. */
export function visible(text: string): string {
  return text.replace(
    /(?![\n\t]|\r\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `<U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`,
  );
}

export function oneLine(text: string, max = 300): string {
  const line = plain(text).replace(/\s+/g, " ").trim();
  return line.length > max ? `${line.slice(0, max - 1)}…` : line;
}

/** JSON in which the given characters are escaped too. */
export const jsonWithout = (characters: RegExp, value: unknown): string =>
  JSON.stringify(value).replace(
    characters,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** JSON leaves these characters as they are, and they can steer a terminal or change the direction of reading. */
export const STEERING = /[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

export const tail = (text: string, max: number): string => (text.length > max ? `…${text.slice(-max)}` : text);

export function listed(items: readonly string[], max = 8): string {
  return items.length > max ? `${items.slice(0, max).join(", ")} and ${items.length - max} more` : items.join(", ");
}

export function slug(text: string, max = 48): string {
  const words = text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");
  return words.length <= max ? words : words.slice(0, max + 1).replace(/-[^-]*$|.$/, "");
}

/** A Markdown code block that its content cannot close. */
export function fenced(text: string, language = ""): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

export const byText = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

/** Tells the user what a command is doing on the way. */
export type Say = (text: string) => void;

/** A line that is half written is left out. */
export const jsonLines = <Value>(text: string): Value[] =>
  text.split("\n").flatMap((line) => parsed<Value>(line) ?? []);

/** Replaces the folder's path wherever it is a whole path or the start of one, and not the start of a longer name. */
export function withFolderReplaced(text: string, folder: string, by: string): string {
  const [first = "", ...rest] = text.split(folder);
  return rest.reduce((done, after) => {
    const isWhole = !/^[\w.-]/.test(after) && !/[\w.-]$/.test(done.slice(-1));
    return done + (isWhole ? by : folder) + after;
  }, first);
}

/** The values of the variables that a shell command names. */
export const valuesNamedIn = (command: string, env: Record<string, string | undefined>): (string | undefined)[] =>
  [...command.matchAll(/\$\{?(\w+)/g)].map(([, name = ""]) => (/^((OLD)?PWD|PATH)$/.test(name) ? "" : env[name]));
