// Wave verification's one list of conditions.

import { count } from "../amounts.ts";
import type { Check, Config, WaveFile } from "../generated/formats.ts";
import { unique } from "../lists.ts";
import { CONDITIONS, type ConditionName } from "../sets.ts";
import type { Receipt } from "../state/facts.ts";
import { listed, oneLine } from "../text.ts";
import { failureLine } from "./failure-output.ts";
import type { JudgingSetting } from "./settings.ts";

/** A wave's work as one commit holds it. */
export interface WaveEvidence {
  wave: number;
  commit: string;
  config: Config;
  checkpoint?: WaveFile["checkpoint"];
  receipts: Receipt[];
  /** Overridden cards that the person landing has named. */
  accepted: readonly string[];
  acceptedSettings?: readonly JudgingSetting[];
  signedBy?: string;
  /** The code tree that was tested before the sign-off. */
  tested?: string;
  /** What was found against each condition while the case was read. */
  faults: Partial<Record<ConditionName, string[]>>;
}

export interface Condition {
  wave: number;
  name: ConditionName;
  ok: boolean;
  detail: string;
}

export interface Verification {
  /** Every condition but `signed` holds. */
  green: boolean;
  conditions: Condition[];
  /** The settings that the judged commits change, though they are judged by them. */
  changed_settings?: string[];
}

export const verifyCommandsOf = (receipts: readonly Receipt[]): string[] =>
  receipts.flatMap(({ kind, override, verify }) => (kind === "red" || override ? [] : verify));

/** The commands in groups that need nothing of each other. */
export function commandsOf({
  config,
  checkpoint,
  receipts,
}: Pick<WaveEvidence, "config" | "checkpoint" | "receipts">): string[][] {
  return groupsOrSetup(config, [
    [config.test ?? []].flat(),
    [config.smoke ?? []].flat(),
    [checkpoint?.run ?? []].flat(),
    ...receipts.map((receipt) => verifyCommandsOf([receipt])),
  ]);
}

/** A group that proves no more than that `setup` passes. */
export const ONLY_SETUP = ["true"];

/** The commands that have to pass on any code that forge calls green, whatever its cards. */
export const projectsGroups = (config: Config): string[][] =>
  groupsOrSetup(config, [[config.smoke ?? []].flat(), [config.test ?? []].flat()]);

/** Where there is no command to run, `setup` still has to pass. */
function groupsOrSetup({ setup }: Config, all: readonly string[][]): string[][] {
  const groups = distinctGroups(all);
  return groups.length === 0 && setup ? [ONLY_SETUP] : groups;
}

export function distinctGroups(groups: readonly (readonly string[])[]): string[][] {
  const byText = new Map(groups.map((group) => [JSON.stringify(group), [...group]]));
  return [...byText.values()].filter((group) => group.length > 0);
}

/** The groups that would show the failing commands again. */
export function groupsBehind({ setup }: Config, groups: readonly string[][], failing: readonly string[]): string[][] {
  if (setup && failing.includes(setup)) return [ONLY_SETUP];
  return groups.filter((group) => group.some((command) => failing.includes(command)));
}

/** `checks` is the result of the commands, or the reason why they need not run. */
export function conditionsOf(
  { wave, receipts, accepted, signedBy, faults }: WaveEvidence,
  checks: Check[] | string,
): Condition[] {
  const forced = receipts.filter(({ card, override }) => override && !accepted.includes(card));
  const failed = typeof checks === "string" ? [] : checks.filter(({ ok }) => !ok);
  const against: WaveEvidence["faults"] = {
    unforced: forced.map(
      ({ card, override }) =>
        `${card} was overridden (${oneLine(override?.why ?? "", 80)}), and needs --accept ${card}`,
    ),
    green: failed.map(({ command, output }) => `${command} failed: ${failureLine(output, 400)}`),
    signed: signedBy ? [] : [`no landing record covers it${wave > 0 ? `: forge land ${wave}` : ""}`],
  };
  const holds: Record<ConditionName, string> = {
    finished: `${count(receipts.length, "card")} with a valid receipt`,
    "in-scope": "every change is inside its card's paths",
    unforced: accepted.length > 0 ? `overrides accepted: ${listed(accepted)}` : "no card was overridden",
    unparked: "nothing is parked",
    clean: "it applies to base",
    green: typeof checks === "string" ? checks : `${count(checks.length, "command")} passed`,
    signed: `signed by ${signedBy}`,
  };
  return CONDITIONS.map((name) => {
    const found = unique([...(faults[name] ?? []), ...(against[name] ?? [])]);
    const more = found.length > 10 ? `; and ${found.length - 10} more` : "";
    return { wave, name, ok: found.length === 0, detail: found.slice(0, 10).join("; ") + more || holds[name] };
  });
}

export const verificationOf = (conditions: Condition[]): Verification => ({
  green: conditions.every(({ name, ok }) => ok || name === "signed"),
  conditions,
});

export const mayPublish = ({ conditions }: Verification): boolean => conditions.every(({ ok }) => ok);

export const failuresOf = ({ conditions }: Verification): string =>
  conditions.flatMap(({ name, ok, detail }) => (ok || name === "signed" ? [] : `${name}: ${detail}`)).join("; ");
