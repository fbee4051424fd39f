// Verify a wave, sign it off, and move base.

import { makeCommit } from "../git/commits.ts";
import { baseOf } from "../git/repo.ts";
import { codeTree, editTree } from "../git/trees.ts";
import { findOwner, waveStack } from "../landing/culprits.ts";
import { waveOfReceipt } from "../landing/evidence.ts";
import { verdictRecords } from "../landing/verdict.ts";
import type { VerifyOptions } from "../landing/verify.ts";
import { verifyWave } from "../landing/verify-wave.ts";
import { withoutTrailer } from "../messages/commit.ts";
import { proofWarnings } from "../messages/proof.ts";
import { timestamp } from "../os/clock.ts";
import type { Project } from "../project/project.ts";
import { baseCommit } from "../project/project.ts";
import { count } from "../rules/amounts.ts";
import type { Check } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { refuse } from "../rules/refusal.ts";
import type { Verification } from "../rules/review/conditions.ts";
import { failuresOf, verificationOf } from "../rules/review/conditions.ts";
import { isJudgingSetting } from "../rules/review/settings.ts";
import { isOver } from "../rules/state/checkpoint.ts";
import type { Receipt } from "../rules/state/facts.ts";
import { waveIn } from "../rules/state/find.ts";
import { candidateOf, landingStack, waveUnder } from "../rules/state/stack.ts";
import type { WaveView } from "../rules/state/state.ts";
import { listed, oneLine } from "../rules/text.ts";
import { pendingEdits } from "../store/outbox.ts";
import { randomCode, toYaml } from "../store/records.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { forgetGitChanges, readGitChanges } from "../worktrees/git-watch.ts";
import { planCommit, planNote } from "../worktrees/plan-changes.ts";
import type { Decision, Writer } from "../write/write.ts";
import { write, writeEffects } from "../write/write.ts";

export interface SignOff extends VerifyOptions {
  /** A person, `auto_merge`, or `pull_request` where the person's merge of that is the sign-off. */
  by: string;
  accepted: readonly string[];
  /** The person's changes to the plan land too. */
  withPlan: boolean;
}

/** A run's other cards may go on meanwhile, but nothing that the wave's verdict rests on may change. */
function basisOfVerdict({ base, state }: Project, wave: number): string {
  const view = state.waves.find((other) => other.wave === wave);
  const cards = view?.cards.map(({ id, state: is, links, card }) => [id, is, links.length, card.fingerprint]);
  return digest([base, view?.checkpoint, cards, view && landingStack(state, view).map(({ id }) => id)]);
}

async function landingCommit(
  project: Project,
  wave: number,
  tip: string,
  receipts: readonly Receipt[],
  { by, accepted }: SignOff,
): Promise<string> {
  const settings = accepted.filter(isJudgingSetting);
  const { repo, pending, plan } = project;
  const landing = toYaml("landing", {
    version: 1,
    wave,
    at: timestamp(),
    signed_by: by,
    tree: await codeTree(repo, tip),
    receipts: receipts.map(({ card, id, fingerprint, follows }) => ({
      card,
      receipt: id,
      fingerprint,
      ...(follows.length > 0 && { follows }),
    })),
    accepted: receipts.filter(({ override }) => override).map(({ card }) => card),
    ...(settings.length > 0 && { accepted_settings: settings }),
  });
  const tree = await editTree(repo, tip, [
    ...pendingEdits(pending),
    [`.forge/landings/${wave}-${randomCode()}.yaml`, landing],
  ]);
  const title = withoutTrailer(oneLine(plan.waves.get(wave)?.title ?? "", 60));
  return makeCommit(repo, tree, [tip], `chore(forge): land wave ${wave}${title && `\n\n${title}`}`);
}

/**
 * Names the cards at fault, and notes the verdict in the outbox, so that the queue leads on from it. Returns false if
 * the failure has gone by now.
 */
