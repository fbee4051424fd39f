import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { isInside, realPath } from "../os/files.ts";
import { unique } from "../rules/lists.ts";
import { listed } from "../rules/text.ts";
import type { Policy } from "./policy.ts";
import { accessTo, layoutOf } from "./policy.ts";

// When a command fails on something that was withheld from it, saying which setting gives it.

const MOST_NAMED = 3;
const PATHS = /(?<![\w.:/-])\/[^\s'"`:;,|&<>()[\]{}]+/g;
const SAYS_DENIED =
  /no such file|not found|ENOENT|cannot (open|find|access|create)|n[o']t exist|nonexistent|read-only|EROFS|denied|not permitted/i;

export interface Withheld {
  /** There is none when the sandbox is off. */
  sandbox?: { policy: Policy; home: string; checkout: string };
  variables: readonly string[];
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
      if (access === "write" || (access === "read" && !writes) || !isThere || /^\/(dev|proc|tmp$|$)/.test(path))
        return [];
      if (isInside(checkout, path))
        return `${path} is in your checkout, which the sandbox hides. Use the worktree's own file, or list an ignored one under copy. sandbox.read would show it.`;
      const shown = isInside(homedir(), path) ? join("~", relative(homedir(), path)) : path;
      return `The sandbox keeps ${shown} from ${writes ? "being written" : "this command"}. sandbox.${writes ? "write" : "read"} opens it.`;
    }),
  );
  const isOffline =
    policy.network === "none" && /ENOTFOUND|EAI_AGAIN|ECONNREFUSED|unreachable|resolve|refused/i.test(output);
  return [...unique(advice).slice(0, MOST_NAMED), ...(isOffline ? ["sandbox.network is none."] : [])];
}

/** Lines for the end of a failed command's output. */
export function explainDenials({ sandbox, variables }: Withheld, command: string, output: string): string[] {
  const words = new Set(`${command} ${output}`.split(/\W+/));
  const named = variables.filter((name) => words.has(name));
  const advice = [
    ...(sandbox ? pathAdvice(sandbox, command, output) : []),
    ...(named.length > 0 ? [`${listed(named)} is withheld as a secret. sandbox.env passes it on.`] : []),
  ];
  return advice.map((line) => `[forge: ${line}]`);
}
