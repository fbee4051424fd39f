// What a new attempt inherits from a card's chain.
import type { Round, Tally } from "../generated/formats.ts";
import { unique } from "../lists.ts";
import { allIds, heads, lastAttempt } from "./chain.ts";
import type { CardView } from "./state.ts";

export const NO_TALLY: Tally = {
  usd: 0,
  calls: 0,
  unpriced_calls: 0,
  seconds: 0,
  flaky: 0,
  recoveries: 0,
  extra_rounds: 0,
};

export interface History {
  follows: string[];
  attempt: number;
  /** This attempt is the one retry. */
  retried: boolean;
  lessons: string[];
  rounds: Round[];
  tally: Tally;
  /** Dollars that were spent before a person last had the card. `card_usd` counts from there. */
  settledUsd: number;
  /** Rounds that a person granted. */
  granted?: number;
  /** A commit whose work the attempt goes on from. */
  seed?: string;
}

const REPLY = "A person's reply";
export const replyLesson = (text: string, question?: string): string =>
  `${REPLY}${question ? ` to the question "${question}"` : ""}: ${text}`;
export const isReply = (lesson: string): boolean => lesson.startsWith(REPLY);

export function historyOf({ links, card, stale }: CardView): History {
  const [head] = heads(links);
  const last = lastAttempt(links);
  const park = last && "options" in last ? last : undefined;
  const answer = head?.type === "answer" ? head.record : undefined;
  const chosen = park?.options.find(({ id }) => id === answer?.option?.toUpperCase());

  const replies = [answer?.why ?? "", chosen?.text ?? ""]
    .filter(Boolean)
    .map((text) => replyLesson(text, park?.question?.text));
  const defaulted = head?.type === "park" && park?.question !== undefined && park.fingerprint === card.fingerprint;
  return {
    follows: allIds(links),
    attempt: stale ? stale.attempt : (last?.attempt ?? 0) + 1,
    retried: stale ? stale.retried : head?.type === "retry" && head.record.fingerprint === card.fingerprint,
    lessons: unique([...(last?.lessons ?? []), ...replies]),
    rounds: last?.rounds ?? [],
    tally: last?.tally ?? NO_TALLY,
    settledUsd: lastAttempt(links.filter(({ type }) => type !== "retry"))?.tally.usd ?? 0,
    granted: answer?.rounds,
    seed: stale?.commit ?? (answer?.answer === "unblock" || defaulted ? park?.work : undefined),
  };
}
