// The one function that turns facts into the state of every card and wave. Nothing stores a status.
import { groupBy, inOrder, unique } from "../lists.ts";
import { type Graph, graphOf } from "../plan/graph.ts";
import { sharedFile } from "../plan/named-files.ts";
import type { ParkForm } from "../review/park-form.ts";
import type { CardState, WaveState } from "../sets.ts";
import { chains, hasMovedOn, type Link } from "./chain.ts";
import { type ChainStatus, chainStatusOf, UNTRIED } from "./chain-status.ts";
import { type Candidate, type CheckpointState, checkpointState, holdsBack } from "./checkpoint.ts";
import type { Card, Facts, Passed, Receipt, Worker } from "./facts.ts";
import type { Reason } from "./reason.ts";

export interface CardView {
  id: string;
  card: Card;
  wave: number | null;
  state: CardState;
  reason: Reason;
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
  /** The records of each card that is not done, whether or not the card has a file. */
  chains: ReadonlyMap<string, readonly Link[]>;
  /** Cards that have records and no file. */
  deleted: string[];
  /** Done cards whose files have been deleted. Their receipts still count for their waves. */
  tidied: Pick<Receipt, "id" | "card" | "wave" | "fingerprint">[];
}

export const hasPassed = (view: CardView | undefined): boolean => view?.state === "done" || view?.receipt !== undefined;

const NO_LINKS: readonly Link[] = [];

/** Receipts whose foundations all still stand: each is landed, or valid itself and in no later wave. So are their cards' needs. */
function soundReceipts(facts: Facts, graph: Graph, statuses: Map<string, ChainStatus>): Set<string> {
  const current = new Map<string, Passed>();
  for (const standing of statuses.values())
    if (standing.is === "passed") current.set(standing.receipt.id, standing.receipt);
  if (current.size === 0) return new Set();
  const sound = new Set(facts.records.landed.values());
  const waveOf = (id: string) => {
    const card = graph.cards.get(current.get(id)?.card ?? "");
    if (!card) return 0;
    return card.draft ? Number.POSITIVE_INFINITY : (graph.waveOf(card) ?? 0);
  };
  const byCard = new Map([...current.values()].map(({ card, id }) => [card, id]));
  function restsOn(id: string): string[] {
    const receipt = current.get(id);
    const card = receipt && graph.cards.get(receipt.card);
    if (!card) return [];
    const needs = graph.needsOf(card).map((need) => facts.records.landed.get(need) ?? byCard.get(need) ?? need);
    return [...receipt.built_on, ...needs];
  }
  for (const id of inOrder(current.keys(), restsOn).order) {
    if (current.has(id) && restsOn(id).every((below) => sound.has(below) && waveOf(below) <= waveOf(id))) sound.add(id);
  }
  return sound;
}

