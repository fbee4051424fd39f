// The schedule that a run would follow if every card passed, and all took equally long.
import type { Stop } from "../generated/formats.ts";
import { allIds } from "../state/chain.ts";
import type { Facts, Passed } from "../state/facts.ts";
import { deriveState } from "../state/state.ts";
import { closingKey, decideSteps, type RunView } from "./schedule.ts";

export interface Forecast {
  /** Each turn's cards run at the same time. */
  turns: { wave: number; cards: string[] }[];
  stop: Stop | null;
  /** There are more turns than are shown. */
  cut: boolean;
}

const MOST_TURNS = 200;

export function forecast(start: Facts, only: RunView["only"]): Forecast {
  const waves = new Map(
    [...start.plan.waves].map(([wave, file]) => [
      wave,
      file.checkpoint?.run ? { ...file, checkpoint: undefined } : file,
    ]),
  );
  const facts = { ...start, plan: { ...start.plan, waves }, passed: [...start.passed] };
  const closed = new Set<string>();
  const run = {
    active: new Set<string>(),
    staging: new Set<string>(),
    skipped: new Set<string>(),
    closed,
    parallel: start.plan.config.parallel,
    merges: false,
    works: true,
    closes: true,
    halted: false,
    only,
  };
  const turns: Forecast["turns"] = [];
  while (turns.length < MOST_TURNS) {
    const state = deriveState(facts);
    const steps = decideSteps(state, run);
    const [first] = steps;
    if (!first || first.kind === "stop") return { turns, stop: first?.stop ?? null, cut: false };
    for (const view of state.waves)
      if (first.kind === "close" && view.wave === first.wave) closed.add(closingKey(view));
    const views = steps.flatMap((step) => (step.kind === "work" && state.cards.get(step.card)) || []);
    for (const { id, card, links } of views) {
      const built_on: string[] = [];
      facts.passed.push({
        id: `forecast ${id}`,
        card: id,
        follows: allIds(links),
        fingerprint: card.fingerprint,
        built_on,
      } as Passed);
    }
    if (views[0]) turns.push({ wave: views[0].wave ?? 0, cards: views.map(({ id }) => id) });
  }
  return { turns, stop: null, cut: true };
}
