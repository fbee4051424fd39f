// An agent that is at its usage limit, overloaded or down rests. Its fallback works meanwhile, and without one the run waits.
import { keyOf, nameOf, type Program, programsFor } from "../agents/roster.ts";
import { pause } from "../os/clock.ts";
import type { Role } from "../rules/sets.ts";
import { toMs } from "../rules/time.ts";
import { Halted, type Session } from "./session.ts";

const FIRST_WAIT_MS = 5000;
const LONGEST_WAIT_MS = 15 * 60_000;

/** A usage limit holds for every role of the agent. That it seems to be down holds only for a role that has a fallback. */
const downKeyOf = (agent: Program) => `${keyOf(agent)} is down`;

function rest({ resting, journal }: Session, agent: Program, key: string, untilMs: number, why: string): void {
  const rests = (resting.get(key)?.rests ?? 0) + 1;
  resting.set(key, { untilMs: Math.max(resting.get(key)?.untilMs ?? 0, untilMs), rests });
  // A long night at the provider is one warning, and not one for each try.
  const text = `${nameOf(agent)} is paused until ${new Date(untilMs).toISOString()} by ${why}`;
  journal.add({ type: rests === 1 ? "warning" : "info", text });
}

/** Without a reset time, each limit in a row doubles the wait. Calls that were under way together count as one. */
export function noteLimit(session: Session, agent: Program, detail: string, resetsAtMs: number | undefined): void {
  const { untilMs = 0, rests = 0 } = session.resting.get(keyOf(agent)) ?? {};
  if (untilMs > Date.now() && untilMs >= (resetsAtMs ?? 0)) return;
  const guessMs = Math.min(FIRST_WAIT_MS * 2 ** rests, LONGEST_WAIT_MS);
  // A reset time that has passed and is named again is no better than none.
  const until = resetsAtMs && (resetsAtMs > Date.now() || rests === 0) ? resetsAtMs : Date.now() + guessMs;
  rest(session, agent, keyOf(agent), until, `a usage limit or an overload: ${detail}`);
}

const DOWN_MS = 5 * 60_000;

/** Lets the fallback take over from an agent that keeps failing. Returns whether there is one. */
export function noteDown(session: Session, agent: Program, detail: string): boolean {
  const hasFallback = agent.fallback !== undefined;
  if (hasFallback)
    rest(session, agent, downKeyOf(agent), Date.now() + DOWN_MS, `its failure, and its fallback takes over: ${detail}`);
  return hasFallback;
}

export function noteSuccess({ resting }: Session, agent: Program): void {
  if ((resting.get(keyOf(agent))?.untilMs ?? 0) <= Date.now()) resting.delete(keyOf(agent));
}

/** The first of the role's agents that is not resting. It waits for one, inside the run's time. */
export async function agentOnDuty(session: Session, role: Role): Promise<Program> {
  const { journal, runner, resting } = session;
  const endOf = (key: string) => resting.get(key)?.untilMs ?? 0;
  const backAtMs = (agent: Program) => Math.max(endOf(keyOf(agent)), agent.fallback ? endOf(downKeyOf(agent)) : 0);
  for (;;) {
    const agents = programsFor(session.runner.config, role);
    if (agents.length === 0) throw new Halted(`A person plays the ${role}, and cannot be started.`);
    const awake = agents.find((agent) => backAtMs(agent) <= Date.now());
    if (awake) return awake;
    runner.abort?.throwIfAborted();
    const untilMs = Math.min(...agents.map(backAtMs));
    const { run_time } = session.plan.config.budget;
    if (run_time && journal.awakeMs + untilMs - Date.now() > toMs(run_time)) {
      const reason = `A usage limit lasts until ${new Date(untilMs).toISOString()}, past the run's ${run_time} (budget.run_time).`;
      journal.add({ type: "stop", stop: { kind: "breaker", reason } });
    }
    if (journal.totals.stop || session.leaving())
      throw new Halted(journal.totals.stop?.reason ?? "The run was stopped during a usage limit.");
    await pause(200);
  }
}
