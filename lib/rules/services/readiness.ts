// How far a repository has earned autonomy. It is computed from its records, and never set.
import type { Round, Tally } from "../generated/formats.ts";
import { groupBy, sum } from "../lists.ts";
import type { Receipt, Records } from "../state/facts.ts";
import { byText } from "../text.ts";

const AGENT_CARDS = 20;
const WINDOWS = 3;
const WINDOW_CARDS = 30;
const NO_TOUCH = 0.9;

/** The demo's scripted agent has this as its model. Its cards earn nothing. */
const DEMO_AGENT = "scripted-demo";

export interface Requirement {
  level: number;
  name: string;
  ok: boolean;
  figure: string;
}

interface Closed {
  at: string;
  byAgent: boolean;
  touched: boolean;
  reverted: boolean;
  skipped: boolean;
  tally?: Tally;
}

/** Every landing of a card, and every abandonment after an attempt, oldest first. */
function closedCards(records: Records, receipts: readonly Receipt[]): Closed[] {
  const byCard = new Map(receipts.map((receipt) => [receipt.card, receipt]));
  const touched = new Set([...records.parks.map(({ card }) => card), ...records.answers.map(({ to }) => to)]);
  const landings = records.landings.flatMap(({ at, receipts: signed }) => signed.map((entry) => ({ at, ...entry })));
  const replaced = new Set(receipts.flatMap(({ follows }) => follows));
  const landed = landings.map(({ at, card, receipt: id }): Closed => {
    const receipt = replaced.has(id) ? undefined : byCard.get(card);
    const { engineer = "human", reviewer, manager } = receipt?.by ?? {};
    const skipped =
      receipt?.override !== undefined ||
      [reviewer, manager].some((name) => name === "human" || name?.endsWith(DEMO_AGENT));
    const byAgent = engineer !== "human" && !engineer.endsWith(DEMO_AGENT);
    return {
      at,
      byAgent,
      touched: touched.has(card) || receipt?.by.engineer === "human",
      reverted: !receipt,
      skipped,
      tally: receipt?.tally,
    };
  });
  const parks = groupBy(records.parks, ({ card }) => card);
  const abandons = new Map(
    records.answers
      .filter(({ answer, to }) => answer === "abandon" && parks.has(to) && !byCard.has(to))
      .map((answer) => [answer.to, answer]),
  );
  const abandoned = [...abandons.values()].map(({ to, at }): Closed => {
    const last = parks
      .get(to)
      ?.toSorted((a, b) => a.follows.length - b.follows.length)
      .at(-1);
    return {
      at: at ?? last?.at ?? "",
      byAgent: false,
      touched: true,
      reverted: false,
      skipped: false,
      tally: last?.tally,
    };
  });
  return [...landed, ...abandoned].sort((a, b) => byText(a.at, b.at));
}

const CHECKS: Record<string, (round: Round) => boolean> = {
  "scope verifier": ({ outcome }) => outcome === "scope" || outcome === "no-change",
  commands: ({ outcome }) => outcome === "checks",
  reviewer: ({ outcome }) => outcome === "review",
  manager: ({ outcome, detail }) => outcome === "passed" && detail.startsWith("The manager:"),
};

const percent = (share: number) => `${Math.floor(share * 100)}%`;
const shareOf = (cards: readonly Closed[]) => cards.filter(({ touched }) => !touched).length / cards.length;

function windowRequirements(closed: readonly Closed[]): Requirement[] {
  const recent = closed.slice(-WINDOWS * WINDOW_CARDS);
  const shares = Array.from({ length: Math.floor(recent.length / WINDOW_CARDS) }, (_, index) =>
    shareOf(recent.slice(index * WINDOW_CARDS, (index + 1) * WINDOW_CARDS)),
  );
  const none = (name: string, noun: string, has: (card: Closed) => boolean) => {
    const found = recent.filter(has).length;
    return { level: 4, name, ok: found === 0, figure: `${found} of the last ${recent.length} cards ${noun}` };
  };
  return [
    {
      level: 4,
      name: "three windows of 30 cards",
      ok: shares.length === WINDOWS,
      figure: `${recent.length} of ${WINDOWS * WINDOW_CARDS} cards closed`,
    },
    {
      level: 4,
      name: "90% no-touch in each window",
      ok: shares.length > 0 && shares.every((share) => share >= NO_TOUCH),
      figure: shares.map(percent).join(", ") || "no whole window yet",
    },
    none("no revert", "reverted", ({ reverted }) => reverted),
    none(
      "a known cost for every card",
      "of unknown cost",
      ({ tally, reverted }) => !reverted && tally?.unpriced_calls !== 0,
    ),
    none("no skipped step", "overridden or without an agent's review", ({ skipped }) => skipped),
  ];
}

const tallied = (keys: readonly string[]) =>
  Object.fromEntries([...groupBy(keys, (key) => key)].map(([key, all]) => [key, all.length]));
const mean = (values: readonly number[]) =>
  values.length > 0 ? Number((sum(values) / values.length).toFixed(4)) : null;

export function readinessOf(records: Records, receipts: readonly Receipt[]) {
  const closed = closedCards(records, receipts);
  const rounds = [...receipts, ...records.parks, ...records.retries].flatMap((record) => record.rounds);
  const idle = Object.entries(CHECKS)
    .filter(([, refused]) => !rounds.some(refused))
    .map(([name]) => name);
  const byAgents = closed.filter(({ byAgent }) => byAgent).length;
  const conditions: Requirement[] = [
    {
      level: 1,
      name: "a wave has landed",
      ok: records.landings.length > 0,
      figure: `${records.landings.length} landed`,
    },
    {
      level: 2,
      name: "20 cards landed by an agent",
      ok: byAgents >= AGENT_CARDS,
      figure: `${byAgents} of ${AGENT_CARDS}`,
    },
    {
      level: 3,
      name: "every check has refused something",
      ok: idle.length === 0,
      figure: idle.length > 0 ? `not yet: ${idle.join(", ")}` : "all four have",
    },
    ...windowRequirements(closed),
  ];
  const level = (conditions.find(({ ok }) => !ok)?.level ?? 5) - 1;
  const tallies = closed.flatMap(({ tally }) => tally ?? []);
  const priced = tallies.filter(({ unpriced_calls }) => unpriced_calls === 0);
  return {
    level,
    conditions,
    lacks: conditions
      .filter((one) => one.level === level + 1 && !one.ok)
      .map(({ name, figure }) => `${name} (${figure})`),
    closed: closed.length,
    no_touch_share: closed.length > 0 ? Number(shareOf(closed).toFixed(4)) : null,
    reverts: closed.filter(({ reverted }) => reverted).length,
    escalations: {
      by_cause: tallied(records.parks.map(({ cause }) => cause)),
      by_station: tallied(records.parks.map(({ station }) => station)),
    },
    extra_rounds: sum(tallies.map(({ extra_rounds }) => extra_rounds)),
    usd_per_card: mean(priced.map(({ usd }) => usd)),
    cards_of_unknown_cost: tallies.length - priced.length,
    seconds_per_card: mean(tallies.map(({ seconds }) => seconds)),
  };
}

export type Readiness = ReturnType<typeof readinessOf>;

/** The share is never shown without the reverts: alone, it would reward waving work through. */
export function noTouchLine({ no_touch_share, reverts, closed }: Readiness): string {
  const share =
    no_touch_share === null
      ? "No card has closed yet"
      : `${percent(no_touch_share)} of ${closed} cards closed with no touch`;
  return `${share}, ${reverts} reverted`;
}
