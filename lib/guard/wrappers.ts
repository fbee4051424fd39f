// Programs that run another command. Each is unwrapped, so that the command inside is judged like any other.
import { ofAllEcosystems } from "../ecosystems/all.ts";
import { type Action, type Arg, mayBeCommand, maySplit, setOf, staticArg, unresolved } from "./actions.ts";
import { hasOption, optionOutside, optionValue, parseOptions } from "./options.ts";
import { foundBy } from "./outputs.ts";
import type { Place } from "./place.ts";
import type { Assigned } from "./variables.ts";
import { likelyOf, type Value } from "./words.ts";

export type Inner =
  /** With `moved`, it runs in a folder that is not known. */
  | { is: "command"; words: Arg[]; moved?: boolean; variables?: Assigned[] }
  | { is: "script"; source: Arg }
  | { is: "stdin" }
  | { is: "action"; action: Action };

/** Options with a value, options without, and how many operands come before the command. */
const WRAPPERS = new Map<string, [valued: string, flags: string, operands?: number]>([
  ["env", ["-u --unset -C --chdir", "-0 -v -i --ignore-environment"]],
  ["timeout", ["-k -s --kill-after --signal", "-v --foreground --preserve-status --verbose", 1]],
  ["nice", ["-n --adjustment", "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9"]],
  ["ionice", ["-c -n", "-t"]],
  ["nohup", ["", ""]],
  ["setsid", ["", "-f -w --fork --wait"]],
  ["stdbuf", ["-i -o -e", ""]],
  ["time", ["-f --format -o --output", "-p -v -l -a"]],
  ["command", ["", "-p"]],
  ["builtin", ["", ""]],
  ["busybox", ["", ""]],
  ["exec", ["", ""]],
  ["sudo", ["-u -g", "-E -H -n"]],
  ["doas", ["-u", "-n"]],
  ["xargs", ["-I -n -P -L -d -s -a -E --max-args --max-procs --delimiter", "-0 -r -t -x -i --null --no-run-if-empty"]],
  ["watch", ["-n --interval", "-d -t -e -g"]],
]);

const SHELLS = setOf("sh bash zsh dash ksh ash fish csh tcsh");
/** Programs that hand one option's value to a shell. */
const SCRIPT_OPTION = new Set([...setOf("su script flock nix-shell"), ...ofAllEcosystems("shellRunners")]);
/** Shell features that rebind a name or run text later. */
const OPAQUE = setOf("alias enable fc bind complete");
/** Programs that put commands together from their arguments or their input. */
const ASSEMBLES = setOf("compgen parallel at batch");

const only = (action: Action): Inner[] => [{ is: "action", action }];
const unknown = (what: string) => only(unresolved(what));

const joined = (args: readonly Arg[]): Arg => ({
  text: args.map(({ text }) => text).join(" "),
  kind: args.every(({ kind }) => kind === "static") ? "static" : "unknown",
});

/** A script's file is not looked into, so it has to be a file. */
function isStream({ text, kind, likely = [] }: Arg): boolean {
  const isFile =
    kind === "static" || kind === "glob" || likely.some((path) => /\/|\.\w+$/.test(path)) || /\/[\w.-]+"?$/.test(text);
  return !isFile || [text, ...likely].some((path) => path.startsWith("-") || /(^|\/)(dev|proc)\//.test(path));
}

const scriptFile = (file: Arg) => (isStream(file) ? unknown("A script that is read from a stream") : []);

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
  if (hasOption(parsed, "--version --help"))
    return parsed.options.size === 1 && !first ? [] : unknown("This form of a shell");
  if (args[0]?.text === "-n" && parsed.options.size === 1 && !args.some(({ text }) => text.startsWith("+"))) return [];
  const hasOddOption = [...parsed.options.keys()].some((name) => /^--(rcfile|init-file|command)/.test(name));
  if (hasOddOption || (parsed.unknown ?? first) !== first) return unknown("A shell's unknown argument");
  if (parsed.options.has("-c"))
    return first && first.text !== "-" ? [{ is: "script", source: first }] : unknown("A shell without its command");
  if (!first || parsed.options.has("-s")) return [{ is: "stdin" }];
  return [...scriptFile(first), ...(first.kind === "unknown" ? only(mayBeCommand(first.text)) : [])];
}

/** The word with a file of the list in place of each `slot`. In a script, the file stands as a variable. */
function filled(word: Arg, slot: string, files: Value): Arg {
  if (!word.text.includes(slot)) return word;
  const text = word.text.replaceAll(slot, () => `\${input}`);
  const paths = word.kind === "static" ? [word.text] : word.likely;
  const names = likelyOf(files) ?? (word.text.startsWith(slot) ? undefined : ["*"]);
  const likely = names && paths?.flatMap((path) => names.map((name) => path.replaceAll(slot, () => name)));
  return word.text.startsWith(slot) ? { text: `"${text}"`, kind: "unknown", likely } : { text, kind: "tail", likely };
}

