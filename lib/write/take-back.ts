// Taking a card's work out of base again, after somebody has merged it by hand without a sign-off.
import { applyChange, commitThatAdded, makeCommit, readCommits, scratchCommit } from "../git/commits.ts";
import { git } from "../git/git.ts";
import { changesBetween, isRecordPath } from "../git/objects.ts";
import { branchRef, setRefs } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { baseOf } from "../git/repo.ts";
import { asEdit, EMPTY_TREE, editTree } from "../git/trees.ts";
import type { Project } from "../project/project.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import { refuse } from "../rules/refusal.ts";
import { unsignedInBase } from "../rules/state/state.ts";
import type { Say } from "../rules/text.ts";
import { listed } from "../rules/text.ts";
import { markerPath, receiptPath, savedRef } from "../store/layout.ts";
import { moveBase } from "./base.ts";

/** Which of a commit's paths are the card's. A squash can hold the person's own work as well. */
function ownPathsOf({ state }: Project, card: string, record: string): (path: string) => boolean {
  const receipt = unsignedInBase(state).find((one) => one.card === card);
  if (record === receiptPath(card)) return (path) => receipt?.files.includes(path) ?? false;
  // The card has landed since, so the files of its parked work are now those of its real work.
  if (state.facts.records.landed.has(card) && !receipt) return () => false;
  const park = state.facts.records.parks.findLast((one) => one.card === card);
  const paths = [...(state.cards.get(card)?.card.allow ?? ["**"]), ...(park?.rounds.at(-1)?.paths ?? [])];
  return (path) => !isRecordPath(path) && matchesAny(path, paths);
}

/** `tip` without what `commit` did to the card's paths. A file that has been edited in the same place since goes back whole. */
export async function treeWithout(repo: Repo, tip: string, commit: string, isOwn: (path: string) => boolean) {
  const parent = (await readCommits(repo, commit))[0]?.parents[0] ?? EMPTY_TREE;
  const undo = (await changesBetween(repo, commit, parent)).filter(({ path }) => isOwn(path));
  const inverse = await scratchCommit(repo, await editTree(repo, commit, undo.map(asEdit)), [commit]);
  const { tree, conflicts } = await applyChange(repo, inverse, tip);
  const merged = (await changesBetween(repo, tip, tree)).filter(({ path }) => !conflicts.includes(path));
  const restored = undo.filter(({ path }) => conflicts.includes(path));
  return { tree: await editTree(repo, tip, [...merged, ...restored].map(asEdit)), restored };
}

export async function takeBack(project: Project, card: string, say: Say): Promise<void> {
  const { repo, state } = project;
  const records = [
    ...(unsignedInBase(state).some((receipt) => receipt.card === card) ? [receiptPath(card)] : []),
    ...(state.facts.records.markers.includes(card) ? [markerPath(card)] : []),
  ];
  for (const record of records) {
    const from = await git(repo, ["rev-parse", branchRef(baseOf(repo))]);
    const commit = (await commitThatAdded(repo, from, record)) ?? from;
    const { tree, restored } = await treeWithout(repo, from, commit, ownPathsOf(project, card, record));
    const message = `chore(forge): take back ${card}\n\nIt was merged without a sign-off.\n\nThis reverts commit ${commit}.`;
    const to = await makeCommit(repo, await editTree(repo, tree, [[record, null]]), [from], message);
    const declined = await moveBase(project, { from, to }, say);
    if (declined)
      refuse(
        `The work of ${card} cannot be taken out of ${baseOf(repo)}: ${declined}.`,
        "Commit that, or move it aside.",
      );
    await setRefs(repo, { [savedRef(card, commit)]: commit });
    say(`Took the work of ${card} out of ${baseOf(repo)}, where commit ${commit.slice(0, 8)} had put it.`);
    if (restored.length > 0)
      say(
        `Later edits to ${listed(restored.map(({ path }) => path))} went with it. Commit ${from.slice(0, 8)} still has them.`,
      );
  }
}
