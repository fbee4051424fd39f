import type { Arg } from "./actions.ts";

export interface Parsed {
  /** `-ab` counts as `-a` and `-b`, and `--name=value` as `--name`. */
  options: Map<string, Arg | undefined>;
  operands: Arg[];
  /** An argument that could turn out to be any option. */
  unknown?: Arg;
}

/** `valued` are the options that take a value. With `leading`, the first operand ends the options, as for a wrapper. */
export function parseOptions(args: readonly Arg[], valued: ReadonlySet<string>, leading = false): Parsed {
  const parsed: Parsed = { options: new Map(), operands: [] };
  const rest = [...args];
  const valueAfter = () => {
    const value = rest.shift();
    if (value?.kind === "unknown" && !value.text.startsWith('"')) parsed.unknown ??= value;
    return value;
  };
  for (let arg = rest.shift(); arg; arg = rest.shift()) {
    const { text, kind } = arg;
    if (kind === "unknown" || (kind !== "static" && text.startsWith("-") && !/^--[\w-]+=/.test(text)))
      parsed.unknown ??= arg;
    if (text === "--" && kind === "static") break;
    if (!text.startsWith("-") || text === "-") {
      parsed.operands.push(arg);
      if (leading) break;
    } else if (text.startsWith("--")) {
      const [name = "", ...value] = text.split("=");
      parsed.options.set(
        name,
        value.length > 0 ? { kind, text: value.join("=") } : valued.has(name) ? valueAfter() : undefined,
      );
    } else {
      for (let at = 1; at < text.length; at++) {
        const name = `-${text[at]}`;
        parsed.options.set(
          name,
          !valued.has(name) ? undefined : at + 1 < text.length ? { kind, text: text.slice(at + 1) } : valueAfter(),
        );
        if (valued.has(name)) break;
      }
    }
  }
  parsed.operands = parsed.operands.concat(rest);
  return parsed;
}

export const optionOutside = ({ options }: Parsed, allowed: ReadonlySet<string>): string | undefined =>
  [...options.keys()].find((name) => !allowed.has(name));
