// Which of a red wave's cards are at fault, found by testing the wave with some of them left out.

import { timestamp } from "../os/clock.ts";
import type { Project } from "../project/project.ts";
import type { NewRecord } from "../rules/effects.ts";
import { newRecord } from "../rules/effects.ts";
import type { AuditFile } from "../rules/generated/formats.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import type { Unit } from "../rules/review/blame.ts";
import { findCulprits } from "../rules/review/blame.ts";
import { commandsOf, groupsBehind } from "../rules/review/conditions.ts";
import { judgedIds, verdictsOf } from "../rules/state/checkpoint.ts";
import type { Passed } from "../rules/state/facts.ts";
import { candidateOf, unitOf } from "../rules/state/stack.ts";
import type { State, WaveView } from "../rules/state/state.ts";
import type { Say } from "../rules/text.ts";
import { replayOnBase } from "../staging/replay.ts";
import { randomCode } from "../store/records.ts";
import { checkSideBySide, failedOf } from "../worktrees/checks.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";

export interface Culprits {
  /** None means that the commands fail without the wave's unlanded cards too. */
  receipts: Passed[];
  /** The wave's receipts that pass without them. */
  green: Passed[];
}

/** The wave's part of the stack, in units. A unit stands where its last card does. */
function unitsOf(state: State, own: readonly Passed[]): Unit[] {
  const isLastOfUnit = (receipt: Passed) => unitOf(state, receipt.card).at(-1) === receipt;
  return own.filter(isLastOfUnit).map(({ card }) => unitOf(state, card));
}

/** `failing` are the commands that have failed twice on all the passed work up to the wave. */
export async function blameWave(
  runner: CommandRunner,
  project: Project,
  wave: number,
  failing: readonly string[],
  say: Say,
): Promise<Culprits> {
  const { state } = project;
  const stack = candidateOf(state, wave);
  const own = stack.filter(({ card }) => state.cards.get(card)?.wave === wave);
  const below = stack.filter((receipt) => !own.includes(receipt));

  if (own.length > 0) say(`Wave ${wave} is red. Looking for the card at fault, among ${own.length}.`);

  const { culprits, green } = await findCulprits(unitsOf(state, own), async (units, twice) => {
    const present = units.flat();
    // A card's own `verify` says nothing until that card is there.
    const groups = groupsBehind(commandsOf({ config: runner.config, receipts: present }), failing);
    const { tip } = await replayOnBase(project, [...below, ...present], { scratch: true });
    return failedOf(await checkSideBySide(runner, tip, groups, { once: !twice })).length > 0;
  });
  return { receipts: culprits.flatMap((unit) => unit.slice(-1)), green: green.flat() };
}

/** The record of a verification. There is none to write if the last one on this tree says the same. */
export function verdictRecords(
  state: State,
  view: WaveView,
  verdict: Pick<AuditFile, "tree" | "red" | "failing" | "culprits">,
): NewRecord[] {
  const last = verdictsOf(state.facts, view).findLast(({ tree = verdict.tree }) => tree === verdict.tree);
  const gist = ({ tree, red, failing = [], culprits = [] }: typeof verdict) =>
    digest([tree, red === "", failing, culprits]);
  if (last && gist(last) === gist(verdict)) return [];
  const { wave } = view;
  const audit = { version: 1 as const, wave, at: timestamp(), receipts: judgedIds(view), goals: [], ...verdict };
  return [newRecord("audit", `${wave}-${randomCode()}`, audit)];
}
