// From an approved design to cards and waves, or to a dispute of its contract.

import { bullets } from "../agents/prompt.ts";
import { timestamp } from "../os/clock.ts";
import type { Project } from "../project/project.ts";
import { count } from "../rules/amounts.ts";
import type { NewRecord, PlanEffect } from "../rules/effects.ts";
import { newRecord } from "../rules/effects.ts";
import type { CardsOutput } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import { contractPage, contractVersions } from "../rules/plan/features.ts";
import { planPage } from "../rules/plan/planning.ts";
import { lastWaveOf } from "../rules/queue/answer-card.ts";
import { answerTo } from "../rules/queue/planning-items.ts";
import type { Feature } from "../rules/state/facts.ts";
import { oneLine } from "../rules/text.ts";
import type { NewCard } from "../store/new-cards.ts";
import { cardFiles, handYaml, problemsOfNew } from "../store/new-cards.ts";
import { randomCode } from "../store/records.ts";
import { writeEffects } from "../write/write.ts";
import { decisionList } from "./design.ts";
import { pagesOf, writePage } from "./pages.ts";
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

function disputeRecord(
  feature: Feature,
  { contract, reason }: NonNullable<CardsOutput["dispute"]>,
  service: string | undefined,
): NewRecord {
  const version = contractVersions(feature).get(contract) ?? 0;
  const id = `${feature.name}.${contract}`;
  return newRecord("wait", `${feature.name}-${contract}-${randomCode()}`, {
    version: 1,
    id,
    kind: "contract",
    at: timestamp(),
    feature: feature.name,
    service,
    contract,
    contract_version: version,
    reason: `The contract ${contract} v${version} is disputed: ${oneLine(reason, 600)} To accept that, add ${contractPage(contract, version + 1)} where the feature is conducted.`,
    route: `forge answer ${id} reject`,
  });
}

export async function planCards(planner: Planner, project: Project, feature: Feature, service?: string): Promise<void> {
  const { repo, state } = project;
  const lastWave = lastWaveOf(state);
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
  if (output.dispute) return writeEffects(planner.session, [disputeRecord(feature, output.dispute, service)]);

  const cards = cardsIn(output);
  const waves = output.waves.filter(({ wave }) => output.cards.some((card) => card.wave === wave));
  const waveFiles = [...new Map(waves.toReversed().map((one) => [one.wave, one])).values()].map(
    ({ wave, title, goals, checkpoint }): PlanEffect => {
      const fields = {
        title,
        goals: goals.filter((goal) => goal.trim()),
        checkpoint: checkpoint?.trim() ? { run: checkpoint } : undefined,
      };
      return { kind: "create", file: `.forge/waves/${numbered(output, wave)}.yaml`, text: handYaml(fields) };
    },
  );
  await writeEffects(planner.session, [...cardFiles(cards), ...waveFiles]);
  const list = bullets(cards.map(({ id, wave }) => `${id} (wave ${wave})`));
  writePage(
    repo.root,
    feature.name,
    planPage(feature),
    `Cards planned for this design and these contract versions. Delete this page to plan again.\n\n${list}`,
  );
  planner.session.say(`Wrote ${count(cards.length, "card")}:\n${list}`);
}
