// What a run does next. The dispatcher, the dry run and the simulation all ask this one function.
import type { Stop } from "../generated/formats.ts";
import { canOverlap } from "../plan/scope.ts";
import { holdsBack, isOver, judgedIds } from "../state/checkpoint.ts";
import { readyCards } from "../state/ready.ts";
import { isWhole, unmergedUnder } from "../state/stack.ts";
import type { CardView, State, WaveView } from "../state/state.ts";

export interface RunView {
  /** The cards that this run has a job for. */
  active: ReadonlySet<string>;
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
}

export type Step =
  { kind: "work" | "stage"; card: string } | { kind: "close"; wave: number } | { kind: "stop"; stop: Stop };

export const closingKey = (view: WaveView): string => `${view.wave}:${judgedIds(view).toSorted().join()}`;

/** No steps and no active job: the run is over. */
export function decideSteps(state: State, run: RunView): Step[] {
  const chosen = ({ id, wave }: CardView) =>
    !run.active.has(id) && !run.skipped.has(id) && (run.only?.card ?? id) === id && (run.only?.wave ?? wave) === wave;

  for (const wave of state.waves) {
    if (isOver(wave)) continue;
    const steps: Step[] = [];
    const busy = [...state.cards.values()].filter(({ id, state: is }) => run.active.has(id) || is === "running");
    const free = () => run.parallel - run.active.size - steps.length;
    const partnerBusy = (id: string) =>
      state.graph.partners(id).some((other) => busy.some((view) => view.id === other));
    for (const view of run.merges ? wave.cards : []) {
      if (free() <= 0) break;
      if (view.state !== "passed" || view.card.kind === "red" || !chosen(view) || !isWhole(state, view)) continue;
      if (partnerBusy(view.id) || unmergedUnder(state, view.id).length > 0) continue;
      steps.push({ kind: "stage", card: view.id });
      busy.push(view);
    }
    if (run.halted && steps.length === 0) continue;
    if (run.halted) return steps;
    const ready =
      run.works && free() > 0 ? readyCards(state).filter((view) => view.wave === wave.wave && chosen(view)) : [];
    for (const view of ready) {
      if (free() <= 0) break;
      const needs = state.graph.needsOf(view.card);
      if (busy.some((other) => needs.includes(other.id) || canOverlap(view.card.allow, other.card.allow))) continue;
      // Replaying a receipt calls no agent by itself, but its checks may fail and lead to one.
      if (run.spent) return [{ kind: "stop", stop: { kind: "breaker", reason: run.spent } }];
      steps.push({ kind: "work", card: view.id });
      busy.push(view);
    }
    if (steps.length > 0 || wave.cards.some(({ id }) => run.active.has(id)) || !wave.ended) return steps;
    if ((run.only?.wave ?? wave.wave) < wave.wave) return [];
    if (!run.closes) continue;
    if (run.active.size > 0 && !run.closed.has(closingKey(wave))) return [];
    if (!run.closed.has(closingKey(wave))) return [{ kind: "close", wave: wave.wave }];
    const stop = checkpointStop(state, wave);
    if (stop) return [{ kind: "stop", stop }];
  }
  return [];
}

function checkpointStop({ facts }: State, { wave, checkpoint }: WaveView): Stop | undefined {
  const { run, manual } = facts.plan.waves.get(wave)?.checkpoint ?? {};
  if (!holdsBack({ checkpoint })) return undefined;
  if (checkpoint === "waiting")
    return { kind: "checkpoint-manual", reason: `Wave ${wave} waits for a person to check: ${manual}` };
  return { kind: "checkpoint-failed", reason: `The checkpoint of wave ${wave} failed: ${run ?? manual}` };
}
