// Each call is charged once, to the run and to its card, whichever forge process sees it end.
import { guardNotes, type Result, readCall } from "../agents/call.ts";
import { runFileOf, touchedCards } from "../messages/run-file.ts";
import { timestamp } from "../os/clock.ts";
import { type CallNote, noteWorktree, type Worktree } from "../project/worktree-notes.ts";
import { newRecord } from "../rules/effects.ts";
import { ENDED_BY_PERSON } from "../rules/schedule/breaker.ts";
import { count, oneLine } from "../rules/text.ts";
import { write } from "../write/write.ts";
import type { Session } from "./session.ts";

export function charge(
  { journal, runner }: Session,
  worktree: Worktree,
  { folder, role, from }: CallNote,
  subject: string,
): Result {
  const result = readCall(folder);
  const { progress } = worktree;
  if (!progress || progress.paid.includes(folder)) return result;
  const { usd, reply } = result;
  if (!journal.totals.charged.has(folder)) {
    journal.add({ type: "spent", call: folder, card: subject, role, usd, succeeded: reply?.is === "output", from });
    const denied = guardNotes(folder).flatMap((note) => note.denied ?? []);
    if (denied[0]) {
      journal.add({ type: "refused", check: "guard" });
      journal.add({
        type: "warning",
        text: `The guard denied ${count(denied.length, "call")} of ${subject}'s ${role}, first: ${oneLine(denied[0], 160)}`,
      });
    }
  }
  progress.paid.push(folder);
  progress.tally.calls += 1;
  progress.tally.usd = Number((progress.tally.usd + (usd ?? 0)).toFixed(6));
  progress.tally.unpriced_calls += Number(usd === null);
  noteWorktree(runner.repo, worktree);
  return result;
}

/** Outside a run, puts what the session has spent in the outbox. Each call replaces the record that the last one left. */
export async function recordSpend(session: Session): Promise<void> {
  const { journal, isRun, feature, runner } = session;
  const { totals } = journal;
  if (isRun || totals.spend.calls === 0) return;
  const ending = { ended: timestamp(), awakeMs: journal.awakeMs, endedByPerson: false };
  await write(session, ({ state }) => {
    const report = runFileOf(totals, ending, touchedCards(state, totals));
    const stop = runner.abort?.aborted ? { stop: ENDED_BY_PERSON, ended_by_person: true } : {};
    return { effects: [newRecord("run", report.run, { ...report, ...stop, feature })], result: undefined };
  });
}
