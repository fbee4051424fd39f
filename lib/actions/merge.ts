// Moving passed cards into staging. A card is merged only after it has passed there.
import { changesBetween, codeChanges } from "../git/objects.ts";
import { whyText } from "../messages/card.ts";
import type { Project } from "../project/project.ts";
import { mergeRecord } from "../rules/effects.ts";
import { sameSet, unique } from "../rules/lists.ts";
import { refuse } from "../rules/refusal.ts";
import { verifyCommandsOf } from "../rules/review/conditions.ts";
import { failureLine } from "../rules/review/failure-output.ts";
import { outputSignature } from "../rules/review/rounds.ts";
import type { Passed } from "../rules/state/facts.ts";
import { cardIn } from "../rules/state/find.ts";
import { isMergeable, isWhole, stagingOf, unitOf, unmergedUnder } from "../rules/state/stack.ts";
import type { State } from "../rules/state/state.ts";
import { listed, oneLine } from "../rules/text.ts";
import type { Session } from "../session/session.ts";
import { replayOnBase } from "../staging/replay.ts";
import { Checker, failedOf } from "../worktrees/checker.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { withVariables } from "../worktrees/command-runner.ts";
import type { Decision } from "../write/write.ts";
import { write, writeEffects } from "../write/write.ts";
import type { Rejection } from "./outcome.ts";
import { conflictRejection, recordRejections } from "./outcome.ts";

/** Refuses unless each card can be merged, given that the others are too. */
export function checkMergeable(state: State, ids: readonly string[]): void {
  const all = new Set(ids.flatMap((id) => [id, ...state.graph.partners(id)]));
  for (const id of ids) {
    const view = cardIn(state, id);
    if (view.state === "staged") continue;
    if (view.state !== "passed")
      refuse(`${id} is ${view.state}, and only a passed card can be merged. ${whyText(view)}`, `forge show ${id}`);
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

/** What staging would hold with the card in it, or nothing if the card cannot be merged now. */
function stackWith(state: State, id: string): Passed[] | undefined {
  const view = state.cards.get(id);
  if (!view || !isMergeable(state, view)) return undefined;
  return unique([...stagingOf(state, view.wave ?? 0), ...unitOf(state, id)]);
}

const idsIn = (stack: readonly Passed[]) => stack.map(({ id }) => id);

/** Runs `smoke` on staging's next tip, and the card's `verify` if the code there differs from what it passed on. */
async function tryInStaging(
  runner: CommandRunner,
  project: Project,
  id: string,
  stack: readonly Passed[],
  checker: Checker,
): Promise<Rejection | undefined> {
  const unit = unitOf(project.state, id);
  const receipt = unit.at(-1);
  const { tip, conflicts } = await replayOnBase(project, stack);
  if (conflicts[0] || !receipt) return conflicts[0] && conflictRejection(conflicts[0]);

  const { smoke } = runner.config;
  const differs = codeChanges(await changesBetween(project.repo, receipt.commit, tip)).length > 0;
  const commands = unique([differs ? verifyCommandsOf(unit) : [], smoke ?? []].flat());
  const [failed] = failedOf(await checker.check(runner, tip, commands));
  if (!failed) return undefined;
  if (failed.command === smoke) {
    // A `smoke` that fails without the card too is not the card's failure.
    const before = await replayOnBase(
      project,
      stack.filter((other) => !unit.includes(other)),
    );
    if (failedOf(await checker.check(runner, before.tip, [smoke])).length > 0) return undefined;
  }
  const reason = `On staging, ${failed.command} fails: ${failureLine(failed.output)}`;
  return {
    receipt,
    failure: { cause: "integration", reason, signature: outputSignature(failed.output) || failed.command },
  };
}

/** The merge stands only if staging still holds just what the card was tried on. */
function decideMerge(state: State, id: string, tried: readonly Passed[]): Decision<boolean> {
  const stands = sameSet(idsIn(stackWith(state, id) ?? []), idsIn(tried));
  return { effects: stands ? unitOf(state, id).map(mergeRecord) : [], result: stands };
}

/** Returns false if the card was rejected, which is then recorded as its failure. */
export async function mergeCard(session: Session, id: string, checker: Checker, slot = 0): Promise<boolean> {
  const { journal } = session;
  const runner = withVariables(session.runner, { FORGE_CARD: id, FORGE_SLOT: String(slot) });
  journal.add({ type: "step", card: id, text: "staging" });
  for (;;) {
    const project = await session.read();
    const stack = stackWith(project.state, id);
    if (!stack) {
      const view = project.state.cards.get(id);
      journal.add({
        type: "ended",
        card: id,
        outcome: view?.state === "staged" ? "staged" : "left",
        note: view ? whyText(view) : "",
      });
      return true;
    }
    const rejection = await tryInStaging(runner, project, id, stack, checker);
    if (rejection) {
      await recordRejections(session, [rejection]);
      if (unitOf(project.state, id).includes(rejection.receipt)) return false;
    } else if (await write(session, ({ state }) => decideMerge(state, id, stack))) {
      journal.add({ type: "ended", card: id, outcome: "staged", note: "" });
      return true;
    }
  }
}

/** Merges those of the cards that are passed, each after what it was built on. Returns whether all went in. */
export async function mergeCards(session: Session, ids: readonly string[]): Promise<boolean> {
  const left = new Set(ids);
  let allWentIn = true;
  await Checker.with(session.runner, async (checker) => {
    for (;;) {
      const { state } = await session.read();
      const id = [...left].find((one) => stackWith(state, one));
      if (id === undefined) return;
      left.delete(id);
      if (!(await mergeCard(session, id, checker))) allWentIn = false;
    }
  });
  await writeEffects(session, [], { subject: oneLine(`merge ${listed(ids, 4)}`) });
  return allWentIn;
}
