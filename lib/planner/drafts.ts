// Proposals that stay drafts until a person accepts them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { bullets } from "../agents/prompt.ts";
import type { Project } from "../project/project.ts";
import type { CardsOutput } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import { lacksOf } from "../rules/plan/lacks.ts";
import type { Card } from "../rules/state/facts.ts";
import type { CardView } from "../rules/state/state.ts";
import { fenced } from "../rules/text.ts";
import type { NewCard } from "../store/new-cards.ts";
import { cardFiles, problemsOfNew } from "../store/new-cards.ts";
import { writeEffects } from "../write/write.ts";
import type { Planner } from "./planning-session.ts";
import { asSentences, propose } from "./propose.ts";

const shown = ({ repo }: Project, { file }: Card) => fenced(readFileSync(join(repo.root, file), "utf8"), "yaml");

/** Returns the drafts' ids. */
export async function proposeSplit(
  planner: Planner,
  project: Project,
  { id, card, park, wave }: CardView,
): Promise<string[]> {
  const cardsIn = ({ cards }: CardsOutput, draft: boolean): NewCard[] =>
    cards.map((one) => ({
      ...one,
      wave: wave ?? undefined,
      needs: unique([...card.needs, ...one.needs]).filter((need) => need !== id),
      forbid: card.forbid,
      feature: card.feature,
      draft,
      replaces: id,
    }));
  const material = {
    [`Your task: replace the parked card ${id} with cards that can each succeed`]: shown(project, card),
    "Why it parked": park?.reason,
    "Its rounds": bullets(park?.rounds.map(({ outcome, detail }) => `${outcome}: ${detail}`) ?? []),
  };
  const check = (output: CardsOutput) =>
    output.cards.length === 0
      ? ["There are no cards."]
      : asSentences(problemsOfNew(project.state, cardsIn(output, false)));
  const cards = cardsIn(await propose(planner, project, material, { card, context: { split: id } }, check), true);
  await writeEffects(planner.session, cardFiles(cards));
  return cards.map((one) => one.id);
}

/** Fills in only what each draft lacks, and leaves it a draft. */
export async function completeDrafts(planner: Planner, project: Project, drafts: readonly Card[]): Promise<void> {
  const material = {
    "Your task: complete these drafts":
      "Return one card for each, under the same id. Only the fields that a draft lacks are taken from your answer.",
    ...Object.fromEntries(
      drafts.map((card) => [`${card.id}, which lacks ${lacksOf(card).join(", ")}`, shown(project, card)]),
    ),
  };
  const proposalFor = ({ cards }: CardsOutput, card: Card) =>
    Object.fromEntries(lacksOf(card).map((field) => [field, cards.find(({ id }) => id === card.id)?.[field] ?? []]));
  const check = (output: CardsOutput) =>
    drafts.flatMap((card) => {
      const { acceptance, allow, verify, title } = card;
      const trial = { id: "a-completed-draft", title, acceptance, allow, verify, ...proposalFor(output, card) };
      return problemsOfNew(project.state, [trial]).map(({ problem }) => `${card.id}: ${problem}`);
    });
  const output = await propose(
    planner,
    project,
    material,
    { context: { complete: drafts.map(({ id }) => id) } },
    check,
  );
  await writeEffects(
    planner.session,
    drafts.map((card) => ({ kind: "edit", file: card.file, fields: proposalFor(output, card) })),
  );
}
