import type { Card, Plan } from "./facts.ts";
import { inOrder } from "./lists.ts";

/** The plan's cards and how they rest on each other. */
export interface Graph {
  cards: Map<string, Card>;
  /** Each card after its needs. */
  order: Card[];
  cycles: Card[][];
  /** A card without a wave counts as part of the one that the next run will give it. A draft without one has none. */
  waveOf(card: Card): number | null;
  /** The green cards of a red one, and the reverse. */
  partners(id: string): readonly string[];
  /** Its own needs, plus the green cards of a red one among them: failing tests are nothing to build on. */
  needsOf(card: Card): readonly string[];
}

const NO_CARDS: readonly Card[] = [];

export function graphOf(plan: Plan, landedWaves: readonly number[] = []): Graph {
  const cards = new Map<string, Card>();
  let lastWave = landedWaves.reduce((most, wave) => Math.max(most, wave), 0);
  for (const card of plan.cards) {
    cards.set(card.id, card);
    lastWave = Math.max(lastWave, card.wave ?? 0);
  }
  const pairs = new Map<string, string[]>();
  const partners = (id: string) => pairs.get(id) ?? [];
  for (const green of plan.cards) {
    if (green.kind !== "green") continue;
    for (const red of green.needs.filter((id) => cards.get(id)?.kind === "red")) {
      pairs.set(red, [...partners(red), green.id]);
      pairs.set(green.id, [...partners(green.id), red]);
    }
  }
  const needsOf = (card: Card) =>
    pairs.size === 0 || card.kind === "green"
      ? card.needs
      : card.needs.flatMap((id) => (cards.get(id)?.kind === "red" ? [id, ...partners(id)] : [id]));
  const { order, cycles } = inOrder(plan.cards, (card) =>
    card.needs.length === 0
      ? NO_CARDS
      : needsOf(card)
          .map((id) => cards.get(id))
          .filter((need) => need !== undefined),
  );
  return { cards, order, cycles, partners, needsOf, waveOf: (card) => card.wave ?? (card.draft ? null : lastWave + 1) };
}
