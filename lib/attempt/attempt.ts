// One try at a card: where it happens, and what it starts from.

import { existsSync } from "node:fs";
import type { Sections } from "../agents/prompt.ts";
import { readProjectRules } from "../agents/prompt.ts";
import { applyChange } from "../git/commits.ts";
import { changesBetween, codeChanges } from "../git/objects.ts";
import { commitOf } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { asEdit, editTree } from "../git/trees.ts";
import { blocks } from "../messages/layout.ts";
import type { Project } from "../project/project.ts";
import { baseCommit } from "../project/project.ts";
import { readReceipts } from "../project/runs.ts";
import { noteWorktree, type Progress, type Worktree } from "../project/worktree-notes.ts";
import type { Check } from "../rules/generated/formats.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { isLockFile, lockFilesOf } from "../rules/plan/manifests.ts";
import { matchesAny, type Scope } from "../rules/plan/scope.ts";
import type { Ground } from "../rules/review/environment.ts";
import { onACulprit } from "../rules/review/failure.ts";
import { failureExcerpt, failureLine } from "../rules/review/failure-output.ts";
import { outputSignature } from "../rules/review/rounds.ts";
import { adoptedBy } from "../rules/state/chain.ts";
import type { Card } from "../rules/state/facts.ts";
import { type History, historyOf, returnsOf } from "../rules/state/history.ts";
import type { CardView, State } from "../rules/state/state.ts";
import { listed } from "../rules/text.ts";
import type { AgentContext } from "../session/ask-agent.ts";
import { Ended, type Session } from "../session/session.ts";
import { withVariables } from "../worktrees/command-runner.ts";
import { openWorktree } from "../worktrees/lifecycle.ts";
import { noteDisagreement } from "../worktrees/pool.ts";
import { setUp } from "../worktrees/setup.ts";
import { showTree } from "../worktrees/snapshot.ts";
import { readBackground } from "./background.ts";

export interface Attempt extends AgentContext {
  view: CardView;
  card: Card;
  history: History;
  scope: Scope;
  background: Sections;
  /** A person was the engineer. Their work gets one round, and they get its result. */
  byHand: boolean;
  /** The work goes on the person's own branch and publishes without its wave, so no wave's end will test it. */
  alone: boolean;
  /** A person's work, which the worktree's index already holds. `setup` has yet to run on it. */
  staged?: string;
  /** The other open card that a path belongs to. */
  ownerOf(path: string): string | undefined;
  /** Finds out whether a failure is there without the card too. A person's own work is judged without that. */
  examine?(failed: Check, options: { suspectsCards: boolean }): Promise<Ground>;
  /** When its time was last added to the tally. */
  countedMs: number;
}

export function progressKey({ card, links }: CardView): string {
  const records = links.filter((link) => !adoptedBy(link)).map(({ id }) => id);
  return digest([card.fingerprint, card.needs, records.sort()]);
}

/** An attempt whose worktree has been deleted goes on from its snapshot, if it had come as far as one. */
export function canResume({ ready, progress, root }: Worktree, view: CardView): boolean {
  return ready === true && progress?.key === progressKey(view) && (existsSync(root) || progress.snapshot !== undefined);
}

export function newProgress(view: CardView, builtOn: string[]): Progress {
  const { lessons, tally } = historyOf(view);
  return { key: progressKey(view), builtOn, rounds: [], lessons, tally: { ...tally }, calls: {}, paid: [] };
}

/** A green card may not touch the tests that its red card wrote. */
export async function scopeOf(project: Project, card: Card): Promise<Scope> {
  const { state } = project;
  const reds =
    card.kind === "green" ? state.graph.partners(card.id).filter((id) => state.cards.get(id)?.card.kind === "red") : [];
  const receipts = await readReceipts(project, reds);
  return {
    allow: card.allow,
    forbid: [...card.forbid, ...receipts.flatMap(({ files }) => files)],
    protect: state.facts.plan.config.protect,
  };
}

function ownerIn({ cards }: State, own: string, path: string): string | undefined {
  return [...cards.values()].find(
    ({ id, state, card }) =>
      id !== own && !["done", "abandoned", "draft"].includes(state) && matchesAny(path, card.allow),
  )?.id;
}

export async function attemptAt(
  session: Session,
  project: Project,
  view: CardView,
  worktree: Worktree,
  progress: Progress,
): Promise<Attempt> {
  const { card, id } = view;
  const history = historyOf(view);
  const { card_usd } = session.plan.config.budget;
  const [rules, scope, background] = await Promise.all([
    readProjectRules(project.repo, baseCommit(project)),
    scopeOf(project, card),
    readBackground(project, card, worktree.start),
  ]);
  worktree.progress = progress;
  return {
    session,
    runner: withVariables(session.runner, { FORGE_CARD: id }),
    worktree,
    progress,
    subject: id,
    rules,
    usdLimit: card_usd === undefined ? undefined : history.settledUsd + card_usd,
    view,
    card,
    history,
    scope,
    background,
    byHand: false,
    alone: false,
    ownerOf: (path) => ownerIn(project.state, id, path),
    countedMs: session.journal.awakeMs,
  };
}

