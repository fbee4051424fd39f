// What a card's own chain says about it, before its needs and its wave are considered.
import type { Defaults } from "../generated/formats.ts";
import { sameSet } from "../lists.ts";
import { type ParkForm, parkForm } from "../review/park-form.ts";
import { slug } from "../text.ts";
import { heads, type Link } from "./chain.ts";
import type { Card, Park, Passed } from "./facts.ts";

export type ChainStatus =
  | { is: "open"; why: string }
  | { is: "abandoned"; why: string }
  | { is: "parked"; park: ParkForm }
  | { is: "passed"; receipt: Passed };

/** Topics match whatever their case and punctuation: a person types the key that an agent made up. */
export function defaultFor(topic: string, defaults: Defaults): string | undefined {
  return Object.entries(defaults).find(([key]) => key === topic || (slug(key, 200) || key) === slug(topic, 200))?.[1];
}

function parkStatus(park: Park, card: Card, defaults: Defaults): ChainStatus {
  if (
    park.fingerprint !== card.fingerprint ||
    !sameSet(park.needs, card.needs) ||
    park.wave !== (card.wave ?? park.wave)
  ) {
    return { is: "open", why: "It was edited after it parked." };
  }
  const standing = park.question && defaultFor(park.question.topic, defaults);
  if (standing !== undefined && standing !== park.seen_default)
    return { is: "open", why: "Its question now has a standing answer." };
  return { is: "parked", park };
}

export const UNTRIED: ChainStatus = { is: "open", why: "Its needs are met." };

export function chainStatusOf(card: Card, links: readonly Link[], defaults: Defaults): ChainStatus {
  const tips = heads(links);
  const [head] = tips;
  // Two people who gave the same answer agree, and need no third.
  const agreed =
    head?.type === "answer" && tips.every((tip) => tip.type === "answer" && tip.record.answer === head.record.answer);
  if (!head || (tips.length > 1 && !agreed)) {
    const edited = tips.every(
      (tip) => tip.type !== "answer" && (tip.type === "reverted" ? tip : tip.record).fingerprint !== card.fingerprint,
    );
    if (head && edited) return { is: "open", why: "It was edited after its records forked." };
    const reason = `Two clones recorded different outcomes: ${tips.map(({ type, id }) => `${type} ${id.slice(-8)}`).join(" and ")}.`;
    return { is: "parked", park: parkForm(card.id, { cause: "forked", reason }) };
  }
  switch (head.type) {
    case "park":
      return parkStatus(head.record, card, defaults);
    case "retry":
      return { is: "open", why: `It gets its one retry, after: ${head.record.reason}` };
    case "answer":
      return {
        is: head.record.answer === "abandon" ? "abandoned" : "open",
        why: `${head.record.by ?? "A person"} answered ${head.record.answer}.`,
      };
    case "receipt":
      if (head.record.fingerprint === card.fingerprint) return { is: "passed", receipt: head.record };
      return { is: "open", why: "It was edited after it passed, so its receipt no longer holds." };
    case "reverted":
      if (head.fingerprint !== card.fingerprint)
        return { is: "open", why: "It was edited after its work was reverted." };
      return {
        is: "parked",
        park: parkForm(card.id, {
          cause: "reverted",
          reason: `It had landed, in wave ${head.wave}, and its commit was reverted.`,
        }),
      };
  }
}
