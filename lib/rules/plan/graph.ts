import { inOrder, unique } from "../lists.ts";
import type { Card, Facts, Records } from "../state/facts.ts";

/** The plan's cards and how they rest on each other. */
export interface Graph {
  cards: Map<string, Card>;
  /** Each card after its needs. */
  order: Card[];
  cycles: Card[][];
  /**
   * A landed card without a wave stays in the one that it landed with. Any other counts as part of the wave that the
   * next run will give it. A draft without a wave has none, and nor has a proposal.
   */
  waveOf(card: Card): number | null;
  /** The other cards of its unit: a red card, the green ones that need it, their other red ones, and so on. */
  partners(id: string): readonly string[];
  /** Its own needs, plus the green cards of a red one among them: failing tests are nothing to build on. */
  needsOf(card: Card): readonly string[];
}

/** By card, the wave that its landed receipt names. */
function landedWaves({ landings, unsigned }: Records): Map<string, number> {
  const signed = landings.flatMap(({ wave, receipts }) => receipts.map(({ card }) => ({ card, wave })));
  return new Map([...signed, ...unsigned].map(({ card, wave }) => [card, wave]));
}

export function graphOf({ plan, records }: Pick<Facts, "plan" | "records">): Graph {
  const cards = new Map<string, Card>();
  let lastWave = 0;
  let landedIn: Map<string, number> | undefined;
  for (const { wave } of [...records.landings, ...records.unsigned]) lastWave = Math.max(lastWave, wave);
  for (const card of plan.cards) {
    cards.set(card.id, card);
    lastWave = Math.max(lastWave, card.wave ?? 0);
    if (card.wave === undefined && records.landed.has(card.id)) landedIn ??= landedWaves(records);
  }
  const units = new Map<string, string[]>();
  for (const green of plan.cards) {
    if (green.kind !== "green") continue;
    const members = [green.id, ...green.needs.filter((id) => cards.get(id)?.kind === "red")];
    const unit = unique(members.flatMap((id) => units.get(id) ?? id));
    for (const id of unit) units.set(id, unit);
  }
  const partners = (id: string) => units.get(id)?.filter((other) => other !== id) ?? [];
  const needsOf = (card: Card) =>
    units.size === 0 || card.kind === "green"
      ? card.needs
      : card.needs.flatMap((id) => (cards.get(id)?.kind === "red" ? [id, ...partners(id)] : [id]));
  const { order, cycles } = inOrder(cards.keys(), (id) => {
    const card = cards.get(id);
    return card ? needsOf(card) : [];
  });
  const cardsOf = (ids: string[]) => ids.map((id) => cards.get(id)).filter((card) => card !== undefined);
  return {
    cards,
    order: cardsOf(order),
    cycles: cycles.map(cardsOf),
    partners,
    needsOf,
    waveOf({ id, draft, replaces, wave }) {
      if (draft && replaces) return null;
      if (wave !== undefined) return wave;
      if (records.landed.has(id)) return landedIn?.get(id) ?? lastWave + 1;
      return draft ? null : lastWave + 1;
    },
  };
}
