import { type Arg, maySplit } from "./actions.ts";

export interface Parsed {
  /** `-ab` counts as `-a` and `-b`, and `--name=value` as `--name`. */
  options: Map<string, Arg | undefined>;
  operands: Arg[];
  /** Those of the operands that stand after `--`. */
  paths: Arg[];
  /** An argument that could turn out to be any option. */
  unknown?: Arg;
}

/** `valued` are the options that take a value. With `leading`, the first operand ends the options, as for a wrapper. */
export function parseOptions(args: readonly Arg[], valued: ReadonlySet<string>, leading = false): Parsed {
  const parsed: Parsed = { options: new Map(), operands: [], paths: [] };
  const rest = [...args];
  const valueAfter = () => {
    const value = rest.shift();
    if (value && maySplit(value)) parsed.unknown ??= value;
    return value;
  };
  for (let arg = rest.shift(); arg; arg = rest.shift()) {
    const { text, kind } = arg;
    if (kind === "unknown" || (kind !== "static" && text.startsWith("-") && !/^--[\w-]+=/.test(text)))
      parsed.unknown ??= arg;
    if (text === "--" && kind === "static") {
      parsed.paths = rest;
      break;
    }
    if (!text.startsWith("-") || text === "-") {
      parsed.operands.push(arg);
      if (leading) break;
    } else if (text.startsWith("--")) {
      const [name = "", ...value] = text.split("=");
      if (value.length > 0) parsed.options.set(name, { kind, text: value.join("=") });
      else parsed.options.set(name, valued.has(name) ? valueAfter() : undefined);
    } else {
      const names = [...text.slice(1)].map((letter) => `-${letter}`);
      const at = names.findIndex((name) => valued.has(name));
      for (const name of at < 0 ? names : names.slice(0, at)) parsed.options.set(name, undefined);
      const attached = text.slice(at + 2);
      if (at >= 0) parsed.options.set(names[at] ?? "", attached ? { kind, text: attached } : valueAfter());
    }
  }
  parsed.operands = parsed.operands.concat(rest);
  return parsed;
}

export const optionOutside = ({ options }: Parsed, allowed: ReadonlySet<string>): string | undefined =>
  [...options.keys()].find((name) => !allowed.has(name));

export const hasOption = ({ options }: Parsed, names: string): boolean =>
  names.split(" ").some((name) => options.has(name));

/** The value of the first of these options that has one. */
export const optionValue = ({ options }: Parsed, names: string): Arg | undefined =>
  names
    .split(" ")
    .map((name) => options.get(name))
    .find(Boolean);
