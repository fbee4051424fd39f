import { join } from "node:path";
import { readNestedInstructions } from "../agents/instructions.ts";
import type { Sections } from "../agents/prompt.ts";
import { bullets } from "../agents/prompt.ts";
import { readTexts } from "../git/objects.ts";
import { lines } from "../messages/layout.ts";
import { readText } from "../os/files.ts";
import type { Project } from "../project/project.ts";
import { baseCommit } from "../project/project.ts";
import { readReceipts } from "../project/runs.ts";
import { contractPage, contractVersions, featureFolder, featureIn } from "../rules/plan/features.ts";
import type { Card, Plan } from "../rules/state/facts.ts";
import { listed } from "../rules/text.ts";
import { splitFrontMatter } from "../store/parse.ts";

// What a card's engineer and reviewer are told of the project around it.

/** The accepted decisions of the whole project, and those of the feature. */
export function decisionsFor({ decisions }: Plan, feature?: string): string {
  const applying = decisions.filter((one) => one.status === "accepted" && (one.feature ?? feature) === feature);
  return bullets(
    applying.map(({ title, decision, why, rejected }) =>
      lines(
        `${title}${decision ? `: ${decision}` : ""}`,
        why !== undefined && `Why: ${why}`,
        rejected.map((option) => `Turned down: ${option.option} (${option.why})`),
      ),
    ),
  );
}

/** The pages come from a commit, as the project's instructions do. The gate commits nothing, so there the checkout stands in. */
async function designOf({ repo, state }: Project, { feature: name = "" }: Card, commit: string): Promise<Sections> {
  const feature = featureIn(state, name);
  if (!feature) return {};
  const contracts = [...contractVersions(feature)].map(([contract, version]) => [
    `The contract "${contract}"`,
    contractPage(contract, version),
  ]);
  const pages = [
    ...(feature.design && !feature.design.rejected ? [[`The design of ${name}`, "design.md"]] : []),
    ...contracts,
  ];
  const paths = pages.map(([, page]) => `${featureFolder(name)}/${page}`);
  const texts = await readTexts(repo, commit, paths);
  const textOf = (index: number) => texts[index] ?? readText(join(repo.root, paths[index] ?? "")) ?? "";
  return Object.fromEntries(
    pages.map(([heading], index) => [heading, splitFrontMatter(textOf(index).replaceAll("\r\n", "\n")).body]),
  );
}

async function neededWork(project: Project, card: Card): Promise<string> {
  const { state } = project;
  const receipts = await readReceipts(project, state.graph.needsOf(card));
  return bullets(
    receipts.map(({ card: id, title, files }) =>
      lines(`${id}: ${title}`, state.cards.get(id)?.card.acceptance ?? [], `It changed: ${listed(files, 30)}`),
    ),
  );
}

export async function readBackground(project: Project, card: Card, commit: string): Promise<Sections> {
  const { plan } = project.state.facts;
  const { test, smoke } = plan.config;
  const commands = [test && `test: ${test}`, smoke && `smoke: ${smoke}`].filter((line) => typeof line === "string");
  return {
    "Accepted decisions (the change has to keep to them)": decisionsFor(plan, card.feature),
    "This project's rules, and its instructions for the card's folders": await readNestedInstructions(
      project.repo,
      baseCommit(project),
      card.allow,
    ),
    ...(await designOf(project, card, commit)),
    "What the cards that this one needs have done": await neededWork(project, card),
    "The project's commands (they have to pass with the change too)": bullets(commands),
  };
}
