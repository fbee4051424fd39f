// A usage limit pauses all agents, inside the run's time.
import { pause } from "../os/clock.ts";
import { toMs } from "../rules/time.ts";
import { Halted, type Session } from "./session.ts";

const FIRST_WAIT_MS = 30_000;
const LONGEST_WAIT_MS = 15 * 60_000;

/** Without a reset time, each limit in a row doubles the wait. */
export function noteLimit(session: Session, detail: string, resetsAtMs: number | undefined, earlier: number): void {
  const guessMs = Math.min(FIRST_WAIT_MS * 2 ** earlier, LONGEST_WAIT_MS);
  // A reset time that has passed and is named again is no better than none.
  const until = resetsAtMs && (resetsAtMs > Date.now() || earlier === 0) ? resetsAtMs : Date.now() + guessMs;
  session.pausedUntilMs = Math.max(session.pausedUntilMs, until);
  session.journal.add({
    type: "warning",
    text: `Paused by a usage limit until ${new Date(until).toISOString()}: ${detail}`,
  });
}

export async function waitOutLimit(session: Session): Promise<void> {
  const { journal, runner, plan } = session;
  const { run_time } = plan.config.budget;
  while (Date.now() < session.pausedUntilMs) {
    runner.abort?.throwIfAborted();
    if (run_time && journal.awakeMs + session.pausedUntilMs - Date.now() > toMs(run_time)) {
      const reason = `A usage limit lasts until ${new Date(session.pausedUntilMs).toISOString()}, past the run's ${run_time} (budget.run_time).`;
      journal.add({ type: "stop", stop: { kind: "breaker", reason } });
    }
    if (journal.totals.stop || session.leaving())
      throw new Halted(journal.totals.stop?.reason ?? "The run was stopped during a usage limit.");
    await pause(200);
  }
}
