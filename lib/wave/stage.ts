// Step nine: a card enters staging only after it has passed there.
import { verifyCommandsOf } from "../rules/conditions.ts";
import type { Passed } from "../rules/facts.ts";
import { unique } from "../rules/lists.ts";
import { type Failure, outputSignature } from "../rules/rounds.ts";
import { stagingOf, unitOf } from "../rules/stack.ts";
import { listed, oneLine, tail } from "../rules/text.ts";
import { changesBetween, codeChanges } from "../system/objects.ts";
import type { Say } from "../workspace/base.ts";

import { setStaging } from "../workspace/branches.ts";
import type { Shop } from "../workspace/shop.ts";
import type { World } from "../workspace/world.ts";
import { type Conflict, replayOnBase } from "./replay.ts";
import type { Checker } from "./run-checks.ts";

export interface Rejected {
  receipt: Passed;
  failure: Failure;
}

export const rejectedBy = ({ receipt, paths }: Conflict): Rejected => ({
  receipt,
  failure: {
    cause: "integration",
    reason: `It conflicts with the work that came before it, in ${listed(paths)}.`,
    signature: paths.join(),
  },
});

/** Staging stays as it was unless all passes. */
export async function stageCard(
  shop: Shop,
  world: World,
  id: string,
  checker: Checker,
  say: Say,
): Promise<Rejected | undefined> {
  const { repo, state } = world;
  const wave = state.cards.get(id)?.wave ?? 0;
  const unit = unitOf(state, id);
  const last = unit.at(-1);
  if (!last) throw new Error(`${id} has no receipt to stage`);
  const { tip, conflicts } = await replayOnBase(world, unique([...stagingOf(state, wave), ...unit]));
  if (conflicts[0]) return rejectedBy(conflicts[0]);

  const differs = codeChanges(await changesBetween(repo, last.commit, tip)).length > 0;
  const commands = unique([differs ? verifyCommandsOf(unit) : [], shop.config.smoke ?? []].flat());
  const failed = (await checker.run(shop, tip, commands)).find(({ ok }) => !ok);
  if (failed) {
    const reason = `On staging, ${failed.command} fails: ${oneLine(tail(failed.output, 250))}`;
    return {
      receipt: last,
      failure: { cause: "integration", reason, signature: outputSignature(failed.output) || failed.command },
    };
  }
  const note = await setStaging(repo, world.refs, wave, tip);
  if (note) say(note);
  return undefined;
}
