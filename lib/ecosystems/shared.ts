// What the files of several ecosystems need.

import type { Folder, Step } from "./ecosystem.ts";

export const shellQuote = (word: string): string =>
  /^[\w@%+:,./-][\w@%+:,./=-]*$/.test(word) && !/^\w+=/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

type Part = string | false | undefined | readonly string[];

const present = (parts: readonly Part[]) => parts.flat().filter((part) => typeof part === "string" && part !== "");

/** A command from those of its words that are there. */
export const command = (...words: Part[]): string => present(words).join(" ");

/** The commands that are there, each after the one before has passed. */
export const inTurn = (...commands: Part[]): string | undefined => present(commands).join(" && ") || undefined;

export const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

export const ciSteps = ({ ciJobs }: Folder, pattern: RegExp): Step[] =>
  ciJobs.flat().filter(({ text }) => pattern.test(text));

export const inSomeJobs = (line: string): [string, string] => [line, "CI runs that in only some of its jobs"];

export const isKnownWord = (word: string): boolean => !/[${}`]/.test(word);

/** The value of an option, whether a space or an equals sign stands before it. */
export function optionValue({ words }: Step, option: string): string | undefined {
  const joined = words.find((word) => word.startsWith(`${option}=`))?.slice(option.length + 1);
  const value = joined ?? (words.includes(option) ? words[words.indexOf(option) + 1] : undefined);
  return value !== undefined && isKnownWord(value) ? value : undefined;
}

/** Of these options, those that every step has, with the same value. One that takes a value is given with an equals sign. */
export function sharedOptions(steps: readonly Step[], options: readonly string[]): string[] {
  const optionsOf = ({ words }: Step) =>
    words
      .map((word, at) => (options.includes(`${word}=`) ? `${word}=${words[at + 1]}` : word))
      .filter((word) => isKnownWord(word) && options.includes(word.replace(/=.*/, "=")));
  const [first = [], ...others] = steps.map(optionsOf);
  return first.filter((option) => others.every((all) => all.includes(option))).map(shellQuote);
}

/** A file with sections in brackets as it is now, but with these sections as they were. Nothing, if they have not changed. */
export function withOldSections(heading: RegExp, before: string, now: string): string | undefined {
  const sectionsOf = (text: string) => text.split(/^(?=\[)/m).map((section) => section.trim());
  const old = sectionsOf(before).filter((section) => heading.test(section));
  const sections = sectionsOf(now);
  if (String(old) === String(sections.filter((section) => heading.test(section)))) return undefined;
  return `${[...sections.filter((section) => !heading.test(section)), ...old].join("\n\n")}\n`;
}

export function parsed<Value>(json: string): Value | undefined {
  try {
    return JSON.parse(json) ?? undefined;
  } catch {
    return undefined;
  }
}
