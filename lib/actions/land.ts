// Verify, sign off, move base.
import { makeCommit } from "../git/commits.ts";
import { isCheckedOut, moveBranch } from "../git/move-branch.ts";
import { branchRef, setRefs } from "../git/refs.ts";
import { codeTree, editTree } from "../git/trees.ts";
import { waveOfReceipt } from "../landing/evidence.ts";
import type { VerifyOptions } from "../landing/verify.ts";
import { landingStack, verifyWave, waveIn } from "../landing/verify-wave.ts";
import { timestamp } from "../os/clock.ts";
import { baseCommit, type Project } from "../project/project.ts";
import { unique } from "../rules/lists.ts";
import { refuse } from "../rules/refusal.ts";
import type { Verification } from "../rules/review/conditions.ts";
import { count, oneLine } from "../rules/text.ts";
import { cardBranch } from "../store/layout.ts";
import { readOutboxes } from "../store/outbox.ts";
import { baseOf, randomCode, toYaml } from "../store/records.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { clearPending, leavePublishBranch, type PlanCommit, pendingEdits, planNote } from "../write/base.ts";
import { settle } from "../write/restage.ts";

export interface SignOff extends VerifyOptions {
  /** A person, or `auto_merge`. */
  by: string;
  accepted: readonly string[];
}

/** The unlanded wave that this one stands on, if there is one. */
export function waveUnder({ state }: Project, wave: number): number | undefined {
  return landingStack(state, waveIn(state, wave))
    .map(({ card }) => state.cards.get(card)?.wave ?? wave)
    .find((other) => other !== wave);
}

/** Lands the wave if it is green. If it is not, nothing has changed. */
export async function landWave(
  runner: CommandRunner,
  project: Project,
  wave: number,
  plan: PlanCommit,
  signOff: SignOff,
): Promise<Verification> {
  const { repo, state, pending } = project;
  const under = waveUnder(project, wave);
  if (under !== undefined) refuse(`Wave ${wave} stands on wave ${under}, which has not landed.`, `forge land ${under}`);
  const { verification, judged, tip } = await verifyWave(runner, project, wave, plan.commit, signOff);
  if (!verification.green) return verification;

  const receipts = judged.state.facts.passed.filter((receipt) => waveOfReceipt(judged, receipt) === wave);
  const landing = toYaml("landing", {
    version: 1,
    wave,
    at: timestamp(),
    signed_by: signOff.by,
    tree: await codeTree(repo, tip),
    receipts: receipts.map(({ card, id, fingerprint, follows }) => ({
      card,
      receipt: id,
      fingerprint,
      ...(follows.length > 0 && { follows }),
    })),
    accepted: unique(receipts.flatMap(({ card, override }) => (override ? card : []))),
  });
  const tree = await editTree(repo, tip, [
    ...pendingEdits(pending),
    [`.forge/landings/${wave}-${randomCode()}.yaml`, landing],
  ]);
  const title = oneLine(state.facts.plan.waves.get(wave)?.title ?? "", 60).replaceAll("Forge-Card:", "Forge-Card");
  const to = await makeCommit(repo, tree, [tip], `chore(forge): land wave ${wave}${title && `\n\n${title}`}`);
  await leavePublishBranch(repo, state.facts.plan.config, signOff.say);
  const declined = await moveBranch(repo, { branch: baseOf(repo), from: baseCommit(project), to, adopted: plan.paths });
  if (declined)
    refuse(
      `Wave ${wave} is green, but ${baseOf(repo)} cannot move: ${declined}.`,
      `Commit that, finish it or move it aside. Then: forge land ${wave}`,
    );

  // Read again, because the outbox moves with a switch of branch.
  clearPending(readOutboxes(repo).filter(({ path }) => pending.some((record) => record.path === path)));
  const spent = receipts.filter(({ card }) => state.cards.get(card)?.receipt).map(({ card }) => cardBranch(card));
  await setRefs(
    repo,
    Object.fromEntries(
      spent.filter((branch) => !isCheckedOut(repo, branch)).map((branch) => [branchRef(branch), null]),
    ),
  );
  if (plan.paths.length > 0) signOff.say(planNote(plan));
  signOff.say(
    `Landed wave ${wave} on ${baseOf(repo)}: ${count(receipts.length || waveIn(state, wave).receipts.length, "card")}.`,
  );
  await settle(project, "record what came in during a landing", signOff.say);
  return verification;
}
