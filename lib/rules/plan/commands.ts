// Running a command as the person meant it: as it was typed, and as a failure if the shell has hidden one.
import { type CommandNode, type Pipeline, parse, type SyntaxNode } from "unbash";
import { shellQuote } from "../../ecosystems/shared.ts";
import { oneLine } from "../text.ts";
import { PRELUDE, RUN_AND_READ_NOTES } from "./failure-notes.ts";
import { type Hiding, hiddenFailures, isPipe, nodesIn, wordsOf } from "./hidden-failures.ts";

/** Text to put around a part of the command. It holds no quote and no backslash, and so is the same inside any word. */
interface Wrap {
  around: { pos: number; end: number };
  before: string;
  after: string;
}

/** Gives a place a number, under which the shell finds what to say of a failure there. */
type Register = (node: SyntaxNode, cure: (typed: string) => string) => number;

/** For these, status 1 means that nothing was found, and an error has another. */
const SEARCHES = /^(\S*\/)?([ef]?grep|rg|git grep)( |$)/;

const inPipe = (typed: string) =>
  ` inside a pipe, which your own shell does not report. If that is fine, write: { ${typed} || true; } | …`;
const beforeMore = (typed: string) => `, and what follows would hide that. If that is fine, write: ${typed} || true`;

/** `set -x` is not to trace forge's own code. */
const quietly = (code: string) => `{ ${code}; } 2>/dev/null`;

function programWraps(program: CommandNode, index: number, { commands }: Pipeline, register: Register): Wrap[] {
  const isLast = index === commands.length - 1;
  const place = isLast ? 0 : register(program, inPipe);
  const search = !isLast && program.type === "Command" && SEARCHES.test(wordsOf(program)) ? program.name : undefined;
  const leave = `forge_leave ${place} ${index === 0 ? "first" : "later"} ${search ? "search" : "other"}`;
  const wrap = {
    around: program,
    before: ` ( ${quietly("forge_enter")}; ( ${quietly("forge_resume && :")}; `,
    after: ` ); ${quietly(leave)} )`,
  };
  return search ? [wrap, { around: search, before: "forge_search ", after: "" }] : [wrap];
}

function wrapsFor(hiding: Hiding, register: Register): Wrap[] {
  if (hiding.kind === "statement") {
    const note = `forge_statement ${register(hiding.node, beforeMore)}`;
    const code = quietly(hiding.endsLine ? `${note} || exit` : note);
    // `done` may follow a brace without a semicolon, but not a redirection.
    return [{ around: hiding.node, before: "", after: `; { ${code}; }` }];
  }
  const { node: pipe, isHandled, isInBackground } = hiding;
  // `kill $!` has to reach the last program itself.
  const watched = isInBackground ? pipe.commands.slice(0, -1) : pipe.commands;
  const programs = watched.flatMap((program, index) => programWraps(program, index, pipe, register));
  if (!isHandled) return programs;
  const around = { pos: pipe.commands[0]?.pos ?? pipe.pos, end: pipe.end };
  return [{ around, before: " ( forge_own_notes; ", after: " || forge_void_notes )" }, ...programs];
}

/** Each wrap has to come before those that lie inside it. */
function wrapped(command: string, wraps: readonly Wrap[]): string {
  const openings = wraps.map(({ around, before }) => ({ at: around.pos, text: before }));
  const closings = wraps.map(({ around, after }) => ({ at: around.end, text: after })).reverse();
  const insertions = [...closings, ...openings].sort((a, b) => a.at - b.at);
  const pieces = insertions.map(({ at, text }, index) => command.slice(insertions[index - 1]?.at ?? 0, at) + text);
  return pieces.join("") + command.slice(insertions.at(-1)?.at ?? 0);
}

/** Why forge cannot see, or cannot reach, the places where this node could hide a failure. */
function faultOf(node: SyntaxNode): string | undefined {
  if (node.type !== "Script") return undefined;
  const [error] = ("errors" in node && node.errors) || [];
  if (error) return `${error.message}. Correct it, or move it into a script file`;
  // The positions in such a script are not those of the command.
  const isOutOfReach = node.source !== undefined && hiddenFailures(node, node.source).length > 0;
  return isOutOfReach ? "it has a backslash between backticks. Write $(…) in their place" : undefined;
}

export function argvFor(command: string): string[] {
  const script = parse(command);
  const nodes = nodesIn(script);
  const fault = nodes.map(faultOf).find(Boolean);
  if (fault)
    return ["/bin/sh", "-c", 'printf "%s\\n" "$0" >&2; exit 2', `error: forge cannot read this command: ${fault}.`];

  const messages: string[] = [];
  const register: Register = ({ pos, end }, cure) => {
    const typed = oneLine(command.slice(pos, end), 80);
    const place = messages.length + 1;
    return messages.push(`forge_what_${place}=${shellQuote(typed)} forge_cure_${place}=${shellQuote(cure(typed))}; `);
  };
  const wraps = hiddenFailures(script, command).flatMap((hiding) => wrapsFor(hiding, register));
  // Commands with pipes often use `|&`, `pipefail` or `PIPESTATUS`, which dash lacks.
  const shell = nodes.some(isPipe) ? "bash" : "sh";
  if (wraps.length === 0 && shell === "sh") return ["/bin/sh", "-c", command];
  return ["/bin/sh", "-c", RUN_AND_READ_NOTES, "sh", shell, PRELUDE + messages.join("") + wrapped(command, wraps)];
}
