// Programs that run another command. Each is unwrapped, so that the command inside is judged like any other.
import { type Arg, setOf } from "./actions.ts";
import { optionOutside, parseOptions } from "./options.ts";

export type Inner =
  | { is: "command"; words: Arg[]; moved?: boolean }
  | { is: "script"; source: Arg }
  | { is: "stdin" }
  | { is: "variable"; name: string; value: string | undefined }
  | { is: "unknown"; what: string };

/** Options with a value, options without, and how many operands come before the command. */
const WRAPPERS = new Map<string, [valued: string, flags: string, operands?: number]>([
  ["env", ["-u --unset -C --chdir", "-0 -v"]],
  ["timeout", ["-k -s --kill-after --signal", "-v --foreground --preserve-status --verbose", 1]],
  ["nice", ["-n --adjustment", "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9"]],
  ["ionice", ["-c -n", "-t"]],
  ["nohup", ["", ""]],
  ["setsid", ["", "-f -w --fork --wait"]],
  ["stdbuf", ["-i -o -e", ""]],
  ["time", ["-f --format", "-p -v -l"]],
  ["command", ["", "-p"]],
  ["builtin", ["", ""]],
  ["busybox", ["", ""]],
  ["exec", ["", ""]],
  ["sudo", ["-u -g", "-E -H -n"]],
  ["doas", ["-u", "-n"]],
  ["xargs", ["-I -n -P -L -d -s -a -E --max-args --max-procs --delimiter", "-0 -r -t -x --null --no-run-if-empty"]],
  ["watch", ["-n --interval", "-d -t -e -g"]],
]);

const SHELLS = setOf("sh bash zsh dash ksh ash fish csh tcsh");
/** Programs that hand one option's value to a shell. */
const SCRIPT_OPTION = setOf("su script flock npx npm pnpm nix-shell");
/** Shell features that rebind a name or run text later, and programs that assemble commands from data. */
const OPAQUE = setOf("alias enable fc bind complete compgen parallel at batch");

const ANY: Arg = { text: "(its input)", kind: "unknown" };
const joined = (args: readonly Arg[]): Arg => ({
  text: args.map(({ text }) => text).join(" "),
  kind: args.every(({ kind }) => kind === "static") ? "static" : "unknown",
});
const isStream = ({ text, kind }: Arg) => kind !== "static" || text === "-" || /(^|\/)(dev|proc)\//.test(text);

function shellInner(args: readonly Arg[]): Inner[] {
  const plus = args.map((arg) => (/^\+\w+$/.test(arg.text) ? { ...arg, text: arg.text.replace("+", "-") } : arg));
  // In `-oc pipefail '…'` the value follows the whole group, so each -o is first given a word of its own.
  const split = plus.flatMap((arg) =>
    /^-\w*[oO]\w+$/.test(arg.text)
      ? [{ ...arg, text: arg.text.replace(/[oO]/, "") + (/[oO]/.exec(arg.text)?.[0] ?? "") }]
      : [arg],
  );
  const parsed = parseOptions(split, setOf("-o -O"), true);
  const [first] = parsed.operands;
  if (parsed.options.has("--version") || parsed.options.has("--help"))
    return parsed.options.size === 1 && !first ? [] : [{ is: "unknown", what: "This form of a shell" }];
  if (parsed.unknown || [...parsed.options.keys()].some((name) => /^--(rcfile|init-file|command)/.test(name)))
    return [{ is: "unknown", what: "A shell's unknown argument" }];
  if (parsed.options.has("-c"))
    return first && first.text !== "-"
      ? [{ is: "script", source: first }]
      : [{ is: "unknown", what: "A shell without its command" }];
  if (!first || parsed.options.has("-s")) return [{ is: "stdin" }];
  return isStream(first) ? [{ is: "unknown", what: "A script that is read from a stream" }] : [];
}

