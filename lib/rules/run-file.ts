import { knownCost } from "./breaker.ts";
import type { RunFile } from "./generated/formats.ts";
import type { Ledger } from "./ledger.ts";
import type { CardView } from "./state.ts";
import { oneLine } from "./text.ts";

/** A run's report, from its ledger and from what became of the cards. */
export function runFileOf(
  ledger: Ledger,
  end: { ended: string; awakeMs: number; endedByPerson: boolean },
  cards: readonly CardView[],
): RunFile {
  const { run, mode, started, stop, prompts, spend, timeline } = ledger;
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
      const { note = "", usd = 0 } = ledger.cards.get(id) ?? {};
      return {
        id,
        state,
        note: oneLine(state === "ready" ? note || "It did not start." : why, 400),
        usd: Number(usd.toFixed(6)),
        feature,
      };
    }),
    timeline,
    refusals: [...ledger.refusals],
    warnings: [...ledger.warnings],
    suggestions: [...ledger.suggestions],
  };
}
