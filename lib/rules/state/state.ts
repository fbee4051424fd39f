// The one function that turns facts into the state of every card and wave. Nothing stores a status.
import { groupBy, inOrder, unique } from "../lists.ts";
import { type Graph, graphOf } from "../plan/graph.ts";
import type { ParkForm } from "../review/park-form.ts";
import type { CardState, WaveState } from "../sets.ts";
import { chains, type Link } from "./chain.ts";
import { type ChainStatus, chainStatusOf, UNTRIED } from "./chain-status.ts";
import { type Candidate, type CheckpointState, checkpointState, holdsBack } from "./checkpoint.ts";
import type { Card, Facts, Passed, Receipt } from "./facts.ts";

export interface CardView {
  id: string;
  card: Card;
  wave: number | null;
  state: CardState;
  why: string;
  links: readonly Link[];
  /** It is running, or will be able to start without a person's help. */
  live: boolean;
  /** Its valid, unlanded receipt. */
  receipt?: Passed;
  /** Its receipt, when that was built on work which has since been replaced. */
  stale?: Passed;
  park?: ParkForm;
  /** The card at the root of what blocks it. */
  heldBy?: string;
}

export interface WaveView extends Candidate {
  state: WaveState;
  cards: CardView[];
  /** None of its cards can start or is running, and no earlier wave holds it back. */
  ended: boolean;
  checkpoint: CheckpointState;
}

export interface State {
  facts: Facts;
  graph: Graph;
  cards: Map<string, CardView>;
  waves: WaveView[];
  /** Cards that have records and no file. */
  deleted: string[];
  /** Done cards whose files have been deleted. Their receipts still count for their waves. */
  tidied: Pick<Receipt, "id" | "card" | "wave" | "fingerprint">[];
}

export const hasPassed = (view: CardView | undefined): boolean => view?.state === "done" || view?.receipt !== undefined;

const NO_LINKS: readonly Link[] = [];

/** Receipts whose foundations all still stand: each is landed, or valid itself and in no later wave. */
function soundReceipts(facts: Facts, graph: Graph, statuses: Map<string, ChainStatus>): Set<string> {
  const current = new Map<string, Passed>();
  for (const standing of statuses.values())
    if (standing.is === "passed") current.set(standing.receipt.id, standing.receipt);
  if (current.size === 0) return new Set();
  const sound = new Set(facts.records.landed.values());
  const waveOf = (id: string) => {
    const card = graph.cards.get(current.get(id)?.card ?? "");
    return card ? (card.draft ? Number.POSITIVE_INFINITY : (graph.waveOf(card) ?? 0)) : 0;
  };
  for (const id of inOrder(current.keys(), (id) => current.get(id)?.built_on ?? []).order) {
    if (current.get(id)?.built_on.every((below) => sound.has(below) && waveOf(below) <= waveOf(id))) sound.add(id);
  }
  return sound;
}

/** A card that is not among these is done or untried. */
function chainStatusesOf(facts: Facts, graph: Graph, links: Map<string, Link[]>): Map<string, ChainStatus> {
  const statuses = new Map<string, ChainStatus>();
  for (const [id, chain] of links) {
    const card = graph.cards.get(id);
    if (card) statuses.set(id, chainStatusOf(card, chain, facts.plan.defaults));
  }
  for (const id of links.keys()) {
    const is = statuses.get(id)?.is;
    if (is !== "abandoned") continue;
    for (const partner of graph.partners(id)) {
      if (statuses.get(partner)?.is !== "abandoned")
        statuses.set(partner, { is, why: `It is one unit with ${id}, which was abandoned.` });
    }
  }
  return statuses;
}

function tidiedCards({ records: { landed, landings, unsigned } }: Facts, { cards }: Graph): State["tidied"] {
  if ([...landed.keys()].every((card) => cards.has(card))) return [];
  const signed = landings.flatMap(({ wave, receipts }) => receipts.map((entry) => ({ ...entry, wave })));
  return [...new Map([...signed, ...unsigned].map((entry) => [entry.card, entry])).values()].flatMap(
    ({ card, wave, fingerprint }) => {
      const id = cards.has(card) ? undefined : landed.get(card);
      return id ? { id, card, wave, fingerprint } : [];
    },
  );
}

function waveState(cards: CardView[], signed: boolean): WaveState {
  const some = (state: CardState) => cards.some((view) => view.state === state);
  if (cards.every(({ state }) => state === "done" || state === "abandoned")) return signed ? "landed" : "staged";
  if (cards.some(({ live }) => live) || some("draft")) return "open";
  if (some("parked") || some("blocked") || some("running")) return "parked";
  return some("passed") ? "unmerged" : "staged";
}

