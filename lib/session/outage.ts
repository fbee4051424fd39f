// A failure that is no card's. A run waits for it to end, and stops if it lasts.

import { pause } from "../os/clock.ts";
import { pausesInOutage } from "../rules/review/environment.ts";
import { toMs } from "../rules/time.ts";
import type { Session } from "./session.ts";

function mayWait({ isRun, outage, journal, plan, leaving }: Session): boolean {
  const { run_time } = plan.config.budget;
  const hasTime = !run_time || journal.awakeMs < toMs(run_time);
  return isRun && hasTime && !outage && !journal.totals.stop && !leaving();
}

/** Returns whether the outage has ended. If it has not, the breaker has tripped. */
export async function outlast(session: Session, why: string, isOver?: () => Promise<boolean>): Promise<boolean> {
  const { journal, runner } = session;
  if (isOver && mayWait(session))
    journal.add({ type: "warning", text: `${why} The run waits, and no card is blamed.` });
  for (const ms of isOver ? pausesInOutage(journal.awakeMs) : []) {
    const untilMs = journal.awakeMs + ms;
    while (mayWait(session) && !runner.abort?.aborted && journal.awakeMs < untilMs) await pause(100);
    runner.abort?.throwIfAborted();
    if (!mayWait(session)) break;
    if (!(await isOver?.())) continue;
    session.say("The environment works again, so the run goes on.");
    return true;
  }
  if (session.isRun && !session.outage) {
    session.outage = why;
    journal.add({ type: "stop", stop: { kind: "breaker", reason: why } });
  }
  return false;
}
