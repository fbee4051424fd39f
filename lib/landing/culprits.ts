// Which of a red wave's cards are at fault, found by testing the wave in clean rooms with some of them left out.

import { readObjects } from "../git/cat-file.ts";
import { scratchCommit } from "../git/commits.ts";
import { editTree } from "../git/trees.ts";
import type { Project } from "../project/project.ts";
import type { Check } from "../rules/generated/formats.ts";
import type { Unit } from "../rules/review/blame.ts";
import { findCulprits } from "../rules/review/blame.ts";
import { commandsOf, groupsBehind, projectsGroups } from "../rules/review/conditions.ts";
import { failureLine } from "../rules/review/failure-output.ts";
import type { Passed } from "../rules/state/facts.ts";
import { unitOf } from "../rules/state/stack.ts";
import type { State } from "../rules/state/state.ts";
import type { Say } from "../rules/text.ts";
import { listed } from "../rules/text.ts";
import { replayOnBase } from "../staging/replay.ts";
import { SKIP_FORGES_FILES } from "../store/samples.ts";
import { checkInCleanRoom, failsOnForgesFiles } from "../worktrees/clean-room.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { failedOf } from "../worktrees/commands.ts";
import { fullDisk } from "../worktrees/disk.ts";
import { memoryOf } from "../worktrees/passes.ts";

/** Passed work that is tested together. Only the `suspects` among it can be blamed. */
export interface Stack {
  receipts: Passed[];
  suspects: Passed[];
  /** The commit that holds all of it, with forge's own files. */
  tip: string;
}

/** A failure that no card is at fault for. */
export interface Unowned {
  is: "unowned";
  failed: Check[];
  /** What is at fault instead, in a sentence. */
  why: string;
  /** Whether the failure has gone by now. There is none where waiting cannot help. */
  isOver?: () => Promise<boolean>;
  /** The code without the cards is not known to have ever passed here, so it may be red itself. */
  mayBeRedBase?: boolean;
}

export type Owner =
  /** `green` are the suspects that pass without the culprits. */
  | { is: "cards"; culprits: Passed[]; green: Passed[]; failed: Check[] }
  | Unowned
  /** It does not fail any more. */
  | { is: "gone" };

export const waveStack = (state: State, receipts: Passed[], wave: number | null, tip: string): Stack => ({
  receipts,
  suspects: receipts.filter(({ card }) => state.cards.get(card)?.wave === wave),
  tip,
});

/** The wave's part of the stack, in units. A unit stands where its last card does. */
function unitsOf(state: State, own: readonly Passed[]): Unit[] {
  const isLastOfUnit = (receipt: Passed) => unitOf(state, receipt.card).at(-1) === receipt;
  return own.filter(isLastOfUnit).map(({ card }) => unitOf(state, card));
}

/** The code of these receipts, with all of the stack's `.forge/`, so that no card is blamed for its receipt. */
async function codeOf(project: Project, receipts: readonly Passed[], { tip: whole }: Stack): Promise<string> {
  const { repo } = project;
  const { tip } = await replayOnBase(project, receipts, { scratch: true });
  const [own] = await readObjects(repo, [`${whole}:.forge`]);
  return scratchCommit(repo, await editTree(repo, tip, [[".forge", own ? { mode: "40000", oid: own.oid } : null]]), [
    tip,
  ]);
}

export function onFullDisk(runner: CommandRunner, failed: Check[]): Unowned | undefined {
  const find = () => failed.map((check) => fullDisk(runner, check)).find(Boolean);
  const why = find();
  return why ? { is: "unowned", failed, why, isOver: async () => !find() } : undefined;
}

/** The groups have failed on `commit`, which holds no suspect's code. */
async function withoutCards(
  runner: CommandRunner,
  commit: string,
  groups: string[][],
  failed: Check[],
): Promise<Unowned> {
  const failing = failed.map(({ command }) => command);
  const due = groupsBehind(runner.config, groups, failing);
  if (await failsOnForgesFiles(runner, commit, due))
    return { is: "unowned", failed, why: `${listed(failing)} fails on forge's own files. ${SKIP_FORGES_FILES}` };

  const known = failing.includes(runner.config.setup ?? "") ? projectsGroups(runner.config) : due;
  const memories = await Promise.all(known.map((group) => memoryOf(runner, commit, group)));
  const mayBeRedBase = !memories.some((memory) => memory.hasEverPassed());
  const cause = mayBeRedBase ? "base is red, or the environment has broken" : "the environment has broken";
  const options = { fresh: true, once: true, untilFailure: true };
  return {
    is: "unowned",
    failed,
    why: `${listed(failing)} fails without any new work too (${failureLine(failed[0]?.output ?? "")}), so ${cause}.`,
    isOver: async () => failedOf(await checkInCleanRoom(runner, commit, groups, options)).length === 0,
    mayBeRedBase,
  };
}

/** `failed` has failed twice on the whole stack. */
export async function findOwner(
  runner: CommandRunner,
  project: Project,
  stack: Stack,
  failed: Check[],
  say: Say,
): Promise<Owner> {
  const { config } = runner;
  const { suspects } = stack;
  const below = stack.receipts.filter((receipt) => !suspects.includes(receipt));
  const failing = failed.map(({ command }) => command);
  const isProjects = (command: string) => [config.setup, config.smoke, config.test].includes(command);
  const full = onFullDisk(runner, failed);
  if (full) return full;
  if (suspects.length > 0) say(`${listed(failing, 3)} fails. Looking for the card at fault, among ${suspects.length}.`);

  let last = { commit: stack.tip, groups: groupsBehind(config, projectsGroups(config), failing), failed };
  const blame = await findCulprits(unitsOf(project.state, suspects), async (units, sure) => {
    if (suspects.length === 0) return true;
    const present = units.flat();
    // A card's own `verify` says nothing until that card is there. Without it, the project's commands show an outage.
    const all = [...projectsGroups(config), ...commandsOf({ config, receipts: present })];
    const witnesses = sure && !failing.every(isProjects) ? projectsGroups(config) : [];
    const groups = [...groupsBehind(config, all, failing), ...witnesses];
    const commit = await codeOf(project, [...below, ...present], stack);
    const checks = await checkInCleanRoom(runner, commit, groups, { fresh: sure, once: !sure, untilFailure: true });
    if (failedOf(checks).length > 0) last = { commit, groups, failed: failedOf(checks) };
    return failedOf(checks).length > 0;
  });
  if (blame.is === "gone") return blame;
  const filled = onFullDisk(runner, last.failed);
  if (filled || blame.is === "unowned") return filled ?? withoutCards(runner, last.commit, last.groups, last.failed);
  return { is: "cards", culprits: blame.culprits.flatMap((unit) => unit.slice(-1)), green: blame.green.flat(), failed };
}