export function deriveState(facts: Facts): State {
  const { plan, records } = facts;
  const signedWaves = records.landings.map(({ wave }) => wave);
  const graph = graphOf(plan, signedWaves);
  const links = chains(facts);
  const statuses = chainStatusesOf(facts, graph, links);
  const sound = soundReceipts(facts, graph, statuses);
  const unsigned = new Set(records.unsigned.filter(({ solo }) => !solo).map(({ card }) => card));
  const cards = new Map<string, CardView>();

  const isUnmet = (need: string) => !records.landed.has(need) && !hasPassed(cards.get(need));
  const isOutOfReach = (need: string) => isUnmet(need) && !cards.get(need)?.live;

  function viewOf(card: Card, wave: number | null, barrier: string | undefined): CardView {
    const { id } = card;
    const view: CardView = {
      id,
      card,
      wave,
      state: "done",
      why: "Its receipt is in base.",
      links: links.get(id) ?? NO_LINKS,
      live: false,
      heldBy: undefined,
    };
    if (records.landed.has(id)) return view;
    const standing = statuses.get(id) ?? UNTRIED;
    const is = (state: CardState, why: string, more?: Partial<CardView>) => {
      view.state = state;
      view.why = why;
      return Object.assign(view, more);
    };
    if (standing.is === "abandoned") return is("abandoned", standing.why);
    if (card.draft) return is("draft", "It is marked as a draft.");
    const worker = facts.workers.get(id);
    // A hung agent's card is an ordinary parked card.
    if (worker && !(worker.kind === "hung" && standing.is === "parked"))
      return is("running", worker.detail, { live: worker.kind !== "hung" });
    if (standing.is === "parked") return is("parked", standing.park.reason, { park: standing.park });
    if (standing.is === "passed") {
      const { receipt } = standing;
      if (!sound.has(receipt.id)) view.stale = receipt;
      else if (facts.staged.get(wave ?? 0)?.has(receipt.id))
        return is("staged", `It is in forge/wave-${wave}.`, { receipt });
      else return is("passed", "It passed, and waits for its merge.", { receipt });
    }
    const needs = graph.needsOf(card);
    const need = needs.find(isOutOfReach) ?? needs.find(isUnmet);
    if (need !== undefined) {
      const other = cards.get(need);
      const why = `It needs ${need}, which is ${other?.state ?? (graph.cards.has(need) ? "a draft" : "deleted")}.`;
      return is("blocked", why, { live: other?.live ?? false, heldBy: other?.heldBy ?? need });
    }
    if (barrier) return is("blocked", barrier, { live: true });
    const why =
      standing.is === "open"
        ? standing.why
        : "Work that it was built on has changed, so it will be replayed and checked again.";
    return is("ready", why, { live: true });
  }

  const waves: WaveView[] = [];
  const byWave = groupBy(graph.order, graph.waveOf);
  const tidied = tidiedCards(facts, graph);
  const tidiedIn = groupBy(tidied, ({ wave }) => wave);
  let barrier: string | undefined;
  let last: Candidate | undefined;
  for (const wave of unique([...byWave.keys(), ...tidiedIn.keys()]).sort(
    (a, b) => (a ?? Number.POSITIVE_INFINITY) - (b ?? Number.POSITIVE_INFINITY),
  )) {
    const views = (byWave.get(wave) ?? []).map((card) => {
      const view = viewOf(card, wave, barrier);
      cards.set(card.id, view);
      return view;
    });
    if (wave === null) continue;
    const state = waveState(views, !views.some(({ id }) => unsigned.has(id)));
    const receipts = views
      .map(({ id, receipt }) => receipt?.id ?? records.landed.get(id))
      .filter((id) => id !== undefined)
      .concat(tidiedIn.get(wave)?.map(({ id }) => id) ?? []);
    const below = last;
    if (receipts.length > 0) last = { wave, receipts, below };
    if (views.length === 0) continue;
    const checked = state === "landed" && (signedWaves.includes(wave) || receipts.length === 0);
    const checkpoint = checked ? "none" : checkpointState(facts, { wave, receipts, below });
    const busy = views.some(({ live }) => live);
    waves.push({ wave, state, cards: views, ended: !busy && !barrier, receipts, below, checkpoint });
    if (busy) barrier ??= `Wave ${wave} has not ended.`;
    else if (holdsBack({ checkpoint })) barrier ??= `The checkpoint of wave ${wave} has not passed.`;
  }
  return { facts, graph, cards, waves, tidied, deleted: [...links.keys()].filter((id) => !graph.cards.has(id)) };
}
