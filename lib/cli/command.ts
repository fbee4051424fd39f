import { type ArgsDef, type CommandDef, defineCommand, type ParsedArgs } from "citty";
import { refuse } from "../rules/refusal.ts";

export interface Command<Args extends ArgsDef = ArgsDef> {
  description: string;
  args: Args;
  /** Its last positional argument may be repeated. */
  rest?: boolean;
  /** Returns the exit code, unless that is 0. */
  run(args: ParsedArgs<Args>, call: CallContext<Args>): Promise<unknown> | unknown;
}

export interface CallContext<Args extends ArgsDef = ArgsDef> {
  /** Every value of a flag that may be repeated. */
  all(flag: keyof Args): string[];
  /** forge's other commands, by name. */
  commands: ReadonlyMap<string, () => Promise<Command>>;
}

export const command = <const Args extends ArgsDef>(definition: Command<Args>): Command<Args> => definition;

export const json = { type: "boolean", description: "Print one JSON document" } as const;
export const markdown = { type: "boolean", description: "Print Markdown for a pull request" } as const;
export const cardId = { type: "positional", required: true, description: "The card's id" } as const;

export const asCitty = (name: string, { description, args }: Command): CommandDef =>
  defineCommand({ meta: { name: `forge ${name}`, description }, args });

export function wholeNumber(text: string, what: string, least = 1): number {
  return /^\d{1,6}$/.test(text) && Number(text) >= least
    ? Number(text)
    : refuse(`${what} cannot be "${text}".`, `Give a whole number from ${least}.`);
}

export const waveNumber = (text: string): number => wholeNumber(text.replace(/^wave-/, ""), "The wave");

export function oneOf<Word extends string>(text: string, words: readonly Word[], what: string): Word {
  return (
    words.find((word) => word === text) ?? refuse(`${what} cannot be "${text}".`, `Use one of: ${words.join(", ")}`)
  );
}

export const commaSeparated = (values: readonly string[]): string[] =>
  values
    .flatMap((value) => value.split(","))
    .map((value) => value.trim())
    .filter(Boolean);
