// Moving passed cards into staging. A card is merged only after it has passed there.

import { codeTree } from "../git/trees.ts";
import { withOutbox } from "../landing/verify-wave.ts";
import { whyText } from "../messages/card.ts";
import type { Project } from "../project/project.ts";
import { mergeRecord } from "../rules/effects.ts";
import { sameSet, unique } from "../rules/lists.ts";
import { refuse } from "../rules/refusal.ts";
import { groupsBehind, verifyCommandsOf } from "../rules/review/conditions.ts";
import { failureExcerpt, failureLine } from "../rules/review/failure-output.ts";
import { outputSignature } from "../rules/review/rounds.ts";
import type { Passed } from "../rules/state/facts.ts";
import { cardIn } from "../rules/state/find.ts";
import { isWhole, stagingOf, unitOf, unmergedUnder, withFoundations } from "../rules/state/stack.ts";
import type { State } from "../rules/state/state.ts";
import { listed, oneLine } from "../rules/text.ts";
import type { Session } from "../session/session.ts";
import { Halted } from "../session/session.ts";
import { replayOnBase } from "../staging/replay.ts";
import { failureInPool } from "../worktrees/checks.ts";
import { checkInCleanRoom, SURE } from "../worktrees/clean-room.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { withVariables } from "../worktrees/command-runner.ts";
import { failedOf } from "../worktrees/commands.ts";
import type { Decision } from "../write/write.ts";
import { write, writeEffects } from "../write/write.ts";
import { examineGround } from "./inquiry.ts";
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

/** Those of the cards that can go into staging together now, each after what it was built on, and what staging would then hold. */
function batchOf(state: State, ids: readonly string[]): { cards: string[]; added: Passed[]; stack: Passed[] } {
  const views = ids
    .flatMap((id) => state.cards.get(id) ?? [])
    .filter((view) => view.state === "passed" && isWhole(state, view));
  const asked = new Set(views.flatMap(({ id }) => unitOf(state, id)));
  const going = new Set<string>();
  const staged = new Set(
    [...state.cards.values()].flatMap(({ state: is, receipt }) => (is === "staged" && receipt?.id) || []),
  );
  const unlanded = new Set([...state.cards.values()].flatMap(({ receipt }) => receipt?.id ?? []));
  const added = withFoundations(state, [...asked]).filter((receipt) => {
    const isReady = receipt.built_on.every((id) => going.has(id) || staged.has(id) || !unlanded.has(id));
    return asked.has(receipt) && isReady && going.add(receipt.id);
  });
  const wave = Math.min(...added.map(({ card }) => state.cards.get(card)?.wave ?? 0));
  const own = added.filter(({ card }) => state.cards.get(card)?.wave === wave);
  return {
    cards: own.map(({ card }) => card),
    added: own,
    stack: own.length > 0 ? unique([...stagingOf(state, wave), ...own]) : [],
  };
}

const idsIn = (stack: readonly Passed[]) => stack.map(({ id }) => id);

/** A card's `verify` runs again only on other code than it passed on. */
async function verifyDue({ repo }: Project, added: readonly Passed[], tip: string): Promise<string[][]> {
  const tree = await codeTree(repo, tip);
  const due: Passed[] = [];
  for (const receipt of added) if ((await codeTree(repo, receipt.commit)) !== tree) due.push(receipt);
  return due.map((receipt) => verifyCommandsOf([receipt]));
}

/**
 * Runs `smoke` and the cards' `verify` on staging's next tip. The last card that is added bears a failure, once staging
 * has passed without it. `again` means that staging or the environment has changed, so that nothing is known yet.
 */
