// What the conductor does next. It decides from the services' facts, and never takes an exit for success.
import type { FeatureFile, RunFile } from "../generated/formats.ts";
import { sum } from "../lists.ts";
import { featureIn } from "../plan/features.ts";
import { digest } from "../plan/fingerprint.ts";
import { basisOf, decidePlanStep } from "../plan/planning.ts";
import { answeredWith, answerTo } from "../queue/planning-items.ts";
import { EXIT } from "../sets.ts";
import type { Facts, Feature } from "../state/facts.ts";
import type { State } from "../state/state.ts";
import { oneLine } from "../text.ts";
import { spoken, toMs } from "../time.ts";

export type ServiceStep = "plan" | "run";

/** The last forge that was started in a service. */
export interface Launch {
  id: string;
  step: ServiceStep;
  startedMs: number;
  /** The service's progress at the start. */
  before: string;
  /** Of the launches before it, in a row. */
  failures: number;
  alive: boolean;
  status?: number;
  lastWords: string;
}

export type ServiceFacts = { name: string; launch?: Launch } & (
  | {
      state: State;
      /** What is known of a run that died and left its lock. */
      died?: string;
      /** Someone else's run is under way. */
      occupied?: boolean;
    }
  | { state?: undefined; unreadable: string }
);

export type Move =
  | { is: "launch"; step: ServiceStep; failures: number; unlock?: boolean }
  | { is: "stuck"; key: string; reason: string }
  | { is: "busy"; behindOther?: boolean }
  | { is: "waiting" | "finished" };

const cardsOf = ({ cards }: State, feature: string) =>
  [...cards.values()].filter(({ card }) => card.feature === feature);

export function progressOf(state: State, name: string): string {
  const cards = [...state.cards.values()].map(({ id, state: is, links }) => [id, is, links.length]);
  return digest([
    featureIn(state, name)?.files,
    cards,
    state.waves.map(({ checkpoint }) => checkpoint),
    state.facts.records.waits.length,
  ]);
}

/** All that a run for the feature cost, its audits included, less what went to other cards. */
export function spentOn(feature: string, runs: readonly RunFile[]): number {
  const own = runs.filter(
    (run) => run.feature === feature || run.cards.some((card) => card.feature === feature && card.usd > 0),
  );
  return sum(
    own.map(
      ({ cost_usd, cards }) => (cost_usd ?? 0) - sum(cards.map((card) => (card.feature === feature ? 0 : card.usd))),
    ),
  );
}

export function stepDue(state: State, hub: Feature, merges: boolean): ServiceStep | "waiting" | "finished" {
  const own = featureIn(state, hub.name);
  const step = own && basisOf(own) === basisOf(hub) ? decidePlanStep(state, own, true) : "cards";
  if (step !== "done") return step === "wait" ? "waiting" : "plan";
  const cards = cardsOf(state, hub.name);
  if (cards.every(({ state: is }) => is === "done" || is === "abandoned")) return "finished";
  const startable =
    cards.some(({ live }) => live) &&
    [...state.cards.values()].some(
      ({ id, state: is }) => is === "ready" || state.facts.workers.get(id)?.kind === "stray",
    );
  const unchecked = state.waves.some(({ ended, checkpoint }) => ended && checkpoint === "due");
  return startable || unchecked || (merges && cards.some(({ state: is }) => is === "passed")) ? "run" : "waiting";
}

function afterLaunch(launch: Launch, step: ServiceStep, moved: boolean, limit: number): Move {
  const { id: key, status, lastWords } = launch;
  const what = `forge ${launch.step}`;
  if (moved && status !== EXIT.stopped) return { is: "launch", step, failures: 0 };
  if (status === undefined)
    return { is: "stuck", key, reason: `${what} was started, but its process is gone and it left no result.` };
  if (status === EXIT.fine) return { is: "stuck", key, reason: `${what} exited 0, and nothing on disk has changed.` };
  const failures = launch.failures + 1;
  return failures < limit
    ? { is: "launch", step, failures }
    : { is: "stuck", key, reason: `${what} failed ${failures} times in a row: ${lastWords}` };
}

export function decideService(
  hub: Facts,
  feature: Feature & { conduct: FeatureFile },
  service: ServiceFacts,
  options: { nowMs: number; merges: boolean },
): Move {
  const { launch } = service;
  const entries = hub.records.waits.filter(
    (wait) => wait.kind === "stuck" && wait.feature === feature.name && wait.service === service.name,
  );
  const answers = entries.map((entry) => answerTo(hub, entry));
  if (answers.includes(undefined)) return { is: "waiting" };
  const reported = (key: string) => entries.some(({ name }) => name.includes(key));
  if (launch?.alive) {
    // A retry starts the clock again.
    const sinceMs = Math.max(
      launch.startedMs,
      ...answers.map((answer, index) => Date.parse(answer?.at ?? entries[index]?.at ?? "") || 0),
    );
    if (options.nowMs - sinceMs <= toMs(feature.conduct.step_time)) return { is: "busy" };
    return {
      is: "stuck",
      key: launch.id,
      reason: `forge ${launch.step} has been running for ${spoken((options.nowMs - launch.startedMs) / 1000)}. It was left running.`,
    };
  }
  if (!service.state)
    return { is: "stuck", key: "unreadable", reason: `It cannot be read: ${oneLine(service.unreadable)}` };
  const step = stepDue(service.state, feature, options.merges);
  const hasWork = step === "plan" || step === "run" || cardsOf(service.state, feature.name).some(({ live }) => live);
  if (service.occupied && hasWork) return { is: "busy", behindOther: true };
  if (step === "waiting" || step === "finished") return { is: step };
  if (service.died) {
    // Only a person clears a run's lock. Here their `retry` does.
    const key = digest(service.died, 8);
    const reason = `Its process is gone. ${service.died} A retry clears the lock, and goes on where that run was.`;
    return reported(key) ? { is: "launch", step, failures: 0, unlock: true } : { is: "stuck", key, reason };
  }
  if (!launch || launch.step !== step || reported(launch.id)) return { is: "launch", step, failures: 0 };
  return afterLaunch(
    launch,
    step,
    progressOf(service.state, feature.name) !== launch.before,
    feature.conduct.step_failures,
  );
}

/** The budget, or the spend that a person has since accepted. */
export function spendLimit(facts: Facts, { name, conduct }: Feature): number {
  const accepted = answeredWith(facts, name, "ack").map(({ wait, answer }) => answer.usd ?? wait.usd ?? 0);
  return Math.max(conduct?.budget_usd ?? 0, ...accepted);
}
