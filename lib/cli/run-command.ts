// What forge run, forge work and forge collect have in common.
import { type RunOrder, runPlan } from "../dispatch/run.ts";
import { queueOf } from "../rules/queue.ts";
import { refuse } from "../rules/refusal.ts";
import { EXIT } from "../rules/sets.ts";
import { count } from "../rules/text.ts";
import { readAlerts } from "../workspace/alerts.ts";
import type { World } from "../workspace/world.ts";
import { blocks, show } from "./output.ts";
import { withProgress } from "./progress.ts";
import { reportText } from "./views/report.ts";

export const refuseWithoutTeam = (world: World): World =>
  world.state.facts.plan.config.team
    ? world
    : refuse(
        "This command shares cards between machines, and the config names no team.",
        "Add to .forge/config.yaml: team: { remote: origin }",
      );

export async function runAndReport(start: World, order: RunOrder, json: boolean | undefined): Promise<number> {
  const interactive = order.mode === "interactive";
  // Closing the terminal does not end the night.
  if (!interactive) process.on("SIGHUP", () => {});
  const { report, world, parked } = await withProgress((host, say) => runPlan(start, order, host, say), interactive);
  const queue = queueOf(world.state, readAlerts(world));
  const open = Object.values(queue).flat().length;
  show(json, report, () =>
    blocks(reportText(report), open > 0 ? `${count(open, "thing")} for you: forge queue` : "Nothing needs you."),
  );
  if (report.stop || report.ended_by_person) return EXIT.stopped;
  return parked || report.refusals.includes("wave") ? EXIT.red : EXIT.fine;
}
