// A run, from its lock to its report.

import { commitPlan, refuseForgeBranch } from "../actions/plan.ts";
import { proofWarnings } from "../messages/proof.ts";
import { runFileOf, touchedCards } from "../messages/run-file.ts";
import { timestamp } from "../os/clock.ts";
import { dueCards } from "../preflight/cards.ts";
import { CARD_ROLES, preflight, refusePeopleIn, rolesOf } from "../preflight/preflight.ts";
import { logFolder } from "../project/journal.ts";
import { isStopRequested, takeRunLock } from "../project/lock.ts";
import { forgetOutage, noteOutage } from "../project/outage.ts";
import type { Project } from "../project/project.ts";
import { liveChild, readWorktrees, refuseInsideRun } from "../project/worktree-notes.ts";
import { newRecord } from "../rules/effects.ts";
import type { RunFile } from "../rules/generated/formats.ts";
import { groupBy } from "../rules/lists.ts";
import { sizeHint } from "../rules/plan/hints.ts";
import { refuseAny } from "../rules/refusal.ts";
import { budgetSpent, ENDED_BY_PERSON, failuresTrip, HAIR } from "../rules/schedule/breaker.ts";
import { allIds } from "../rules/state/chain.ts";
import type { Say } from "../rules/text.ts";
import { listed, shellQuote } from "../rules/text.ts";
import { toMs } from "../rules/time.ts";
import { notify } from "../session/notify.ts";
import { type Host, openSession, type Session } from "../session/session.ts";
import { charge } from "../session/spending.ts";
import { receiptPath } from "../store/layout.ts";
import { readInPullRequests } from "../store/night-branches.ts";
import { shareCollected, shareRecords } from "../team/remote.ts";
import { trimCaches } from "../worktrees/caches.ts";
import { trimLogs } from "../worktrees/clean.ts";
import { rebuildCaches, write, writeEffects, writerFor } from "../write/write.ts";
import { type Duties, Loop } from "./loop.ts";
import { refuseUnshared, withTeamFacts } from "./team.ts";

export interface RunOrder {
  mode: "interactive" | "auto" | "autonomy";
  duties: Duties;
}

/** The command that starts such a run again. */
function commandOf({ mode, duties: { forTeam, merges, only, redBase } }: RunOrder): string {
  if (forTeam) return merges ? "forge collect" : "forge work";
  const part = only?.wave && `--wave ${only.wave}`;
  return ["forge run", mode !== "interactive" && mode, part, redBase && "--red-base"].filter(Boolean).join(" ");
}

/** Back on the publish branch, the cards of an open pull request look undone, and would be paid for again. */
async function refuseWorkInReview({ repo, plan, state }: Project): Promise<void> {
  const open = new Map(
    [...state.cards.values()].filter(({ live }) => live).map((view) => [receiptPath(view.id), view]),
  );
  const inReview = await readInPullRequests(repo, plan.config, [...open.keys()]);
  const unknown = inReview.filter(({ path, oid }) => !allIds(open.get(path)?.links ?? []).includes(oid));
  const problems = [...groupBy(unknown, ({ branch }) => branch)].map(([branch, receipts]) => ({
    problem: `${branch} has landed ${listed(receipts.map(({ path }) => open.get(path)?.id ?? ""))}, and is not merged here.`,
    cure: `Merge it and pull, or go on there: git switch ${shellQuote(branch)}. If you delete the branch, its cards are offered again.`,
  }));
  refuseAny(problems);
}

async function readyToRun(start: Project, { mode, duties }: RunOrder, host: Host, say: Say) {
  const { forTeam, works, merges, closes, redBase, only } = duties;
  const cardRoles = works ? CARD_ROLES : [];
  refuseForgeBranch(start.repo);
  refusePeopleIn(start, mode === "interactive" ? ["engineer"] : cardRoles);
  const shared = await withTeamFacts(start, say);
  if (forTeam) await refuseUnshared(shared, merges);
  if (works) await refuseWorkInReview(shared);
  const roles = closes ? rolesOf(shared, cardRoles) : cardRoles;
  const warnings = await preflight(shared, roles, {
    attended: mode === "interactive",
    abort: host.abort,
    baseline: !redBase,
    due: works ? dueCards(shared.state).filter(({ id }) => id === (only?.card ?? id)) : [],
    say,
  });
  return { warnings, project: forTeam ? shared : await commitPlan(writerFor(start.repo, say)) };
}

/** Takes up what a crash left: calls that ended unseen, and a breaker that had tripped. */
function recover(session: Session): void {
  const { journal, plan, runner } = session;
  for (const worktree of readWorktrees(runner.repo)) {
    if (worktree.child?.call && worktree.holder !== "person" && !liveChild(worktree))
      charge(session, worktree, worktree.child.call, worktree.card ?? worktree.child.call.role);
  }
  const reason = failuresTrip(journal.totals.outcomes, plan.config.breaker);
  if (reason) journal.add({ type: "stop", stop: { kind: "breaker", reason } });
}

