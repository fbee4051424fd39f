// What a person is told after an answer.

import { dollars } from "../rules/amounts.ts";
import type { Answered } from "../rules/queue/answer-request.ts";
import type { Word } from "../rules/queue/item.ts";
import { listed, oneLine, shellQuote } from "../rules/text.ts";
import { lines } from "./layout.ts";

const CARD_NOTES: Partial<Record<Word, string>> = {
  redo: "will start again from a clean slate",
  unblock: "will go on, from its saved work if it has any, with fresh rounds",
  revise: "goes back to its engineer with your note, and keeps its work",
  abandon: "is abandoned",
  override: "is marked as passed. Its wave will need --accept to land",
};

function itemText({ item, word, usd = 0 }: Extract<Answered, { kind: "item" }>): string {
  const { id, feature } = item;
  if (item.kind === "design-review")
    return `The design is ${word === "approve" ? "approved" : "rejected"}. Go on with: forge plan --feature ${feature}`;
  if (item.kind === "brainstorm") return `The drafts are accepted. Go on with: forge plan --feature ${feature}`;
  if (item.kind === "decision") return `The decision is ${word === "accept" ? "accepted" : "rejected"}.`;
  if (item.kind === "split") {
    const drafts = listed(item.drafts.map((draft) => draft.id));
    return word === "accept"
      ? `${drafts} replace ${item.replaces}, which is abandoned.`
      : `Removed the drafts ${drafts}.`;
  }
  if (item.kind === "goal" && word === "requirement")
    return `Noted. Correct the goal in .forge/waves/${item.view.wave}.yaml.`;
  const notes: Partial<Record<Word, string>> = {
    code: `Noted. Write a card for what is missing: forge add ${shellQuote(item.kind === "goal" ? oneLine(item.goal) : "")}`,
    resume: `Go on with: forge conduct ${id}`,
    stop: `${feature} is stopped until: forge answer ${feature} resume`,
    ack: `${dollars(usd)} is accepted. Any further rise is reported again.`,
    raise: `The budget of ${feature} is now ${dollars(usd)}.`,
  };
  return notes[word] ?? `Recorded ${word} for ${id}.`;
}

export function answeredText(answered: Answered): string {
  if (answered.kind === "item") return itemText(answered);
  if (answered.kind === "deferred")
    return lines(answered.moves.map(({ card, wave }) => `${card} has moved to wave ${wave}.`));
  const goesOn = ["redo", "unblock", "revise"].includes(answered.word);
  return lines(
    answered.cards.map((card) => `${card} ${CARD_NOTES[answered.word]}.`),
    goesOn && "The next run takes it up, and checks again whatever was built on it: forge run autonomy",
  );
}
