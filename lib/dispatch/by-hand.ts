// A person, or the agent that they are talking to, as the engineer.
import { existsSync } from "node:fs";
import { holdsBack } from "../rules/checkpoint.ts";
import { refuse } from "../rules/refusal.ts";
import { matchesAny } from "../rules/scope.ts";
import type { CardView } from "../rules/state.ts";
import { listed } from "../rules/text.ts";
import { publishBranches } from "../store/publish.ts";
import { baseOf } from "../store/records.ts";
import { tryGit } from "../system/git.ts";
import { moveBranch } from "../system/move-branch.ts";
import { changesBetween, codeChanges, isRecordPath } from "../system/objects.ts";
import { dirtyFiles } from "../system/status.ts";
import { asEdit, editTree } from "../system/trees.ts";
import { type Bench, noteBench, type Progress } from "../workspace/bench.ts";
import { setCardBranch } from "../workspace/branches.ts";
import { applyToCheckout, treeAside, treeFromCheckout } from "../workspace/snapshot.ts";
import { newBench } from "../workspace/worktrees.ts";
import { baseCommit, type World } from "../workspace/world.ts";
import { type Attempt, attemptAt, furnish, furnishWithSeed, newProgress, progressKey } from "./attempt.ts";
import { claimCard, releaseCard } from "./claim.ts";
import { commitWithReceipt, receiptFor } from "./receipt.ts";
import { playRounds, type Verdict } from "./rounds.ts";
import type { Session } from "./session.ts";
import { benchOnFoundation, clearBench, orEnvironment } from "./work.ts";

/** In the person's own checkout a card stands on base alone, so only a checkpoint holds it back, and its needs must be done. */
export function refuseUnlessStartable({ state }: World, view: CardView, inCheckout: boolean): void {
  const { id, card } = view;
  const unlanded = state.graph.needsOf(card).filter((need) => !state.facts.records.landed.has(need));
  if (view.state !== "ready" && !(inCheckout && view.state === "blocked"))
    refuse(`${id} is ${view.state}. ${view.why}`, view.park?.route ?? "See what can start: forge next");
  if (inCheckout && unlanded.length > 0)
    refuse(`${id} needs ${listed(unlanded)}, which this branch does not hold.`, "Land that first.");
  const unchecked = state.waves.find((other) => other.wave < (view.wave ?? 0) && holdsBack(other));
  if (unchecked)
    refuse(
      `The checkpoint of wave ${unchecked.wave} has to pass before ${id} starts.`,
      "See: forge status, forge queue",
    );
  if (inCheckout && card.kind === "red")
    refuse(`${id} is a red card, and its failing tests cannot be committed alone.`, `forge start ${id}`);
}

/** The person's changed files that are not the card's business. */
export async function theirFiles({ repo }: World, { card }: CardView): Promise<string[]> {
  return (await dirtyFiles(repo))
    .map(({ path }) => path)
    .filter((path) => !isRecordPath(path) && !matchesAny(path, card.allow));
}

/** `start` plus what the person has committed or changed in their checkout since. */
export async function treeOfCheckout(world: World, start: string, theirs: readonly string[]): Promise<string> {
  const { repo } = world;
  const committed = codeChanges(await changesBetween(repo, start, baseCommit(world)));
  const dirty = (await dirtyFiles(repo)).filter(({ path }) => !isRecordPath(path) && !theirs.includes(path));
  return treeFromCheckout(
    repo,
    start,
    [...committed, ...dirty].map(({ path }) => path),
  );
}

/** Where the person's own branch left a publish branch. On a publish branch, that is its tip. */
async function branchPoint(world: World): Promise<string> {
  const { repo, state } = world;
  const publish = await publishBranches(repo, state.facts.plan.config.publish);
  for (const branch of matchesAny(baseOf(repo), publish) ? [] : publish) {
    const { ok, text } = await tryGit(repo, ["merge-base", "--end-of-options", "HEAD", branch]);
    const point = text.trim();
    // Work of other cards on this branch is not this card's.
    if (ok && (await changesBetween(repo, point, baseCommit(world), [".forge/receipts"])).length === 0) return point;
  }
  return baseCommit(world);
}

