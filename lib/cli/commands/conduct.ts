import { conduct } from "../../conductor/conduct.ts";
import { readSharedQueue } from "../../conductor/queue.ts";
import { blocks, indent, lines, table } from "../../messages/layout.ts";
import { queueText } from "../../messages/queue.ts";
import { advanceFeature } from "../../planner/feature.ts";
import { withPlanner } from "../../planner/planning-session.ts";
import type { Project } from "../../project/project.ts";
import { dollars } from "../../rules/amounts.ts";
import { EXIT } from "../../rules/sets.ts";
import { command, json, oneOf } from "../command.ts";
import { projectHere } from "../here.ts";
import { show } from "../output.ts";
import { withProgress } from "../progress.ts";

const ENDINGS = {
  finished: "has landed everywhere",
  waiting: "waits for a person",
  stopped: "is stopped",
  busy: "goes on in its services; conduct it again to follow",
};

export default command({
  description: "Drive one feature through several repositories",
  args: {
    feature: { type: "positional", required: true, description: "The feature's name" },
    mode: { type: "positional", required: false, description: "auto, unless every service has earned autonomy" },
    watch: { type: "boolean", description: "Stay, and go on as people answer" },
    json,
  },
  async run(args) {
    const { feature } = args;
    const mode = oneOf(args.mode ?? "auto", ["auto", "autonomy"], "The mode");
    const standing = await withProgress(async (host, say) => {
      const plan = (project: Project) =>
        withPlanner(project, host, feature, (planner) => advanceFeature(planner, feature));
      return conduct(await projectHere(), { feature, mode, watch: args.watch ?? false, abort: host.abort, say, plan });
    });
    const queue = await readSharedQueue(await projectHere());
    const services = indent(lines(table(standing.services.map(({ name, is }) => [name, is]))));
    show(args.json, { feature, mode, ...standing, ...queue }, () =>
      blocks(
        `${feature} ${ENDINGS[standing.is]}. It has cost ${dollars(standing.spent_usd)}.`,
        services,
        queueText(queue),
      ),
    );
    if (standing.is === "stopped" || standing.is === "busy") return EXIT.stopped;
    return queue.parked.length > 0 || queue.waiting.some(({ kind }) => kind === "stuck") ? EXIT.red : EXIT.fine;
  },
});
