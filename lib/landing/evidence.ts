// Reading what speaks for and against a wave from the commit that is judged.

import { listFiles } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import { whyText } from "../messages/card.ts";
import { completePlan } from "../project/project.ts";
import type { WaveEvidence } from "../rules/review/conditions.ts";
import { checkpointState } from "../rules/state/checkpoint.ts";
import type { Landing, Receipt } from "../rules/state/facts.ts";
import type { CardView } from "../rules/state/state.ts";
import { readFiles, valuesOf } from "../store/committed.ts";
import { CONFIG, cardPath, receiptPath } from "../store/layout.ts";
import { assemblePlan } from "../store/plan.ts";
import type { Logged } from "./history.ts";
import type { Judged } from "./judged.ts";
import { borrowedReceipts, changeFaults, withoutOtherPasses, withTermsOf } from "./receipts.ts";

export const waveOfReceipt = ({ state }: Judged, { card, wave }: Receipt): number =>
  state.cards.get(card)?.wave ?? wave;

export const parkedIn = (cards: readonly CardView[]): string[] =>
  cards.flatMap(({ id, park }) => (park ? `${id} is parked at ${park.station}` : []));

/** A wave that no landing record covers. */
export async function unsignedEvidence(
  repo: Repo,
  judged: Judged,
  wave: number,
  commits: readonly Logged[],
  accepted: readonly string[] = [],
): Promise<WaveEvidence> {
  const { commit, state, records, unreadable } = judged;
  const { plan, passed } = state.facts;
  const view = state.waves.find((other) => other.wave === wave);
  const cards = view?.cards ?? [];
  const receipts = passed.filter((receipt) => waveOfReceipt(judged, receipt) === wave);
  const missing = cards.filter(({ state: is, receipt }) => !receipt && is !== "done" && is !== "abandoned");
  const void_ = receipts.filter(({ id, card }) => state.cards.get(card)?.receipt?.id !== id);
  const whyVoid = (card: string) => {
    const holder = state.cards.get(card);
    if (!holder) return "its card was deleted";
    if (holder.stale) return "what it was built on has changed";
    return holder.state === "blocked" ? "its card was edited or answered" : whyText(holder);
  };
  const checkpoint = plan.waves.get(wave)?.checkpoint;
  const unchecked = checkpoint?.manual && checkpointState(state.facts, view ?? { wave, receipts: [] }) !== "passed";
  const faults = {
    finished: [
      ...unreadable,
      ...void_.map(({ card }) => `the work of ${card} is here, but its receipt no longer holds (${whyVoid(card)})`),
      ...missing
        .filter(({ id }) => !void_.some(({ card }) => card === id))
        .map(({ id, card }) =>
          card.draft ? `${id} is a draft: finish it, or take it out of the wave` : `${id} has no receipt here`,
        ),
    ],
    "in-scope": await changeFaults(repo, receipts, commits, plan.config.protect),
    unparked: [...parkedIn(cards), ...records.markers.map((card) => `parked work of ${card} is here`)],
    green: unchecked ? [`its manual checkpoint has not been passed: forge answer wave-${wave} pass`] : [],
  };
  const due = receipts.map((receipt) =>
    void_.includes(receipt) ? receipt : withTermsOf(state.cards.get(receipt.card)?.card, receipt),
  );
  return { wave, commit, config: plan.config, checkpoint, receipts: due, accepted, faults };
}

async function readTerms(repo: Repo, commit: string, wave: number, cards: readonly string[]) {
  const paths = [
    CONFIG,
    CONFIG.replace("yaml", "yml"),
    ".forge/waves",
    ...cards.flatMap((id) => [receiptPath(id), cardPath(id), cardPath(id).replace(/yaml$/, "yml")]),
  ];
  const files = await readFiles(repo, await listFiles(repo, commit, paths), () => true);
  const plan = await completePlan(assemblePlan(files.filter(([, { kind }]) => kind !== "receipt")));
  const byId = new Map(plan.cards.map((card) => [card.id, card]));
  const receipts = valuesOf(files, "receipt").map((receipt) => withTermsOf(byId.get(receipt.card), receipt));
  return { config: plan.config, checkpoint: plan.waves.get(wave)?.checkpoint, receipts, cards: byId };
}

/** A wave as of the commit that added its landing record, so that later history cannot block a push for ever. */
export async function signedEvidence(
  repo: Repo,
  tip: Judged,
  landing: Landing,
  commit: string,
  commits: readonly Logged[],
): Promise<WaveEvidence> {
  const { wave, accepted, accepted_settings, signed_by, tree } = landing;
  const terms = await readTerms(
    repo,
    commit,
    wave,
    landing.receipts.map(({ card }) => card),
  );
  const settled = (card: string) => ["done", "abandoned"].includes(tip.state.cards.get(card)?.state ?? "abandoned");
  const held = new Map(terms.receipts.map(({ card, id }) => [card, id]));
  // A squash can hold a landing, the revert of one of its cards, and the landing of that card's new work.
  const isReplaced = (card: string, receipt: string) =>
    terms.receipts.some((now) => now.card === card && now.follows.includes(receipt)) &&
    tip.records.landings.some((other) => other.receipts.some((entry) => entry.receipt === held.get(card)));
  const own = withoutOtherPasses(commits, terms.receipts, tip);
  const missing = landing.receipts.filter(({ card }) => !held.has(card) && !settled(card));
  const faults = {
    finished: [
      ...missing.map(({ card }) => `${card} was signed with this wave, and its commit is missing`),
      ...borrowedReceipts(terms.receipts, terms.cards, tip, own),
    ],
    "in-scope": await changeFaults(repo, terms.receipts, own, []),
    signed: landing.receipts
      .filter(({ card, receipt }) => (held.get(card) ?? receipt) !== receipt && !isReplaced(card, receipt))
      .map(({ card }) => `the receipt of ${card} is not the one that was signed`),
  };
  return {
    ...terms,
    wave,
    commit,
    accepted,
    acceptedSettings: accepted_settings,
    signedBy: signed_by,
    tested: tree,
    faults,
  };
}

/** A card that a person committed themselves. That commit is the sign-off, and it publishes without its wave. */
export async function soloEvidence(
  repo: Repo,
  tip: Judged,
  receipt: Receipt,
  commit: string,
  commits: readonly Logged[],
): Promise<WaveEvidence> {
  const { config, cards } = await readTerms(repo, commit, receipt.wave, [receipt.card]);
  const faults = {
    finished: borrowedReceipts([receipt], cards, tip, commits),
    "in-scope": await changeFaults(repo, [receipt], commits, config.protect),
  };
  return {
    wave: receipt.wave,
    commit,
    config,
    receipts: [withTermsOf(cards.get(receipt.card), receipt)],
    accepted: [],
    signedBy: `the person who committed ${receipt.card}`,
    faults,
  };
}