/** `late` is for work that was begun without `forge start`. */
export async function startByHand(
  session: Session,
  start: World,
  view: CardView,
  here: boolean,
  late = false,
): Promise<Bench> {
  const world =
    (await claimCard(session, start, view.id)) ?? refuse(`Another machine has taken ${view.id}.`, "forge next");
  if (here) {
    const fields = {
      card: view.id,
      holder: "person" as const,
      progress: newProgress(view, []),
      here: { theirs: await theirFiles(world, view) },
    };
    return newBench(world.repo, { ...fields, start: late ? await branchPoint(world) : baseCommit(world) });
  }
  const bench = await benchOnFoundation(session, world, view);
  if (!bench?.progress) refuse(`Work that ${view.id} stands on no longer applies to base.`, "forge status");
  await furnishWithSeed(await attemptAt(session, world, view, bench, bench.progress)).catch(async (error) => {
    await clearBench(session, bench);
    await releaseCard(session, view.id);
    throw error;
  });
  return noteBench(world.repo, bench, { holder: "person", origin: world.repo.root });
}

/** Judges a tree at a bench of its own, so that no check and no agent touches the place where the person works. */
export async function judgeByHand(
  session: Session,
  world: World,
  view: CardView,
  start: string,
  tree: string,
  progress: Progress,
): Promise<{ attempt: Attempt; verdict: Verdict }> {
  const bench = newBench(world.repo, { start });
  try {
    const attempt = {
      ...(await attemptAt(session, world, view, bench, { ...progress, snapshot: undefined, calls: {} })),
      byHand: true,
      usdLimit: undefined,
    };
    const verdict = await orEnvironment(async () => {
      await furnish(attempt.shop, bench, tree);
      return playRounds(attempt);
    });
    return { attempt, verdict };
  } finally {
    await clearBench(session, bench);
  }
}

async function commitHere(
  attempt: Attempt,
  world: World,
  typed: string,
  verdict: Verdict & { failure?: undefined },
): Promise<void> {
  const { repo } = world;
  const { tree, changes } = verdict.judgment;
  const head = baseCommit(world);
  const receipt = { ...receiptFor(attempt, verdict.judgment, verdict.decision), solo: true };
  const to = await commitWithReceipt(
    repo,
    attempt.shop.config,
    attempt.card,
    await editTree(repo, head, changes.map(asEdit)),
    receipt,
    head,
  );
  const declined =
    (await applyToCheckout(repo, typed, tree)) ??
    (await moveBranch(repo, { branch: baseOf(repo), from: head, to, adopted: receipt.files }));
  if (declined)
    refuse(
      `${attempt.card.id} passed, but cannot be committed: ${declined}.`,
      `Put that right, and run forge finish ${attempt.card.id} again.`,
    );
}

/** A failure parks nothing: the person reads it, and tries again. */
export async function finishByHand(session: Session, world: World, view: CardView, bench: Bench): Promise<Verdict> {
  const { repo } = world;
  if (!bench.here && !existsSync(bench.root))
    refuse(`The worktree of ${view.id} is gone: ${bench.root}`, `Begin again: forge answer ${view.id} redo`);
  const typed = bench.here
    ? await treeOfCheckout(world, bench.start, bench.here.theirs)
    : await treeAside(repo, bench, view.card.allow);
  const progress = { ...(bench.progress ?? newProgress(view, [])), key: progressKey(view) };
  const { attempt, verdict } = await judgeByHand(session, world, view, bench.start, typed, progress);
  noteBench(repo, bench, { progress: attempt.progress });
  if (verdict.failure) return verdict;
  if (bench.here) await commitHere(attempt, world, typed, verdict);
  else {
    const receipt = receiptFor(attempt, verdict.judgment, verdict.decision);
    await setCardBranch(
      repo,
      world.refs,
      view.id,
      await commitWithReceipt(repo, session.plan.config, view.card, verdict.judgment.tree, receipt),
    );
  }
  await releaseCard(session, view.id);
  await clearBench(session, noteBench(repo, bench, { keptAs: typed, holder: undefined }));
  return verdict;
}
