// Running a command as the person meant it. A shell reports only the last line's status, and the last program's of a pipe.
import { type Pipeline, parse, type Statement } from "unbash";

type Insertion = [at: number, text: string];

/** `set -e` alone would let `a && b` and `! a` fail in silence. */
const STOP_ON_FAILURE = 'forge_status=$?; [ "$forge_status" = 0 ] || exit "$forge_status"; ';
/** Takes the status of a pipe's first program. 141 is that of a writer whose reader had seen enough. */
const JUDGE_PIPE = 'forge_pipe() { [ "$1" = 141 ] || return "$1"; }; ';
/** Programs that only pass their input on, and so say nothing about the program that wrote it. */
const PASSES_ON = /^(tee|tail|head|cat|sed|sort|uniq|cut|tr|ts|grep -[a-zA-Z]*v\w*)( |$)/;

function stopsAtLines(script: string, statements: readonly Statement[]): Insertion[] {
  const startsLine = ({ pos }: Statement) => /\n[ \t]*$/.test(script.slice(0, pos));
  return statements
    .slice(1)
    .filter(startsLine)
    .map(({ pos }) => [pos, STOP_ON_FAILURE]);
}

/** At any depth but inside a word, where a pipe is asked for its output. */
function pipelinesIn(node: unknown): Pipeline[] {
  if (typeof node !== "object" || node === null || ("type" in node && node.type === "Word")) return [];
  const own = "type" in node && node.type === "Pipeline" ? [node as Pipeline] : [];
  return [...own, ...Object.values(node).flatMap(pipelinesIn)];
}

function judgedPipes(script: string, statements: readonly Statement[]): Insertion[] {
  return pipelinesIn(statements).flatMap(({ pos, end, commands, prefixes }): Insertion[] => {
    const last = commands.length > 1 && prefixes.length === 0 ? commands.at(-1) : undefined;
    if (!last || !PASSES_ON.test(script.slice(last.pos, last.end))) return [];

    return [
      [pos, "{ "],
      [end, ' && forge_pipe "$PIPESTATUS"; }'],
    ];
  });
}

/** A script that looks at statuses itself is left as it is. */
export function argvFor(command: string): string[] {
  const asTyped = ["/bin/sh", "-c", command];
  if (!/[\n|]/.test(command) || /\$\?|\bset \+e|PIPESTATUS/.test(command)) return asTyped;
  const { commands: statements, errors } = parse(command);
  if (errors?.length) return asTyped;
  const [stops, pipes] = [stopsAtLines(command, statements), judgedPipes(command, statements)];
  const lastFirst = [...pipes, ...stops].sort(([a], [b]) => b - a);
  const edited = lastFirst.reduce((script, [at, text]) => script.slice(0, at) + text + script.slice(at), command);
  const script = stops.length > 0 ? `set -e; ${edited}` : edited;
  // Only bash keeps the statuses of a pipe.
  return pipes.length > 0 ? ["bash", "--posix", "-c", JUDGE_PIPE + script] : ["/bin/sh", "-c", script];
}