/** An agent that stays alive and never ends would otherwise outlast any budget. */
function watchTime({ journal, plan }: Session, interrupt: () => void): NodeJS.Timeout {
  const { budget, timeouts } = plan.config;
  const overtime = setInterval(() => {
    if (!budget.run_time || journal.awakeMs < toMs(budget.run_time) + toMs(timeouts.slow)) return;
    clearInterval(overtime);
    journal.add({
      type: "stop",
      stop: {
        kind: "breaker",
        reason: `The run has used its ${budget.run_time} (budget.run_time), and ${timeouts.slow} more.`,
      },
    });
    interrupt();
  }, 500);
  return overtime;
}

/** The stops that only the run's end can show. */
function noteLastStop({ journal, plan }: Session, endedByPerson: boolean): void {
  const { spend } = journal.totals;
  const { run_usd = Number.POSITIVE_INFINITY, run_calls = Number.POSITIVE_INFINITY } = plan.config.budget;
  const reason = (spend.usd > run_usd + HAIR || spend.calls > run_calls) && budgetSpent(spend, plan.config.budget);
  if (reason) journal.add({ type: "stop", stop: { kind: "breaker", reason } });
  if (endedByPerson) journal.add({ type: "stop", stop: ENDED_BY_PERSON });
}

/** A report lists the cards that the run touched. It lists the others that are open too, unless they are many. */
const MOST_UNTOUCHED = 20;

function reportOf(
  { journal, proven }: Session,
  { state }: Project,
  { forTeam, only }: Duties,
  endedByPerson: boolean,
): RunFile {
  const { totals } = journal;
  for (const { card } of touchedCards(state, totals)) {
    const text = sizeHint(card);
    if (text) journal.add({ type: "suggestion", text });
  }
  // Only a card's last receipt counts. One that has landed in the meantime is known from the run's own notes.
  const receipts = touchedCards(state, totals).flatMap(
    ({ id, state: is, receipt }) => receipt ?? (is === "done" ? proven.get(id) : undefined) ?? [],
  );
  for (const text of proofWarnings(receipts)) journal.add({ type: "warning", text });
  const views = [...state.cards.values()];
  const untouched = views.filter(({ id, state: is }) => !totals.cards.has(id) && is !== "done" && is !== "abandoned");
  const asked = untouched.filter(({ id }) => id === (only?.card ?? id));
  const listed = new Set(forTeam || asked.length > MOST_UNTOUCHED ? [] : asked);
  const cards = views.filter((view) => totals.cards.has(view.id) || listed.has(view));
  return runFileOf(totals, { ended: timestamp(), awakeMs: journal.awakeMs, endedByPerson }, cards);
}

/** The order matters: with the record written and the journal still there, a crash only writes the record again. */
async function finish(session: Session, duties: Duties, endedByPerson: boolean, say: Say) {
  const { journal, repo } = session;
  const { totals } = journal;
  noteLastStop(session, endedByPerson);
  const report = await write(session, (project) => {
    const result = session.runner.secrets.clean(reportOf(session, project, duties, endedByPerson));
    return { effects: totals.cards.size > 0 || totals.stop ? [newRecord("run", result.run, result)] : [], result };
  });
  journal.archive(logFolder(repo, report.run));

  const writer = { ...session, say };
  if (!duties.forTeam) await writeEffects(writer, [], { subject: `record run ${report.run}` });
  else if (duties.merges) await shareCollected(await rebuildCaches(writer), say);
  else await shareRecords(await session.read(), say);
  await trimLogs(repo);
  await trimCaches(repo);
  await notify(writer, { event: "run-ended", ...report });
  return { report, project: await session.read(), parked: totals.outcomes.some(({ parked }) => parked) };
}

export async function runPlan(
  start: Project,
  order: RunOrder,
  host: Host,
  say: Say,
): Promise<{ report: RunFile; project: Project; parked: boolean }> {
  const { repo } = start;
  refuseInsideRun(repo, "run");
  repo.unattended = order.mode !== "interactive";
  const release = takeRunLock(repo);
  try {
    const { project, warnings } = await readyToRun(start, order, host, say);
    const own = new AbortController();
    const abort = AbortSignal.any([host.abort, own.signal]);
    const session = await openSession(project, order.mode, { ...host, abort }, true);
    session.leaving = () => isStopRequested(repo);
    session.base = order.duties.redBase ? "red" : "green";
    forgetOutage(repo);
    for (const text of warnings) session.journal.add({ type: "warning", text });
    recover(session);

    const faults: unknown[] = [];
    const overtime = watchTime(session, () => own.abort());
    const fail = (error: unknown) => {
      if (!abort.aborted || error !== abort.reason) faults.push(error);
      own.abort();
    };
    await new Loop(session, project, order.duties, fail).run();
    clearInterval(overtime);
    if (session.outage)
      noteOutage(repo, { why: session.runner.secrets.clean(session.outage), route: commandOf(order) });
    // The journal stays, so the next run goes on as after a crash.
    if (faults.length > 0) throw faults[0];
    return await finish(session, order.duties, host.abort.aborted || session.leaving(), say);
  } finally {
    release();
  }
}
