// From an approved design to cards and waves, or to a dispute of its contract.
import { join } from "node:path";
import { bullets } from "../agents/prompt.ts";
import { timestamp } from "../os/clock.ts";
import { createNew } from "../os/files.ts";
import type { Project } from "../project/project.ts";
import type { CardsOutput } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import { planPage } from "../rules/plan/planning.ts";
import { answerTo, contractVersions } from "../rules/queue/waits.ts";
import type { Feature } from "../rules/state/facts.ts";
import { count, oneLine } from "../rules/text.ts";
import { handYaml, type NewCard, problemsOfNew, writeCards } from "../store/new-cards.ts";
import { addRecord } from "../store/records.ts";
import { decisionList } from "./design.ts";
import { contractPage, pagesOf, writePage } from "./pages.ts";
import type { Planner } from "./planning-session.ts";
import { asSentences, propose } from "./propose.ts";

/** Disputes of the present contract versions that a person has turned down. */
function rejectedDisputes({ state: { facts } }: Project, feature: Feature) {
  return facts.records.waits.flatMap((wait) => {
    const current =
      wait.feature === feature.name &&
      wait.contract &&
      contractVersions(feature).get(wait.contract) === wait.contract_version;
    const answer = current && answerTo(facts, wait);
    return answer
      ? [
          {
            contract: wait.contract,
            text: `Your dispute of "${wait.contract}" was rejected, and the contract stands. ${answer.why ?? ""}`.trim(),
          },
        ]
      : [];
  });
}

function recordDispute(
  { repo }: Project,
  feature: Feature,
  { contract, reason }: NonNullable<CardsOutput["dispute"]>,
  service: string | undefined,
): void {
  const version = contractVersions(feature).get(contract) ?? 0;
  const id = `${feature.name}.${contract}`;
  addRecord(repo, "wait", `${feature.name}-${contract}`, {
    ...{
      version: 1,
      id,
      kind: "contract",
      at: timestamp(),
      feature: feature.name,
      service,
      contract,
      contract_version: version,
    },
    reason: `The contract ${contract} v${version} is disputed: ${oneLine(reason, 600)} To accept that, add ${contractPage(contract, version + 1)} where the feature is conducted.`,
    route: `forge answer ${id} reject`,
  });
}

export async function planCards(planner: Planner, project: Project, feature: Feature, service?: string): Promise<void> {
  const { repo, state } = project;
  const { plan, records } = state.facts;
  const lastWave = [
    ...state.waves.map(({ wave }) => wave),
    ...plan.waves.keys(),
    ...records.landings.map(({ wave }) => wave),
  ].reduce((a, b) => Math.max(a, b), 0);
  const numbered = ({ cards }: CardsOutput, wave: number) =>
    lastWave + 1 + unique(cards.map((card) => card.wave)).filter((other) => other < wave).length;
  const cardsIn = (output: CardsOutput): NewCard[] =>
    output.cards.map((card) => ({ ...card, wave: numbered(output, card.wave), feature: feature.name }));
  const existing = [...state.cards.values()].filter(({ card }) => card.feature === feature.name);
  const rejected = rejectedDisputes(project, feature);
  const material = {
    ...pagesOf(repo.root, feature),
    "The decisions": decisionList(project, feature),
    "This repository": service && `It is the service "${service}". Plan its part of the design only.`,
    "Cards that this feature has already (return only what is still missing, which may be nothing)": bullets(
      existing.map(({ id, card, state: is }) => `${id} (${is}): ${card.title}`),
    ),
    "Earlier disputes": bullets(rejected.map(({ text }) => text)),
  };
  const context = {
    feature: feature.name,
    service,
    contracts: Object.fromEntries(contractVersions(feature)),
    cards: existing.map(({ id }) => id),
  };
  const output = await propose(
    planner,
    project,
    material,
    { context, lessons: rejected.map(({ text }) => text) },
    (proposed) => {
      const { dispute, cards } = proposed;
      if (!dispute)
        return cards.length + existing.length === 0 && !service
          ? ["There are no cards."]
          : asSentences(problemsOfNew(state, cardsIn(proposed)));
      if (!contractVersions(feature).has(dispute.contract))
        return [`There is no contract "${dispute.contract}" to dispute.`];
      return rejected.filter(({ contract }) => contract === dispute.contract).map(({ text }) => text);
    },
  );
  if (output.dispute) return recordDispute(project, feature, output.dispute, service);

  const cards = cardsIn(output);
  writeCards(repo.root, cards);
  for (const { wave, title, goals, checkpoint } of output.waves.filter((one) =>
    output.cards.some((card) => card.wave === one.wave),
  )) {
    const text = handYaml({
      title,
      goals: goals.filter((goal) => goal.trim()),
      checkpoint: checkpoint?.trim() ? { run: checkpoint } : undefined,
    });
    createNew(join(repo.root, `.forge/waves/${numbered(output, wave)}.yaml`), text);
  }
  const list = bullets(cards.map(({ id, wave }) => `${id} (wave ${wave})`));
  writePage(
    repo.root,
    feature.name,
    planPage(feature),
    `Cards planned for this design and these contract versions. Delete this page to plan again.\n\n${list}`,
  );
  planner.session.say(`Wrote ${count(cards.length, "card")}:\n${list}`);
}
