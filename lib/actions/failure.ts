// Every failure has one place to go: the one retry, or a parked record.
import { type Attempt, codeOnly } from "../attempt/attempt.ts";
import { messageFor, type Trail, trailOf } from "../attempt/receipt.ts";
import { makeCommit } from "../git/commits.ts";
import { isGitTrouble } from "../git/git.ts";
import { changesBetween } from "../git/objects.ts";
import { editTree } from "../git/trees.ts";
import { timestamp } from "../os/clock.ts";
import type { Project } from "../project/project.ts";
import { noteWorktree } from "../project/worktree-notes.ts";
import { unique } from "../rules/lists.ts";
import { parkForm } from "../rules/review/park-form.ts";
import { type Failure, mayRetry } from "../rules/review/rounds.ts";
import { failuresTrip } from "../rules/schedule/breaker.ts";
import { allIds } from "../rules/state/chain.ts";
import { defaultFor } from "../rules/state/chain-status.ts";
import type { CardView } from "../rules/state/state.ts";
import { oneLine } from "../rules/text.ts";
import { notify } from "../session/notify.ts";
import { choose, type Session } from "../session/session.ts";
import { markerPath } from "../store/layout.ts";
import { addRecord } from "../store/records.ts";
import { treeOfWorktree } from "../worktrees/snapshot.ts";
import { setCardBranch } from "../write/branches.ts";
import type { Rejected } from "./stage.ts";

interface Failed {
  view: CardView;
  failure: Failure;
  trail: Trail;
  retried: boolean;
  /** The commit that keeps the work. */
  work?: string;
}

async function record(session: Session, { view, failure, trail, retried, work }: Failed): Promise<void> {
  const { runner, journal, plan } = session;
  const { id, card } = view;
  const { cause, question } = failure;
  const reason = oneLine(runner.redact(failure.reason), 400);
  const lessons = question
    ? trail.lessons
    : unique([...trail.lessons, `Attempt ${trail.attempt} failed (${cause}): ${reason}`]);
  if (
    mayRetry(failure, retried) &&
    (await choose(session, `${id}: ${reason}`, ["Try once more, from a clean slate", true], ["Park it", false]))
  ) {
    addRecord(runner.repo, "retry", id, { ...trail, lessons, cause, reason: reason || cause });
    journal.add({ type: "ended", card: id, outcome: "retry", note: reason });
    return;
  }
  const form = parkForm(id, { ...failure, reason }, trail.rounds);
  const seen_default = question && defaultFor(question.topic, plan.defaults);
  addRecord(runner.repo, "parked", id, {
    ...trail,
    ...form,
    lessons,
    needs: card.needs,
    wave: view.wave ?? 1,
    seen_default,
    work,
  });
  journal.add({
    type: "ended",
    card: id,
    outcome: "parked",
    note: form.reason,
    cause,
    signature: failure.signature ?? "",
  });
  const tripped = failuresTrip(journal.totals.outcomes, plan.config.breaker);
  if (tripped) journal.add({ type: "stop", stop: { kind: "breaker", reason: tripped } });
  await notify(session, { event: "parked", run: journal.totals.run, ...form });
}

/** Keeps the work on the card's branch, with a marker by which it is recognised even after a squash. */
async function keepWork(
  { runner, worktree, card, scope, progress }: Attempt,
  project: Project,
): Promise<string | undefined> {
  const { repo, config } = runner;
  if (!worktree.ready) return undefined;
  const snapshot = progress.snapshot ?? (await treeOfWorktree(repo, worktree, scope.allow));
  const tree = await codeOnly(repo, worktree.start, snapshot);
  if ((await changesBetween(repo, worktree.start, tree)).length === 0) return undefined;
  const marked = await editTree(repo, tree, [
    [markerPath(card.id), `# This commit holds work that has not passed. It cannot be published.\ncard: ${card.id}\n`],
  ]);
  const commit = await makeCommit(
    repo,
    marked,
    [worktree.start],
    messageFor(config, card, "Unfinished: ").join("\n\n"),
  );
  await setCardBranch(repo, project.refs, card.id, commit);
  noteWorktree(repo, worktree, { keptAs: snapshot });
  return commit;
}

export async function recordFailedAttempt(attempt: Attempt, project: Project, failure: Failure): Promise<void> {
  const { session, view, history } = attempt;
  // Work that cannot be committed is saved when its worktree is cleared, or else stays in its worktree.
  const work =
    (await keepWork(attempt, project).catch((error) => (isGitTrouble(error) ? undefined : Promise.reject(error)))) ??
    history.seed;
  await record(session, { view, failure, trail: trailOf(attempt), retried: history.retried, work });
}

const rejections = new WeakMap<Session, Map<string, Promise<void>>>();

/** A passed card that does not fit on what came before it. Several jobs can find that at once, and one records it. */
export function recordRejection(session: Session, { state }: Project, { receipt, failure }: Rejected): Promise<void> {
  const view = state.cards.get(receipt.card);
  if (!view) throw new Error(`${receipt.card} has a valid receipt and no card`);
  const { version, card, attempt, fingerprint, lessons, rounds, tally, retried, commit } = receipt;
  const trail = {
    version,
    card,
    follows: allIds(view.links),
    at: timestamp(),
    run: session.journal.totals.run,
    attempt,
    fingerprint,
    lessons,
    rounds,
    tally,
  };
  const seen = rejections.get(session) ?? new Map<string, Promise<void>>();
  const recorded = seen.get(receipt.id) ?? record(session, { view, failure, trail, retried, work: commit });
  rejections.set(session, seen.set(receipt.id, recorded));
  return recorded;
}
