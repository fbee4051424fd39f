// What a card's own chain of records says about it, before its needs and its wave are considered.
import type { Defaults } from "../generated/formats.ts";
import { sameSet } from "../lists.ts";
import type { ParkForm } from "../review/park-form.ts";
import { parkForm } from "../review/park-form.ts";
import { slug } from "../text.ts";
import type { Link } from "./chain.ts";
import { heads } from "./chain.ts";
import { answersTo } from "./checkpoint.ts";
import type { Card, Facts, Park, Passed } from "./facts.ts";
import type { Reason } from "./reason.ts";

export type ChainStatus =
  { is: "open" | "abandoned"; reason: Reason } | { is: "parked"; park: ParkForm } | { is: "passed"; receipt: Passed };

export const UNTRIED: ChainStatus = { is: "open", reason: { kind: "untried" } };

/** Topics match whatever their case and punctuation, because a person types the key that an agent made up. */
export function defaultFor(topic: string, defaults: Defaults): string | undefined {
  const matches = (key: string) => key === topic || (slug(key, 200) || key) === slug(topic, 200);
  return Object.entries(defaults).find(([key]) => matches(key))?.[1];
}

/** Moving a parked card by hand makes it ready again. Deferring it only takes it out of its wave's way. */
function wasMovedByHand(park: Park, card: Card, facts: Facts): boolean {
  if (card.wave === undefined || card.wave === park.wave) return false;
  return !answersTo(facts, card.id).some(({ wave, follows }) => wave === card.wave && follows.includes(park.id));
}

function parkStatus(park: Park, card: Card, facts: Facts): ChainStatus {
  const isEdited = park.fingerprint !== card.fingerprint || !sameSet(park.needs, card.needs);
  if (isEdited || wasMovedByHand(park, card, facts)) return { is: "open", reason: { kind: "edited", after: "park" } };
  const standingAnswer = park.question && defaultFor(park.question.topic, facts.plan.defaults);
  if (standingAnswer !== undefined && standingAnswer !== park.seen_default)
    return { is: "open", reason: { kind: "standing-answer" } };
  return { is: "parked", park };
}

function forkStatus(card: Card, tips: readonly Link[]): ChainStatus {
  const isOutdated = (tip: Link) => tip.type !== "answer" && tip.record.fingerprint !== card.fingerprint;
  if (tips.length > 0 && tips.every(isOutdated)) return { is: "open", reason: { kind: "edited", after: "fork" } };
  const outcomes = tips.map(({ type, id }) => `${type} ${id.slice(-8)}`).join(" and ");
  const reason = `Two clones recorded different outcomes: ${outcomes}.`;
  return { is: "parked", park: parkForm(card.id, { cause: "forked", reason }) };
}

/** Two people who gave the same answer agree, and need no third. */
function allAgree([first, ...others]: readonly Link[]): boolean {
  if (first?.type !== "answer") return others.length === 0;
  return others.every((tip) => tip.type === "answer" && tip.record.answer === first.record.answer);
}

export function chainStatusOf(card: Card, links: readonly Link[], facts: Facts): ChainStatus {
  const tips = heads(links);
  const [head] = tips;
  if (!head || !allAgree(tips)) return forkStatus(card, tips);
  switch (head.type) {
    case "park":
      return parkStatus(head.record, card, facts);
    case "retry":
      return { is: "open", reason: { kind: head.record.returned ? "returned" : "retry", text: head.record.reason } };
    case "answer": {
      const { answer: word, by } = head.record;
      return { is: word === "abandon" ? "abandoned" : "open", reason: { kind: "answered", word, by } };
    }
    case "receipt":
      if (head.record.fingerprint === card.fingerprint) return { is: "passed", receipt: head.record };
      return { is: "open", reason: { kind: "edited", after: "pass" } };
    case "reverted": {
      const { fingerprint, wave } = head.record;
      if (fingerprint !== card.fingerprint) return { is: "open", reason: { kind: "edited", after: "revert" } };
      const reason = `It had landed, in wave ${wave}, and its commit was reverted.`;
      return { is: "parked", park: parkForm(card.id, { cause: "reverted", reason }) };
    }
  }
}
