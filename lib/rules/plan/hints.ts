// Advice that never blocks anything.

import type { Config } from "../generated/formats.ts";
import type { Card } from "../state/facts.ts";
import type { State } from "../state/state.ts";
import { listed, oneLine } from "../text.ts";
import { lacksOf } from "./lacks.ts";
import { lockFilesOf } from "./manifests.ts";
import { isClosed, matchesAny, PROTECT_CURE } from "./scope.ts";

export function sizeHint({ id, acceptance, allow }: Pick<Card, "id" | "acceptance" | "allow">): string | undefined {
  const signs = [
    acceptance.length > 7 && `${acceptance.length} acceptance criteria`,
    allow.length > 10 && `${allow.length} allowed paths`,
    allow.includes("**") && "the whole repository allowed",
  ].filter(Boolean);
  return signs.length > 0
    ? `${id} looks too big for one commit (${signs.join(", ")}). Consider splitting it.`
    : undefined;
}

function lockFileHint({ id, allow }: Card, exists: (path: string) => boolean): string | undefined {
  const missing = allow.flatMap(lockFilesOf).find((lock) => exists(lock) && !matchesAny(lock, allow));
  return missing && `${id} may change a manifest, but not ${missing}. If it changes dependencies, allow that too.`;
}

function protectHint({ id, allow }: Card, protect: readonly string[]): string | undefined {
  const closed = allow.filter((entry) => isClosed(entry, { protect, forbid: [] }));
  return closed.length > 0 ? `${id} allows ${listed(closed)}, which no card may change. ${PROTECT_CURE}` : undefined;
}

/** After a semicolon only the last command decides, which is seldom what was meant of two checks. */
function semicolonHint(owner: string, commands: readonly (string | undefined)[]): string | undefined {
  const found = commands.find(
    (command) => /^[^'"\n$(){}]*;\s*\w[^'"\n$(){}]*$/.test(command ?? "") && !/\b(then|do)\b/.test(command ?? ""),
  );
  return (
    found && `${owner}: in "${oneLine(found, 80)}" only the last command counts. If all must pass, join them with &&.`
  );
}

export function missingCostControls({ budget }: Config): string | undefined {
  const missing = [
    budget.run_time === undefined && "run_time",
    (budget.run_usd ?? budget.run_calls) === undefined && "run_usd or run_calls",
  ].filter(Boolean);
  return missing.length > 0
    ? `The budget lacks ${missing.join(", and ")}, so nothing would end a runaway night.`
    : undefined;
}

/** `exists` says whether the checkout has a file. */
export function hintsOf({ facts, cards, waves }: State, exists: (path: string) => boolean): string[] {
  const { plan, records } = facts;
  const landedAs = new Map(
    [...records.unsigned, ...records.landings.flatMap(({ receipts }) => receipts)].map((entry) => [
      `${entry.card} ${entry.fingerprint}`,
      true,
    ]),
  );
  const hints = [...cards.values()].flatMap(({ id, card, state }) => {
    if (state === "done")
      return (
        !landedAs.has(`${id} ${card.fingerprint}`) &&
        `${id} was edited after it landed. It stays done; write a new card for new work.`
      );
    if (state === "draft")
      return `${id} is a draft${lacksOf(card).length > 0 ? ` and lacks ${listed(lacksOf(card))}` : ": remove its draft line when it is ready"}.`;
    return state === "abandoned"
      ? []
      : [
          sizeHint(card),
          lockFileHint(card, exists),
          protectHint(card, plan.config.protect),
          semicolonHint(id, card.verify),
        ];
  });
  const empty = [...plan.waves.keys()].filter(
    (wave) => !waves.some((view) => view.wave === wave) && !records.landings.some((landing) => landing.wave === wave),
  );
  return [
    missingCostControls(plan.config),
    !plan.config.test && "config.yaml has no test command, so a wave is checked by its cards' verify commands alone.",
    semicolonHint("config.yaml", [plan.config.test, plan.config.smoke]),
    ...hints,
    ...empty.map((wave) => `waves/${wave}.yaml describes a wave that has no cards.`),
  ].filter((hint) => typeof hint === "string");
}
