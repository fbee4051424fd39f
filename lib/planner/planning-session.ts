// Consulting the planner, and keeping a record of what it cost.
import { refuseForgeBranch } from "../actions/plan.ts";
import type { Request, Task } from "../agents/adapter.ts";
import type { Sections } from "../agents/prompt.ts";
import { preflight } from "../preflight/preflight.ts";
import { baseCommit, type Project } from "../project/project.ts";
import { refuseInsideRun } from "../project/worktree-notes.ts";
import type { Formats } from "../rules/generated/formats.ts";
import { askAgent } from "../session/ask-agent.ts";
import { withReadOnlyAgent } from "../session/read-only.ts";
import { type Host, openSession, type Session } from "../session/session.ts";
import { writeEffects } from "../write/write.ts";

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
  const { repo } = project;
  refuseInsideRun(repo, "plan");
  refuseForgeBranch(repo);
  const warnings = await preflight(project, ["planner"], { attended: true });
  const session = await openSession(project, "plan", host);
  const { journal, say } = session;
  session.feature = feature;
  for (const text of warnings) journal.add({ type: "warning", text });
  const ask: Planner["ask"] = (task, material, fields) => {
    say(`The planner is at work: ${task}`);
    return withReadOnlyAgent(session, baseCommit(project), feature ?? "plan", (context) =>
      askAgent(context, { role: "planner", task, purpose: task, material, fields }),
    );
  };
  try {
    return await work({ session, ask });
  } finally {
    await writeEffects(session, [], { subject: `plan ${feature ?? "cards"}`, withPlan: true });
  }
}
