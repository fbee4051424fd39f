import { decisionsFor } from "../attempt/background.ts";
import type { Project } from "../project/project.ts";
import type { CardsOutput } from "../rules/generated/formats.ts";
import { lastWaveOf } from "../rules/queue/answer-card.ts";
import { refuse } from "../rules/refusal.ts";
import type { State } from "../rules/state/state.ts";
import { shellQuote } from "../rules/text.ts";
import type { NewCard } from "../store/new-cards.ts";
import { cardFiles, freeId, problemsOfNew, takenIds } from "../store/new-cards.ts";
import { writeEffects } from "../write/write.ts";
import type { Planner } from "./planning-session.ts";
import { asSentences, propose } from "./propose.ts";

// From one sentence to one card.

const TASK = `Write exactly one card that does what the sentence asks, with no needs and no waves. Read the code first, so that its paths and commands are real.
Return no cards if the work is too much for one commit, or if it needs a design, or a choice that only a person can make.`;

/** The first wave that can still take a card, since one behind it would have to wait for that wave's end. */
export function waveForNewCard(state: State): number {
  return state.waves.find(({ cards }) => cards.some(({ live }) => live))?.wave ?? lastWaveOf(state) + 1;
}

/** Writes the card, and returns its id. */
export async function planOneCard(planner: Planner, project: Project, sentence: string): Promise<string> {
  const { state } = project;
  const cardsIn = ({ cards }: CardsOutput): NewCard[] =>
    cards.map((card) => ({
      ...card,
      id: freeId(card.id, takenIds(state)),
      goal: card.goal || sentence,
      wave: waveForNewCard(state),
    }));
  const check = (output: CardsOutput) =>
    output.cards.length === 1 ? asSentences(problemsOfNew(state, cardsIn(output))) : [];
  const material = {
    "Your task: one card from one sentence": TASK,
    "The sentence": sentence,
    "Accepted decisions": decisionsFor(project.plan),
  };

  const [card, ...more] = cardsIn(await propose(planner, project, material, { context: { do: sentence } }, check));
  if (!card || more.length > 0)
    refuse(
      "The planner finds that this needs a design or a decision, or is more than one card.",
      `forge plan ${shellQuote(sentence)}`,
    );
  await writeEffects(planner.session, cardFiles([card]));
  return card.id;
}
