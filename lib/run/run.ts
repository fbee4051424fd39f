// A run, from its lock to its report.
import { timestamp } from "../os/clock.ts";
import {
  CARD_ROLES,
  commitPlanWithWaves,
  preflight,
  refusePeopleIn,
  refuseWorkInReview,
  rolesOf,
} from "../preflight/preflight.ts";
import { logFolder } from "../project/journal.ts";
import { isStopRequested, takeRunLock } from "../project/lock.ts";
import { type Project, rereadProject } from "../project/project.ts";
import { liveChild, readWorktrees } from "../project/worktree-notes.ts";
import type { RunFile } from "../rules/generated/formats.ts";
import { sizeHint } from "../rules/plan/hints.ts";
import { budgetSpent, failuresTrip } from "../rules/schedule/breaker.ts";
import { runFileOf } from "../rules/schedule/run-file.ts";
import { toMs } from "../rules/time.ts";
import { notify } from "../session/notify.ts";
import { type Host, openSession, type Session } from "../session/session.ts";
import { charge } from "../session/spending.ts";
import { saveCaches } from "../store/cache.ts";
import { addRecord } from "../store/records.ts";
import { Checker } from "../worktrees/checker.ts";
import { refuseInsideRun, type Say, withWriteLock } from "../write/base.ts";
import { restage, settle } from "../write/restage.ts";
import { type Duties, Loop } from "./loop.ts";
import { refuseUnshared, shareWithTeam, withTeamFacts } from "./share.ts";

export interface RunOrder {
  mode: "interactive" | "auto" | "autonomy";
  duties: Duties;
}

async function readyToRun(start: Project, { mode, duties }: RunOrder, host: Host, say: Say) {
  const { forTeam } = duties;
  const { repo } = start;
  const cardRoles = duties.works ? CARD_ROLES : [];
  refusePeopleIn(start, mode === "interactive" ? ["engineer"] : cardRoles);
  const shared = await withTeamFacts(start, say);
  if (forTeam) await refuseUnshared(shared, duties.merges);
  if (duties.works) await refuseWorkInReview(shared);
  const warnings = await preflight(
    shared,
    duties.closes ? rolesOf(shared, cardRoles) : cardRoles,
    mode === "interactive",
    host.abort,
  );
  return { warnings, project: forTeam ? shared : await withWriteLock(repo, () => commitPlanWithWaves(shared, say)) };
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

/** An agent that stays alive and never ends would otherwise waitForAgent any budget. */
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

/** The order matters: with the record written and the journal still there, a crash only writes the record again. */
async function finish(session: Session, start: Project, { forTeam, merges }: Duties, endedByPerson: boolean, say: Say) {
  const { journal, plan, runner } = session;
  const { totals } = journal;
  const { repo } = runner;
  const { run_usd, run_calls } = plan.config.budget;
  const over =
    totals.spend.usd > (run_usd ?? Number.POSITIVE_INFINITY) + 1e-9 ||
    totals.spend.calls > (run_calls ?? Number.POSITIVE_INFINITY);
  const reason = over && budgetSpent(totals.spend, plan.config.budget);
  if (reason) journal.add({ type: "stop", stop: { kind: "breaker", reason } });
  const { state } = await rereadProject(repo, plan);
  for (const id of totals.cards.keys()) {
    const card = state.cards.get(id)?.card;
    const text = card && sizeHint(card);
    if (text) journal.add({ type: "suggestion", text });
  }
  const open = [...start.state.cards.values()].filter(
    ({ id, state: is }) => totals.cards.has(id) || (!forTeam && is !== "done" && is !== "abandoned"),
  );
  const report = runFileOf(
    totals,
    { ended: timestamp(), awakeMs: journal.awakeMs, endedByPerson },
    open.flatMap(({ id }) => state.cards.get(id) ?? []),
  );
  if (totals.cards.size > 0 || totals.stop) addRecord(repo, "run", "", report, report.run);
  journal.archive(logFolder(repo, report.run));
  const collects = forTeam && merges;
  if (collects) await withWriteLock(repo, async () => restage(await rereadProject(repo, plan), say));
  await shareWithTeam(await rereadProject(repo, plan), say, collects);
  const project = forTeam
    ? await rereadProject(repo, plan)
    : await withWriteLock(repo, () => settle(start, `record run ${report.run}`, say));
  saveCaches(repo);
  await notify({ ...session, say }, { event: "run-ended", ...report });
  return { report, project, parked: totals.outcomes.some(({ parked }) => parked) };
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
    const session = await openSession(repo, project.state.facts.plan, order.mode, { ...host, abort }, true);
    session.leaving = () => isStopRequested(repo);
    for (const text of warnings) session.journal.add({ type: "warning", text });
    recover(session);

    const faults: unknown[] = [];
    const overtime = watchTime(session, () => own.abort());
    const fail = (error: unknown) => {
      if (!abort.aborted || error !== abort.reason) faults.push(error);
      own.abort();
    };
    await Checker.with(session.runner, (checker) => new Loop(session, project, order.duties, checker, fail).run());
    clearInterval(overtime);
    // The journal stays, so the next run goes on as after a crash.
    if (faults.length > 0) throw faults[0];
    return await finish(session, project, order.duties, host.abort.aborted || session.leaving(), say);
  } finally {
    release();
  }
}
