// What forge run, forge work and forge collect have in common.

import { readQueue } from "../actions/queue.ts";
import { blocks } from "../messages/layout.ts";
import { reportText } from "../messages/report.ts";
import { stayAwake } from "../os/processes.ts";
import type { Project } from "../project/project.ts";
import { readRunReceipts } from "../project/runs.ts";
import { count } from "../rules/amounts.ts";
import { refuse } from "../rules/refusal.ts";
import { EXIT } from "../rules/sets.ts";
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
  stayAwake();
  // Closing the terminal does not end the night.
  if (!interactive) process.on("SIGHUP", () => {});
  const { report, project, parked } = await withProgress((host, say) => runPlan(start, order, host, say), interactive);
  const { alert_routes, alerts: _, ...entries } = await readQueue(project);
  const routes = [...alert_routes, ...Object.values(entries).flatMap((list) => list.map(({ route }) => route))];
  const isRed = report.refusals.includes("wave");
  const onlyLands = !isRed && routes.length === 1 && /^forge land \d+$/.test(routes[0] ?? "");
  const next = onlyLands
    ? `Review it with forge board, and then: ${routes[0]}`
    : `${count(routes.length, "thing")} for you: forge queue`;
  const receipts = await readRunReceipts(project, report);
  show(json, report, () => blocks(reportText(report, receipts), routes.length > 0 ? next : "Nothing needs you."));
  if (report.stop) return EXIT.stopped;
  return parked || isRed ? EXIT.red : EXIT.fine;
}
