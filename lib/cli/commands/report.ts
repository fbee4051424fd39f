import { readQueue } from "../../actions/queue.ts";
import { reportMarkdown } from "../../messages/markdown.ts";
import { reportText } from "../../messages/report.ts";
import { liveRun } from "../../project/lock.ts";
import { readRunReceipts, readRuns, readUnfinishedRun } from "../../project/runs.ts";
import { refuse } from "../../rules/refusal.ts";
import { listed } from "../../rules/text.ts";
import { command, json, markdown } from "../command.ts";
import { sharedProjectHere } from "../here.ts";
import { show, warn } from "../output.ts";

export default command({
  description: "Show what a run did and spent",
  args: {
    run: { type: "positional", required: false, description: "The run's id; the latest unless given" },
    markdown,
    json,
  },
  async run(args) {
    const project = await sharedProjectHere();
    const unfinished = readUnfinishedRun(project);
    const runs = [...(await readRuns(project)), ...(unfinished ? [unfinished] : [])];
    const report = args.run
      ? runs.findLast(({ run }) => run === args.run)
      : (runs.findLast(({ mode }) => mode !== "plan") ?? runs.at(-1));
    if (!report && args.run)
      refuse(`There is no run ${args.run}.`, `The runs are: ${listed(runs.map(({ run }) => run).reverse()) || "none"}`);
    if (!report) return show(args.json, { run: null }, () => "There has been no run yet: forge run autonomy");
    if (report === unfinished)
      warn(
        liveRun(project.repo)
          ? "This run is still under way."
          : "This run was cut short. The next one goes on with it.",
      );
    const queue = args.markdown && (await readQueue(project));
    const receipts = args.json ? [] : await readRunReceipts(project, report);
    show(args.json, report, () => (queue ? reportMarkdown(report, queue, receipts) : reportText(report, receipts)));
  },
});
