import { count } from "../rules/amounts.ts";
import type { RunFile } from "../rules/generated/formats.ts";
import { knownCost } from "../rules/schedule/breaker.ts";
import type { RunTotals } from "../rules/schedule/run-totals.ts";
import type { CardView, State } from "../rules/state/state.ts";
import { oneLine } from "../rules/text.ts";
import { whyText } from "./card.ts";
import { refusalText } from "./network.ts";

export interface RunEnding {
  ended: string;
  awakeMs: number;
  endedByPerson: boolean;
}

function noteOn(view: CardView, { cards, steps }: RunTotals): string {
  const touched = cards.get(view.id);
  const step = steps.get(view.id);
  if (step && view.state === "running") return `It has come as far as: ${step}`;
  if (view.state !== "ready") return whyText(view);
  if (step) return `It was cut short at: ${step}, after ${count(touched?.calls ?? 0, "agent call")}.`;
  return touched ? touched.note || whyText(view) : "It did not start.";
}

/** A run's report, from its totals and from what became of the cards. */
export function runFileOf(totals: RunTotals, end: RunEnding, cards: readonly CardView[]): RunFile {
  const { run, mode, started, stop, prompts, spend, timeline } = totals;
  const refused = [...totals.unlisted].map(([subject, destinations]) => `${subject}: ${refusalText(...destinations)}`);
  return {
    version: 1,
    run,
    mode,
    started,
    ended: end.ended,
    stop,
    ended_by_person: end.endedByPerson,
    prompts,
    budget: totals.budget,
    cost_usd: knownCost(spend),
    calls: spend.calls,
    unpriced_calls: spend.unpricedCalls,
    seconds: Math.round(end.awakeMs / 1000),
    cards: cards.map((view) => ({
      id: view.id,
      state: view.state,
      note: oneLine(noteOn(view, totals), 400),
      usd: Number((totals.cards.get(view.id)?.usd ?? 0).toFixed(6)),
      feature: view.card.feature,
    })),
    timeline,
    refusals: [...totals.refusals],
    warnings: [...totals.warnings, ...refused],
    suggestions: [...totals.suggestions],
  };
}

/** The cards that the run has touched. */
export const touchedCards = ({ cards }: State, totals: RunTotals): CardView[] =>
  [...totals.cards.keys()].flatMap((id) => cards.get(id) ?? []);
