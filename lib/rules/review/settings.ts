import type { Config } from "../generated/formats.ts";
import { oneLine } from "../text.ts";

// A change never sets the terms that it is judged by.

export const JUDGING_SETTINGS = ["test", "protect", "publish"] as const;
export type JudgingSetting = (typeof JUDGING_SETTINGS)[number];

export const isJudgingSetting = (word: string): word is JudgingSetting => JUDGING_SETTINGS.some((key) => key === word);

const shown = (value: unknown) => (value === undefined ? "nothing" : oneLine(JSON.stringify(value), 200));

export const hasSameSetting = (a: Config, b: Config, key: JudgingSetting): boolean =>
  JSON.stringify(a[key]) === JSON.stringify(b[key]);

/** One sentence for each setting that differs. */
export function settingChanges(before: Config, after: Config): string[] {
  const changed = JUDGING_SETTINGS.filter((key) => !hasSameSetting(before, after, key));
  return changed.map(
    (key) => `These commits bring card work, and change ${key} from ${shown(before[key])} to ${shown(after[key])}.`,
  );
}
