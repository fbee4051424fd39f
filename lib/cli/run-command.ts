// What forge run, forge work and forge collect have in common.
import { readQueue } from "../actions/queue.ts";
import { blocks } from "../messages/layout.ts";
import { reportText } from "../messages/report.ts";
import type { Project } from "../project/project.ts";
import { refuse } from "../rules/refusal.ts";
import { EXIT } from "../rules/sets.ts";
import { count } from "../rules/text.ts";
import { type RunOrder, runPlan } from "../run/run.ts";
import { show } from "./output.ts";
import { withProgress } from "./progress.ts";

export const refuseWithoutTeam = (project: Project): Project =>
  project.state.facts.plan.config.team
    ? project
    : refuse(
        "This command shares cards between machines, and the config names no team.",
        "Add to .forge/config.yaml: team: { remote: origin }",
      );

export async function runAndReport(start: Project, order: RunOrder, json: boolean | undefined): Promise<number> {
  const interactive = order.mode === "interactive";
  // Closing the terminal does not end the night.
  if (!interactive) process.on("SIGHUP", () => {});
  const { report, project, parked } = await withProgress((host, say) => runPlan(start, order, host, say), interactive);
  const { alert_routes: _, ...entries } = await readQueue(project);
  const open = Object.values(entries).flat().length;
  show(json, report, () =>
    blocks(reportText(report), open > 0 ? `${count(open, "thing")} for you: forge queue` : "Nothing needs you."),
  );
  if (report.stop) return EXIT.stopped;
  return parked || report.refusals.includes("wave") ? EXIT.red : EXIT.fine;
}