async function recordRed(
  writer: Writer,
  runner: CommandRunner,
  project: Project,
  view: WaveView,
  tip: string,
  red: string,
  failed: readonly Check[],
): Promise<boolean> {
  if (view.state !== "staged" && view.state !== "landed") return true;
  const failing = unique(failed.map(({ command }) => command));
  const checkpoint = project.plan.waves.get(view.wave)?.checkpoint?.run;
  // A checkpoint asks for what the whole wave achieves, so it fails with any card left out.
  const blamable = failed.filter(({ command }) => command !== checkpoint || command === runner.config.test);
  const stack = waveStack(project.state, candidateOf(project.state, view.wave), view.wave, tip);
  const owner = blamable.length > 0 ? await findOwner(runner, project, stack, blamable, writer.say) : undefined;
  if (owner?.is === "gone") return false;
  const culprits = owner?.is === "cards" ? owner.culprits.map(({ card }) => card) : [];
  if (culprits.length > 0) writer.say(`Wave ${view.wave} is green without ${listed(culprits)}.`);
  if (owner?.is === "unowned") writer.say(owner.why);
  const verdict = {
    tree: await codeTree(project.repo, tip),
    red: owner?.is === "unowned" ? owner.why : red,
    failing,
    culprits,
  };
  await writeEffects(writer, verdictRecords(project.state, view, verdict));
  return true;
}

const MOST_TRIES = 5;

/** Lands the wave if it is green. If it is not, base stays where it is. */
export async function landWave(
  writer: Writer,
  runner: CommandRunner,
  wave: number,
  signOff: SignOff,
): Promise<Verification> {
  const { repo, say } = writer;
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const project = await writer.read();
    if (project.owed.length > 0 && tries === 0) {
      await writeEffects(writer, [], { subject: "carry out the answers in .forge/answers" });
      continue;
    }
    const view = waveIn(project.state, wave);
    if (isOver(view)) return verificationOf([]);
    const under = waveUnder(project.state, view);
    if (under !== undefined)
      refuse(`Wave ${wave} stands on wave ${under}, which has not landed.`, `forge land ${under}`);

    const plan = signOff.withPlan ? await planCommit(project) : { commit: baseCommit(project), paths: [] };
    const failed: Check[] = [];
    const onFailure = (check: Check) => {
      failed.push(check);
      signOff.onFailure?.(check);
    };
    const options = { ...signOff, onFailure, fresh: signOff.fresh && tries === 0 };
    const { verification, judged, tip } = await verifyWave(runner, project, wave, plan.commit, options);
    if (!verification.green) {
      const isStillRed = await recordRed(
        writer,
        runner,
        project,
        view,
        judged.commit,
        failuresOf(verification),
        failed,
      );
      if (isStillRed) return verification;
      say(`Wave ${wave} has passed after all, so its failure was flaky, or the environment's.`);
      continue;
    }

    const receipts = judged.state.facts.passed.filter((receipt) => waveOfReceipt(judged, receipt) === wave);
    const refusal = (why: string) => ({
      problem: `Wave ${wave} is green, but ${baseOf(repo)} cannot move: ${why}.`,
      cure: `Put that right. Commit or move aside any work of yours that is in the way. Then: forge land ${wave}`,
    });
    const decide = async (now: Project): Promise<Decision<boolean>> => {
      if (basisOfVerdict(now, wave) !== basisOfVerdict(project, wave)) return { effects: [], result: false };
      const to = await landingCommit(now, wave, tip, receipts, signOff);
      return { effects: [{ kind: "move-base", to, adopted: plan.paths, records: now.pending, refusal }], result: true };
    };
    if (!(await write(writer, decide, { subject: "record what came in during a landing" }))) continue;
    if (plan.paths.length > 0) say(planNote(repo, plan.paths));
    for (const note of [...proofWarnings(receipts), ...readGitChanges(repo)]) say(`! ${note}`);
    if (!["auto_merge", "pull_request"].includes(signOff.by)) forgetGitChanges(repo);
    say(`Landed wave ${wave} on ${baseOf(repo)}: ${count(receipts.length || view.receipts.length, "card")}.`);
    return verification;
  }
  return refuse(`${baseOf(repo)} or wave ${wave} kept changing while the wave was verified.`, `forge land ${wave}`);
}
