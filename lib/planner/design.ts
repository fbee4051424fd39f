// The design, its decision records and its contracts.

import { join } from "node:path";
import { bullets } from "../agents/prompt.ts";
import { writeWhole } from "../os/files.ts";
import type { Project } from "../project/project.ts";
import type { DesignOutput } from "../rules/generated/formats.ts";
import { contractPage, contractVersions } from "../rules/plan/features.ts";
import type { Feature } from "../rules/state/facts.ts";
import { oneLine, slug } from "../rules/text.ts";
import { freeId, handYaml } from "../store/new-cards.ts";
import { setFields } from "../store/yaml-edit.ts";
import { pagesOf, readPage, writePage } from "./pages.ts";
import type { Planner } from "./planning-session.ts";

const decisionsOf = ({ state }: Project, feature: Feature) =>
  state.facts.plan.decisions.filter((one) => one.feature === feature.name && one.status !== "superseded");

export const decisionList = (project: Project, feature: Feature): string =>
  bullets(
    decisionsOf(project, feature).map(
      ({ status, title, decision, note }) =>
        `(${status}) ${title}: ${decision ?? ""}${note ? `\nA person's note: ${note}` : ""}`,
    ),
  );

/** No record is rewritten: one that no longer holds is marked as superseded. */
function writeDecisions(project: Project, feature: Feature, decisions: DesignOutput["decisions"]): void {
  const { root } = project.repo;
  const earlier = decisionsOf(project, feature);
  const taken = new Set(project.state.facts.plan.decisions.map(({ id }) => id));
  const fresh = decisions.filter(
    ({ title, decision }) =>
      !earlier.some(
        (old) => old.status === "accepted" && old.title === oneLine(title) && old.decision === decision.trim(),
      ),
  );
  for (const { file, status, title } of earlier) {
    if (status !== "accepted" || fresh.some((one) => oneLine(one.title) === title))
      setFields(join(root, file), { status: "superseded" });
  }
  for (const { title, open, decision, why, rejected } of fresh) {
    const id = freeId(`${feature.name} ${title}`, taken);
    taken.add(id);
    const record = {
      title: oneLine(title) || id,
      status: open ? "proposed" : "accepted",
      feature: feature.name,
      decision,
      why,
      rejected: rejected.filter((one) => one.option.trim() && one.why.trim()),
    };
    writeWhole(join(root, `.forge/decisions/${id}.yaml`), handYaml(record));
  }
}

/** Its front matter is forge's own, so that a planner cannot approve its own text. */
export const writeDesign = (root: string, feature: string, text: string): void =>
  writePage(root, feature, "design.md", `---\n# forge answer ${feature}.design approve\n---\n\n${text}`);

export async function design({ ask }: Planner, project: Project, feature: Feature): Promise<void> {
  const { root } = project.repo;
  const services = feature.conduct?.services ?? [];
  const rejection = feature.design?.rejected;
  const material = {
    ...pagesOf(root, feature),
    "The services": bullets(
      services.map(
        ({ name, path, needs }) =>
          `${name}, in ${join(root, path)}${needs.length > 0 ? `, after ${needs.join(", ")}` : ""}`,
      ),
    ),
    "Decisions so far": decisionList(project, feature),
    "Why a person rejected that design": rejection,
  };
  const output = await ask("design", material, {
    lessons: rejection ? [rejection] : [],
    context: { feature: feature.name, services: services.map(({ name }) => name) },
  });
  writeDecisions(project, feature, output.decisions);
  for (const contract of output.contracts) {
    const name = slug(contract.name) || "contract";
    const version = contractVersions(feature).get(name) ?? 0;
    if (readPage(root, feature.name, contractPage(name, version))?.trim() !== contract.text.trim())
      writePage(root, feature.name, contractPage(name, version + 1), contract.text);
  }
  writeDesign(root, feature.name, output.design);
}
