import { blocks, section, table } from "../../messages/layout.ts";
import { applyImport, findSources, IMPORTERS, planImport, readIssues, readTasks, TOOLS } from "../../planner/import.ts";
import type { Task } from "../../planner/importers/task.ts";
import type { Project } from "../../project/project.ts";
import { count } from "../../rules/amounts.ts";
import { groupBy } from "../../rules/lists.ts";
import { lacksOf } from "../../rules/plan/lacks.ts";
import { refuse } from "../../rules/refusal.ts";
import { listed, shellQuote } from "../../rules/text.ts";
import { writerFor } from "../../write/write.ts";
import { command, json, oneOf } from "../command.ts";
import { projectHere } from "../here.ts";
import { say, show } from "../output.ts";

async function tasksFrom(
  project: Project,
  typed: string | undefined,
  path: string | undefined,
  labels: string[],
): Promise<Task[]> {
  const { root } = project.repo;
  const named =
    typed && oneOf(typed.toLowerCase().replace(/-|\.?md$/g, ""), [...TOOLS, "github", "gitlab"], "The tool");
  if (named === "github" || named === "gitlab") {
    if (path)
      refuse(
        "Issues come from this repository's remote, so they have no path.",
        `forge import ${named} --label ${shellQuote(path)}`,
      );
    return readIssues(project, named, labels);
  }
  if (labels.length > 0) refuse("--label is for issues.", "forge import github --label <label>");
  const tools = named ? [named] : TOOLS.filter((tool) => findSources(root, tool).length > 0);
  if (tools.length === 0)
    refuse(
      `None of these is here: ${TOOLS.flatMap((tool) => IMPORTERS[tool].places).join(", ")}.`,
      `forge import <tool> <path>. ${IMPORTERS.beads.otherwise}`,
    );
  return tools.flatMap((tool) => readTasks(root, tool, path));
}

export default command({
  description: "Make draft cards from issues, Beads, Backlog.md, Task Master or spec-kit",
  args: {
    tool: {
      type: "positional",
      required: false,
      description: "github, gitlab, beads, backlog, taskmaster or speckit; all whose files are found unless given",
    },
    path: { type: "positional", required: false, description: "Its file or folder, if not in the usual place" },
    label: { type: "string", description: "Only the open issues with this label; repeat for more" },
    "dry-run": { type: "boolean", description: "Say what would be imported, and write nothing" },
    json,
  },
  async run(args, { all }) {
    const project = await projectHere();
    const imported = planImport(project, await tasksFrom(project, args.tool, args.path, all("label")));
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
          table(cards.map(({ id, lacks }) => [id, lacks.length > 0 ? `lacks ${lacks.join(", ")}` : "lacks nothing"])),
        ) || "There is nothing new to import.",
        section(
          "Left out",
          [...groupBy(imported.left_out, ({ why }) => why)].map(
            ([why, all]) => `${why}: ${listed(all.map(({ source }) => source))}`,
          ),
        ),
        cards.length > 0 &&
          "Fill in what they lack, or have the planner propose it: forge plan --complete\nThen remove each card's draft line.",
      ),
    );
  },
});
