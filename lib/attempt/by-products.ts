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
import { amongEntries, builtEntries, committedKinds, hasNameOfOutput } from "../rules/review/by-products.ts";
import { knownByProducts } from "../worktrees/by-products.ts";
import { filesLeftBy } from "../worktrees/checks.ts";
import type { Attempt } from "./attempt.ts";

const EXECUTABLE = "100755";

const isCompiled = (root: string, { path, mode }: FileChange) =>
  mode === EXECUTABLE && Boolean(peek(() => startOf(join(root, path), 512).includes(0)));

interface Suspect {
  path: string;
  isOutside: boolean;
  /** It could not be committed anyway, and base's checks have been seen to make it. */
  needsNoProof: boolean;
}

/** The new files that look built, and those outside the card's paths that could be. One that the card names is its own. */
async function suspectsAmong({ runner, worktree, scope }: Attempt, changes: readonly FileChange[]): Promise<Suspect[]> {
  const added = changes.filter(({ status, path }) => status === "A" && !scope.allow.includes(path));
  if (added.length === 0) return [];
  const isKnown = amongEntries(knownByProducts(runner.repo));
  const isInOutputFolder = amongEntries(
    builtEntries(added.map(({ path }) => path)).filter((entry) => entry.endsWith("/")),
  );
  const looksBuilt = (change: FileChange, { path } = change) =>
    (isKnown(path) && !isLockFile(path)) ||
    isInOutputFolder(path) ||
    hasNameOfOutput(path) ||
    isCompiled(worktree.root, change);
  const outside = new Set(added.filter(({ path }) => outOfScope(path, scope)));
  const tracked = outside.size > 0 ? await listFiles(runner.repo, worktree.start) : [];
  const isOfCommittedKind = committedKinds(tracked.map(([path]) => path));
  return added.flatMap((change) => {
    const { path } = change;
    const isOutside = outside.has(change);
    const needsNoProof = isOutside && isKnown(path);
    const isSuspect = needsNoProof || looksBuilt(change) || (isOutside && !isOfCommittedKind(path));
    return isSuspect ? { path, isOutside, needsNoProof } : [];
  });
}

/** Returns the paths in `tree` that the checks have built. */
export async function byProductsIn(attempt: Attempt, tree: string): Promise<string[]> {
  const { runner, worktree, card, scope } = attempt;
  const { repo, config } = runner;
  const changes = await changesBetween(repo, worktree.start, tree);
  const suspects = await suspectsAmong(attempt, changes);
  function builtAmong(left: readonly string[]): string[] {
    const isMadeAgain = amongEntries(left);
    return suspects.flatMap(({ path, isOutside, needsNoProof }) =>
      needsNoProof || isMadeAgain(path, isOutside) ? path : [],
    );
  }
  const explainsAll = (left: readonly string[]) => builtAmong(left).length === suspects.length;

  // Nothing is run for a round that is lost in any case.
  const isLost = changes.some(({ status, path }) => status !== "A" && outOfScope(path, scope));
  if (isLost || explainsAll([])) return builtAmong([]);

  const without = await editTree(
    repo,
    tree,
    suspects.map(({ path }) => [path, null]),
  );
  const commit = await scratchCommit(repo, without, [worktree.start]);
  const commands = unique([...card.verify, ...[config.smoke ?? [], config.test ?? []].flat()]);
  return builtAmong(await filesLeftBy({ ...runner, occasion: "to see what it builds" }, commit, commands, explainsAll));
}
