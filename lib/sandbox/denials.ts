import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { IGNORES_THE_PROXY, ONLY_A_SERVICE, refusalText } from "../messages/network.ts";
import { isInside, realPath } from "../os/files.ts";
import { unique } from "../rules/lists.ts";
import type { Destination } from "../rules/network.ts";
import { listed } from "../rules/text.ts";
import { listeningPorts } from "./network/listeners.ts";
import type { NetworkPlan } from "./network/plan.ts";
import type { Policy } from "./policy.ts";
import { accessTo, layoutOf } from "./policy.ts";

// When a command fails on something that was withheld from it, saying which setting gives it.

const MOST_NAMED = 3;
const PATHS = /(?<![\w.:/-])\/[^\s'"`:;,|&<>()[\]{}]+/g;
const SAYS_DENIED =
  /no such file|not found|ENOENT|cannot (open|find|access|create)|n[o']t exist|nonexistent|read-only|EROFS|denied|not permitted/i;

export interface Withheld {
  /** There is none when the sandbox is off. */
  sandbox?: { policy: Policy; network: NetworkPlan; home: string; checkout: string };
  variables: readonly string[];
  /** What it has asked the proxy for, and is not listed. It is whole once the child has ended. */
  unlisted: readonly Destination[];
  /** Why the proxy could not reach what is listed. */
  failures?: ReadonlySet<string>;
}

function pathAdvice(
  { policy, home, checkout }: NonNullable<Withheld["sandbox"]>,
  command: string,
  output: string,
): string[] {
  const { rules } = layoutOf(policy);
  const typed = command.replace(/(~|"?\$\{?HOME\}?"?)(?=\/)/g, home);
  const complaints = output.split("\n").filter((line) => SAYS_DENIED.test(line));
  const advice = [...complaints.slice(0, 200), typed].flatMap((line) =>
    (line.match(PATHS) ?? []).flatMap((named) => {
      const path = realPath(isInside(home, named) ? join(homedir(), relative(home, named)) : named);
      const access = accessTo(rules, path);
      const writes = /read-only|EROFS|cannot (create|touch)/i.test(line);
      const isThere = existsSync(path) || (writes && existsSync(dirname(path)));
      if (
        access === "write" ||
        access === "share" ||
        (access === "read" && !writes) ||
        !isThere ||
        /^\/(dev|proc|tmp$|$)/.test(path)
      )
        return [];
      if (isInside(checkout, path))
        return `${path} is in your checkout, which the sandbox hides. Use the worktree's own file, or list an ignored one under copy. sandbox.read would show it.`;
      const shown = isInside(homedir(), path) ? join("~", relative(homedir(), path)) : path;
      return `The sandbox keeps ${shown} from ${writes ? "being written" : "this command"}. sandbox.${writes ? "write" : "read"} opens it.`;
    }),
  );
  return unique(advice).slice(0, MOST_NAMED);
}

const SAYS_OFFLINE =
  /ENOTFOUND|EAI_AGAIN|ENETUNREACH|network is unreachable|(not|unable to|failed to) resolve host|name resolution|UnknownHost|no such host|fetch failed/i;
export const SAYS_TAKEN = /EADDRINUSE|in use/i;
const SAYS_REFUSED = /refused|(not|n't|failed to|unable to) connect/i;

/** The ports of the machine's own services that a failure names. A connection that finds nobody leaves no other trace. */
function missedPorts({ isPrivate, ports }: NetworkPlan, text: string): Destination[] {
  if (!isPrivate || !SAYS_REFUSED.test(text)) return [];
  const numbers = new Set(text.match(/(?<=[:=]|port:? )\d{2,5}\b/gi)?.map(Number));
  const missed = listeningPorts().filter((port) => numbers.has(port) && !ports.includes(port));
  return missed.map((port) => ({ host: "localhost", port }));
}

function networkAdvice(
  { sandbox, unlisted, failures = new Set() }: Withheld,
  command: string,
  output: string,
): string[] {
  if (!sandbox || sandbox.policy.network === "host") return [];
  const isOffline = SAYS_OFFLINE.test(output);
  if (!sandbox.network.routes) return isOffline || SAYS_REFUSED.test(output) ? ["sandbox.network is none."] : [];
  const ports = missedPorts(sandbox.network, `${command}\n${output}`);
  const refused = [...unlisted, ...ports];
  const taken = SAYS_TAKEN.test(output) ? sandbox.network.ports.filter((port) => output.includes(String(port))) : [];
  const advice = [
    ...(refused.length > 0 ? [refusalText(...refused)] : []),
    ...(ports.length > 0 ? [ONLY_A_SERVICE] : []),
    ...taken.map(
      (port) =>
        `Port ${port} is taken inside, because sandbox.ports or your package settings bring it in from this machine.`,
    ),
    ...[...failures].slice(0, MOST_NAMED),
  ];
  return advice.length === 0 && isOffline ? [IGNORES_THE_PROXY] : advice;
}

/** Lines for the end of a failed command's output. */
export function explainDenials(withheld: Withheld, command: string, output: string): string[] {
  const { sandbox, variables } = withheld;
  const words = new Set(`${command} ${output}`.split(/\W+/));
  const named = variables.filter((name) => words.has(name));
  const advice = [
    ...(sandbox ? pathAdvice(sandbox, command, output) : []),
    ...networkAdvice(withheld, command, output),
    ...(named.length > 0 ? [`${listed(named)} is withheld as a secret. sandbox.env passes it on.`] : []),
  ];
  return advice.map((line) => `[forge: ${line}]`);
}
