// Consulting the planner, and keeping a record of what it cost.
import type { Request, Task } from "../agents/adapter.ts";
import type { Sections } from "../agents/prompt.ts";
import { timestamp } from "../os/clock.ts";
import { preflight, refuseForgeBranch } from "../preflight/preflight.ts";
import { baseCommit, type Project } from "../project/project.ts";
import type { Formats } from "../rules/generated/formats.ts";
import { runFileOf } from "../rules/schedule/run-file.ts";
import { askAgent } from "../session/ask-agent.ts";
import { withReadOnlyAgent } from "../session/read-only.ts";
import { type Host, openSession, type Session } from "../session/session.ts";
import { addRecord } from "../store/records.ts";
import { changedPlanFiles, leavePublishBranch, refuseInsideRun } from "../write/base.ts";
import { conclude } from "../write/restage.ts";

export interface Planner {
  session: Session;
  ask<Name extends Task>(task: Name, material: Sections, fields?: Partial<Request>): Promise<Formats[Name]>;
}

/** What the planner wrote is committed, and its cost recorded, even if a later step fails. */
export async function withPlanner<Result>(
  project: Project,
  host: Host,
  feature: string | undefined,
  work: (planner: Planner) => Promise<Result>,
): Promise<Result> {
  const { repo, state } = project;
  refuseInsideRun(repo, "plan");
  refuseForgeBranch(project);
  const warnings = await preflight(project, ["planner"], true);
  const session = await openSession(repo, state.facts.plan, "plan", host);
  const { journal, say } = session;
  for (const text of warnings) journal.add({ type: "warning", text });
  await leavePublishBranch(repo, session.plan.config, say);
  const subject = feature ?? "plan";
  // After each call, so that a crash forgets no spend. Until it is committed, the outbox holds the latest.
  const record = () => {
    const report = runFileOf(
      journal.totals,
      { ended: timestamp(), awakeMs: journal.awakeMs, endedByPerson: host.abort.aborted },
      [],
    );
    if (report.calls > 0) addRecord(repo, "run", "", { ...report, feature }, report.run);
  };
  const ask: Planner["ask"] = (task, material, fields) => {
    say(`The planner is at work: ${task}`);
    return withReadOnlyAgent(session, baseCommit(project), subject, (context) =>
      askAgent(context, { role: "planner", task, purpose: task, material, fields }),
    ).finally(record);
  };
  try {
    return await work({ session, ask });
  } finally {
    await conclude(project, `plan ${feature ?? "cards"}`, say, await changedPlanFiles(repo));
  }
}
