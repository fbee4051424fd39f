// From a command line to the actions that the guard judges.
import { LIMITS } from "../rules/limits.ts";
import { type Action, forbidden, staticArg, unresolved } from "./actions.ts";
import type { Place } from "./place.ts";
import { Shell } from "./shell-state.ts";
import { Variables } from "./variables.ts";
import { walkLeftovers, walkSource } from "./walk.ts";

/** The parser would take seconds to give up on such a line. */
function isTooDeep(line: string): boolean {
  let depth = 0;
  for (const [bracket] of line.matchAll(/[(){}]/g)) {
    depth = "({".includes(bracket) ? depth + 1 : Math.max(depth - 1, 0);
    if (depth > LIMITS.commandDepth) return true;
  }
  return false;
}

const MOST_WALKS = 4;

/** A walk that finds a variable to be set in several places has trusted its first value, so the line is walked again. */
function settledWalk(line: string, place: Place): Shell | undefined {
  const changing = new Set<string>();
  const inherited = { HOME: process.env.HOME, TMPDIR: place.inRun ? place.temp : undefined };
  for (let walks = 0; walks < MOST_WALKS; walks++) {
    const known = changing.size;
    const shell = new Shell(line, place, new Variables(inherited, changing), walkSource);
    shell.walk(staticArg(line));
    walkLeftovers(shell);
    if (changing.size === known) return shell;
  }
  return undefined;
}

const withRulesOfGit = ({ underGit }: Shell, actions: Action[]) =>
  actions.some(({ is }) => is === "git") ? [...actions, ...underGit] : actions;

export function shellActions(line: string, place: Place): Action[] {
  const instead = "Write long text to a file with the file tools, and name that file, as in `cat <path>`.";
  if (line.length > LIMITS.commandLength)
    return [forbidden(`The command is longer than ${LIMITS.commandLength} characters`, instead)];
  if (line.includes("\0")) return [forbidden("The command holds a NUL byte, which no shell can take", instead)];
  if (isTooDeep(line)) return [forbidden(`The command nests more than ${LIMITS.commandDepth} brackets`, instead)];
  const walk = settledWalk(line, place);
  if (!walk) return [unresolved("A variable that keeps changing")];

  if (!walk.actions.some(({ is }) => is === "doubt")) return withRulesOfGit(walk, walk.actions);
  const related = [...walk.unrelated].reduce((text, command) => text.replace(command, ""), line);
  const spelt = [related.replace(/["'\\]/g, ""), ...walk.spelt].join(" ");
  const verdicts = new Map<string, boolean>();
  const isSpelt = (harmful: RegExp) => {
    if (!verdicts.has(harmful.source)) verdicts.set(harmful.source, harmful.test(spelt));
    return verdicts.get(harmful.source);
  };
  const actions = walk.actions.flatMap((action): Action | [] => {
    if (action.is !== "doubt") return action;
    return isSpelt(action.harmful) ? unresolved(action.what) : [];
  });
  return withRulesOfGit(walk, actions);
}
