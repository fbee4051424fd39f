// Moving forge's own branches.

import { isCheckedOut } from "../git/checkouts.ts";
import { scratchCommit } from "../git/commits.ts";
import { moveBranch } from "../git/move-branch.ts";
import { GITLINK } from "../git/objects.ts";
import type { Refs } from "../git/refs.ts";
import { branchRef, setRefs } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { EMPTY_TREE, editTree } from "../git/trees.ts";
import { refuse } from "../rules/refusal.ts";
import type { Say } from "../rules/text.ts";
import { foreignTip } from "../store/branches.ts";
import { builtRef, cardBranch, LANDED_REF, savedRef, stagingBranch, UNRECORDED_MERGES } from "../store/layout.ts";

/**
 * A person may be reading one in their checkout. Then their files follow it, and it is never deleted under them.
 * `others` are refs that change together with it. Returns why it declined, if it did.
 */
async function placeBranch(
  repo: Repo,
  refs: Refs,
  branch: string,
  to: string | null,
  others: Record<string, string | null>,
): Promise<string | undefined> {
  const from = refs.get(branchRef(branch));
  if (!from || !isCheckedOut(repo, branch)) {
    await setRefs(repo, { ...others, [branchRef(branch)]: to });
    return undefined;
  }
  const declined = to ? await moveBranch(repo, { branch, from, to, others }) : undefined;
  return declined && `${branch} is checked out, and cannot move: ${declined}.`;
}

/** What the branch held before is saved to a ref. */
export async function setCardBranch(repo: Repo, refs: Refs, card: string, to: string | null): Promise<void> {
  const from = refs.get(branchRef(cardBranch(card)));
  const declined = await placeBranch(repo, refs, cardBranch(card), to, from ? { [savedRef(card, from)]: from } : {});
  if (declined) refuse(declined, "Switch to another branch.");
}

/** Commits on the branch that forge did not make are saved to a ref. */
export async function setStaging(repo: Repo, refs: Refs, wave: number, to: string | null, say: Say): Promise<void> {
  const branch = stagingBranch(wave);
  const tip = refs.get(branchRef(branch));
  const isUnknown = tip !== undefined && !refs.has(builtRef(wave)) && !refs.has(`${UNRECORDED_MERGES}wave-${wave}`);
  const foreign = isUnknown ? tip : foreignTip(refs, wave);
  const saved = foreign && savedRef(`wave-${wave}`, foreign);
  const declined = await placeBranch(repo, refs, branch, to, {
    [builtRef(wave)]: to,
    ...(saved && { [saved]: foreign }),
  });
  if (declined) say(declined);
  else if (saved && !isUnknown) say(`${branch} held commits that forge did not make. They are kept as ${saved}.`);
}

/** Deletes the branches of landed cards. One ref keeps all of their commits, so that reading the refs stays quick. */
export async function retireCardBranches(
  repo: Repo,
  refs: Refs,
  landed: readonly [card: string, commit: string][],
): Promise<void> {
  if (landed.length === 0) return;
  const index = refs.get(LANDED_REF);
  const tree = await editTree(
    repo,
    index ?? EMPTY_TREE,
    landed.map(([card, oid]) => [card, { mode: GITLINK, oid }] as const),
  );
  const parents = [...(index ? [index] : []), ...landed.map(([, commit]) => commit)];
  await setRefs(repo, {
    [LANDED_REF]: await scratchCommit(repo, tree, parents, "The commits of landed cards"),
    ...Object.fromEntries(landed.map(([card]) => [branchRef(cardBranch(card)), null])),
  });
}
