// Changing the plan, and committing it.

import type { Repo } from "../git/repo.ts";
import { baseOf } from "../git/repo.ts";
import type { Project } from "../project/project.ts";
import { baseCommit } from "../project/project.ts";
import { pinWave } from "../rules/queue/answer-card.ts";
import { refuse, refuseAny } from "../rules/refusal.ts";
import type { CardView } from "../rules/state/state.ts";
import { cardsWithoutWave } from "../rules/state/state.ts";
import { listed } from "../rules/text.ts";
import { isForgesBranch } from "../store/layout.ts";
import type { NewCard } from "../store/new-cards.ts";
import { cardFiles, freeId, problemsOfNew, takenIds } from "../store/new-cards.ts";
import type { Decision, Writer } from "../write/write.ts";
import { write } from "../write/write.ts";

export function refuseForgeBranch(repo: Repo): void {
  if (isForgesBranch(baseOf(repo)))
    refuse(
      `${repo.branch} is one of forge's own branches, and cannot be base.`,
      "Switch back to your branch: git switch -",
    );
}

/** Gives each card that has no wave the next one, and commits the plan as the checkout has it. */
export async function commitPlan(writer: Writer): Promise<Project> {
  function decide(project: Project): Decision<undefined> {
    baseCommit(project);
    const loose = cardsWithoutWave(project.state);
    if (loose[0]) writer.say(`Put ${listed(loose.map(({ id }) => id))} in wave ${loose[0].wave}.`);
    return { effects: loose.map(pinWave), result: undefined };
  }
  await write(writer, decide, { subject: "update the plan", withPlan: true, onlyForPlan: true });
  return writer.read();
}

/** Writes a card for the person to commit. Without an id, it gets a free one that is made from its title. */
export function addCard(writer: Writer, fields: Omit<NewCard, "id"> & { id?: string }): Promise<NewCard> {
  return write(writer, ({ state }) => {
    const card = { ...fields, id: fields.id ?? freeId(fields.title, takenIds(state)) };
    // A red card is written before the green one that makes it valid, so it starts as a draft.
    refuseAny(problemsOfNew(state, [{ ...card, kind: undefined }]));
    card.draft ||= card.kind === "red";
    return { effects: cardFiles([card]), result: card };
  });
}

/** Writes down the wave of each card that has none. They share one, in which their needs order them. */
export function pinWaves(writer: Writer): Promise<CardView[]> {
  return write(writer, ({ state }) => {
    const loose = cardsWithoutWave(state);
    return { effects: loose.map(pinWave), result: loose };
  });
}