/** A card that is not among these is done or untried. */
function chainStatusesOf(facts: Facts, graph: Graph, links: Map<string, Link[]>): Map<string, ChainStatus> {
  const statuses = new Map<string, ChainStatus>();
  for (const [id, chain] of links) {
    const card = graph.cards.get(id);
    if (card) statuses.set(id, chainStatusOf(card, chain, facts));
  }
  for (const id of links.keys()) {
    const is = statuses.get(id)?.is;
    if (is !== "abandoned") continue;
    for (const partner of graph.partners(id)) {
      if (statuses.get(partner)?.is !== "abandoned")
        statuses.set(partner, { is, reason: { kind: "partner-abandoned", card: id } });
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

/** The workers that still hold their cards. */
function activeWorkers(facts: Facts, links: State["chains"], statuses: Map<string, ChainStatus>): Map<string, Worker> {
  const holds = ([id, worker]: [string, Worker]) => {
    const is = statuses.get(id)?.is;
    if (facts.records.landed.has(id) || is === "abandoned") return false;
    // A hung agent's card is an ordinary parked card.
    if (worker.kind === "hung") return is !== "parked";
    // An answer or a receipt that came after a person began has ended their turn.
    return !(worker.kind === "person" && worker.knows && hasMovedOn(links.get(id) ?? [], worker.knows));
  };
  return new Map([...facts.workers].filter(holds));
}

/** A card waits for a running one that names the same file, unless that one is in a later wave, and so lands after it. */
function sameFileAsRunning(card: Card, running: readonly Card[], graph: Graph): Reason | undefined {
  for (const other of running) {
    const path = sharedFile(other, card);
    if (path && (graph.waveOf(other) ?? 0) <= (graph.waveOf(card) ?? 0))
      return { kind: "same-file", card: other.id, path };
  }
  return undefined;
}

const LANDED: Reason = { kind: "landed" };

export function deriveState(facts: Facts): State {
  const { records } = facts;
  const signedWaves = records.landings.map(({ wave }) => wave);
  const graph = graphOf(facts);
  const links = chains(facts);
  const statuses = chainStatusesOf(facts, graph, links);
  const sound = soundReceipts(facts, graph, statuses);
  const merged = new Set(records.merges.map(({ receipt }) => receipt));
  const unsigned = new Set(records.unsigned.filter(({ solo }) => !solo).map(({ card }) => card));
  const workers = activeWorkers(facts, links, statuses);
  const running = [...workers].flatMap(([id, { kind }]) => (kind !== "hung" && graph.cards.get(id)) || []);
  const cards = new Map<string, CardView>();

  const isUnmet = (need: string) => !records.landed.has(need) && !hasPassed(cards.get(need));
  const isOutOfReach = (need: string) => isUnmet(need) && !cards.get(need)?.live;

  /** The first state that applies, in the order of `CARD_STATES`. */
  function viewOf(card: Card, wave: number | null, barrier: Reason | undefined): CardView {
    const { id } = card;
    const view: CardView = {
      id,
      card,
      wave,
      state: "done",
      reason: LANDED,
      links: links.get(id) ?? NO_LINKS,
      live: false,
      heldBy: undefined,
    };
    if (records.landed.has(id)) return view;
    const is = (state: CardState, reason: Reason, more?: Partial<CardView>) => {
      view.state = state;
      view.reason = reason;
      return Object.assign(view, more);
    };
    const status = statuses.get(id) ?? UNTRIED;
    if (status.is === "abandoned") return is("abandoned", status.reason);
    if (card.draft) return is("draft", { kind: "draft" });
    const worker = workers.get(id);
    if (worker) return is("running", { kind: "worker", worker }, { live: worker.kind !== "hung" });
    if (status.is === "parked")
      return is("parked", { kind: "parked", text: status.park.reason }, { park: status.park });
    if (status.is === "passed") {
      const { receipt } = status;
      if (!sound.has(receipt.id)) view.stale = receipt;
      else if (merged.has(receipt.id)) return is("staged", { kind: "staged", wave: wave ?? 0 }, { receipt });
      else return is("passed", { kind: "passed" }, { receipt });
    }
    const needs = graph.needsOf(card);
    const need = needs.find(isOutOfReach) ?? needs.find(isUnmet);
    if (need !== undefined) {
      const other = cards.get(need);
      const state = other?.state ?? (graph.cards.has(need) ? "draft" : "deleted");
      const more = { live: other?.live ?? false, heldBy: other?.heldBy ?? need };
      return is("blocked", { kind: "needs", card: need, state }, more);
    }
    const waitsFor = barrier ?? sameFileAsRunning(card, running, graph);
    if (waitsFor) return is("blocked", waitsFor, { live: true });
    return is("ready", status.is === "passed" ? { kind: "foundation-changed" } : status.reason, { live: true });
  }

  const waves: WaveView[] = [];
  const byWave = groupBy(graph.order, graph.waveOf);
  const tidied = tidiedCards(facts, graph);
  const tidiedIn = groupBy(tidied, ({ wave }) => wave);
  let barrier: Reason | undefined;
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
    if (busy) barrier ??= { kind: "wave-open", wave };
    else if (holdsBack({ checkpoint })) barrier ??= { kind: "checkpoint", wave };
  }
  const deleted = [...links.keys()].filter((id) => !graph.cards.has(id));
  return { facts, graph, cards, waves, chains: links, tidied, deleted };
}

/** The state as it would be if nobody had this card in hand. */
export function withoutWorker(state: State, id: string): State {
  const { facts } = state;
  if (!facts.workers.has(id)) return state;
  return deriveState({ ...facts, workers: new Map([...facts.workers].filter(([card]) => card !== id)) });
}

/** The cards whose wave is not written down, and so shifts whenever a later one is added. An abandoned one matters only as a need. */
export function cardsWithoutWave({ cards }: State): CardView[] {
  const loose = [...cards.values()].filter(
    ({ card, state }) => card.wave === undefined && state !== "done" && state !== "draft",
  );
  const needed = new Set(loose.flatMap(({ card }) => card.needs));
  return loose.filter(({ id, state }) => state !== "abandoned" || needed.has(id));
}

/** The receipts that reached base by hand, and that neither a landing nor their author's own commit has signed off. */
export const unsignedInBase = ({ facts }: Pick<State, "facts">): Receipt[] =>
  facts.records.unsigned.filter(({ solo }) => !solo);
