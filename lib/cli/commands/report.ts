import { queueOf } from "../../rules/queue.ts";
import { refuse } from "../../rules/refusal.ts";
import { listed } from "../../rules/text.ts";
import { readRuns, readUnfinishedRun } from "../../workspace/archive.ts";
import { liveRun } from "../../workspace/lock.ts";
import { command, json, markdown } from "../command.ts";
import { sharedWorldHere } from "../here.ts";
import { show, warn } from "../output.ts";
import { reportMarkdown } from "../views/markdown.ts";
import { reportText } from "../views/report.ts";

export default command({
  description: "Show what a run did and spent",
  args: {
    run: { type: "positional", required: false, description: "The run's id; the latest unless given" },
    markdown,
    json,
  },
  async run(args) {
    const world = await sharedWorldHere();
    const unfinished = readUnfinishedRun(world);
    const runs = [...(await readRuns(world)), ...(unfinished ? [unfinished] : [])];
    const report = args.run
      ? runs.findLast(({ run }) => run === args.run)
      : (runs.findLast(({ mode }) => mode !== "plan") ?? runs.at(-1));
    if (!report && args.run)
      refuse(`There is no run ${args.run}.`, `The runs are: ${listed(runs.map(({ run }) => run).reverse()) || "none"}`);
    if (!report) return show(args.json, { run: null }, () => "There has been no run yet: forge run autonomy");
    if (report === unfinished)
      warn(
        liveRun(world.repo) ? "This run is still under way." : "This run was cut short. The next one goes on with it.",
      );
    show(args.json, report, () => (args.markdown ? reportMarkdown(report, queueOf(world.state)) : reportText(report)));
  },
});
