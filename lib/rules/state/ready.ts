import { byText } from "../text.ts";
import type { CardView, State } from "./state.ts";

/** The ready cards, first to start first: by priority, then by the longest chain of cards that wait for them. */
export function readyCards({ cards, graph }: State): CardView[] {
  const chain = new Map<string, number>();
  for (const card of graph.order.toReversed()) {
    if (!cards.get(card.id)?.live) continue;
    const length = (chain.get(card.id) ?? 0) + 1;
    for (const need of card.needs) chain.set(need, Math.max(chain.get(need) ?? 0, length));
  }
  return [...cards.values()]
    .filter(({ state }) => state === "ready")
    .sort(
      (a, b) =>
        a.card.priority - b.card.priority || (chain.get(b.id) ?? 0) - (chain.get(a.id) ?? 0) || byText(a.id, b.id),
    );
}
