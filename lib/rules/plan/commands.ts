// Running a command as the person meant it. A shell reports only the last line's status, and the last program's of a pipe.
import { type AndOr, parse, type Statement } from "unbash";

const STOP_ON_FAILURE = 'forge_status=$?; [ "$forge_status" = 0 ] || exit "$forge_status"; ';
/** Programs that pass on all of their input, and succeed whatever it says. */
const PASSES_ON = /^(tee|tail|cat|sed|sort|uniq|cut|tr|ts)$/;

/** `set -e` alone would let `a && b` and `! a` fail in silence. */
function stoppingAtFailedLine(script: string, statements: readonly Statement[]): string {
  const startsLine = ({ pos }: Statement) => /\n[ \t]*$/.test(script.slice(0, pos));
  const starts = statements
    .slice(1)
    .filter(startsLine)
    .map(({ pos }) => pos);
  if (starts.length === 0) return script;
  const pieces = [0, ...starts].map((start, index) => script.slice(start, starts[index]));
  return `set -e; ${pieces.join(STOP_ON_FAILURE)}`;
}

function hidesStatus(command: Statement["command"] | AndOr["commands"][number]): boolean {
  if (command.type === "AndOr") return command.commands.some(hidesStatus);
  const last = command.type === "Pipeline" && command.commands.length > 1 ? command.commands.at(-1) : undefined;
  return last?.type === "Command" && PASSES_ON.test(last.name?.value ?? "");
}

/** A script that looks at statuses itself is left as it is. */
export function argvFor(command: string): string[] {
  if (!/[\n|]/.test(command) || /\$\?|\bset [+-]|PIPESTATUS/.test(command)) return ["/bin/sh", "-c", command];
  const { commands: statements, errors } = parse(command);
  const script = errors?.length ? command : stoppingAtFailedLine(command, statements);
  const needsPipefail = statements.some((statement) => hidesStatus(statement.command));
  // Debian's sh has no pipefail.
  return needsPipefail ? ["bash", "--posix", "-o", "pipefail", "-c", script] : ["/bin/sh", "-c", script];
}
