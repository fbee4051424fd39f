// What a run does next. The run's loop and the dry run both ask this one function.

import type { Stop } from "../generated/formats.ts";
import { sharedFile } from "../plan/named-files.ts";
import { canOverlap } from "../plan/scope.ts";
import { holdsBack, isOver, judgedIds } from "../state/checkpoint.ts";
import { returnsOf } from "../state/history.ts";
import { isMergeable, isWhole } from "../state/stack.ts";
import { readyCards } from "../state/startable.ts";
import type { CardView, State, WaveView } from "../state/state.ts";

export interface RunView {
  /** The cards that this run is working on, and those that it is staging. Only the former take a slot. */
  active: ReadonlySet<string>;
  staging: ReadonlySet<string>;
  /** Cards that this run will not touch again, such as a merge that a person declined. */
  skipped: ReadonlySet<string>;
  /** Waves whose end this run has dealt with, by `closingKey`. */
  closed: ReadonlySet<string>;
  parallel: number;
  /** Whether the run itself moves passed cards into staging. */
  merges: boolean;
  /** Whether it starts cards, and whether it deals with a wave's end. Many machines share these out. */
  works: boolean;
  closes: boolean;
  /** A stop, or a person, has said that no new card starts. Those that pass are still staged. */
  halted: boolean;
  /** Why no more money, calls or time may be spent. */
  spent?: string;
  only?: { wave?: number; card?: string };
  /** It is a team's worker or collector: base is the team's, and only the remote's refs change. */
  forTeam?: boolean;
}

export type Step =
  | { kind: "work"; card: string }
  | { kind: "stage"; cards: string[] }
  | { kind: "close"; wave: number }
  | { kind: "stop"; stop: Stop };

export const closingKey = (view: WaveView): string => `${view.wave}:${judgedIds(view).toSorted().join()}`;

function isChosen(run: RunView, { id, wave }: CardView): boolean {
  if (run.active.has(id) || run.staging.has(id) || run.skipped.has(id)) return false;
  return (run.only?.card ?? id) === id && (run.only?.wave ?? wave) === wave;
}

const isInConflict = (view: CardView) => view.links.length > 0 && returnsOf(view).at(-1)?.for === "conflict";

/** A card that is resolving a conflict runs apart from all that could meet it, so that it does not conflict again. */
function mustWait(state: State, view: CardView, other: CardView): boolean {
  if (state.graph.needsOf(view.card).includes(other.id)) return true;
  if ((other.wave ?? 0) > (view.wave ?? 0)) return false;
  if (sharedFile(view.card, other.card)) return true;
  return (isInConflict(view) || isInConflict(other)) && canOverlap(view.card.allow, other.card.allow);
}

/** The passed cards that this run has yet to stage. A red card goes in with its green ones. */
function waitingForStaging(state: State, run: RunView, wave: WaveView): CardView[] {
  const isFree = ({ id }: CardView) => !state.graph.partners(id).some((partner) => run.active.has(partner));
  const passed = run.merges ? wave.cards.filter((view) => view.state === "passed") : [];
  return passed.filter(
    (view) => view.card.kind !== "red" && isChosen(run, view) && isWhole(state, view) && isFree(view),
  );
}

/** The jobs to start for one wave. Staging takes all the cards that wait, one batch at a time. */
function jobsFor(state: State, run: RunView, wave: WaveView): Step[] {
  const waiting = waitingForStaging(state, run, wave);
  const canStage = run.staging.size === 0 && waiting.some((view) => isMergeable(state, view));
  const steps: Step[] = canStage ? [{ kind: "stage", cards: waiting.map(({ id }) => id) }] : [];
  let free = run.parallel - run.active.size;
  if (run.halted || !run.works || free <= 0) return steps;

  // A card that builds on another waits until that one has passed in staging too, so that no agent is paid in vain.
  const inHand = [...run.active, ...run.staging].flatMap((id) => state.cards.get(id) ?? []);
  const rivals = [...inHand, ...(canStage || run.staging.size > 0 ? waiting : [])];
  for (const view of readyCards(state, { asWorker: run.forTeam })) {
    if (free === 0) break;
    if (view.wave !== wave.wave || !isChosen(run, view) || rivals.some((other) => mustWait(state, view, other)))
      continue;
    // Replaying a receipt calls no agent by itself, but its checks may fail and lead to one.
    if (run.spent) return [{ kind: "stop", stop: { kind: "breaker", reason: run.spent } }];
    steps.push({ kind: "work", card: view.id });
    rivals.push(view);
    free -= 1;
  }
  return steps;
}

/** No steps and no active job: the run is over. */
export function decideSteps(state: State, run: RunView): Step[] {
  for (const wave of state.waves) {
    if (isOver(wave)) continue;
    const jobs = jobsFor(state, run, wave);
    if (jobs.length > 0) return jobs;
    if (run.halted) continue;
    if (!wave.ended || run.staging.size > 0 || wave.cards.some(({ id }) => run.active.has(id))) return [];
    if ((run.only?.wave ?? wave.wave) < wave.wave) return [];
    if (!run.closes) continue;
    if (!run.closed.has(closingKey(wave))) return run.active.size > 0 ? [] : [{ kind: "close", wave: wave.wave }];
    const stop = checkpointStop(state, wave);
    if (stop) return [{ kind: "stop", stop }];
  }
  return [];
}

export function checkpointStop({ facts }: State, { wave, checkpoint }: WaveView): Stop | undefined {
  const { run, manual } = facts.plan.waves.get(wave)?.checkpoint ?? {};
  if (!holdsBack({ checkpoint })) return undefined;
  if (checkpoint === "waiting")
    return { kind: "checkpoint-manual", reason: `Wave ${wave} waits for a person to check: ${manual}` };
  return { kind: "checkpoint-failed", reason: `The checkpoint of wave ${wave} failed: ${run ?? manual}` };
}
