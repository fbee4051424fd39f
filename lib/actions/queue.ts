// Reading the queue. Its entries have to be true of base as it is now, so this asks git what the records cannot say.

import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { isCheckedOut } from "../git/checkouts.ts";
import { commitThatAdded } from "../git/commits.ts";
import { filesInTheWay } from "../git/move-branch.ts";
import { changesBetween, codeChanges, readTexts } from "../git/objects.ts";
import { dirtyFiles } from "../git/status.ts";
import { codeTree } from "../git/trees.ts";
import { amendedCards } from "../landing/verify-wave.ts";
import type { Queue } from "../messages/queue-entries.ts";
import { queueOf } from "../messages/queue-entries.ts";
import { peek } from "../os/files.ts";
import { isKnownRed } from "../preflight/trial-worktree.ts";
import { staleLock } from "../project/lock.ts";
import { readOutage } from "../project/outage.ts";
import type { Project } from "../project/project.ts";
import { baseCommit } from "../project/project.ts";
import { readWorktrees } from "../project/worktree-notes.ts";
import { unique } from "../rules/lists.ts";
import { changeDigest, digest } from "../rules/plan/fingerprint.ts";
import type { CheckoutFacts } from "../rules/queue/item.ts";
import { RECORDS_ONLY } from "../rules/queue/item.ts";
import { openItems } from "../rules/queue/open-items.ts";
import { isOver } from "../rules/state/checkpoint.ts";
import { candidateOf } from "../rules/state/stack.ts";
import { replayOnBase } from "../staging/replay.ts";
import { foreignTip, stagingTips } from "../store/branches.ts";
import { objectCache } from "../store/cache.ts";
import { markerPath, receiptPath, stagingBranch } from "../store/layout.ts";
import { readGitChanges } from "../worktrees/git-watch.ts";
import { treeOfWork } from "../worktrees/plan-changes.ts";
import { treeFromCheckout } from "../worktrees/snapshot.ts";
import { signOffCommands } from "./gate-commands.ts";

interface Trial {
  tree: string;
  conflicts: [card: string, paths: string[]][];
}

/** What the passed work up to the wave gives on base. */
async function tryOnBase(project: Project, wave: number): Promise<Trial> {
  const { repo, base, state } = project;
  const stack = candidateOf(state, wave);
  const cache = objectCache(repo, "queue");
  const key = digest([base, stack.map(({ commit }) => commit)]);
  const known = cache.get<Trial>(key);
  if (known) return known;
  const { tip, conflicts } = await replayOnBase(project, stack, { scratch: true });
  return cache.set(key, {
    tree: await codeTree(repo, tip),
    conflicts: conflicts.map(({ receipt, paths }) => [receipt.card, paths]),
  });
}

/** The person's uncommitted files that the wave's landing would overwrite, with this code tree and with its records. */
async function filesOverwrittenBy(project: Project, wave: number, tree: string) {
  const { repo, state, pending } = project;
  const base = baseCommit(project);
  const code = codeChanges(await changesBetween(repo, base, tree));
  const receipts = candidateOf(state, wave).map(({ card }) => receiptPath(card));
  const records = [...receipts, ...pending.map(({ path }) => path)];
  const present = records.filter((path) => peek(() => lstatSync(join(repo.root, path))));
  const inBase = await readTexts(repo, base, present);
  const strays = present.filter((_, position) => inBase[position] === undefined);
  const changed = new Set([...code.map(({ path }) => path), ...records]);
  const edited = (await dirtyFiles(repo)).map(({ path }) => path).filter((path) => changed.has(path));
  const isDeleted = (path: string) => !peek(() => lstatSync(join(repo.root, path)));
  return unique([...edited, ...strays, ...(await filesInTheWay(repo, code))]).map((path) => ({
    path,
    isDeleted: isDeleted(path),
  }));
}

/** The cards that a person has started, and has changed since `forge finish` last saw them. */
async function unjudgedCards(project: Project): Promise<Set<string>> {
  const { repo, state } = project;
  const cards = new Set<string>();
  for (const worktree of readWorktrees(repo)) {
    const view = state.cards.get(worktree.card ?? "");
    if (!view || worktree.holder !== "person" || !(worktree.here || existsSync(worktree.root))) continue;
    const tree = await treeOfWork(project, worktree, view.card);
    if (tree !== worktree.judged && (await changesBetween(repo, worktree.start, tree)).length > 0) cards.add(view.id);
  }
  return cards;
}

async function gateCommands(project: Project): Promise<Map<string, string>> {
  const commands = new Map<string, string>();
  for (const [id, worker] of project.state.facts.workers) {
    const card = project.state.cards.get(id)?.card;
    if (worker.kind !== "gated" || card?.fingerprint !== worker.receipt.fingerprint) continue;
    const base = baseCommit(project);
    const tree = await treeFromCheckout(project.repo, base, worker.receipt.files);
    const changes = await changesBetween(project.repo, base, tree);
    if (changeDigest(changes) === worker.receipt.change)
      commands.set(id, (await signOffCommands(project, card, changes, process.cwd())).join(" && "));
  }
  return commands;
}

async function readCheckoutFacts(project: Project): Promise<CheckoutFacts> {
  const { repo, refs, base, state } = project;
  if (!base) return RECORDS_ONLY;
  const trees = new Map<number, string>();
  const conflicts = new Map<string, string[]>();
  const inTheWay = new Map<number, { path: string; isDeleted: boolean }[]>();
  for (const view of state.waves.filter((wave) => !isOver(wave) && wave.receipts.length > 0)) {
    const trial = await tryOnBase(project, view.wave);
    trees.set(view.wave, trial.tree);
    if (view.state === "staged") inTheWay.set(view.wave, await filesOverwrittenBy(project, view.wave, trial.tree));
    for (const [card, paths] of trial.conflicts) conflicts.set(card, paths);
  }
  const parkedWork = new Map<string, string>();
  for (const card of state.facts.records.markers)
    parkedWork.set(card, (await commitThatAdded(repo, base, markerPath(card))) ?? base);
  const passed = [...state.cards.values()].flatMap(({ receipt }) => receipt ?? []);
  const isForeign = (wave: number) =>
    foreignTip(refs, wave) && trees.has(wave) && !isCheckedOut(repo, stagingBranch(wave));
  return {
    conflicts,
    trees,
    inTheWay,
    parkedWork,
    amended: new Set(await amendedCards(project, passed)),
    foreignStaging: [...stagingTips(refs).keys()].filter(isForeign),
    unjudged: await unjudgedCards(project),
    gateCommands: await gateCommands(project),
    baseIsRed: await isKnownRed(repo, base),
    gitChanges: readGitChanges(repo),
    staleLock: staleLock(repo),
    outage: readOutage(repo),
  };
}

export async function readQueue(project: Project): Promise<Queue> {
  const items = openItems(project.state, await readCheckoutFacts(project));
  return queueOf(items);
}
