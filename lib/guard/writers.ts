// The files that the common file tools would change. Any other program's writes are the scope verifier's to find.
import { basename } from "node:path";
import { type Arg, type Folder, pathsOf, setOf, staticArg, type Write, writes } from "./actions.ts";
import { hasOption, optionValue, parseOptions } from "./options.ts";
import { statAt } from "./place.ts";

/** Each tool's options that take a value, and what it does to its operands. */
const TOOLS = new Map<string, [valued: string, how: Write["how"]]>([
  ["rm", ["", "remove"]],
  ["rmdir", ["", "mkdir"]],
  ["unlink", ["", "remove"]],
  ["shred", ["-n -s", "write"]],
  ["mkdir", ["-m", "mkdir"]],
  ["touch", ["-d -t -r", "write"]],
  ["tee", ["", "write"]],
  ["sponge", ["", "write"]],
  ["truncate", ["-s -r --size", "write"]],
]);

/** The options with which a tool is told where to write. */
const OUTPUT_OPTIONS = new Map([
  ["curl", "-o --output"],
  ["wget", "-O --output-document"],
  ["sort", "-o --output"],
]);

/** Where the source ends up in the folder. */
function placedIn(folder: Arg, source: Arg): Arg {
  const names = pathsOf(source)?.map((path) => basename(path)) ?? ["*"];
  const likely = pathsOf(folder)?.flatMap((path) => names.map((name) => `${path}/${name}`));
  return { text: `${folder.text.replace(/\/$/, "")}/${basename(source.text)}`, kind: "tail", likely };
}

function copyWrites(program: string, args: readonly Arg[], cwd: Folder): Write[] {
  const parsed = parseOptions(args, setOf("-t -m -o -g -S --target-directory"));
  const named = optionValue(parsed, "-t --target-directory");
  const target = named ?? parsed.operands.at(-1);
  const sources = named ? parsed.operands : parsed.operands.slice(0, -1);
  if (!target) return [];
  // Given only what it points to, a link gets the same name in the present folder.
  const isImplied = program === "ln" && sources.length === 0 && hasOption(parsed, "-s --symbolic") && !parsed.unknown;
  if (isImplied && !named) return writes([placedIn(staticArg("."), target)], cwd);
  const isFolder = target.text.endsWith("/") || statAt(cwd, pathsOf(target)?.[0] ?? target.text)?.isDirectory();
  const targets =
    named || sources.length > 1 || isFolder ? sources.map((source) => placedIn(target, source)) : [target];
  return [...writes(targets, cwd), ...writes(program === "mv" ? sources : [], cwd, "remove")];
}

function editedInPlace(program: string, args: readonly Arg[]): Arg[] {
  const scripts = program === "perl" ? "-e -E" : "-e -f --expression --file";
  const parsed = parseOptions(args, setOf(program === "perl" ? `${scripts} -M -I` : scripts));
  if (!hasOption(parsed, "-i --in-place --inplace")) return [];
  if (program === "yq") return parsed.operands.slice(-1);
  return parsed.operands.filter(({ text }) => text !== "").slice(hasOption(parsed, scripts) ? 0 : 1);
}

export function writesOf(program: string, args: readonly Arg[], cwd: Folder): Write[] {
  const tool = TOOLS.get(program);
  if (tool) return writes(parseOptions(args, setOf(tool[0])).operands, cwd, tool[1]);
  const options = OUTPUT_OPTIONS.get(program);
  const output = options && optionValue(parseOptions(args, setOf(options)), options);
  if (output && output.text !== "-") return writes([output], cwd);
  switch (program) {
    case "cp":
    case "mv":
    case "ln":
    case "install":
      return copyWrites(program, args, cwd);
    case "chmod":
    case "chown":
      return writes(args.filter(({ text }) => !/^-[Rvfch]+$|^--/.test(text)).slice(1), cwd);
    case "sed":
    case "gsed":
    case "yq":
    case "perl":
      return writes(editedInPlace(program, args), cwd);
    case "dd": {
      const files = args.filter(({ text }) => text.startsWith("of="));
      return writes(
        files.map(({ text, kind, likely }) => ({
          text: text.slice(3),
          kind,
          likely: likely?.map((path) => path.slice(3)),
        })),
        cwd,
      );
    }
    default:
      return [];
  }
}
