// The schedule that a run would follow if every card passed, and all took equally long.

import type { Stop } from "../generated/formats.ts";
import { groupBy } from "../lists.ts";
import { namedFiles } from "../plan/named-files.ts";
import { isOver } from "../state/checkpoint.ts";
import type { Card } from "../state/facts.ts";
import type { State, WaveView } from "../state/state.ts";
import { deriveState } from "../state/state.ts";
import { checkpointStop, decideSteps, type RunView } from "./schedule.ts";

export interface Forecast {
  /** Each turn's cards run at the same time. */
  turns: { wave: number; cards: string[] }[];
  stop: Stop | null;
  /** What keeps slots idle. */
  holdUps: HoldUp[];
  /** There are more turns than are shown. */
  cut: boolean;
}

export type HoldUp =
  | { kind: "file"; path: string; cards: string[] }
  /** The next wave has cards that need nothing of this one. */
  | { kind: "barrier"; wave: number; idle: number }
  | { kind: "chain"; cards: string[] };

const MOST_TURNS = 200;

function longestChain({ graph, cards }: State): string[] {
  const before = new Map<string, { length: number; need?: string }>();
  for (const card of graph.order.filter(({ id }) => cards.get(id)?.live)) {
    const [need] = card.needs.toSorted((a, b) => (before.get(b)?.length ?? 0) - (before.get(a)?.length ?? 0));
    const length = before.get(need ?? "")?.length ?? 0;
    before.set(card.id, { length: length + 1, need: length > 0 ? need : undefined });
  }
  const chain: string[] = [];
  const [last] = [...before].reduce((best, one) => (one[1].length > best[1].length ? one : best), ["", { length: 0 }]);
  for (let id: string | undefined = last; id; id = before.get(id)?.need) chain.push(id);
  return chain.reverse();
}

/** Each of these alone makes the night longer than the slots would. */
function holdUpsOf(state: State, turns: Forecast["turns"]): HoldUp[] {
  const { parallel } = state.facts.plan.config;
  const scheduled = turns.flatMap(({ cards }) => cards.flatMap((id) => state.cards.get(id) ?? []));
  const fewestTurns = Math.ceil(scheduled.length / parallel);
  if (turns.length <= fewestTurns) return [];

  const byWave = groupBy(scheduled, ({ wave }) => wave);
  const files = [...byWave.values()].flatMap((views) => {
    const named = groupBy(
      views.flatMap(({ id, card }) => namedFiles(card).map((path) => ({ id, path }))),
      ({ path }) => path,
    );
    const shared = [...named].filter(([, all]) => all.length > Math.ceil(views.length / parallel));
    return shared.map(([path, all]): HoldUp => ({ kind: "file", path, cards: all.map(({ id }) => id) }));
  });
  const barriers = turns.flatMap(({ wave, cards }, index): HoldUp | [] => {
    const next = turns[index + 1];
    const isFree = (id: string) => !state.cards.get(id)?.card.needs.some((need) => cards.includes(need));
    const idle = parallel - cards.length;
    return next && next.wave !== wave && idle > 0 && next.cards.some(isFree) ? { kind: "barrier", wave, idle } : [];
  });
  const chain = longestChain(state);
  return [...files, ...barriers, ...(chain.length > fewestTurns ? [{ kind: "chain" as const, cards: chain }] : [])];
}

/** The turns of one wave, as the schedule gives them. Only cards that are still to do take part, which keeps a large plan quick. */
function* turnsOf(now: State, wave: WaveView, only: RunView["only"]): Generator<string[]> {
  const { plan, records } = now.facts;
  const none = new Set<string>();
  const run = { active: none, staging: none, skipped: none, closed: none, parallel: plan.config.parallel, only };
  const duties = { merges: false, works: true, closes: false, halted: false };
  const noRecords = {
    ...records,
    landed: new Map(),
    landings: [],
    unsigned: [],
    reverted: [],
    parks: [],
    retries: [],
    answers: [],
  };
  const running = [...now.cards.values()].filter(({ state }) => state === "running");
  const workers = new Map([...now.facts.workers].filter(([id]) => running.some((view) => view.id === id)));
  let left = wave.cards.filter(({ live, state }) => live && state !== "running");
  while (left.length > 0) {
    const open = new Set([...left, ...running].map(({ id }) => id));
    const cards = [...left, ...running].map(({ card, wave: number }): Card => {
      const needs = now.graph.needsOf(card).filter((need) => open.has(need));
      return { ...card, kind: "change", wave: number ?? undefined, needs };
    });
    const state = deriveState({
      plan: { ...plan, cards, waves: new Map(), answers: [] },
      records: noRecords,
      passed: [],
      workers,
    });
    const turn = decideSteps(state, { ...run, ...duties }).flatMap((step) => (step.kind === "work" ? step.card : []));
    if (turn.length === 0) return;
    yield turn;
    left = left.filter(({ id }) => !turn.includes(id));
  }
}

export function forecast(now: State, only: RunView["only"]): Forecast {
  const turns: Forecast["turns"] = [];
  const ended = (stop: Stop | null, cut = false) => ({ turns, stop, cut, holdUps: holdUpsOf(now, turns) });
  let hasNewWork = false;
  for (const view of now.waves.filter((wave) => !isOver(wave))) {
    let done = 0;
    for (const cards of turnsOf(now, view, only)) {
      if (turns.length === MOST_TURNS) return ended(null, true);
      turns.push({ wave: view.wave, cards });
      done += cards.length;
    }
    hasNewWork ||= done > 0;
    const hasEnded = done === view.cards.filter(({ live }) => live).length;
    if (!hasEnded || (only?.wave ?? view.wave) < view.wave) return ended(null);
    // An automatic checkpoint is taken to pass. A manual one has to be answered again once there is new work under it.
    const isManual = now.facts.plan.waves.get(view.wave)?.checkpoint?.manual !== undefined;
    const stop = isManual && checkpointStop(now, hasNewWork ? { ...view, checkpoint: "waiting" } : view);
    if (stop) return ended(stop);
  }
  return ended(null);
}
