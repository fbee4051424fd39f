import type { RunFile } from "../generated/formats.ts";
import type { CardView } from "../state/state.ts";
import { oneLine } from "../text.ts";
import { knownCost } from "./breaker.ts";
import type { RunTotals } from "./run-totals.ts";

/** A run's report, from its totals and from what became of the cards. */
export function runFileOf(
  totals: RunTotals,
  end: { ended: string; awakeMs: number; endedByPerson: boolean },
  cards: readonly CardView[],
): RunFile {
  const { run, mode, started, stop, prompts, spend, timeline } = totals;
  return {
    version: 1,
    run,
    mode,
    started,
    ended: end.ended,
    stop,
    ended_by_person: end.endedByPerson,
    prompts,
    cost_usd: knownCost(spend),
    calls: spend.calls,
    unpriced_calls: spend.unpricedCalls,
    seconds: Math.round(end.awakeMs / 1000),
    cards: cards.map(({ id, state, why, card: { feature } }) => {
      const { note = "", usd = 0 } = totals.cards.get(id) ?? {};
      return {
        id,
        state,
        note: oneLine(state === "ready" ? note || "It did not start." : why, 400),
        usd: Number(usd.toFixed(6)),
        feature,
      };
    }),
    timeline,
    refusals: [...totals.refusals],
    warnings: [...totals.warnings],
    suggestions: [...totals.suggestions],
  };
}
