// Which unlanded receipts a card, a candidate or a staging branch is made of, and in what order.
import { inOrder } from "../lists.ts";
import { canOverlap } from "../plan/scope.ts";
import { holdsBack } from "./checkpoint.ts";
import type { Passed } from "./facts.ts";
import { returnsOf } from "./history.ts";
import type { WaveView } from "./state.ts";
import { type CardView, hasPassed, type State } from "./state.ts";

const receiptsOf = (views: Iterable<CardView>): Passed[] => [...views].flatMap(({ receipt }) => receipt ?? []);

/** The given receipts and all the unlanded ones under them, each after those it was built on. */
export function withFoundations(state: State, receipts: readonly Passed[]): Passed[] {
  const valid = new Map(receiptsOf(state.cards.values()).map((receipt) => [receipt.id, receipt]));
  return inOrder(receipts, ({ built_on }) => built_on.flatMap((id) => valid.get(id) ?? [])).order;
}

/** A red or green card counts only together with its whole unit. */
export const isWhole = (state: State, view: CardView): boolean =>
  view.receipt !== undefined && state.graph.partners(view.id).every((id) => hasPassed(state.cards.get(id)));

const upTo = (state: State, wave: number) =>
  state.waves.filter((view) => view.wave <= wave).flatMap(({ cards }) => cards);

/** All the passed work up to this wave, merged or not. */
export function candidateOf(state: State, wave: number): Passed[] {
  return withFoundations(state, receiptsOf(upTo(state, wave).filter((view) => isWhole(state, view))));
}

/** What the wave's staging branch holds. */
export function stagingOf(state: State, wave: number): Passed[] {
  const merged = receiptsOf(upTo(state, wave).filter((view) => view.state === "staged" && isWhole(state, view)));
  const ids = new Set(merged.map(({ id }) => id));
  const unmerged = new Set<string>();
  return withFoundations(state, merged).filter(({ id, built_on }) => {
    if (!ids.has(id) || built_on.some((below) => unmerged.has(below))) unmerged.add(id);
    return !unmerged.has(id);
  });
}

/** Which passed cards of its own wave a card starts from, besides those that it needs. */
function siblingRule(view: CardView): (other: CardView) => boolean {
  const returned = returnsOf(view).at(-1);
  // A card that turned its wave red starts from the cards that are green without it, so any failure there is its own.
  if (returned?.green_with) return ({ receipt }) => returned.green_with?.includes(receipt?.id ?? "") ?? false;
  if (returned) return () => true;
  // A card that failed in staging restarts from staging's tip, so that its engineer sees the code that it clashed with.
  const failedInStaging = view.links.some(
    (link) => (link.type === "retry" || link.type === "park") && link.record.cause === "integration",
  );
  return (other) => (failedInStaging && other.state === "staged") || canOverlap(view.card.allow, other.card.allow);
}

/** A card starts from the earlier waves' candidate, plus the passed cards of its own wave that it needs or can overlap. */
export function foundationOf(state: State, view: CardView): Passed[] {
  const needs = state.graph.needsOf(view.card);
  const startsFrom = siblingRule(view);
  const siblings = (state.waves.find(({ wave }) => wave === view.wave)?.cards ?? []).filter(
    (other) => other.id !== view.id && (needs.includes(other.id) || (isWhole(state, other) && startsFrom(other))),
  );
  const partners = siblings
    .flatMap(({ id }) => state.graph.partners(id))
    .flatMap((id) => (id === view.id ? [] : (state.cards.get(id) ?? [])));
  return withFoundations(state, [
    ...candidateOf(state, (view.wave ?? 0) - 1),
    ...receiptsOf([...siblings, ...partners]),
  ]);
}

/**
 * The passed work that an attempt has started from, or nothing if some of that no longer holds. The card's own red
 * cards are left out, since they are meant to fail without it.
 */
export function groundOf(state: State, id: string, builtOn: readonly string[]): Passed[] | undefined {
  const landed = new Set(state.facts.records.landed.values());
  const unlanded = builtOn.filter((receipt) => !landed.has(receipt));
  const tops = receiptsOf(state.cards.values()).filter((receipt) => unlanded.includes(receipt.id));
  if (tops.length < unlanded.length) return undefined;
  const partners = state.graph.partners(id);
  return withFoundations(state, tops).filter(({ card }) => !partners.includes(card));
}

/** The wave's merged cards, on those of the earlier waves. That includes one that passed after them, for it lands first. */
export function landingStack(state: State, view: WaveView): Passed[] {
  const mergedIn = ({ cards }: WaveView) => receiptsOf(cards.filter((card) => card.state === "staged"));
  if (mergedIn(view).length === 0 && !holdsBack(view)) return [];
  return withFoundations(state, state.waves.filter(({ wave }) => wave <= view.wave).flatMap(mergedIn));
}

/** The unlanded wave that this one stands on, if there is one. */
export function waveUnder(state: State, view: WaveView): number | undefined {
  const waves = landingStack(state, view).map(({ card }) => state.cards.get(card)?.wave ?? view.wave);
  return waves.find((wave) => wave !== view.wave);
}

/** Whether the card can go into staging now: its unit is whole, and all that it was built on is there. */
export const isMergeable = (state: State, view: CardView): boolean =>
  view.state === "passed" && isWhole(state, view) && unmergedUnder(state, view.id).length === 0;

/** The receipts that no other one of the stack is built on. Naming these names the rest. */
export function topsOf(stack: readonly Passed[]): string[] {
  const below = new Set(stack.flatMap(({ built_on }) => built_on));
  return stack.map(({ id }) => id).filter((id) => !below.has(id));
}

/** What enters staging together with this card: itself, or its red and green cards. */
export function unitOf(state: State, id: string): Passed[] {
  const ids = [id, ...state.graph.partners(id)];
  const receipts = receiptsOf(ids.flatMap((member) => state.cards.get(member) ?? []));
  return withFoundations(state, receipts).filter((receipt) => receipts.includes(receipt));
}

/** The cards that have to be merged before this one. */
export function unmergedUnder(state: State, id: string): string[] {
  const unit = unitOf(state, id);
  return withFoundations(state, unit)
    .filter((receipt) => !unit.includes(receipt) && state.cards.get(receipt.card)?.state !== "staged")
    .map(({ card }) => card);
}
