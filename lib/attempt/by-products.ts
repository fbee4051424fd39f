// An engineer who runs the checks leaves behind what they build. Where git does not ignore that, it is no part of the
// work, so it neither costs a round nor gets committed. Names only pick the suspects. The proof is that the checks make
// a file again once it is gone.

import { join } from "node:path";
import { scratchCommit } from "../git/commits.ts";
import { changesBetween, type FileChange, listFiles } from "../git/objects.ts";
import { editTree } from "../git/trees.ts";
import { peek, startOf } from "../os/files.ts";
import { unique } from "../rules/lists.ts";
import { isLockFile } from "../rules/plan/manifests.ts";
import { outOfScope } from "../rules/plan/scope.ts";
import { builtEntries, builtFiles, hasNameOfOutput, isSameOutput } from "../rules/review/by-products.ts";
import { listed } from "../rules/text.ts";
import { knownByProducts, unignoredEntries } from "../worktrees/by-products.ts";
import { lookAfterEach } from "../worktrees/checks.ts";
import { noteInCardLog } from "../worktrees/commands.ts";
import { showTree } from "../worktrees/snapshot.ts";
import type { Attempt } from "./attempt.ts";

const EXECUTABLE = "100755";
const COMPARED_BYTES = 1024 * 1024;

const textAt = (root: string, path: string) =>
  peek(() => startOf(join(root, path), COMPARED_BYTES).toString("latin1")) ?? "";

/** `rewritten` has the new files that a check has been seen to write over. */
type Search = Attempt & { rewritten: readonly string[] };

interface Suspect {
  path: string;
  isOutside: boolean;
  /** It could not be committed anyway, and base's checks have been seen to make it. */
  needsNoProof: boolean;
}

/** The new files that look built, and those outside the card's paths that could be. */
function suspectsAmong(
  { runner, worktree, scope, rewritten }: Search,
  added: readonly FileChange[],
  tracked: readonly string[],
): Suspect[] {
  const known = builtFiles(knownByProducts(runner.repo), tracked);
  const toolsFolders = builtEntries(added.map(({ path }) => path)).filter((entry) => entry.endsWith("/"));
  const nearTools = builtFiles(toolsFolders, tracked);
  const looksBuilt = ({ path, mode }: FileChange) =>
    rewritten.includes(path) ||
    hasNameOfOutput(path) ||
    nearTools.hasFolderOf(path) ||
    (!isLockFile(path) && (known.has(path) || known.hasNeighbourOf(path))) ||
    (mode === EXECUTABLE && textAt(worktree.root, path).includes("\0"));
  return added.flatMap((change) => {
    const { path } = change;
    const isOutside = outOfScope(path, scope) !== undefined;
    const needsNoProof = isOutside && (known.has(path) || known.hasFolderOf(path));
    const isSuspect = needsNoProof || looksBuilt(change) || (isOutside && !known.isOfCommittedKind(path));
    return isSuspect ? { path, isOutside, needsNoProof } : [];
  });
}

/** Runs the checks without the suspects, until they have made them all again. Returns those that they have. */
async function madeAgain(
  attempt: Search,
  tree: string,
  suspects: readonly Suspect[],
  tracked: readonly string[],
): Promise<Suspect[]> {
  const { runner, worktree, card, rewritten } = attempt;
  const { repo, config } = runner;
  const without = await editTree(
    repo,
    tree,
    suspects.map(({ path }) => [path, null]),
  );
  const commit = await scratchCommit(repo, without, [worktree.start]);
  const commands = unique([...card.verify, ...[config.smoke ?? [], config.test ?? []].flat()]);
  let proved = suspects.filter(({ needsNoProof }) => needsNoProof);

  await lookAfterEach({ ...runner, occasion: "to see what it builds" }, commit, commands, async (other) => {
    const made = builtFiles(await unignoredEntries(repo, other), tracked);
    const isSame = (path: string) =>
      rewritten.includes(path) || isSameOutput(textAt(worktree.root, path), textAt(other.root, path), worktree.root);
    const isProved = ({ path, isOutside, needsNoProof }: Suspect) =>
      needsNoProof || made.hasFolderOf(path) || (isOutside ? made.hasAlike(path) : made.has(path) && isSame(path));
    proved = suspects.filter(isProved);
    return proved.length === suspects.length;
  });
  return proved;
}

async function byProductsIn(attempt: Search, tree: string): Promise<Suspect[]> {
  const { runner, worktree, scope } = attempt;
  const changes = await changesBetween(runner.repo, worktree.start, tree);
  // A file that the card names is always its own.
  const added = changes.filter(({ status, path }) => status === "A" && !scope.allow.includes(path));
  if (added.length === 0) return [];
  const tracked = (await listFiles(runner.repo, worktree.start)).map(([path]) => path);
  const suspects = suspectsAmong(attempt, added, tracked);

  // Nothing is run for a round that is lost in any case.
  const isLost = changes.some(({ status, path }) => status !== "A" && outOfScope(path, scope));
  const settled = suspects.filter(({ needsNoProof }) => needsNoProof);
  return isLost || settled.length === suspects.length ? settled : madeAgain(attempt, tree, suspects, tracked);
}

/** The worktree holds `staged`. Takes out what the checks have built, and returns the tree that is left. */
export async function withoutByProducts(
  attempt: Attempt,
  staged: string,
  rewritten: readonly string[] = [],
): Promise<string> {
  const { runner, worktree, session, card } = attempt;
  const built = (await byProductsIn({ ...attempt, rewritten }, staged)).map(({ path }) => path);
  if (built.length === 0) return staged;
  const tree = await editTree(
    runner.repo,
    staged,
    built.map((path) => [path, null]),
  );
  await showTree(runner.repo, worktree, tree);
  const text = `The checks build ${listed(built, 5)}, which is left out of ${card.id}. Have git ignore that, or name it under allow to commit it.`;
  session.journal.add({ type: "warning", text });
  noteInCardLog(runner, "left out of the change", text);
  return tree;
}
