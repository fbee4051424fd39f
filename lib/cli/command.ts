// citty, made strict: it accepts unknown flags, and a misspelt --dry-run must not start a real run.
import { parseArgs } from "node:util";
import { type ArgsDef, type CommandDef, defineCommand, type ParsedArgs } from "citty";
import { suggest } from "../rules/nearest.ts";
import { type Problem, refuse, refuseAny } from "../rules/refusal.ts";

export interface Command<Args extends ArgsDef = ArgsDef> {
  description: string;
  args: Args;
  /** Its last positional argument may be repeated. */
  rest?: boolean;
  /** Returns the exit code, unless that is 0. `all` gives every value of a repeated flag. */
  run(args: ParsedArgs<Args>, all: (flag: keyof Args) => string[]): Promise<unknown> | unknown;
}

export const command = <const Args extends ArgsDef>(definition: Command<Args>): Command<Args> => definition;

export const json = { type: "boolean", description: "Print one JSON document" } as const;
export const markdown = { type: "boolean", description: "Print Markdown for a pull request" } as const;
export const cardId = { type: "positional", required: true, description: "The card's id" } as const;

export const asCitty = (name: string, { description, args }: Command): CommandDef =>
  defineCommand({ meta: { name: `forge ${name}`, description }, args });

/** Refuses with every fault of the call. Returns the values of its flags. */
export function checkCall(name: string, { args, rest }: Command, argv: string[]): (flag: string) => string[] {
  const entries = Object.entries(args);
  const flags = new Map(entries.filter(([, { type }]) => type !== "positional"));
  const options = Object.fromEntries(
    [...flags].map(([flag, { type }]) => [
      flag,
      { type: type === "boolean" ? ("boolean" as const) : ("string" as const) },
    ]),
  );
  const { tokens, positionals } = parseArgs({ args: argv, options, strict: false, tokens: true });
  const given = tokens.filter((token) => token.kind === "option");
  const help = `See: forge ${name} --help`;
  const problems = given.flatMap(({ name: flag, rawName, value, inlineValue }): Problem[] => {
    const known = rawName.startsWith("--") ? flags.get(flag) : undefined;
    if (!known)
      return [
        {
          problem: `forge ${name} has no flag ${rawName}.`,
          cure: suggest(
            rawName,
            [...flags.keys()].map((one) => `--${one}`),
            help,
          ),
        },
      ];
    if (known.type === "boolean")
      return value === undefined ? [] : [{ problem: `${rawName} takes no value.`, cure: help }];
    if (!value || (!inlineValue && value.startsWith("--")))
      return [{ problem: `${rawName} needs a value.`, cure: help }];
    return known.type === "enum" && !known.options?.includes(value)
      ? [{ problem: `${rawName} cannot be "${value}".`, cure: `Use one of: ${known.options?.join(", ")}` }]
      : [];
  });
  refuseAny(problems);
  const places = entries.filter(([, { type }]) => type === "positional");
  const missing = places.slice(positionals.length).find(([, { required }]) => required);
  if (missing) refuse(`forge ${name} needs <${missing[0]}>.`, help);
  if (!rest && positionals.length > places.length)
    refuse(`forge ${name} does not expect "${positionals[places.length]}".`, `Put text with spaces in quotes. ${help}`);
  return (flag) => given.flatMap((token) => (token.name === flag ? (token.value ?? []) : []));
}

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
