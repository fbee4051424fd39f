import { existsSync, statSync } from "node:fs";
import { basename, extname, resolve } from "node:path";
import { pinWaves } from "../../actions/plan.ts";
import { programFor } from "../../agents/roster.ts";
import { openRepo } from "../../git/repo.ts";
import { lines, table } from "../../messages/layout.ts";
import { waitsText } from "../../messages/queue.ts";
import { completeDrafts, proposeSplit } from "../../planner/drafts.ts";
import { advanceFeature } from "../../planner/feature.ts";
import { readSource } from "../../planner/importers/task.ts";
import { copyBrief, readPage, writePage } from "../../planner/pages.ts";
import { type Planner, withPlanner } from "../../planner/planning-session.ts";
import { type Project, readProject } from "../../project/project.ts";
import { featureIn } from "../../rules/plan/features.ts";
import { lacksOf } from "../../rules/plan/lacks.ts";
import { decidePlanStep } from "../../rules/plan/planning.ts";
import { refuse } from "../../rules/refusal.ts";
import { cardIn } from "../../rules/state/find.ts";
import { listed, slug } from "../../rules/text.ts";
import { writerFor } from "../../write/write.ts";
import { command } from "../command.ts";
import { sharedProjectHere } from "../here.ts";
import { print, say, warn } from "../output.ts";
import { withProgress } from "../progress.ts";

const DRAFTS_AT_ONCE = 10;

function planning<Result>(
  project: Project,
  feature: string | undefined,
  work: (planner: Planner) => Promise<Result>,
): Promise<Result> {
  return withProgress((host) =>
    withPlanner(project, host, feature, async (planner) => {
      const result = await work(planner);
      for (const hint of planner.session.journal.totals.suggestions) warn(hint);
      return result;
    }),
  );
}

async function planWaves({ repo }: Project): Promise<string> {
  const sorted = await pinWaves(writerFor(repo, say));
  return lines(table(sorted.map(({ id, wave }) => [id, `wave ${wave}`]))) || "Every card has its wave.";
}

async function split(project: Project, id: string): Promise<string> {
  const view = cardIn(project.state, id);
  if (view.park?.station !== "decompose") refuse(`${id} is not parked at decompose.`, `forge show ${id}`);
  if (project.state.facts.plan.cards.some(({ draft, replaces }) => draft && replaces === id))
    refuse(`A split of ${id} is waiting already.`, `forge answer ${id}.split accept, or reject`);
  const ids = await planning(project, view.card.feature, (planner) => proposeSplit(planner, project, view));
  return `Proposed in place of ${id}: ${listed(ids)}. Read and edit the drafts, and then: forge answer ${id}.split accept`;
}

async function complete(project: Project): Promise<string> {
  const drafts = project.state.facts.plan.cards.filter((card) => card.draft && lacksOf(card).length > 0);
  if (drafts.length === 0) return "No draft lacks anything.";
  await planning(project, undefined, async (planner) => {
    for (let at = 0; at < drafts.length; at += DRAFTS_AT_ONCE)
      await completeDrafts(planner, project, drafts.slice(at, at + DRAFTS_AT_ONCE));
  });
  return `Completed ${listed(drafts.map(({ id }) => id))}. They are still drafts: read each, and remove its draft line.`;
}

/** The feature's name, and its idea if one was given. */
function ideaOf({ repo, state }: Project, typed: string, named: string | undefined): { name: string; idea?: string } {
  const isFile = typed.length < 250 && existsSync(typed) && statSync(typed).isFile();
  if (!isFile && /^\S+\.(md|txt)$/.test(typed))
    refuse(`There is no file ${typed}.`, "Give the path of a requirements file, or the idea in words.");
  if (typed === "" || featureIn(state, typed)) {
    const open = state.facts.plan.features
      .filter((feature) => decidePlanStep(state, feature) !== "done")
      .map(({ name }) => name);
    const name = named ?? (typed || (open.length === 1 ? open[0] : undefined));
    return {
      name:
        name ??
        refuse(
          open.length > 0 ? `Several features are under way: ${listed(open)}.` : "There is nothing to plan.",
          open.length > 0 ? "forge plan --feature <name>" : 'forge plan "<idea>"',
        ),
    };
  }
  const idea = (isFile ? readSource(typed) : typed).trim() || refuse(`${typed} is empty.`, "Write the idea in it.");
  const name = named ?? (slug(isFile ? basename(typed, extname(typed)) : idea, 32) || "feature");
  const earlier = readPage(repo.root, name, "idea.md");
  if (earlier !== undefined && earlier.trim() !== idea)
    refuse(
      `The feature ${name} exists, with another idea.`,
      `Go on with it: forge plan --feature ${name}. Or give the new one a name with --feature.`,
    );
  return { name, idea };
}

export default command({
  description: "Take an idea to cards, one human step at a time; run it again to go on",
  args: {
    idea: {
      type: "positional",
      required: false,
      description: "The idea, a requirements file, or the word waves to write down the wave of each card that has none",
    },
    feature: { type: "string", description: "The feature's name" },
    split: {
      type: "string",
      valueHint: "id",
      description: "Propose drafts to replace a card that is parked at decompose",
    },
    complete: { type: "boolean", description: "Propose what the drafts lack" },
    service: { type: "string", description: "For the conductor: plan this service's part" },
    from: {
      type: "string",
      valueHint: "folder",
      description: "For the conductor: the repository that holds the feature's brief",
    },
  },
  rest: true,
  async run(args) {
    const project = await sharedProjectHere();
    const typed = args._.join(" ").trim();
    if (typed === "waves") return print(await planWaves(project));
    if ((args.split || args.complete) && !programFor(project.state.facts.plan.config, "planner"))
      refuse("That needs an agent as planner, and the config says human.", "Edit the cards yourself.");
    if (args.split) return print(await split(project, args.split));
    if (args.complete) return print(await complete(project));
    const { name, idea } = ideaOf(project, typed, args.feature);
    if (slug(name, 80) !== name)
      refuse(`"${name}" cannot be a feature's name.`, "Use lower-case letters, digits and dashes.");
    const hub = args.from === undefined ? undefined : await readProject(await openRepo(resolve(args.from)));
    const waits = await planning(project, name, (planner) => {
      const brief = hub && featureIn(hub.state, name);
      if (brief) copyBrief(hub.repo.root, brief, project.repo.root);
      if (idea) writePage(project.repo.root, name, "idea.md", idea);
      return advanceFeature(planner, name, args.service);
    });
    const conducted = featureIn(project.state, name)?.conduct;
    print(
      waits.length > 0
        ? lines(waitsText(waits), `Then go on with: forge plan --feature ${name}`)
        : `${name} is planned. Next: ${conducted ? `forge conduct ${name}` : "forge run --dry-run"}`,
    );
  },
});
