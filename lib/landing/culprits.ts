// Which of a red wave's cards are at fault, found by testing the wave in clean rooms with some of them left out.

import { readObjects } from "../git/cat-file.ts";
import { scratchCommit } from "../git/commits.ts";
import { editTree } from "../git/trees.ts";
import type { Project } from "../project/project.ts";
import type { Check } from "../rules/generated/formats.ts";
import type { Unit } from "../rules/review/blame.ts";
import { findCulprits } from "../rules/review/blame.ts";
import { commandsOf, groupsBehind, projectsGroups } from "../rules/review/conditions.ts";
import type { Passed } from "../rules/state/facts.ts";
import { unitOf } from "../rules/state/stack.ts";
import type { State } from "../rules/state/state.ts";
import type { Say } from "../rules/text.ts";
import { replayOnBase } from "../staging/replay.ts";
import { checkInCleanRoom, SURE } from "../worktrees/clean-room.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { failedOf } from "../worktrees/commands.ts";
import type { Unowned } from "./unowned.ts";
import { onFullDisk, outOfReach, withoutCards } from "./unowned.ts";

/** Passed work that is tested together. Only the `suspects` among it, which are the wave's own, can be blamed. */
export interface Stack {
  wave: number;
  receipts: Passed[];
  suspects: Passed[];
  /** The commit that holds all of it, with forge's own files. */
  tip: string;
}

export type Owner =
  /** `green` are the suspects that pass without the culprits. */
  | { is: "cards"; culprits: Passed[]; green: Passed[]; failed: Check[] }
  | Unowned
  /** It does not fail any more. */
  | { is: "gone" };

export const waveStack = (state: State, receipts: Passed[], wave: number, tip: string): Stack => ({
  wave,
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
  const evident = onFullDisk(runner, failed) ?? (await outOfReach(runner, suspects, failed));
  if (evident) return evident;
  if (suspects.length > 0) say(`Wave ${stack.wave} is red. Looking for the card at fault, among ${suspects.length}.`);

  let last = { commit: stack.tip, groups: groupsBehind(config, projectsGroups(config), failing), failed };
  const blame = await findCulprits(unitsOf(project.state, suspects), async (units, sure) => {
    if (suspects.length === 0) return true;
    const present = units.flat();
    // A card's own `verify` says nothing until that card is there. Without it, the project's commands show an outage.
    const all = [...projectsGroups(config), ...commandsOf({ config, receipts: present })];
    const witnesses = sure && !failing.every(isProjects) ? projectsGroups(config) : [];
    const groups = [...groupsBehind(config, all, failing), ...witnesses];
    const commit = await codeOf(project, [...below, ...present], stack);
    const options = sure ? SURE : { once: true, untilFailure: true };
    const isProvisional = present.length < suspects.length;
    const checks = await checkInCleanRoom(runner, commit, groups, { ...options, isProvisional });
    if (failedOf(checks).length > 0) last = { commit, groups, failed: failedOf(checks) };
    return failedOf(checks).length > 0;
  });
  if (blame.is === "gone") return blame;
  const filled = onFullDisk(runner, last.failed);
  if (filled || blame.is === "unowned") return filled ?? withoutCards(runner, last.commit, last.groups, last.failed);
  return { is: "cards", culprits: blame.culprits.flatMap((unit) => unit.slice(-1)), green: blame.green.flat(), failed };
}
