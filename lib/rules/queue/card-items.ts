// What single cards wait for.
import { groupBy } from "../lists.ts";
import { globFault } from "../plan/glob-syntax.ts";
import { isLockFile } from "../plan/manifests.ts";
import { matchesAny, outOfScope } from "../plan/scope.ts";
import type { ParkForm } from "../review/park-form.ts";
import { optionCommand } from "../review/park-form.ts";
import { heads } from "../state/chain.ts";
import type { Worker } from "../state/facts.ts";
import { cardIn } from "../state/find.ts";
import { isWhole } from "../state/stack.ts";
import { whyNotStartable } from "../state/startable.ts";
import type { CardView, State } from "../state/state.ts";
import { unsignedInBase, withoutWorker } from "../state/state.ts";
import { shellQuote } from "../text.ts";
import type { CardItem, CheckoutFacts, Offer, Word } from "./item.ts";
import { runRoute } from "./item.ts";

/** The words that a card takes in its present state. */
export function wordsFor(view: CardView): Word[] {
  if (view.park) return ["redo", "unblock", "abandon", "override", "defer"];
  if (view.receipt) return ["revise", "defer", "redo", "abandon"];
  return view.state === "abandoned" || view.wave === null ? ["redo", "abandon"] : ["defer", "redo", "abandon"];
}

function about(view: CardView) {
  const follows = heads(view.links).map(({ id }) => id);
  return { id: view.id, view, words: wordsFor(view), follows, feature: view.card.feature };
}

/** The wave has passed work, and nothing is left in it that could still pass by itself. */
function waitsToLand(state: State, wave: number | null): boolean {
  const view = state.waves.find((other) => other.wave === wave);
  if (!view || view.cards.some(({ live }) => live)) return false;
  const unsigned = unsignedInBase(state).map(({ card }) => card);
  return view.cards.some((card) => isWhole(state, card) || unsigned.includes(card.id));
}

/** The paths outside `allow` that the card's last round changed, if allowing them would be enough. */
function allowablePaths({ facts }: State, { card }: CardView, park: ParkForm): string[] {
  const paths = park.cause === "scope" || park.cause === "neighbour" ? (park.rounds.at(-1)?.paths ?? []) : [];
  const scope = { allow: ["**"], forbid: card.forbid, protect: facts.plan.config.protect };
  return paths.some((path) => outOfScope(path, scope) || globFault(path)) ? [] : paths;
}

function offersFor(state: State, view: CardView, park: ParkForm): Offer[] {
  const offers: Offer[] = park.options.map((option) => ({
    kind: "recorded",
    ...option,
    command: optionCommand(park, option),
  }));
  const nextLetter = () => "ABCDE".charAt(offers.length);
  const paths = allowablePaths(state, view, park);
  if (paths.length > 0) {
    const flags = paths.map((path) => `--allow ${shellQuote(path)}`).join(" ");
    const command = `forge answer ${view.id} unblock ${flags}`;
    offers.push({ kind: "allow", id: nextLetter(), answer: "unblock", paths, command });
  }
  if (view.wave !== null && waitsToLand(state, view.wave)) {
    const command = `forge answer ${view.id} defer`;
    offers.push({ kind: "defer", id: nextLetter(), answer: "defer", wave: view.wave, command });
  }
  return offers;
}

export function parkedItem(state: State, view: CardView, park: ParkForm, blocks: string[] = []): CardItem {
  const offers = offersFor(state, view, park);
  // A lock file changes because its manifest did, so allowing it is nearly always what the person meant.
  const lockFiles = offers.find((offer) => offer.kind === "allow" && offer.paths.every(isLockFile));
  const recommended = lockFiles?.id ?? park.recommended;
  return { kind: "parked", ...about(view), park, offers, recommended, blocks, route: lockFiles?.command ?? park.route };
}

