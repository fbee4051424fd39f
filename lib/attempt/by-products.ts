// An engineer who runs the checks leaves behind what they build. Where git does not ignore that, it is no part of the
// work, so it neither costs a round nor gets committed. Names only pick the suspects. The proof is that the checks make
// a file again once it is gone.

import { join } from "node:path";
import { anyEcosystem } from "../ecosystems/all.ts";
import { scratchCommit } from "../git/commits.ts";
import { changesBetween, type FileChange } from "../git/objects.ts";
import { editTree } from "../git/trees.ts";
import { peek, startOf } from "../os/files.ts";
import { unique } from "../rules/lists.ts";
import { isDependency, isLockFile } from "../rules/plan/manifests.ts";
import { outOfScope } from "../rules/plan/scope.ts";
import { isAmong, knownByProducts } from "../worktrees/by-products.ts";
import { filesLeftBy } from "../worktrees/checks.ts";
import type { Attempt } from "./attempt.ts";

const EXECUTABLE = "100755";

const hasNameOfOutput = (path: string) =>
  (isDependency(path) && !isLockFile(path)) || path.split("/").some((name) => anyEcosystem("output", name));

const isCompiled = (root: string, { path, mode }: FileChange) =>
  mode === EXECUTABLE && Boolean(peek(() => startOf(join(root, path), 512).includes(0)));

/** Returns the paths in `tree` that the checks have built. A path that the card names is always its own. */
export async function byProductsIn({ runner, worktree, card, scope }: Attempt, tree: string): Promise<string[]> {
  const { repo, config } = runner;
  const changes = await changesBetween(repo, worktree.start, tree);
  const known = knownByProducts(repo);
  const isOutside = ({ path }: FileChange) => outOfScope(path, scope) !== undefined;
  const looksBuilt = (change: FileChange) =>
    (isAmong(known, change.path) && !isLockFile(change.path)) ||
    hasNameOfOutput(change.path) ||
    isCompiled(worktree.root, change);
  const added = changes.filter(({ status, path }) => status === "A" && !scope.allow.includes(path));
  const suspects = added.filter((change) => isOutside(change) || looksBuilt(change));

  // What could not be committed anyway needs no new proof, and nothing is run for a round that is lost in any case.
  const isProved = (change: FileChange) => isOutside(change) && isAmong(known, change.path);
  const isLost = changes.some((change) => change.status !== "A" && isOutside(change));
  if (isLost || suspects.every(isProved)) return suspects.filter(isProved).map(({ path }) => path);

  const without = await editTree(
    repo,
    tree,
    suspects.map(({ path }) => [path, null]),
  );
  const commit = await scratchCommit(repo, without, [worktree.start]);
  const commands = unique([...card.verify, ...[config.smoke ?? [], config.test ?? []].flat()]);
  const isBuilt = (left: readonly string[], change: FileChange) => isProved(change) || isAmong(left, change.path);
  const left = await filesLeftBy({ ...runner, occasion: "to see what it builds" }, commit, commands, (soFar) =>
    suspects.every((change) => isBuilt(soFar, change)),
  );
  return suspects.filter((change) => isBuilt(left, change)).map(({ path }) => path);
}
