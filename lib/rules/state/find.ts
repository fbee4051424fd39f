import { suggest } from "../nearest.ts";
import { refuse } from "../refusal.ts";
import { listed, oneLine } from "../text.ts";
import type { CardView, State, WaveView } from "./state.ts";

export function cardIn({ cards, deleted }: State, id: string): CardView {
  const found = cards.get(id);
  if (!found && deleted.includes(id))
    refuse(`${id} is abandoned: its file was deleted.`, `To bring it back, restore .forge/cards/${id}.yaml from git.`);
  return found ?? refuse(`There is no card "${oneLine(id, 80)}".`, suggest(id, [...cards.keys()], "See: forge status"));
}

export function waveIn({ waves }: State, wave: number): WaveView {
  const numbers = waves.map((view) => String(view.wave));
  const cure = waves.length > 0 ? `The waves are: ${listed(numbers, 20)}` : "Add a card first: forge add";
  return waves.find((view) => view.wave === wave) ?? refuse(`There is no wave ${wave}.`, cure);
}