export function saveProgress(attempt: Attempt, changes: Partial<Progress> = {}): void {
  const { progress, session, worktree, countedMs } = attempt;
  attempt.countedMs = session.journal.awakeMs;
  progress.tally.seconds = Number((progress.tally.seconds + (attempt.countedMs - countedMs) / 1000).toFixed(1));
  Object.assign(progress, changes);
  noteWorktree(session.runner.repo, worktree);
}

/** `start` with the code changes that lead from it to `tree`, and none to `.forge/`. */
export async function codeOnly(repo: Repo, start: string, tree: string): Promise<string> {
  return editTree(repo, start, codeChanges(await changesBetween(repo, start, tree)).map(asEdit));
}

/** Earlier work on top of `start`, or nothing if this clone does not have it. */
export async function seedTree(repo: Repo, work: string | undefined, start: string) {
  if (!work || !(await commitOf(repo, work))) return undefined;
  const { tree, conflicts } = await applyChange(repo, work, start);
  return {
    tree: await codeOnly(repo, start, tree),
    conflicts: conflicts.filter((path) => !path.startsWith(".forge/")),
  };
}

/** Opens the worktree with `tree` in it, and has it set up. */
async function prepareWorktree({ runner, worktree, examine }: Attempt, tree = worktree.start): Promise<void> {
  await openWorktree(runner.repo, worktree, tree);
  const setUpFailure = async () => {
    const { failed } = await setUp(runner, worktree, tree);
    // If the earlier work is what breaks it, that is for the engineer to mend, and the checks will say so.
    return tree === worktree.start ? failed : undefined;
  };
  let failed = await setUpFailure();
  const ground = failed && (await examine?.(failed, { suspectsCards: true }));
  if (failed && ground === "sent-back") throw new Ended(onACulprit(failed));
  if (ground === "sound" || ground === "restored") failed = await setUpFailure();
  if (failed && ground === "sound") {
    // It has passed in a clean room, so it is the pool's caches that are damaged.
    noteDisagreement(runner.repo, runner.config);
    failed = await setUpFailure();
  }
  if (failed) {
    const { output } = failed;
    throw new Ended({
      cause: "environment",
      reason: `setup fails: ${failureLine(output)}`,
      signature: outputSignature(output),
      output: failureExcerpt(output, 2000),
    });
  }
  noteWorktree(runner.repo, worktree, { ready: true });
}

function conflictNote(paths: readonly string[]): string {
  const lockFiles = paths.filter(isLockFile);
  return blocks(
    `Your change now conflicts with other work, in ${listed(paths, 50)}. Where git could, it has marked each conflict with <<<<<<< and >>>>>>>. The first side is the other work, and the second is yours. Resolve them so that both keep working, and leave no marker behind.`,
    lockFiles.length > 0 &&
      `Do not merge ${listed(lockFiles)} by hand. Resolve the manifest first, then regenerate the lock file with the package manager.`,
  );
}

/** Makes the attempt's worktree, with the work that it goes on from, if there is any. */
export async function prepareWithEarlierWork(attempt: Attempt): Promise<void> {
  const { runner, worktree, progress, history, view, session } = attempt;
  if (progress.snapshot) return prepareWorktree(attempt, progress.snapshot);
  const seed = await seedTree(runner.repo, history.seed, worktree.start);
  if (history.seed && !seed)
    session.say(`${view.id}: its saved work is not in this clone, so it starts from a clean slate.`);
  if (!seed || seed.conflicts.length === 0) {
    // A conflict that has gone again, like a foundation that was merely replaced, needs no engineer.
    const isBlameless = view.reason.kind === "returned" && returnsOf(view).at(-1)?.for !== "red-wave";
    progress.replayed = seed && (isBlameless || history.feedback === undefined);
    progress.feedback = seed && history.feedback;
    return prepareWorktree(attempt, seed?.tree);
  }
  progress.feedback = blocks(history.feedback, conflictNote(seed.conflicts));
  // `setup` cannot install from a manifest that holds conflict markers, so those files come after it.
  const changes = await changesBetween(runner.repo, worktree.start, seed.tree);
  const clean = changes.filter(
    ({ path }) => !seed.conflicts.includes(path) && !isLockFile(path) && lockFilesOf(path).length === 0,
  );
  await prepareWorktree(attempt, await editTree(runner.repo, worktree.start, clean.map(asEdit)));
  await showTree(runner.repo, worktree, seed.tree);
}