function findInner(args: readonly Arg[], place: Place): Inner[] {
  const inner: Inner[] = [];
  const files = foundBy(args, place);
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] as Arg;
    if (maySplit(arg)) inner.push(...only(mayBeCommand(arg.text)));
    if (arg.text === "-delete")
      inner.push({ is: "command", words: [staticArg("rm"), filled(staticArg("{}"), "{}", files)] });
    if (!/^-(exec|ok)(dir)?$/.test(arg.text)) continue;
    const end = args.findIndex(
      ({ text }, index) => index > at && (text === ";" || (text === "+" && args[index - 1]?.text === "{}")),
    );
    const words = args.slice(at + 1, end < 0 ? undefined : end).map((word) => filled(word, "{}", files));
    inner.push({ is: "command", words, moved: arg.text.endsWith("dir") });
    at = end < 0 ? args.length : end;
  }
  return inner;
}

/** The `NAME=value` words that `env` and `sudo` take before the command, and the names that `env` clears. */
function leadingVariables(options: readonly Arg[], words: readonly Arg[]): { variables: Assigned[]; words: Arg[] } {
  const cleared = options.flatMap(({ text }, index) => {
    const name = /^(?:-\w*?u|--unset=?)(.*)/.exec(text)?.[1];
    return name === undefined ? [] : { name: name || (options[index + 1]?.text ?? ""), value: {} };
  });
  const end = words.findIndex(({ text }) => !/^[^=$`"]+=/.test(text));
  const given = words.slice(0, end < 0 ? undefined : end).map(({ text, kind }) => {
    const [name = "", ...value] = text.split("=");
    return { name, value: kind === "static" ? { exact: value.join("=") } : {} };
  });
  return { variables: [...cleared, ...given], words: words.slice(given.length) };
}

function wrapped(
  program: string,
  args: readonly Arg[],
  [valued, flags, skip = 0]: [string, string, number?],
  input: Value,
): Inner[] {
  if (program === "command" && /^-[vV]$/.test(args[0]?.text ?? "")) return [];
  const parsed = parseOptions(args, setOf(valued), true);
  const option = optionOutside(parsed, setOf(`${valued} ${flags} --version --help`));
  if (option || parsed.operands[0]?.text === "-") return unknown(`${program} ${option ?? "-"}`);
  const operands = parsed.operands.slice(skip);
  if (program === "watch") return [{ is: "script", source: joined(operands) }];

  const options = args.slice(0, args.length - operands.length);
  const takesVariables = program === "env" || program === "sudo";
  const { variables, words } = takesVariables
    ? leadingVariables(program === "env" ? options : [], operands)
    : { variables: [], words: operands };
  const doubts = args.slice(0, args.length - words.length).filter(({ kind }) => kind === "unknown" || kind === "glob");
  const command = {
    is: "command",
    words,
    variables,
    moved: program === "env" && hasOption(parsed, "-C --chdir"),
  } as const;
  const before = doubts.flatMap(({ text }) => only(mayBeCommand(text)));
  if (program !== "xargs" || words.length === 0) return [...before, command];

  const slot = hasOption(parsed, "-i") ? staticArg("{}") : optionValue(parsed, "-I");
  if (slot && slot.kind !== "static") return unknown("xargs -I");
  const files = hasOption(parsed, "-a") ? {} : input;
  const appended: Arg = { text: "(its input)", kind: "unknown", likely: likelyOf(files) };
  return [
    ...before,
    { ...command, words: slot ? words.map((word) => filled(word, slot.text, files)) : [...words, appended] },
  ];
}

/** What the program would run. `undefined` if it is not known to run anything. `input` is what it reads. */
export function innerOf(program: string, args: readonly Arg[], input: Value, place: Place): Inner[] | undefined {
  const wrapper = WRAPPERS.get(program);
  if (wrapper) return wrapped(program, args, wrapper, input);
  if (SHELLS.has(program)) return shellInner(args);
  if (program === "find") return findInner(args, place);
  const operands = args[0]?.text === "--" ? args.slice(1) : args;
  const [first] = operands;
  if (program === "eval") return [{ is: "script", source: joined(operands) }];
  if (program === "trap") return first && !/^-[lp]?$/.test(first.text) ? [{ is: "script", source: first }] : [];
  if (program === "source" || program === ".") return first ? scriptFile(first) : [];
  const rebinds = ["hash", "mapfile", "readarray"].includes(program) && args.some(({ text }) => /^-\w*[pC]/.test(text));
  if (rebinds || (OPAQUE.has(program) && args.length > 0)) return unknown(program);
  if (ASSEMBLES.has(program)) return only(mayBeCommand(program));
  const at = SCRIPT_OPTION.has(program)
    ? args.findIndex(({ text }) => /^(-[a-z]*c|--command|--call|--run)(=|$)/.test(text))
    : -1;
  const option = args[at];
  const source = option?.text.includes("=") ? { ...option, text: option.text.replace(/^.*?=/, "") } : args[at + 1];
  const runsScript = program === "nix-shell" || !option?.text.startsWith("--run");
  return option && source && runsScript ? [{ is: "script", source }] : undefined;
}
