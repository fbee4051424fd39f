// Each call is charged once, to the run and to its card, whichever forge process sees it end.
import { guardNotes, type Result, readCall } from "../agents/call.ts";
import { type CallNote, noteWorktree, type Worktree } from "../project/worktree-notes.ts";
import { count, oneLine } from "../rules/text.ts";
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
