// A card's receipts, parks, retries and answers form one chain. Each link lists all the links before it, not only
// the last, because a replaced receipt leaves with its branch and the chain must hold without it.
import { groupBy, unique } from "../lists.ts";
import type { Answer, Facts, Park, Passed, Retry, Reverted } from "./facts.ts";

export type Link = { id: string; card: string; follows: readonly string[] } & (
  | { type: "receipt"; record: Passed }
  | { type: "park"; record: Park }
  | { type: "retry"; record: Retry }
  | { type: "answer"; record: Answer }
  | { type: "reverted"; record: Reverted }
);

function linkTo<Type extends string, Item extends Passed | Park | Retry | Reverted>(type: Type, record: Item) {
  return { id: record.id, card: record.card, follows: record.follows, type, record };
}

/** The chains of the cards that are not done. */
export function chains({ plan, records, passed }: Pick<Facts, "plan" | "records" | "passed">): Map<string, Link[]> {
  const links = new Map<string, Link>();
  const add = (link: Link) => {
    if (!records.landed.has(link.card)) links.set(link.id, link);
  };
  for (const record of passed) add(linkTo("receipt", record));
  for (const record of records.parks) add(linkTo("park", record));
  for (const record of records.retries) add(linkTo("retry", record));
  for (const record of [...records.answers, ...plan.answers]) {
    if (!CHAIN_WORDS.includes(record.answer)) continue;
    add({ id: record.id, card: record.to, follows: record.follows, type: "answer", record });
  }
  // Last, so that a copy of a once-landed receipt on some branch does not count as new work.
  for (const record of records.reverted) add(linkTo("reverted", record));
  return groupBy(links.values(), (link) => link.card);
}

/** The answers that replace a card's last outcome. `defer` is not one of them: it only moves the card. */
export const CHAIN_WORDS: readonly string[] = ["redo", "unblock", "abandon", "override", "revise"];

/** Whether the chain has gained a record since somebody saw the `known` ones. Their work then answers an old question. */
export function hasMovedOn(links: readonly Link[], known: readonly string[]): boolean {
  const isNews = (link: Link) => !known.includes(link.id) && !known.includes(adoptedBy(link) ?? link.id);
  return links.some(isNews);
}

/** The record that carries out an answer written by hand says nothing that the answer did not. */
export const adoptedBy = (link: Link): string | undefined => (link.type === "answer" ? link.record.adopts : undefined);

/** The links that nothing follows. More than one is a fork. */
export function heads<Item extends { id: string; follows: readonly string[] }>(links: readonly Item[]): Item[] {
  const followed = new Set(links.flatMap((link) => link.follows));
  return links.filter((link) => !followed.has(link.id));
}

/** What the next link has to list. */
export const allIds = (links: readonly Pick<Link, "id" | "follows">[]): string[] =>
  unique(links.flatMap((link) => [...link.follows, link.id]));

/** The latest link that an attempt wrote: it carries the card's lessons and tally. */
export function lastAttempt(links: readonly Link[]): Passed | Park | Retry | undefined {
  return links
    .flatMap((link) => (link.type === "answer" || link.type === "reverted" ? [] : [link.record]))
    .sort((a, b) => a.follows.length - b.follows.length)
    .at(-1);
}
