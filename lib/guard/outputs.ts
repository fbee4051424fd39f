// What a command prints, where that is a path or a list of files: for `$(…)`, `xargs` and `while read`.

import { posix } from "node:path";
import { type Arg, allOrNone, allPaths, NONE, programOf, setOf } from "./actions.ts";
import { hasOption, optionValue, parseOptions } from "./options.ts";
import { type Place, rootOf, statAt } from "./place.ts";
import { ANY_NAME, likelyOf, type Value } from "./words.ts";

const PRINTS_A_NAME = setOf("date seq nproc basename uname whoami id wc");
/** These pass on some of the lines that they read. */
const FILTERS = setOf("head tail sort uniq grep egrep shuf tac tee tr");
const SEARCH_VALUES = setOf(
  "-e -f -g -t -T -m -A -B -C --regexp --file --glob --type --type-not --include --exclude --exclude-dir",
);

/** The files that are called `name` in these folders, or in the present one. A root that is a file stands for itself. */
function filesUnder(roots: readonly Arg[], name: Arg | undefined, { cwd }: Place): Value {
  const pattern = name?.kind === "static" && !/^!|\//.test(name.text) ? name.text : "*";
  const isFile = (path: string) => statAt(cwd, path)?.isFile() ?? /[^/.]\.\w+$/.test(path);
  const paths = roots.length > 0 ? allPaths(roots) : ["."];
  return { likely: paths?.map((path) => (isFile(path) ? path : posix.join(path, "**", pattern))) };
}

/** The files that `find` would come up with. */
export function foundBy(args: readonly Arg[], place: Place): Value {
  const end = args.findIndex(({ text }) => /^[-(!]/.test(text));
  const roots = end < 0 ? args : args.slice(0, end);
  const isNegated = (at: number) => /^(!|-not)$/.test(args[at - 1]?.text ?? "");
  const isPruned = (at: number) => args[at + 2]?.text === "-prune" && args[at + 3]?.text === "-o";
  const names = args.flatMap(({ text }, at) =>
    text === "-name" && !isNegated(at) && !isPruned(at) ? [args[at + 1]] : [],
  );
  const lists = (names.length > 0 ? names : [undefined]).map((name) => filesUnder(roots, name, place).likely);
  return { likely: allOrNone(lists) };
}

function searchedBy(args: readonly Arg[], place: Place): Value {
  const parsed = parseOptions(args, SEARCH_VALUES);
  if (!hasOption(parsed, "-l -L --files --files-with-matches --files-without-match --name-only")) return {};
  const roots = parsed.operands.slice(hasOption(parsed, "-e -f --regexp --file --files") ? 0 : 1);
  return filesUnder(roots, optionValue(parsed, "--include -g --glob"), place);
}

function gitOutput(args: readonly Arg[], place: Place): Value {
  const line = args.map(({ text }) => text).join(" ");
  if (/^(branch --show-current|rev-parse --abbrev-ref HEAD|symbolic-ref --short HEAD)$/.test(line))
    return { exact: "HEAD" };
  const root = place.cwd && rootOf(place.cwd);
  if (line === "rev-parse --show-toplevel") return { exact: root };
  if (/^rev-parse --(absolute-)?git-(common-)?dir$/.test(line)) return { likely: root ? [`${root}/.git`] : undefined };
  const [command, ...rest] = args;
  const parsed = parseOptions(rest, NONE);
  if (command?.text === "grep") return searchedBy(rest, place);
  if (command?.text === "ls-files") return filesUnder(parsed.operands, undefined, place);
  return command?.text === "diff" && hasOption(parsed, "--name-only") ? filesUnder(parsed.paths, undefined, place) : {};
}

function temporaryPath(args: readonly Arg[], { temp }: Place): Value {
  const parsed = parseOptions(args, setOf("-p --suffix"));
  const [template] = parsed.operands;
  const named = optionValue(parsed, "-p --tmpdir");
  const usual = template && !hasOption(parsed, "-t --tmpdir") ? "" : temp;
  if ([template, named].some((arg) => arg && arg.kind !== "static")) return {};
  return { exact: posix.join(named?.text ?? usual, template?.text ?? "tmp.XXXXXXXXXX") };
}

/** `input` is what the command reads. */
export function outputOf([name, ...args]: readonly Arg[], input: Value, place: Place): Value {
  const program = name?.kind === "static" ? programOf(name) : "";
  const { operands } = parseOptions(args, NONE);
  const given = likelyOf(input);
  const narrows = FILTERS.has(program) || (program === "xargs" && /^(e?grep|rg)$/.test(operands[0]?.text ?? ""));
  if (given && narrows) return { likely: given };
  if (PRINTS_A_NAME.has(program)) return ANY_NAME;
  switch (program) {
    case "mktemp":
      return temporaryPath(args, place);
    case "pwd":
      return { exact: place.cwd };
    case "which":
    case "command":
      return {
        exact:
          operands.length === 1 && (program === "which" || args[0]?.text === "-v") ? exactly(operands[0]) : undefined,
      };
    case "dirname":
      return { likely: allPaths(operands)?.map((path) => posix.dirname(path)) };
    case "echo":
    case "realpath":
      return { likely: allPaths(operands) };
    case "printf":
      return /^%s(\\[n0])?$/.test(args[0]?.text ?? "") ? { likely: allPaths(args.slice(1)) } : {};
    case "ls": {
      // Of a folder, it prints the names alone.
      const listsFolder = operands.some(({ text }) => statAt(place.cwd, text)?.isDirectory());
      return listsFolder && !args.some(({ text }) => text === "-d") ? ANY_NAME : filesUnder(operands, undefined, place);
    }
    case "find":
      return foundBy(args, place);
    case "grep":
    case "egrep":
    case "rg":
    case "ag":
      return searchedBy(args, place);
    case "git":
      return gitOutput(args, place);
    default:
      return {};
  }
}

const exactly = (arg: Arg | undefined) => (arg?.kind === "static" ? arg.text : undefined);
