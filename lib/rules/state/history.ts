// What a new attempt inherits from a card's chain.

import type { Returned, Round, Tally } from "../generated/formats.ts";
import { unique } from "../lists.ts";
import type { Link } from "./chain.ts";
import { allIds, heads, lastAttempt } from "./chain.ts";
import type { Answer } from "./facts.ts";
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
  /** What the engineer is told about that work. Without it, the work is judged again before any engineer is paid. */
  feedback?: string;
  /** A person's request for a change to passed work, which therefore cannot pass as it was. */
  revision?: Answer;
  /** Commands that the card has made fail for its wave. Each round has to pass them, besides the card's own. */
  mustPass: string[];
  /** How often the card has come back with a conflict. */
  conflicts: number;
}

const REPLY = "A person's reply";
export const replyLesson = (text: string, question?: string): string =>
  `${REPLY}${question ? ` to the question "${question}"` : ""}: ${text}`;
export const isReply = (lesson: string): boolean => lesson.startsWith(REPLY);

/** The times that a passed card went back to its engineer, oldest first, since a person last answered or edited it. */
export function returnsOf({ links, card }: Pick<CardView, "links" | "card">): Returned[] {
  const answered = new Set(links.flatMap((link) => (link.type === "answer" ? link.follows : [])));
  return links
    .flatMap((link) => (link.type === "retry" ? link.record : []))
    .filter(({ id, fingerprint }) => !answered.has(id) && fingerprint === card.fingerprint)
    .sort((a, b) => a.follows.length - b.follows.length)
    .flatMap(({ returned }) => returned ?? []);
}

/** The work of the card's last attempt, if that left any. */
export function lastWork(links: readonly Link[]): string | undefined {
  const last = lastAttempt(links);
  if (!last) return undefined;
  if ("commit" in last) return last.commit;
  return "options" in last ? last.work : last.returned?.work;
}

/** The last `revise`, unless the person has since had the card done anew, or passed it themselves. */
function openRevision(links: readonly Link[]): Answer | undefined {
  const last = links
    .flatMap((link) => (link.type === "answer" && link.record.answer !== "unblock" ? link.record : []))
    .sort((a, b) => a.follows.length - b.follows.length)
    .at(-1);
  return last?.answer === "revise" ? last : undefined;
}

const GO_ON = "Earlier work on this card is in the worktree. Go on from it.";

/** Whether the attempt goes on from earlier work, and what its engineer is told of that. */
function startingPoint({ links, card, stale }: CardView): Pick<History, "seed" | "feedback"> {
  if (stale) return { seed: stale.commit };
  const [head] = heads(links);
  const seed = lastWork(links);
  const ending = lastAttempt(links)?.rounds.at(-1)?.detail ?? "Before its first round was judged.";
  const goOn = { seed, feedback: `${GO_ON} It ended like this:\n\n${ending}` };
  if (head?.type === "answer") {
    const { answer, why, allow } = head.record;
    if (answer === "revise")
      return { seed, feedback: `${GO_ON} It has passed, and a person asks for this change:\n\n${why}` };
    if (answer !== "unblock") return {};
    return allow ? { seed } : goOn;
  }
  if (head?.record.fingerprint !== card.fingerprint) return {};
  if (head.type === "retry" && head.record.returned)
    return { seed, feedback: `${GO_ON} ${head.record.returned.feedback}` };
  // A parked question is open again only once it has a standing answer.
  return head.type === "park" && head.record.question ? goOn : {};
}

export function historyOf(view: CardView): History {
  const { links, card, stale } = view;
  const [head] = heads(links);
  const last = lastAttempt(links);
  const park = last && "options" in last ? last : undefined;
  const answer = head?.type === "answer" ? head.record : undefined;
  const retry = head?.type === "retry" && head.record.fingerprint === card.fingerprint ? head.record : undefined;
  const chosen = park?.options.find(({ id }) => id === answer?.option?.toUpperCase());
  const replies = [answer?.why ?? "", chosen?.text ?? ""]
    .filter(Boolean)
    .map((text) => replyLesson(text, park?.question?.text));
  const returns = returnsOf(view);
  const isSameAttempt = stale !== undefined || retry?.returned !== undefined;
  return {
    follows: allIds(links),
    attempt: (last?.attempt ?? 0) + (isSameAttempt ? 0 : 1),
    retried: stale?.retried ?? retry?.returned?.retried ?? retry !== undefined,
    lessons: unique([...(last?.lessons ?? []), ...replies]),
    rounds: last?.rounds ?? [],
    tally: last?.tally ?? NO_TALLY,
    settledUsd: lastAttempt(links.filter(({ type }) => type !== "retry"))?.tally.usd ?? 0,
    granted: answer?.rounds,
    revision: openRevision(links),
    mustPass: (retry && returns.at(-1)?.commands) ?? [],
    conflicts: returns.filter((returned) => returned.for === "conflict").length,
    ...startingPoint(view),
  };
}
