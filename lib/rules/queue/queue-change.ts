// What a pull request does to the queue.
import type { CardState } from "../sets.ts";
import type { CardView, State } from "../state/state.ts";

export type QueueChange = Record<"parks" | "resolves" | "lands", { card: string; title: string; state: string }[]>;

/** There is no `before` for the first commits of a branch. */
export function queueChange(before: State | undefined, after: State): QueueChange {
  const rowOf = ({ id, card }: CardView) => {
    const now = after.cards.get(id);
    return { card: id, title: (now?.card ?? card).title, state: now?.state ?? "abandoned" };
  };
  const isNew = ({ id, state, links }: CardView) => {
    const earlier = before?.cards.get(id);
    return earlier?.state !== state || earlier.links.length !== links.length;
  };
  const newly = (state: CardState) => [...after.cards.values()].filter((view) => view.state === state && isNew(view));
  const resolved = [...(before?.cards.values() ?? [])].filter(({ id, park }) => park && !after.cards.get(id)?.park);
  return { parks: newly("parked").map(rowOf), resolves: resolved.map(rowOf), lands: newly("done").map(rowOf) };
}
