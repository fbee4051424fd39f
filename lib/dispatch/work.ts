// One attempt at one card, from its bench to its record.
import { messageOf, Refusal } from "../rules/refusal.ts";
import { outputSignature } from "../rules/rounds.ts";
import { foundationOf, topsOf } from "../rules/stack.ts";
import { type CardView, deriveState } from "../rules/state.ts";
import { count } from "../rules/text.ts";
import { isGitTrouble } from "../system/git.ts";
import { identify } from "../system/processes.ts";
import { replayOnBase } from "../wave/replay.ts";
import { rejectedBy } from "../wave/stage.ts";
import { type Bench, noteBench, readBenches } from "../workspace/bench.ts";
import { setCardBranch } from "../workspace/branches.ts";
import { newBench, removeBench } from "../workspace/worktrees.ts";
import type { World } from "../workspace/world.ts";
import { type Attempt, attemptAt, canResume, furnishWithSeed, newProgress } from "./attempt.ts";
import { markHung, outlast } from "./consult.ts";
import { recordFailedAttempt, recordRejection } from "./failure.ts";
import { step } from "./judge.ts";
import { commitWithReceipt, receiptFor } from "./receipt.ts";
import { playRounds, type Verdict } from "./rounds.ts";
import { Ended, Halted, type Session } from "./session.ts";
import { charge } from "./spending.ts";

/** The world as it would be if nobody were working on the card. */
export function withoutWorker(world: World, id: string): World {
  const { facts } = world.state;
  return facts.workers.has(id)
    ? {
        ...world,
        state: deriveState({ ...facts, workers: new Map([...facts.workers].filter(([card]) => card !== id)) }),
      }
    : world;
}

export async function clearBench(session: Session, bench: Bench, unchanged = false): Promise<void> {
  const note = await removeBench(session.shop.repo, bench, unchanged);
  if (note) session.say(note);
}

/** A new bench on the card's foundation. There is none if a card of that no longer applies, which is then recorded. */
export async function benchOnFoundation(
  session: Session,
  world: World,
  view: CardView,
  fields: Partial<Bench> = {},
): Promise<Bench | undefined> {
  const foundation = foundationOf(world.state, view);
  const { tip, conflicts } = await replayOnBase(world, foundation);
  if (!conflicts[0])
    return newBench(world.repo, {
      card: view.id,
      start: tip,
      progress: newProgress(view, topsOf(foundation)),
      ...fields,
    });
  await recordRejection(session, world, rejectedBy(conflicts[0]));
  return undefined;
}

/** The bench that a crash or a stop left, or a new one. A card never gets a second agent while its first lives. */
async function benchFor(session: Session, world: World, view: CardView): Promise<Bench | undefined> {
  const { repo } = world;
  for (const bench of readBenches(repo).filter(({ card }) => card === view.id)) {
    if (view.state === "ready" && canResume(bench, view))
      return noteBench(repo, bench, { holder: identify(process.pid) });
    const hung = (await outlast(session, bench, view.id)) === "hung";
    if (bench.child?.call) charge(session, bench, bench.child.call, view.id);
    if (hung) {
      const failure = markHung(session.shop, bench);
      if (view.state === "ready")
        await recordFailedAttempt(await attemptAt(session, world, view, bench, newProgress(view, [])), world, failure);
      return undefined;
    }
    await clearBench(session, bench);
  }
  return view.state === "ready" ? benchOnFoundation(session, world, view) : undefined;
}

/** Trouble with git in one worktree is that card's environment. A full disk is everybody's. */
export async function orEnvironment(work: () => Promise<Verdict>): Promise<Verdict> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Ended) return { failure: error.failure };
    if (error instanceof Halted || !(isGitTrouble(error) || error instanceof Refusal)) throw error;
    return {
      failure: {
        cause: "environment",
        reason: error.message,
        signature: outputSignature(error.message.split(":")[0] ?? ""),
      },
    };
  }
}

async function attemptCard(attempt: Attempt, world: World): Promise<boolean> {
  const { session, shop, bench, card } = attempt;
  const { failure, judgment } = await orEnvironment(async () => {
    step(attempt, `attempt ${attempt.history.attempt}`);
    if (!bench.ready) await furnishWithSeed(attempt);
    const verdict = await playRounds(attempt);
    if (verdict.failure) return verdict;
    const receipt = receiptFor(attempt, verdict.judgment, verdict.decision);
    await setCardBranch(
      shop.repo,
      world.refs,
      card.id,
      await commitWithReceipt(shop.repo, shop.config, card, verdict.judgment.tree, receipt),
    );
    return verdict;
  });
  if (failure) {
    await recordFailedAttempt(attempt, world, failure);
    return false;
  }
  noteBench(shop.repo, bench, { card: undefined, progress: undefined });
  session.journal.add({
    type: "ended",
    card: card.id,
    outcome: "passed",
    note: `after ${count(judgment?.round.round ?? 1, "round")}`,
  });
  return true;
}

/** If the card passes, returns its bench, for the caller to remove at leisure. */
export async function workCard(session: Session, start: World, id: string, slot: number): Promise<Bench | undefined> {
  const world = withoutWorker(start, id);
  const view = world.state.cards.get(id);
  const bench = view && (await benchFor(session, world, view));
  if (!view || !bench?.progress) return undefined;
  try {
    if (await attemptCard(await attemptAt(session, world, view, bench, bench.progress, slot), world)) return bench;
  } catch (error) {
    noteBench(world.repo, bench, { holder: undefined });
    if (!(error instanceof Halted) && error !== session.shop.abort?.reason) throw error;
    session.journal.add({
      type: "ended",
      card: id,
      outcome: "left",
      note: `${error instanceof Halted ? messageOf(error) : "It was interrupted."} The next run goes on from its work.`,
    });
    return undefined;
  }
  await clearBench(session, bench);
  return undefined;
}
