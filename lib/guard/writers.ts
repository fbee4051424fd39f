// The files that the common file tools would change. Any other program's writes are the scope verifier's to find.
import { basename } from "node:path";
import { type Arg, type Folder, pathsOf, setOf, type Write, writes } from "./actions.ts";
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
  ["truncate", ["-s -r --size", "write"]],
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
  const isFolder = target.text.endsWith("/") || statAt(cwd, pathsOf(target)?.[0] ?? target.text)?.isDirectory();
  const targets =
    named || sources.length > 1 || isFolder ? sources.map((source) => placedIn(target, source)) : [target];
  return [...writes(targets, cwd), ...writes(program === "mv" ? sources : [], cwd, "remove")];
}

function editedInPlace(program: string, args: readonly Arg[]): Arg[] {
  const scripts = program === "sed" ? "-e -f --expression --file" : "-e -E";
  const parsed = parseOptions(args, setOf(program === "sed" ? scripts : `${scripts} -M -I`));
  if (!hasOption(parsed, "-i --in-place")) return [];
  return parsed.operands.filter(({ text }) => text !== "").slice(hasOption(parsed, scripts) ? 0 : 1);
}

export function writesOf(program: string, args: readonly Arg[], cwd: Folder): Write[] {
  const tool = TOOLS.get(program);
  if (tool) return writes(parseOptions(args, setOf(tool[0])).operands, cwd, tool[1]);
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
    case "perl":
      return writes(editedInPlace(program, args), cwd);
    case "dd": {
      const output = args.filter(({ text }) => text.startsWith("of="));
      return writes(
        output.map(({ text, kind, likely }) => ({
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
