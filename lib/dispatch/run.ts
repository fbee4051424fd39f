// A run, from its lock to its report.

import { budgetSpent, failuresTrip } from "../rules/breaker.ts";
import type { RunFile } from "../rules/generated/formats.ts";
import { sizeHint } from "../rules/hints.ts";
import { runFileOf } from "../rules/run-file.ts";
import { toMs } from "../rules/time.ts";
import { saveCaches } from "../store/cache.ts";
import { addRecord } from "../store/records.ts";
import { timestamp } from "../system/clock.ts";
import { restage, settle } from "../wave/restage.ts";
import { Checker } from "../wave/run-checks.ts";
import { refuseInsideRun, type Say, withWriteLock } from "../workspace/base.ts";
import { liveChild, readBenches } from "../workspace/bench.ts";
import { logFolder } from "../workspace/journal.ts";
import { isStopRequested, takeRunLock } from "../workspace/lock.ts";
import { rereadWorld, type World } from "../workspace/world.ts";
import { type Duties, Loop } from "./loop.ts";
import { notify } from "./notify.ts";
import { CARD_ROLES, commitPlanWithWaves, preflight, refusePeopleIn, refuseWorkInReview, rolesOf } from "./prepare.ts";
import { type Host, openSession, type Session } from "./session.ts";
import { refuseUnshared, shareWithTeam, withTeamFacts } from "./share.ts";
import { charge } from "./spending.ts";

export interface RunOrder {
  mode: "interactive" | "auto" | "autonomy";
  duties: Duties;
}

async function readyToRun(start: World, { mode, duties }: RunOrder, host: Host, say: Say) {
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
  return { warnings, world: forTeam ? shared : await withWriteLock(repo, () => commitPlanWithWaves(shared, say)) };
}

/** Takes up what a crash left: calls that ended unseen, and a breaker that had tripped. */
function recover(session: Session): void {
  const { journal, plan, shop } = session;
  for (const bench of readBenches(shop.repo)) {
    if (bench.child?.call && bench.holder !== "person" && !liveChild(bench))
      charge(session, bench, bench.child.call, bench.card ?? bench.child.call.role);
  }
  const reason = failuresTrip(journal.ledger.outcomes, plan.config.breaker);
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

/** The order matters: with the record written and the journal still there, a crash only writes the record again. */
async function finish(session: Session, start: World, { forTeam, merges }: Duties, endedByPerson: boolean, say: Say) {
  const { journal, plan, shop } = session;
  const { ledger } = journal;
  const { repo } = shop;
  const { run_usd, run_calls } = plan.config.budget;
  const over =
    ledger.spend.usd > (run_usd ?? Number.POSITIVE_INFINITY) + 1e-9 ||
    ledger.spend.calls > (run_calls ?? Number.POSITIVE_INFINITY);
  const reason = over && budgetSpent(ledger.spend, plan.config.budget);
  if (reason) journal.add({ type: "stop", stop: { kind: "breaker", reason } });
  const { state } = await rereadWorld(repo, plan);
  for (const id of ledger.cards.keys()) {
    const card = state.cards.get(id)?.card;
    const text = card && sizeHint(card);
    if (text) journal.add({ type: "suggestion", text });
  }
  const open = [...start.state.cards.values()].filter(
    ({ id, state: is }) => ledger.cards.has(id) || (!forTeam && is !== "done" && is !== "abandoned"),
  );
  const report = runFileOf(
    ledger,
    { ended: timestamp(), awakeMs: journal.awakeMs, endedByPerson },
    open.flatMap(({ id }) => state.cards.get(id) ?? []),
  );
  if (ledger.cards.size > 0 || ledger.stop) addRecord(repo, "run", "", report, report.run);
  journal.archive(logFolder(repo, report.run));
  const collects = forTeam && merges;
  if (collects) await withWriteLock(repo, async () => restage(await rereadWorld(repo, plan), say));
  await shareWithTeam(await rereadWorld(repo, plan), say, collects);
  const world = forTeam
    ? await rereadWorld(repo, plan)
    : await withWriteLock(repo, () => settle(start, `record run ${report.run}`, say));
  saveCaches(repo);
  await notify({ ...session, say }, { event: "run-ended", ...report });
  return { report, world, parked: ledger.outcomes.some(({ parked }) => parked) };
}

export async function runPlan(
  start: World,
  order: RunOrder,
  host: Host,
  say: Say,
): Promise<{ report: RunFile; world: World; parked: boolean }> {
  const { repo } = start;
  refuseInsideRun(repo, "run");
  repo.unattended = order.mode !== "interactive";
  const release = takeRunLock(repo);
  try {
    const { world, warnings } = await readyToRun(start, order, host, say);
    const own = new AbortController();
    const abort = AbortSignal.any([host.abort, own.signal]);
    const session = await openSession(repo, world.state.facts.plan, order.mode, { ...host, abort }, true);
    session.leaving = () => isStopRequested(repo);
    for (const text of warnings) session.journal.add({ type: "warning", text });
    recover(session);

    const faults: unknown[] = [];
    const overtime = watchTime(session, () => own.abort());
    const fail = (error: unknown) => {
      if (!abort.aborted || error !== abort.reason) faults.push(error);
      own.abort();
    };
    await Checker.with(session.shop, (checker) => new Loop(session, world, order.duties, checker, fail).run());
    clearInterval(overtime);
    // The journal stays, so the next run goes on as after a crash.
    if (faults.length > 0) throw faults[0];
    return await finish(session, world, order.duties, host.abort.aborted || session.leaving(), say);
  } finally {
    release();
  }
}
