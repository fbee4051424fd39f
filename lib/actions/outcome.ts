// Recording how an attempt ended. It ran outside the lock, so its result counts only if the card's chain still ends
// where the attempt began. Otherwise the work is saved, and the result is dropped.

import type { Attempt } from "../attempt/attempt.ts";
import { unfitContents } from "../attempt/contents.ts";
import { commitWithReceipt, receiptFor, trailOf } from "../attempt/receipt.ts";
import type { Pass } from "../attempt/rounds.ts";
import { makeCommit } from "../git/commits.ts";
import { isGitTrouble } from "../git/git.ts";
import { changesBetween, codeChanges } from "../git/objects.ts";
import { asEdit, editTree } from "../git/trees.ts";
import { messageFor } from "../messages/commit.ts";
import { timestamp } from "../os/clock.ts";
import type { Project } from "../project/project.ts";
import type { Effect } from "../rules/effects.ts";
import type { Destination, Failed, Trail } from "../rules/review/failure.ts";
import { destinationOf, failureRecord, reasonOf } from "../rules/review/failure.ts";
import { parkForm } from "../rules/review/park-form.ts";
import type { Failure } from "../rules/review/rounds.ts";
import { failuresTrip } from "../rules/schedule/breaker.ts";
import { allIds, hasMovedOn } from "../rules/state/chain.ts";
import type { Passed } from "../rules/state/facts.ts";
import { candidateOf } from "../rules/state/stack.ts";
import type { State } from "../rules/state/state.ts";
import { listed } from "../rules/text.ts";
import { withoutLeaks } from "../secrets/in-changes.ts";
import { notify } from "../session/notify.ts";
import type { Session } from "../session/session.ts";
import { choose } from "../session/session.ts";
import type { Conflict } from "../staging/replay.ts";
import { replayOnBase } from "../staging/replay.ts";
import { markerPath, savedRef } from "../store/layout.ts";
import { randomCode } from "../store/records.ts";
import { treeOfWorktree } from "../worktrees/snapshot.ts";
import type { Decision } from "../write/write.ts";
import { write } from "../write/write.ts";

const hasBeenOvertaken = ({ facts, chains }: State, { card, follows }: Pick<Trail, "card" | "follows">) =>
  facts.records.landed.has(card) || hasMovedOn(chains.get(card) ?? [], follows);

function sayDropped({ journal }: Session, card: string, work: string | undefined): void {
  const kept = work ? ` Its work is kept as ${savedRef(card, work)}.` : "";
  journal.add({
    type: "ended",
    card,
    outcome: "left",
    note: `It was answered in the meantime, so this result does not count.${kept}`,
  });
}

/** Puts the change and its receipt on the card's branch. Returns whether that counted. */
export async function recordPass(attempt: Attempt, { judgment, decision }: Pass): Promise<boolean> {
  const { session, runner, card } = attempt;
  const receipt = receiptFor(attempt, judgment, decision);
  const { message } = attempt.progress;
  const commit = await commitWithReceipt(runner.repo, runner.config, card, judgment.tree, receipt, { message });
  const counts = await write(session, ({ state }) => {
    const result = !hasBeenOvertaken(state, receipt);
    return { effects: [{ kind: result ? "card-branch" : "save", card: card.id, commit }], result };
  });
  if (counts) session.proven.set(card.id, receipt);
  else sayDropped(session, card.id, commit);
  return counts;
}

/** In an interactive run, a person can park a card instead of giving it its retry. */
async function chooseDestination(session: Session, failed: Failed): Promise<Destination> {
  const destination = destinationOf(failed);
  if (destination !== "retry") return destination;
  const question = `${failed.view.id}: ${reasonOf(failed.failure)}`;
  return choose<Destination>(session, question, ["Try once more, from a clean slate", "retry"], ["Park it", "parked"]);
}

async function announce(session: Session, { view, failure, trail }: Failed, destination: Destination): Promise<void> {
  const { journal, plan } = session;
  const ended = { type: "ended", card: view.id, note: reasonOf(failure) } as const;
  if (destination !== "parked") return journal.add({ ...ended, outcome: destination });
  journal.add({ ...ended, outcome: "parked", cause: failure.cause, signature: failure.signature ?? "" });
  const tripped = failuresTrip(journal.totals.outcomes, plan.config.breaker);
  if (tripped) journal.add({ type: "stop", stop: { kind: "breaker", reason: tripped } });
  await notify(session, { event: "parked", run: journal.totals.run, ...parkForm(view.id, failure, trail.rounds) });
}

/**
 * Commits the work with a marker, by which it is recognised even after a squash. That commit may be pushed, so it holds
 * no secret, and nothing that a host would refuse. The latter is saved to a ref when the worktree is closed.
 */
