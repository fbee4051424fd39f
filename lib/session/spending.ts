// Each call is charged once, to the run and to its card, whichever forge process sees it end.

import { guardNotes, type Result, readCall } from "../agents/call.ts";
import type { Program } from "../agents/roster.ts";
import { adapterOf } from "../agents/roster.ts";
import { runFileOf, touchedCards } from "../messages/run-file.ts";
import { pause, timestamp } from "../os/clock.ts";
import { type CallNote, noteWorktree, type Worktree } from "../project/worktree-notes.ts";
import { count } from "../rules/amounts.ts";
import { newRecord } from "../rules/effects.ts";
import { unique } from "../rules/lists.ts";
import { ENDED_BY_PERSON } from "../rules/schedule/breaker.ts";
import { allowanceFor } from "../rules/schedule/budget.ts";
import { oneLine } from "../rules/text.ts";
import { write } from "../write/write.ts";
import type { Session } from "./session.ts";
import { Halted } from "./session.ts";

/** Waits until the run's budget has room for one more call, and sets that aside under `key`. Returns the call's cap. */
export async function reserveCall(
  session: Session,
  key: string,
  agent: Program,
  cardUsdLeft: number | undefined,
): Promise<number | undefined> {
  const { journal, reserved, isRun } = session;
  if (!isRun) return cardUsdLeft ?? session.plan.config.budget.run_usd;
  for (;;) {
    const { budget, parallel } = session.plan.config;
    const allowance = allowanceFor(journal.totals, budget, [...reserved.values()], parallel);
    if (allowance.is === "spent") {
      journal.add({ type: "stop", stop: { kind: "breaker", reason: allowance.reason } });
      throw new Halted(allowance.reason);
    }
    if (allowance.is === "granted") {
      const limits = [allowance.usd, cardUsdLeft].filter((usd) => usd !== undefined);
      const cap = limits.length > 0 ? Math.min(...limits) : undefined;
      const expected = adapterOf(agent).takesCap ? cap : (agent.price?.call ?? journal.totals.dearestCallUsd);
      reserved.set(key, expected ?? 0);
      return cap;
    }
    await pause(50);
    session.runner.abort?.throwIfAborted();
  }
}

export function charge(
  { journal, runner }: Session,
  worktree: Worktree,
  { folder, role, from }: CallNote,
  subject: string,
): Result {
  const result = readCall(folder);
  const { progress } = worktree;
  if (!progress || progress.paid.includes(folder)) return result;
  const { usd, reply, conversation, by } = result;
  const hasWorked = reply?.is === "output" || (role === "engineer" && (conversation?.usd ?? 0) > 0);
  // An engineer's work adds up, while only the last verdict counts.
  const before = role === "engineer" ? (progress.by?.engineer ?? []) : [];
  if (by && hasWorked) progress.by = { ...progress.by, [role]: unique([...before, by]) };
  // A conversation that ends in trouble may be the cause of it, so the next call starts afresh.
  if (role === "engineer") progress.conversation = reply?.is === "environment" ? undefined : conversation;
  if (!journal.totals.charged.has(folder)) {
    journal.add({ type: "spent", call: folder, card: subject, role, by, usd, succeeded: reply?.is === "output", from });
    const denied = guardNotes(folder).flatMap((note) => note.denied ?? []);
    if (denied[0]) {
      journal.add({ type: "refused", check: "guard" });
      journal.add({
        type: "warning",
        text: `The guard denied ${count(denied.length, "call")} of ${subject}'s ${role}, first: ${oneLine(denied[0], 160)}`,
      });
    } else if (result.denied?.[0]) {
      const text = `The program of ${subject}'s ${role} protects some paths by itself, and denied: ${oneLine(result.denied[0], 160)}`;
      journal.add({ type: "warning", text });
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
