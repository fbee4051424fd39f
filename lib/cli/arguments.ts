// Parsing a command's arguments, once and strictly. citty's own parser accepts unknown flags and keeps only the last of a
// repeated one, and a misspelt --dry-run must not start a real run. So this calls the parser of Node's that citty wraps.
import { parseArgs } from "node:util";
import type { ArgDef, ParsedArgs } from "citty";
import { suggest } from "../rules/nearest.ts";
import type { Problem } from "../rules/refusal.ts";
import { refuse, refuseAny } from "../rules/refusal.ts";
import type { Command } from "./command.ts";

interface Flag {
  name: string;
  rawName: string;
  value?: string;
  inlineValue?: boolean;
}

function flagProblem(
  command: string,
  flags: ReadonlyMap<string, ArgDef>,
  { name, rawName, value, inlineValue }: Flag,
): Problem | undefined {
  const help = `See: forge ${command} --help`;
  const known = flags.get(name);
  if (!known) {
    const names = [...flags.keys()].map((flag) => `--${flag}`);
    return { problem: `forge ${command} has no flag ${rawName}.`, cure: suggest(rawName, names, help) };
  }
  if (known.type === "boolean")
    return value === undefined ? undefined : { problem: `${rawName} takes no value.`, cure: help };
  if (!value || (!inlineValue && value.startsWith("--"))) return { problem: `${rawName} needs a value.`, cure: help };
  if (known.type === "enum" && !known.options?.includes(value))
    return { problem: `${rawName} cannot be "${value}".`, cure: `Use one of: ${known.options?.join(", ")}` };
  return undefined;
}

/** Refuses with every fault of the call. Returns nothing if it asks for help. */
export function parseArguments(name: string, { args, rest }: Command, argv: string[]) {
  const places = Object.entries(args).filter(([, { type }]) => type === "positional");
  const flags = new Map(Object.entries(args).filter(([, { type }]) => type !== "positional"));
  const options = Object.fromEntries(
    [...flags].map(([flag, definition]) => {
      const type = definition.type === "boolean" ? "boolean" : "string";
      return [flag, { type, ...("alias" in definition && { short: String(definition.alias) }) } as const];
    }),
  );
  const { tokens, values, positionals } = parseArgs({ args: argv, options, strict: false, tokens: true });
  const given = tokens.filter((token) => token.kind === "option");
  if (given.some(({ rawName, value }) => [rawName, value].some((word) => word === "--help") || rawName === "-h"))
    return undefined;

  refuseAny(given.flatMap((flag) => flagProblem(name, flags, flag) ?? []));
  const help = `See: forge ${name} --help`;
  const missing = places.slice(positionals.length).find(([, { required }]) => required);
  if (missing) refuse(`forge ${name} needs <${missing[0]}>.`, help);
  if (!rest && positionals.length > places.length)
    refuse(`forge ${name} does not expect "${positionals[places.length]}".`, `Put text with spaces in quotes. ${help}`);

  const named = Object.fromEntries(places.map(([place], index) => [place, positionals[index]]));
  return {
    args: { ...values, ...named, _: positionals } as ParsedArgs,
    all: (flag: string) => given.flatMap((token) => (token.name === flag ? (token.value ?? []) : [])),
  };
}