/** Whether the card that a person has started keeps other work waiting, or has been overtaken by it. */
function isInTheWay(state: State, view: CardView): boolean {
  const others = [...state.cards.values()].filter(({ id }) => id !== view.id);
  if (others.some(({ state: is, reason }) => is === "blocked" && "card" in reason && reason.card === view.id))
    return true;
  if (withoutWorker(state, view.id).cards.get(view.id)?.state !== "ready") return true;
  const siblings = others.filter(({ wave }) => wave === view.wave);
  if (
    siblings.some(
      ({ state: is, reason }) => is === "ready" || (reason.kind === "worker" && reason.worker.kind === "run"),
    )
  )
    return false;
  return siblings.some(({ receipt }) => receipt) || others.some(({ reason }) => reason.kind === "wave-open");
}

/** Work that has changed is judged. Otherwise the card goes back, with the work saved, so that it holds nobody up. */
function startedRoute(state: State, { id }: CardView, checkout: CheckoutFacts, inCheckout: boolean): string {
  const idle = withoutWorker(state, id);
  const canFinish = !whyNotStartable(idle, cardIn(idle, id), { hasTurn: true, inCheckout });
  return canFinish && checkout.unjudged.has(id) ? `forge finish ${id}` : `forge answer ${id} redo`;
}

function heldRoute(state: State, view: CardView, worker: Worker, checkout: CheckoutFacts): string | undefined {
  switch (worker.kind) {
    case "hung":
      return `forge answer ${view.id} redo --end-agent`;
    case "stale-claim":
      return `forge unlock --card ${view.id}`;
    case "ahead":
      return `git pull --rebase ${shellQuote(worker.remote)} ${shellQuote(worker.branch)}`;
    case "person":
      return isInTheWay(state, view) ? startedRoute(state, view, checkout, worker.folder === undefined) : undefined;
    default:
      return undefined;
  }
}

/** What keeps a passed card from landing as it is. */
export function faultItem(state: State, view: CardView, checkout: CheckoutFacts): CardItem | undefined {
  const { id, receipt, wave } = view;
  if (!receipt) return undefined;
  const { protect } = state.facts.plan.config;
  if (checkout.amended.has(id) || receipt.files.some((path) => matchesAny(path, protect)))
    return { kind: "altered", ...about(view), route: `forge answer ${id} redo` };
  const paths = checkout.conflicts.get(id);
  if (!paths) return undefined;
  const route = runRoute(state, wave) ?? `forge answer ${id} revise --why 'Resolve the conflict.'`;
  return { kind: "conflict", ...about(view), paths, route };
}

export function cardItems(state: State, checkout: CheckoutFacts): CardItem[] {
  const views = [...state.cards.values()].filter(({ state: is }) => is !== "done" && is !== "ready");
  const outOfReach = views.filter(({ state: is, live }) => is === "blocked" && !live);
  const blockedBy = groupBy(outOfReach, ({ heldBy }) => heldBy);

  return views.flatMap((view): CardItem | [] => {
    const { id, park, reason } = view;
    if (park)
      return parkedItem(
        state,
        view,
        park,
        blockedBy.get(id)?.map((blocked) => blocked.id),
      );
    if (reason.kind === "worker") {
      const route = heldRoute(state, view, reason.worker, checkout);
      return route ? { kind: "held", ...about(view), worker: reason.worker, route } : [];
    }
    if (view.state === "draft")
      return waitsToLand(state, view.wave) ? { kind: "draft", ...about(view), route: `forge answer ${id} defer` } : [];
    if (view.state !== "blocked" || view.live) return [];
    const root = state.cards.get(view.heldBy ?? "");
    // The root has an entry of its own.
    if (root?.state === "parked" || root?.state === "running") return [];
    const isUnwritten = root?.state === "draft" || (!root && state.graph.cards.has(view.heldBy ?? ""));
    if (isUnwritten && !waitsToLand(state, view.wave)) return [];
    return { kind: "stranded", ...about(view), route: `forge answer ${id} ${isUnwritten ? "defer" : "abandon"}` };
  });
}
