// Consulting the planner, and keeping a record of what it cost.
import type { Request, Task } from "../agents/adapter.ts";
import type { Sections } from "../agents/prompt.ts";
import { consult } from "../dispatch/consult.ts";
import { atDesk } from "../dispatch/desk.ts";
import { preflight, refuseForgeBranch } from "../dispatch/prepare.ts";
import { type Host, openSession, type Session } from "../dispatch/session.ts";
import type { Formats } from "../rules/generated/formats.ts";
import { runFileOf } from "../rules/run-file.ts";
import { addRecord } from "../store/records.ts";
import { timestamp } from "../system/clock.ts";
import { conclude } from "../wave/restage.ts";
import { changedPlanFiles, leavePublishBranch, refuseInsideRun } from "../workspace/base.ts";
import { baseCommit, type World } from "../workspace/world.ts";

export interface Planner {
  session: Session;
  ask<Name extends Task>(task: Name, material: Sections, fields?: Partial<Request>): Promise<Formats[Name]>;
}

/** What the planner wrote is committed, and its cost recorded, even if a later step fails. */
export async function withPlanner<Result>(
  world: World,
  host: Host,
  feature: string | undefined,
  work: (planner: Planner) => Promise<Result>,
): Promise<Result> {
  const { repo, state } = world;
  refuseInsideRun(repo, "plan");
  refuseForgeBranch(world);
  const warnings = await preflight(world, ["planner"], true);
  const session = await openSession(repo, state.facts.plan, "plan", host);
  const { journal, say } = session;
  for (const text of warnings) journal.add({ type: "warning", text });
  await leavePublishBranch(repo, session.plan.config, say);
  const subject = feature ?? "plan";
  // After each call, so that a crash forgets no spend. Until it is committed, the outbox holds the latest.
  const record = () => {
    const report = runFileOf(
      journal.ledger,
      { ended: timestamp(), awakeMs: journal.awakeMs, endedByPerson: host.abort.aborted },
      [],
    );
    if (report.calls > 0) addRecord(repo, "run", "", { ...report, feature }, report.run);
  };
  const ask: Planner["ask"] = (task, material, fields) => {
    say(`The planner is at work: ${task}`);
    return atDesk(session, baseCommit(world), subject, (desk) =>
      consult(desk, { role: "planner", task, purpose: task, material, fields }),
    ).finally(record);
  };
  try {
    return await work({ session, ask });
  } finally {
    await conclude(world, `plan ${feature ?? "cards"}`, say, await changedPlanFiles(repo));
  }
}
