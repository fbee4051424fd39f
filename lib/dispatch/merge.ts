// Moving passed cards into staging.

import { cardIn } from "../rules/find.ts";
import { refuse } from "../rules/refusal.ts";
import { isWhole, unmergedUnder } from "../rules/stack.ts";
import type { State } from "../rules/state.ts";
import { listed } from "../rules/text.ts";
import type { Checker } from "../wave/run-checks.ts";
import { stageCard } from "../wave/stage.ts";
import { withVariables } from "../workspace/shop.ts";
import { rereadWorld, type World } from "../workspace/world.ts";
import { recordRejection } from "./failure.ts";
import type { Session } from "./session.ts";

/** Refuses unless each card can be merged, given that the others are too. */
export function checkMergeable(state: State, ids: readonly string[]): void {
  const all = new Set(ids.flatMap((id) => [id, ...state.graph.partners(id)]));
  for (const id of ids) {
    const view = cardIn(state, id);
    if (view.state === "staged") continue;
    if (view.state !== "passed")
      refuse(`${id} is ${view.state}, and only a passed card can be merged. ${view.why}`, `forge show ${id}`);
    if (!isWhole(state, view))
      refuse(
        `${id} is one unit with ${listed(state.graph.partners(id))}, and not all of them have passed.`,
        "forge status",
      );
    const under = unmergedUnder(state, id).filter((other) => !all.has(other));
    if (under.length > 0)
      refuse(
        `${id} was built on ${listed(under)}, which must be merged first.`,
        `forge merge ${[...under, id].join(" ")}`,
      );
  }
}

/** Returns whether it went in. If it did not, that is recorded as its failure. */
export async function mergeCard(
  session: Session,
  world: World,
  card: string,
  checker: Checker,
  slot = 0,
): Promise<boolean> {
  const { journal, shop, say } = session;
  journal.add({ type: "step", card, text: "staging" });
  const rejected = await stageCard(
    withVariables(shop, { FORGE_CARD: card, FORGE_SLOT: String(slot) }),
    world,
    card,
    checker,
    say,
  );
  if (rejected) await recordRejection(session, world, rejected);
  else journal.add({ type: "ended", card, outcome: "staged", note: "" });
  return !rejected;
}

/** Merges those of the cards that are passed, each after what it was built on. Returns whether all went in. */
export async function mergeCards(
  session: Session,
  start: World,
  ids: readonly string[],
  checker: Checker,
): Promise<boolean> {
  const left = new Set(ids);
  let clean = true;
  for (let world = start; ; world = await rereadWorld(start.repo, session.plan)) {
    const { state } = world;
    const card = [...left].find((id) => {
      const view = cardIn(state, id);
      return view.state === "passed" && isWhole(state, view) && unmergedUnder(state, id).length === 0;
    });
    if (card === undefined) return clean;
    left.delete(card);
    if (!(await mergeCard(session, world, card, checker))) clean = false;
  }
}
