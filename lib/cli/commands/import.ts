import { blocks, section, table } from "../../messages/layout.ts";
import { applyImport, findSource, IMPORTERS, planImport, readTasks, TOOLS } from "../../planner/import.ts";
import { groupBy } from "../../rules/lists.ts";
import { lacksOf } from "../../rules/plan/hints.ts";
import { refuse } from "../../rules/refusal.ts";
import { count, listed } from "../../rules/text.ts";
import { writerFor } from "../../write/write.ts";
import { command, json, oneOf } from "../command.ts";
import { projectHere } from "../here.ts";
import { say, show } from "../output.ts";

export default command({
  description: "Make draft cards from Beads, Backlog.md, Task Master or spec-kit",
  args: {
    tool: {
      type: "positional",
      required: false,
      description: "beads, backlog, taskmaster or speckit; all that are found unless given",
    },
    path: { type: "positional", required: false, description: "Its file or folder, if not in the usual place" },
    "dry-run": { type: "boolean", description: "Say what would be imported, and write nothing" },
    json,
  },
  async run(args) {
    const project = await projectHere();
    const { root } = project.repo;
    const tools = args.tool
      ? [oneOf(args.tool.toLowerCase().replace(/-|\.?md$/g, ""), TOOLS, "The tool")]
      : TOOLS.filter((tool) => findSource(root, tool));
    if (tools.length === 0)
      refuse(
        `None of these is here: ${TOOLS.flatMap((tool) => IMPORTERS[tool].places).join(", ")}.`,
        `forge import <tool> <path>. ${IMPORTERS.beads.otherwise}`,
      );
    const imported = planImport(
      project,
      tools.flatMap((tool) => readTasks(root, tool, args.path)),
    );
    if (!args["dry-run"]) await applyImport(writerFor(project.repo, say), imported);
    const cards = imported.cards.map(({ id, title, source, acceptance = [], allow = [] }) => ({
      id,
      title,
      source,
      lacks: lacksOf({ acceptance, allow, verify: [] }),
    }));
    show(args.json, { cards, left_out: imported.left_out }, () =>
      blocks(
        section(
          `${args["dry-run"] ? "Would import" : "Imported"} ${count(cards.length, "draft")}`,
          table(cards.map(({ id, lacks }) => [id, `lacks ${lacks.join(", ")}`])),
        ) || "There is nothing new to import.",
        section(
          "Left out",
          [...groupBy(imported.left_out, ({ why }) => why)].map(
            ([why, all]) => `${why}: ${listed(all.map(({ source }) => source))}`,
          ),
        ),
        cards.length > 0 && "Fill in what they lack, or have the planner propose it: forge plan --complete",
      ),
    );
  },
});
