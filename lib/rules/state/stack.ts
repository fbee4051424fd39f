// Which unlanded receipts a card, a candidate or a staging branch is made of, and in what order.
import { inOrder } from "../lists.ts";
import { canOverlap } from "../plan/scope.ts";
import type { Passed } from "./facts.ts";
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

export function candidateOf(state: State, wave: number): Passed[] {
  return withFoundations(state, receiptsOf(upTo(state, wave).filter((view) => isWhole(state, view))));
}

export function stagingOf(state: State, wave: number): Passed[] {
  const merged = receiptsOf(upTo(state, wave).filter((view) => view.state === "staged" && isWhole(state, view)));
  const ids = new Set(merged.map(({ id }) => id));
  const unmerged = new Set<string>();
  return withFoundations(state, merged).filter(({ id, built_on }) => {
    if (!ids.has(id) || built_on.some((below) => unmerged.has(below))) unmerged.add(id);
    return !unmerged.has(id);
  });
}

/** A card starts from the earlier waves' candidate, plus the cards of its own wave that it needs or overlaps. */
export function foundationOf(state: State, view: CardView): Passed[] {
  // After a failure in staging it starts from all of that, or it would be blind to what it failed against.
  const clashed = view.links.some(
    (link) => (link.type === "retry" || link.type === "park") && link.record.cause === "integration",
  );
  const needs = state.graph.needsOf(view.card);
  const beside = state.waves
    .find(({ wave }) => wave === view.wave)
    ?.cards.filter(
      (other) =>
        other !== view &&
        (needs.includes(other.id) ||
          (clashed && other.state === "staged") ||
          (isWhole(state, other) && canOverlap(view.card.allow, other.card.allow))),
    );
  const greens = (beside ?? [])
    .flatMap(({ id }) => state.graph.partners(id))
    .flatMap((id) => (id === view.id ? [] : (state.cards.get(id) ?? [])));
  return withFoundations(state, [
    ...candidateOf(state, (view.wave ?? 0) - 1),
    ...receiptsOf([...(beside ?? []), ...greens]),
  ]);
}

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
