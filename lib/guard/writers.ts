// The files that the common file tools would change. Any other program's writes are the scope verifier's to find.
import { basename } from "node:path";
import { type Action, type Arg, type Folder, setOf } from "./actions.ts";
import { parseOptions } from "./options.ts";

type How = (Action & { is: "write" })["how"];

/** Each tool's options that take a value, and what it does to its operands. */
const TOOLS = new Map<string, [valued: string, how: How]>([
  ["rm", ["", "remove"]],
  ["rmdir", ["", "mkdir"]],
  ["unlink", ["", "remove"]],
  ["shred", ["-n -s", "write"]],
  ["mkdir", ["-m", "mkdir"]],
  ["touch", ["-d -t -r", "write"]],
  ["tee", ["", "write"]],
  ["truncate", ["-s -r --size", "write"]],
]);

export function writesOf(
  program: string,
  args: readonly Arg[],
  cwd: Folder,
  isFolder: (path: Arg) => boolean,
): Action[] {
  const each = (paths: readonly Arg[], how: How = "write") =>
    paths.map((path): Action => ({ is: "write", how, path, cwd }));
  const tool = TOOLS.get(program);
  if (tool) return each(parseOptions(args, setOf(tool[0])).operands, tool[1]);
  switch (program) {
    case "cp":
    case "mv":
    case "ln":
    case "install": {
      const { options, operands } = parseOptions(args, setOf("-t -m -o -g -S --target-directory"));
      const named = options.get("-t") ?? options.get("--target-directory");
      const target = named ?? operands.at(-1);
      const sources = named ? operands : operands.slice(0, -1);
      if (!target) return [];
      const into = named || sources.length > 1 || target.text.endsWith("/") || isFolder(target);
      const targets = into
        ? sources.map(({ text, kind }) => ({
            text: `${target.text}/${basename(text)}`,
            kind: target.kind === "static" ? kind : target.kind,
          }))
        : [target];
      return [...each(targets), ...each(program === "mv" ? sources : [], "remove")];
    }
    case "chmod":
    case "chown":
      return each(args.filter(({ text }) => !/^-[Rvfch]+$|^--/.test(text)).slice(1));
    case "sed":
    case "perl": {
      const { options, operands } = parseOptions(
        args,
        setOf(program === "sed" ? "-e -f --expression --file" : "-e -M -I"),
      );
      if (!options.has("-i") && !options.has("--in-place")) return [];
      const scripted = ["-e", "-f", "--expression", "--file"].some((name) => options.has(name));
      return each(operands.filter(({ text }) => text !== "").slice(scripted ? 0 : 1));
    }
    case "dd":
      return each(
        args.filter(({ text }) => text.startsWith("of=")).map(({ text, kind }) => ({ text: text.slice(3), kind })),
      );
    default:
      return [];
  }
}
