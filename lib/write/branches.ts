// Moving forge's own branches.
import { isCheckedOut, moveBranch } from "../git/move-branch.ts";
import { branchRef, type Refs, setRefs } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { refuse } from "../rules/refusal.ts";
import { builtRef, cardBranch, savedRef, stagingBranch } from "../store/layout.ts";

/** A person may be reading one in their checkout. Then their files follow it, and it is never deleted under them. */
async function place(
  repo: Repo,
  branch: string,
  from: string | undefined,
  to: string | null,
  more: Record<string, string | null>,
): Promise<void> {
  if (!from || !isCheckedOut(repo, branch)) return setRefs(repo, { ...more, [branchRef(branch)]: to });
  if (!to) return;
  await setRefs(repo, more);
  const declined = await moveBranch(repo, { branch, from, to });
  if (declined) refuse(`${branch} is checked out, and cannot move: ${declined}.`, "Switch to another branch.");
}

/** What the branch held before is saved to a ref. */
export function setCardBranch(repo: Repo, refs: Refs, card: string, to: string | null): Promise<void> {
  const from = refs.get(branchRef(cardBranch(card)));
  return place(repo, cardBranch(card), from, to, from ? { [savedRef(card, from)]: from } : {});
}

/** The tip of a staging branch that someone other than forge has moved. */
export function foreignTip(refs: Refs, wave: number): string | undefined {
  const tip = refs.get(branchRef(stagingBranch(wave)));
  return tip === refs.get(builtRef(wave)) ||
    [...refs].some(([ref, oid]) => oid === tip && ref.startsWith("refs/remotes/") && !refs.has(builtRef(wave)))
    ? undefined
    : tip;
}

/** Returns a note if foreign commits had to be saved. */
export async function setStaging(repo: Repo, refs: Refs, wave: number, to: string | null): Promise<string | undefined> {
  const branch = stagingBranch(wave);
  const foreign = foreignTip(refs, wave);
  const saved = foreign && savedRef(`wave-${wave}`, foreign);
  await place(repo, branch, refs.get(branchRef(branch)), to, {
    [builtRef(wave)]: to,
    ...(saved && { [saved]: foreign }),
  });
  return saved && `${branch} held commits that forge did not make. They are kept as ${saved}.`;
}
