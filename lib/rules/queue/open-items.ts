// All that needs a person, each with a command that leads on.
import { waveId } from "../state/checkpoint.ts";
import type { Receipt } from "../state/facts.ts";
import { cardIn } from "../state/find.ts";
import { readyCards, whyNotStartable } from "../state/startable.ts";
import type { State } from "../state/state.ts";
import { cardsWithoutWave, unsignedInBase, withoutWorker } from "../state/state.ts";
import { cardItems } from "./card-items.ts";
import type { Alert, CheckoutFacts, OpenItem } from "./item.ts";
import { NO_ANSWER, RECORDS_ONLY, runRoute } from "./item.ts";
import { planningItems } from "./planning-items.ts";
import { waveItems } from "./wave-items.ts";

/** A receipt in base no longer holds once its card is edited, deleted or answered, or what it was built on is gone. */
function isVoid({ cards, facts }: State, { id, card, fingerprint, built_on }: Receipt): boolean {
  const { answers, parks, retries, landed } = facts.records;
  const inBase = new Set(landed.values());
  const later = [...answers.filter(({ answer }) => answer !== "defer"), ...parks, ...retries];
  return (
    cards.get(card)?.card.fingerprint !== fingerprint ||
    later.some(({ follows }) => follows.includes(id)) ||
    !built_on.every((below) => inBase.has(below))
  );
}

function gatedRoute(state: State, id: string, checkout: CheckoutFacts): string {
  const idle = withoutWorker(state, id);
  if (whyNotStartable(idle, cardIn(idle, id), { inCheckout: true })) return `forge answer ${id} redo`;
  return checkout.gateCommands.get(id) ?? `forge gate ${id} --recheck`;
}

/** Any of these answers takes the card's work out of base first. */
function takeBackRoute({ cards }: State, id: string): string {
  const view = cards.get(id);
  if (view?.park) return view.park.route;
  return `forge answer ${id} ${!view || view.state === "abandoned" ? "abandon" : "redo"}`;
}

/** Work in base that no sign-off could make good. */
function spoilers(state: State, checkout: CheckoutFacts): Alert[] {
  const parked = state.facts.records.markers.map((id): Alert => {
    const commit = checkout.parkedWork.get(id);
    return { kind: "parked-work", id, commit, route: takeBackRoute(state, id), ...NO_ANSWER };
  });
  const voided = unsignedInBase(state)
    .filter((receipt) => isVoid(state, receipt))
    .map(({ card: id }): Alert => {
      return { kind: "unsigned", id, cards: [id], isVoid: true, route: takeBackRoute(state, id), ...NO_ANSWER };
    });
  return [...parked, ...voided];
}

/** Valid work that reached base by hand is signed off with its wave, so its route is whatever that wave waits for. */
function unsignedAlerts(state: State, others: readonly OpenItem[]): Alert[] {
  const cards = unsignedInBase(state).flatMap((receipt) => (isVoid(state, receipt) ? [] : receipt.card));
  const [id] = cards;
  if (id === undefined) return [];
  const wave = state.cards.get(id)?.wave ?? 0;
  const next = others.find((item) => "view" in item && item.kind !== "goal" && (item.view.wave ?? wave) <= wave);
  const run = readyCards(state).length > 0 && runRoute(state, null);
  const route = next?.route ?? (run || takeBackRoute(state, id));
  return [{ kind: "unsigned", id, cards, isVoid: false, route, ...NO_ANSWER }];
}

function checkoutAlerts(state: State, checkout: CheckoutFacts): Alert[] {
  const alerts: Alert[] = [];
  const { staleLock } = checkout;
  if (staleLock) alerts.push({ kind: "stale-lock", id: "lock", text: staleLock, route: "forge unlock", ...NO_ANSWER });
  const hasWorkLeft = [...state.cards.values()].some(({ live, state: is }) => live || is === "passed");
  if (checkout.outage && hasWorkLeft) alerts.push({ kind: "outage", id: "outage", ...checkout.outage, ...NO_ANSWER });
  const cards = state.facts.plan.config.team ? cardsWithoutWave(state).map(({ id }) => id) : [];
  if (cards.length > 0) alerts.push({ kind: "no-wave", id: "waves", cards, route: "forge plan waves", ...NO_ANSWER });
  for (const wave of checkout.foreignStaging)
    alerts.push({ kind: "foreign-staging", id: waveId(wave), wave, route: "forge merge --all", ...NO_ANSWER });
  for (const [id, worker] of state.facts.workers) {
    if (worker.kind !== "gated" || state.cards.get(id)?.state !== "running") continue;
    alerts.push({ kind: "gated", id, worker, route: gatedRoute(state, id, checkout), ...NO_ANSWER });
  }
  return alerts;
}

/** Without the flag, a run that is offered as a route would refuse to start. */
const onRedBase = (item: OpenItem): OpenItem => ({
  ...item,
  route: item.route.replace(/(?<=^|\|\| )forge run auto( --wave \d+)?$/, "$& --red-base"),
});

export function openItems(state: State, checkout: CheckoutFacts = RECORDS_ONLY): OpenItem[] {
  const spoilt = spoilers(state, checkout);
  const items = [
    ...cardItems(state, checkout),
    ...planningItems(state),
    ...waveItems(state, checkout, spoilt.length > 0),
  ];
  const unsigned = spoilt.length > 0 ? [] : unsignedAlerts(state, items);
  const all = [...checkoutAlerts(state, checkout), ...spoilt, ...unsigned, ...items];
  return checkout.baseIsRed ? all.map(onRedBase) : all;
}

/** For views that show the alerts without their routes, and so need to ask git nothing. */
export function alertsOf(state: State, staleLock?: string): Alert[] {
  const checkout = { ...RECORDS_ONLY, staleLock };
  const unsigned = unsignedInBase(state).length > 0 ? unsignedAlerts(state, []) : [];
  return [...checkoutAlerts(state, checkout), ...spoilers(state, checkout), ...unsigned];
}