function findInner(args: readonly Arg[]): Inner[] {
  const inner: Inner[] = [];
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] as Arg;
    if (arg.kind === "unknown" && !arg.text.startsWith('"'))
      return [{ is: "unknown", what: "An unquoted variable among find's arguments" }];
    if (arg.text === "-delete") {
      const roots = args.slice(
        0,
        Math.max(
          0,
          args.findIndex(({ text }) => /^[-(!]/.test(text)),
        ),
      );
      inner.push({
        is: "command",
        words: [{ text: "rm", kind: "static" }, ...roots.map(({ text }): Arg => ({ text: `${text}/*`, kind: "glob" }))],
      });
    }
    if (!/^-(exec|ok)(dir)?$/.test(arg.text)) continue;
    const end = args.findIndex(
      ({ text }, index) => index > at && (text === ";" || (text === "+" && args[index - 1]?.text === "{}")),
    );
    const words = args
      .slice(at + 1, end < 0 ? undefined : end)
      .map((word): Arg => (word.text.includes("{}") ? { text: word.text, kind: "tail" } : word));
    inner.push({ is: "command", words, moved: arg.text.endsWith("dir") });
    at = end < 0 ? args.length : end;
  }
  return inner;
}

function wrapped(program: string, args: readonly Arg[], [valued, flags, skip = 0]: [string, string, number?]): Inner[] {
  if (program === "command" && /^-[vV]$/.test(args[0]?.text ?? "")) return [];
  const parsed = parseOptions(args, setOf(valued), true);
  const option = optionOutside(parsed, setOf(`${valued} ${flags} --version --help`));
  if (option || parsed.unknown || parsed.operands[0]?.text === "-")
    return [{ is: "unknown", what: `${program} ${option ?? parsed.unknown?.text ?? "-"}` }];
  if (parsed.operands.slice(0, skip).some(({ kind }) => kind !== "static"))
    return [{ is: "unknown", what: `${program}'s first argument` }];
  const inner: Inner[] = [];
  let words = parsed.operands.slice(skip);
  if (program === "watch") return [{ is: "script", source: joined(words) }];
  if (program === "xargs" && words.length > 0) {
    const slot = parsed.options.get("-I");
    if (slot && slot.kind !== "static") return [{ is: "unknown", what: "xargs -I" }];
    words = slot ? words.map((word) => (word.text.includes(slot.text) ? ANY : word)) : [...words, ANY];
  }
  if (program === "env" || program === "sudo") {
    for (const [index, { text }] of args.entries()) {
      const name = /^(?:-\w*?u|--unset=?)(.*)/.exec(text)?.[1];
      if (program === "env" && name !== undefined && index < args.length - words.length)
        inner.push({ is: "variable", name: name || (args[index + 1]?.text ?? ""), value: undefined });
    }
    for (let word = words[0]; word && word.kind !== "unknown" && /^[^=$`]+=/.test(word.text); word = words[0]) {
      const [name = "", ...value] = word.text.split("=");
      inner.push({ is: "variable", name, value: word.kind === "static" ? value.join("=") : undefined });
      words = words.slice(1);
    }
  }
  return [
    ...inner,
    { is: "command", words, moved: program === "env" && (parsed.options.has("-C") || parsed.options.has("--chdir")) },
  ];
}

/** What the program would run. `undefined` if it is not known to run anything. */
export function innerOf(program: string, args: readonly Arg[]): Inner[] | undefined {
  const wrapper = WRAPPERS.get(program);
  if (wrapper) return wrapped(program, args, wrapper);
  if (SHELLS.has(program)) return shellInner(args);
  if (program === "find") return findInner(args);
  const operands = args[0]?.text === "--" ? args.slice(1) : args;
  if (program === "eval") return [{ is: "script", source: joined(operands) }];
  if (program === "trap")
    return operands[0] && !/^-[lp]?$/.test(operands[0].text) ? [{ is: "script", source: operands[0] }] : [];
  if (program === "source" || program === ".")
    return operands[0] && isStream(operands[0]) ? [{ is: "unknown", what: "A script that is read from a stream" }] : [];
  const rebinds =
    (program === "hash" || program === "mapfile" || program === "readarray") &&
    args.some(({ text }) => /^-\w*[pC]/.test(text));
  if (rebinds || (OPAQUE.has(program) && args.length > 0)) return [{ is: "unknown", what: program }];
  const at = SCRIPT_OPTION.has(program)
    ? args.findIndex(({ text }) => /^(-[a-z]*c|--command|--call|--run)(=|$)/.test(text))
    : -1;
  const option = args[at];
  const source = option?.text.includes("=") ? { ...option, text: option.text.replace(/^.*?=/, "") } : args[at + 1];
  return option && source ? [{ is: "script", source }] : undefined;
}
