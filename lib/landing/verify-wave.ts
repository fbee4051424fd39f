// Verifying a wave of this checkout, as it would land.

import { scratchCommit } from "../git/commits.ts";
import { codeChanges } from "../git/objects.ts";
import { editTree } from "../git/trees.ts";
import type { Project } from "../project/project.ts";
import { changeDigest } from "../rules/plan/fingerprint.ts";
import type { Verification } from "../rules/review/conditions.ts";
import { isOver } from "../rules/state/checkpoint.ts";
import type { Passed } from "../rules/state/facts.ts";
import { waveIn } from "../rules/state/find.ts";
import { candidateOf, landingStack, withFoundations } from "../rules/state/stack.ts";
import { unsignedInBase } from "../rules/state/state.ts";
import { listed } from "../rules/text.ts";
import { replayOnBase } from "../staging/replay.ts";
import { foreignTip } from "../store/branches.ts";
import { receiptPath, stagingBranch } from "../store/layout.ts";
import { pendingEdits } from "../store/outbox.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { parkedIn, unsignedEvidence } from "./evidence.ts";
import { readLog } from "./history.ts";
import { readJudged } from "./judged.ts";
import { type VerifyOptions, verifyEvidence } from "./verify.ts";
import { allSignedEvidence } from "./verify-range.ts";

/** A card's commit that was amended after it passed still has its receipt, but is not what the receipt vouches for. */
export async function amendedCards({ repo }: Project, stack: readonly Passed[]): Promise<string[]> {
  const [first, ...rest] = stack.map(({ commit }) => commit);
  const log = first ? await readLog(repo, { tip: [first, ...rest].join("\n"), since: [] }, ["--no-walk"]) : [];
  const changesOf = new Map(log.map(({ oid, changes }) => [oid, changes]));
  return stack.flatMap(({ card, commit, change }) => {
    const changes = (changesOf.get(commit) ?? []).filter(({ path }) => path !== receiptPath(card));
    const intact = changeDigest(changes) === change && codeChanges(changes).length === changes.length;
    return intact ? [] : card;
  });
}

/** The commit as it would land, with the records that wait in the outbox. */
export async function withOutbox({ repo, pending }: Project, commit: string): Promise<string> {
  return scratchCommit(repo, await editTree(repo, commit, pendingEdits(pending)), [commit]);
}

/** `base` is base's commit, with any changes to the plan on top. Returns the commit that would land, too. */
export async function verifyWave(
  runner: CommandRunner,
  project: Project,
  wave: number,
  base: string,
  options: VerifyOptions & { accepted?: readonly string[] },
) {
  const { repo, state } = project;
  const view = waveIn(state, wave);
  const stack = landingStack(state, view);
  const { tip } = await replayOnBase(project, stack, { base });
  const judged = await readJudged(repo, await withOutbox(project, tip));
  const done = async (verification: Promise<Verification>) => ({ verification: await verification, judged, tip });
  const signed = isOver(view)
    ? await allSignedEvidence(
        repo,
        judged,
        view.cards.map(({ id }) => id),
        [],
      )
    : [];
  if (signed.length > 0) return done(verifyEvidence(runner, signed, judged, options));

  // Work that reached base by hand has its commits further back.
  const inBase = unsignedInBase(state).map(({ card }) => receiptPath(card));
  const log = await readLog(
    repo,
    { tip, since: inBase.length > 0 ? [] : [base] },
    [],
    [...inBase, ...stack.map(({ card }) => receiptPath(card)), receiptPath("_")],
  );
  const one = await unsignedEvidence(repo, judged, wave, log, options.accepted);
  const candidate = withFoundations(state, [
    ...stack,
    ...candidateOf(state, wave).filter(({ card }) => state.cards.get(card)?.wave === wave),
  ]);
  const { conflicts } = await replayOnBase(project, candidate, { base });
  one.faults.clean = conflicts.map(
    ({ receipt, paths }) => `${receipt.card} conflicts in ${listed(paths)}: the next run sends it back to resolve that`,
  );
  if (conflicts.length > 0) one.faults.green?.push("nothing can be tested until it applies");
  // A fork can have one end on a card's branch, which the judged commit does not show.
  one.faults.unparked?.push(...parkedIn(view.cards));
  for (const card of await amendedCards(project, stack))
    one.faults["in-scope"]?.push(`the commit of ${card} was changed after it passed: forge answer ${card} redo`);
  if (foreignTip(project.refs, wave))
    one.faults["in-scope"]?.push(
      `${stagingBranch(wave)} holds commits that are no card's: forge merge --all saves them to a ref and rebuilds it`,
    );
  const unmerged = view.cards.filter(({ state: is }) => is === "passed").map(({ id }) => id);
  if (unmerged.length > 0)
    one.faults.finished?.push(`${listed(unmerged)} passed, but not yet merged: forge merge --all`);
  return done(verifyEvidence(runner, [one], judged, options));
}
