// From arguments to an exit code. The one place that renders a refusal.

import { GitError } from "../git/git.ts";
import { problemText } from "../messages/layout.ts";
import { version } from "../os/build.ts";
import { codeOf, isDiskFull } from "../os/files.ts";
import { findInvocation } from "../os/invocation.ts";
import { suggest } from "../rules/nearest.ts";
import { messageOf, Refusal, refuse } from "../rules/refusal.ts";
import { EXIT } from "../rules/sets.ts";
import { saveCaches } from "../store/cache.ts";
import { parseArguments } from "./arguments.ts";
import { COMMANDS } from "./commands.ts";
import { print, printJson, say } from "./output.ts";

const isHelp = (word: string | undefined) => word === "--help" || word === "-h";

async function dispatch([name, ...rest]: string[]): Promise<unknown> {
  if (name === "-C") {
    process.chdir(rest[0] ?? refuse("-C needs a folder.", "forge -C <folder> <command>"));
    return dispatch(rest.slice(1));
  }
  if (name === "--version" || name === "-v") return print(version());
  if (name === "help" && rest[0]) return dispatch([rest[0], "--help"]);
  const overview = name === undefined && (await (await import("./overview.ts")).overviewHere());
  if (overview) return print(overview);
  if (name === undefined || name === "help" || isHelp(name)) return print(await (await import("./help.ts")).overview());
  const load =
    COMMANDS.get(name) ??
    refuse(`There is no command "${name}".`, suggest(name, [...COMMANDS.keys()], "See: forge --help"));
  const command = await load();
  const parsed = parseArguments(name, command, rest);
  if (!parsed) return print(await (await import("./help.ts")).usage(name, command));
  return command.run(parsed.args, { all: parsed.all, commands: COMMANDS });
}

/** Trouble with the machine is an expected answer too. Anything else is a fault in forge. */
function asRefusal(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (codeOf(error) === "ENOENT" && messageOf(error).includes("uv_cwd"))
    return new Refusal({
      problem: "The folder that this shell is in has been deleted.",
      cure: "Change to your project's checkout, and run the command again there.",
    });
  if (isDiskFull(error) && /EFBIG|SIGXFSZ/.test(messageOf(error)))
    return new Refusal({
      problem: "A file would grow past this shell's limit on the size of files.",
      cure: "Nothing is lost. Run the command again in a shell without that limit (ulimit -f).",
    });
  if (isDiskFull(error))
    return new Refusal({
      problem: `The disk is full (${messageOf(error)}).`,
      cure: "Nothing is lost. Free some space, and run the command again.",
    });
  const expected =
    error instanceof GitError ||
    ["EACCES", "EPERM", "EROFS", "EISDIR", "ENOTDIR", "EADDRINUSE", "ELOOP"].includes(codeOf(error) ?? "") ||
    /, chdir /.test(messageOf(error));
  return expected
    ? new Refusal({ problem: messageOf(error), cure: "Put that right, and run the command again." })
    : undefined;
}

async function exitCodeOf(argv: string[]): Promise<number> {
  try {
    const code = await dispatch(argv);
    return typeof code === "number" ? code : EXIT.fine;
  } catch (error) {
    if (error instanceof Error && error.name === "AbortError") {
      say("Interrupted.");
      return EXIT.interrupted;
    }
    const refusal = asRefusal(error);
    if (!refusal) {
      say(`This is a fault in forge ${version()}. Please report it.\n${error instanceof Error ? error.stack : error}`);
      return EXIT.fault;
    }
    say(refusal.problems.map(problemText).join("\n"));
    if (argv.includes("--json")) printJson({ refused: true, problems: refusal.problems });
    return EXIT.refused;
  }
}

/** Exits as soon as all is written. Left to itself, Node would first tidy a heap that nobody needs any more. */
export async function call(argv: string[]): Promise<never> {
  // A reader that has gone away, such as `head` or a closed terminal, must not end a run.
  const streams = [process.stdout, process.stderr].map((stream) => stream.on("error", () => {}));
  findInvocation([...COMMANDS.keys()]);
  const code = await exitCodeOf(argv);
  saveCaches();
  await Promise.all(streams.map((stream) => new Promise((resolve) => stream.write("", resolve))));
  process.exit(code);
}
