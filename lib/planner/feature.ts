// From an idea to cards. It never asks: at a step that needs a person it leaves one wait and returns.
import { programFor } from "../agents/roster.ts";
import type { Wait } from "../messages/queue-entries.ts";
import { queueOf } from "../messages/queue-entries.ts";
import { template } from "../os/build.ts";
import { timestamp } from "../os/clock.ts";
import { type Project, readProject } from "../project/project.ts";
import type { NewRecord } from "../rules/effects.ts";
import { newRecord } from "../rules/effects.ts";
import { featureIn, isBegun } from "../rules/plan/features.ts";
import type { PlanStep } from "../rules/plan/planning.ts";
import { decidePlanStep } from "../rules/plan/planning.ts";
import { planningItems } from "../rules/queue/planning-items.ts";
import { refuse } from "../rules/refusal.ts";
import type { Feature } from "../rules/state/facts.ts";
import type { State } from "../rules/state/state.ts";
import { randomCode } from "../store/records.ts";
import { writeEffects } from "../write/write.ts";
import { planCards } from "./cards.ts";
import { design, writeDesign } from "./design.ts";
import { pagesOf, writePage } from "./pages.ts";
import type { Planner } from "./planning-session.ts";

type AgentStep = Exclude<PlanStep, "wait" | "done">;

/** A page that a person has already written gets no draft. */
function writeDrafts(root: string, { name, files }: Feature, drafts: { vision: string; stories: string }): void {
  for (const [page, text] of Object.entries(drafts))
    if (!files.includes(`${page}.md`) && !files.includes(`${page}.draft.md`))
      writePage(root, name, `${page}.draft.md`, text);
}

async function byAgent(
  planner: Planner,
  project: Project,
  feature: Feature,
  step: AgentStep,
  service: string | undefined,
): Promise<void> {
  const { root } = project.repo;
  const fields = { context: { feature: feature.name, service } };
  if (step === "brainstorm") writeDrafts(root, feature, await planner.ask(step, pagesOf(root, feature), fields));
  if (step === "research")
    writePage(root, feature.name, "research.md", (await planner.ask(step, pagesOf(root, feature), fields)).research);
  if (step === "design") await design(planner, project, feature);
  if (step === "cards") await planCards(planner, project, feature, service);
}

/** With `use: human`, a person gets outlines to fill in. */
function byPerson({ repo: { root } }: Project, feature: Feature, step: AgentStep): void {
  const outline = (page: string) => template("outlines", `${page}.md`);
  if (step === "brainstorm") writeDrafts(root, feature, { vision: outline("vision"), stories: outline("stories") });
  else if (step === "research") writePage(root, feature.name, "research.md", outline("research"));
  else if (step === "design" && !feature.design) writeDesign(root, feature.name, outline("design"));
  else if (step === "design")
    refuse(
      "The design or one of its decisions was rejected, and you are the planner.",
      "Revise it, and take the rejection out.",
    );
  else
    refuse(
      "The design is approved, and you are the planner.",
      `Write the cards: forge add "<title>" --feature ${feature.name}`,
    );
}

/** The file in waits/ is a signal for other tools. The facts alone decide when the wait is over. */
function signalRecords({ facts }: State, waits: readonly Wait[]): NewRecord[] {
  return waits
    .filter(
      ({ id, kind }) =>
        ["brainstorm", "design-review"].includes(kind) && !facts.records.waits.some((wait) => wait.id === id),
    )
    .map(({ id, kind, reason, route, feature }) =>
      newRecord("wait", `${id.replace(".", "-")}-${randomCode()}`, {
        version: 1,
        id,
        kind,
        reason,
        route,
        feature,
        at: timestamp(),
      }),
    );
}

/** Returns what the feature now waits for. */
export async function advanceFeature(planner: Planner, name: string, service?: string): Promise<Wait[]> {
  const { repo, config } = planner.session.runner;
  for (let last: PlanStep | undefined; ; ) {
    const project = await readProject(repo);
    const feature =
      featureIn(project.state, name) ?? refuse(`There is no feature "${name}".`, 'Begin one with: forge plan "<idea>"');
    if (!isBegun(feature)) refuse(`${name} has no idea yet.`, `forge plan "<idea>" --feature ${name}`);
    const step = decidePlanStep(project.state, feature, service !== undefined);
    if (step === "done") return [];
    if (step === "wait") {
      const waits = queueOf(planningItems(project.state)).waiting.filter(
        (wait) => wait.feature === name && ["brainstorm", "design-review", "decision", "contract"].includes(wait.kind),
      );
      await writeEffects(planner.session, signalRecords(project.state, waits));
      return waits;
    }
    if (step === last) throw new Error(`The planner's ${step} step left no fact`);
    last = step;
    if (programFor(config, "planner")) await byAgent(planner, project, feature, step, service);
    else byPerson(project, feature, step);
  }
}
