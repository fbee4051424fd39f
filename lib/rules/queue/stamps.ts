// An answer that was written at a distance has to be for the question that is open when it arrives.
import { digest } from "../plan/fingerprint.ts";
import { allIds, lastAttempt } from "../state/chain.ts";
import type { CardView, State } from "../state/state.ts";
import { type AnswerRequest, refuseAnswer } from "./answer-request.ts";
import type { OpenItem } from "./item.ts";

/** A card that has no record yet has none, since nothing has been asked about it. */
const stampOfCard = (view: CardView | undefined): string | undefined =>
  view?.links.length ? digest([view.id, view.card.fingerprint, allIds(view.links).sort()], 6) : undefined;

/** It changes whenever the card or the wait comes to stand for another question. */
export const stampOf = (state: State, to: string, item: OpenItem | undefined): string | undefined =>
  item ? digest([item.id, item.follows], 6) : stampOfCard(state.cards.get(to));

export const allStamps = (state: State, items: readonly OpenItem[]): string[] => [
  ...[...state.cards.values()].flatMap((view) => stampOfCard(view) ?? []),
  ...items.flatMap((item) => (item.words.length > 0 && stampOf(state, item.id, item)) || []),
];

/** Hosts give their times in whole seconds. */
const HOST_PRECISION_MS = 1000;

export function refuseIfOutdated(state: State, { to, written }: AnswerRequest, item: OpenItem | undefined): void {
  const stamp = written && stampOf(state, to, item);
  if (!stamp) return;
  const asked = item ? undefined : lastAttempt(state.cards.get(to)?.links ?? [])?.at;
  const isEarly = Date.parse(written.at) + HOST_PRECISION_MS <= Date.parse(asked ?? "");
  if (isEarly || written.against?.includes(stamp) === false)
    refuseAnswer("to", `${to} has changed since this was written.`, "Look at the queue, and answer again.");
}
