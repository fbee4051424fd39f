// Whether a card can start. next, show, run, start, finish, gate and work all get their answer here.
import { byText } from "../text.ts";
import { holdsBack } from "./checkpoint.ts";
import type { CardView, State } from "./state.ts";

export type Obstacle =
  | { kind: "state"; view: CardView }
  | { kind: "checkpoint"; wave: number }
  | { kind: "unlanded-needs"; cards: string[] }
  | { kind: "red-alone" | "no-wave" };

export interface StartTerms {
  /** The work goes on the person's own branch, where it stands on base alone and publishes without its wave. */
  inCheckout?: boolean;
  /** The card already had its turn, so cards that have since come before it no longer hold it up. */
  hasTurn?: boolean;
  /** A team's worker commits nothing to base, so it cannot write the card's wave down. */
  asWorker?: boolean;
}

function checkoutObstacle({ graph, facts, waves }: State, { card, wave }: CardView): Obstacle | undefined {
  const unlanded = graph.needsOf(card).filter((need) => !facts.records.landed.has(need));
  if (unlanded.length > 0) return { kind: "unlanded-needs", cards: unlanded };
  const unchecked = waves.find((earlier) => earlier.wave < (wave ?? 0) && holdsBack(earlier));
  if (unchecked) return { kind: "checkpoint", wave: unchecked.wave };
  return card.kind === "red" ? { kind: "red-alone" } : undefined;
}

export function whyNotStartable(state: State, view: CardView, terms: StartTerms = {}): Obstacle | undefined {
  if (view.state !== "ready" && view.state !== "blocked") return { kind: "state", view };
  if (terms.asWorker && view.card.wave === undefined) return { kind: "no-wave" };
  if (terms.inCheckout) return checkoutObstacle(state, view);
  if (view.state === "ready" || (terms.hasTurn && view.reason.kind !== "needs")) return undefined;
  return view.reason.kind === "checkpoint" ? { kind: "checkpoint", wave: view.reason.wave } : { kind: "state", view };
}

/** The cards that can start, first to start first: by priority, then by the longest chain of cards that wait for them. */
export function readyCards(state: State, terms: StartTerms = {}): CardView[] {
  const { cards, graph } = state;
  const chain = new Map<string, number>();
  for (const card of graph.order.toReversed()) {
    if (!cards.get(card.id)?.live) continue;
    const length = (chain.get(card.id) ?? 0) + 1;
    for (const need of card.needs) chain.set(need, Math.max(chain.get(need) ?? 0, length));
  }
  const waiting = ({ id }: CardView) => chain.get(id) ?? 0;
  return [...cards.values()]
    .filter((view) => !whyNotStartable(state, view, terms))
    .sort((a, b) => a.card.priority - b.card.priority || waiting(b) - waiting(a) || byText(a.id, b.id));
}
