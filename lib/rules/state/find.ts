import { suggest } from "../nearest.ts";
import { refuse } from "../refusal.ts";
import { oneLine } from "../text.ts";
import type { CardView, State } from "./state.ts";

export function cardIn({ cards, deleted }: State, id: string): CardView {
  const found = cards.get(id);
  if (!found && deleted.includes(id))
    refuse(`${id} is abandoned: its file was deleted.`, `To bring it back, restore .forge/cards/${id}.yaml from git.`);
  return found ?? refuse(`There is no card "${oneLine(id, 80)}".`, suggest(id, [...cards.keys()], "See: forge status"));
}

/** Returns the word if it is one of the fixed ones. */
export function wordAmong<Word extends string>(word: string, words: readonly Word[], subject: string): Word {
  const shown = words.map((one) => (one === "raise" ? "raise <usd>" : one)).join(", ");
  return (
    words.find((one) => one === word) ??
    refuse(
      `"${oneLine(word, 60)}" is no answer to ${subject}.`,
      `Answer with one of: ${shown}. Put free text in --why.`,
    )
  );
}