async function unfinishedCommit({ runner, worktree, card, scope, progress }: Attempt): Promise<string | undefined> {
  const { repo, config } = runner;
  if (!worktree.ready) return undefined;
  const snapshot = progress.snapshot ?? (await treeOfWorktree(repo, worktree, scope.allow));
  const changes = codeChanges(await changesBetween(repo, worktree.start, snapshot));
  const unfit = (await unfitContents(repo, worktree, changes)).map(({ path }) => path);
  const fit = changes.filter(({ path }) => !unfit.includes(path));
  if (fit.length === 0) return undefined;
  const tree = await withoutLeaks(repo, config, worktree.start, await editTree(repo, worktree.start, fit.map(asEdit)));
  const marker = `# This commit holds work that has not passed. It cannot be published.\ncard: ${card.id}\n`;
  const marked = await editTree(repo, tree, [[markerPath(card.id), marker]]);
  const commit = await makeCommit(
    repo,
    marked,
    [worktree.start],
    messageFor(config, card, "Unfinished: ").join("\n\n"),
  );
  if (unfit.length === 0) worktree.keptAs = snapshot;
  return commit;
}

export async function recordFailure(attempt: Attempt, cause: Failure): Promise<void> {
  const { session, runner, view, history } = attempt;
  // Work that cannot be committed is saved when its worktree is cleared, or else stays there.
  const commit = await unfinishedCommit(attempt).catch((error) =>
    isGitTrouble(error) ? undefined : Promise.reject(error),
  );
  const failure = { ...cause, reason: runner.secrets.clean(cause.reason) };
  const work = commit ?? history.seed;
  const feedback = "It failed on top of other work, which was at fault and has been taken out.";
  const returned = failure.isOnCulprit ? { for: "culprit" as const, feedback, commands: history.mustPass } : undefined;
  const failed = { view, failure, trail: trailOf(attempt), retried: history.retried, work, returned };
  const destination = await chooseDestination(session, failed);
  const counts = await write(session, ({ state }): Decision<boolean> => {
    const result = !hasBeenOvertaken(state, failed.trail);
    const keep: Effect[] = commit ? [{ kind: result ? "card-branch" : "save", card: view.id, commit }] : [];
    const record = failureRecord(failed, destination, session.plan.defaults, randomCode());
    return { effects: result ? [...keep, record] : keep, result };
  });
  if (counts) await announce(session, failed, destination);
  else sayDropped(session, view.id, commit);
}

/** A passed card that does not fit with the work around it. */
export interface Rejection extends Pick<Failed, "failure" | "returned"> {
  receipt: Passed;
}

function failedBy({ journal }: Session, state: State, { receipt, failure, returned }: Rejection): Failed | undefined {
  const view = state.cards.get(receipt.card);
  if (view?.receipt?.id !== receipt.id) return undefined;
  const { version, card, attempt, fingerprint, lessons, rounds, tally, retried, commit } = receipt;
  const follows = allIds(view.links);
  const trail = {
    version,
    card,
    follows,
    at: timestamp(),
    run: journal.totals.run,
    attempt,
    fingerprint,
    lessons,
    rounds,
    tally,
  };
  return { view, failure, trail, retried, work: commit, returned };
}

/** Several jobs can find the same fault at once. It is recorded by the first, while the receipt still holds. */
export async function recordRejections(session: Session, rejections: readonly Rejection[]): Promise<void> {
  const { state: before } = await session.read();
  const chosen: [Rejection, Destination][] = [];
  for (const rejection of rejections) {
    const failed = failedBy(session, before, rejection);
    if (failed) chosen.push([rejection, await chooseDestination(session, failed)]);
  }
  const recorded = await write(session, ({ state }) => {
    const result = chosen.flatMap(([rejection, destination]) => {
      const failed = failedBy(session, state, rejection);
      return failed ? { failed, destination } : [];
    });
    const { defaults } = session.plan;
    return {
      effects: result.map(({ failed, destination }) => failureRecord(failed, destination, defaults, randomCode())),
      result,
    };
  });
  for (const { failed, destination } of recorded) await announce(session, failed, destination);
}

/** A conflict is no fault of the card's, so it costs a round on the card's own work, and not its retry. */
export function conflictRejection({ receipt, paths }: Conflict): Rejection {
  const reason = `It conflicts with the work that came before it, in ${listed(paths)}.`;
  return {
    receipt,
    failure: { cause: "integration", reason, signature: paths.join() },
    returned: { for: "conflict", paths, feedback: "It had passed, but the code around it has changed since." },
  };
}

/** Sends back every passed card that no longer applies to base, or to the work before it. Returns whether there was one. */
export async function returnConflicts(
  session: Session,
  project: Project,
  upTo = Number.POSITIVE_INFINITY,
): Promise<boolean> {
  const { conflicts } = await replayOnBase(project, candidateOf(project.state, upTo));
  if (conflicts.length > 0) await recordRejections(session, conflicts.map(conflictRejection));
  return conflicts.length > 0;
}