async function tryInStaging(
  session: Session,
  runner: CommandRunner,
  project: Project,
  { added, stack }: ReturnType<typeof batchOf>,
  once: boolean,
): Promise<Rejection | "again" | undefined> {
  const { config } = runner;
  const receipt = added.at(-1);
  const { tip, conflicts } = await replayOnBase(project, stack);
  if (conflicts[0] || !receipt) return conflicts[0] && conflictRejection(conflicts[0]);
  const verifies = await verifyDue(project, added, tip);
  const smoke = [config.smoke ?? []].flat();
  const groups = [...verifies, smoke];
  let failed = await failureInPool(runner, tip, session.isRun ? groups : verifies, once);
  // No wave's end follows a person's merge, so `smoke` gets its clean room now, and not in the landing.
  if (!failed && !session.isRun)
    [failed] = failedOf(await checkInCleanRoom(runner, await withOutbox(project, tip), [smoke], { once }));
  if (failed && !once) {
    const wave = project.state.cards.get(receipt.card)?.wave ?? receipt.wave;
    const receipts = stack.filter((other) => !added.includes(other));
    const ground = await examineGround(session, { wave, receipts, passed: added }, failed);
    if (ground === "sent-back" || ground === "restored") return "again";
    // A `smoke` that a red base fails too is not the cards' failure.
    if (ground === "red" && failed.command === config.smoke) return undefined;
    if (ground === "red" && session.base !== "red")
      refuse(
        `On staging, ${failed.command} fails. The project's checks fail without ${receipt.card} too, so nobody can tell whose fault that is.`,
        "Mend base or the environment, and merge again. To have the card judged all the same: forge run autonomy --red-base",
      );
    const failing = groupsBehind(config, groups, [failed.command]);
    [failed] = failedOf(await checkInCleanRoom(runner, tip, failing, { ...SURE, isProvisional: true }));
    if (!failed) return "again";
  }
  if (!failed) return undefined;
  const { command, output } = failed;
  const reason = `On staging, ${command} fails: ${failureLine(output)}`;
  const signature = outputSignature(output) || command;
  return { receipt, failure: { cause: "integration", reason, signature, output: failureExcerpt(output, 3000) } };
}

/** The merge stands only if staging would still hold just what the cards were tried on. */
function decideMerge(state: State, ids: readonly string[], tried: readonly Passed[]): Decision<boolean> {
  const { added, stack } = batchOf(state, ids);
  const stands = sameSet(idsIn(stack), idsIn(tried));
  return { effects: stands ? added.map(mergeRecord) : [], result: stands };
}

function noteUnstaged({ journal }: Session, ids: readonly string[], why?: string): void {
  const note = ["It could not be staged.", why ?? []].flat().join(" ");
  for (const card of ids.filter((id) => journal.totals.steps.get(id) === "staging"))
    journal.add({ type: "ended", card, outcome: "left", note });
}

/**
 * Stages the cards in one go, and one at a time if that fails. Returns false if one was rejected, which is then recorded
 * as its failure.
 */
export async function stageCards(session: Session, ids: readonly string[]): Promise<boolean> {
  const { journal } = session;
  const left = new Set(ids);
  let oneByOne = false;
  let allWentIn = true;
  while (left.size > 0) {
    const project = await session.read();
    const whole = batchOf(project.state, [...left]);
    const [first] = whole.cards;
    if (first === undefined) break;
    const batch = oneByOne ? batchOf(project.state, [first]) : whole;
    const isOneUnit = batch.added.length === unitOf(project.state, first).length;
    for (const card of batch.cards) journal.add({ type: "step", card, text: "staging" });
    const runner = withVariables(session.runner, isOneUnit ? { FORGE_CARD: batch.cards.at(-1) ?? first } : {});
    const rejection = await tryInStaging(session, runner, project, batch, !isOneUnit).catch((error) => {
      if (error instanceof Halted) noteUnstaged(session, ids, error.problems[0]?.problem);
      throw error;
    });

    if (rejection === "again") continue;
    if (rejection && !isOneUnit) oneByOne = true;
    else if (rejection) {
      await recordRejections(session, [rejection]);
      allWentIn = false;
      if (batch.added.includes(rejection.receipt)) for (const card of batch.cards) left.delete(card);
    } else if (await write(session, ({ state }) => decideMerge(state, batch.cards, batch.stack))) {
      for (const card of batch.cards) journal.add({ type: "ended", card, outcome: "staged", note: "" });
      for (const card of batch.cards) left.delete(card);
    }
  }
  noteUnstaged(session, ids);
  return allWentIn;
}

/** A person's merge, which is committed at once. */
export async function mergeCards(session: Session, ids: readonly string[]): Promise<boolean> {
  const allWentIn = await stageCards(session, ids);
  await writeEffects(session, [], { subject: oneLine(`merge ${listed(ids, 4)}`) });
  return allWentIn;
}
