import { readQueue } from "../../actions/queue.ts";
import { descriptionMarkdown } from "../../messages/description.ts";
import { BODY_LIMIT } from "../../messages/markdown.ts";
import { reportText } from "../../messages/report.ts";
import { liveRun } from "../../project/lock.ts";
import { readNight, readRunReceipts, readRuns, readUnfinishedRun } from "../../project/runs.ts";
import { refuse } from "../../rules/refusal.ts";
import { listed } from "../../rules/text.ts";
import { command, json, markdown } from "../command.ts";
import { sharedProjectHere } from "../here.ts";
import { print, printJson, show, warn } from "../output.ts";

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
    if (args.json) return printJson(report);
    if (!args.markdown) return print(reportText(report, await readRunReceipts(project, report)));
    const night = await readNight(
      project,
      [report],
      report.cards.map(({ id }) => id),
    );
    print(descriptionMarkdown(night, await readQueue(project), BODY_LIMIT));
  },
});
