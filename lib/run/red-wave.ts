// Red has an owner: a wave's passed work is tested together, and a card that turns it red goes back to its engineer.

import type { Rejection } from "../actions/outcome.ts";
import { recordRejections, returnConflicts } from "../actions/outcome.ts";
import { codeTree } from "../git/trees.ts";
import { blameWave, verdictRecords } from "../landing/culprits.ts";
import { blocks } from "../messages/layout.ts";
import type { Project } from "../project/project.ts";
import type { Check } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import { commandsOf, groupsBehind } from "../rules/review/conditions.ts";
import { failureExcerpt, failureLine, failureText } from "../rules/review/failure-output.ts";
import { outputSignature } from "../rules/review/rounds.ts";
import type { Passed } from "../rules/state/facts.ts";
import { candidateOf } from "../rules/state/stack.ts";
import type { WaveView } from "../rules/state/state.ts";
import { listed } from "../rules/text.ts";
import type { Session } from "../session/session.ts";
import { replayOnBase } from "../staging/replay.ts";
import { checkSideBySide, failedOf } from "../worktrees/checks.ts";
import { writeEffects } from "../write/write.ts";

/** With `unowned`, the commands fail without any of the wave's cards too. */
export type Tested = { is: "green" | "unowned"; tip: string } | { is: "sent-back" };

function rejectionOf(
  receipt: Passed,
  wave: number,
  failed: readonly Check[],
  green: readonly Passed[],
  groups: string[][],
): Rejection {
  const [first] = failed;
  const outputs = failed.slice(0, 3).map(failureText);
  const intro = `It had passed, but with it wave ${wave} fails, and without it the wave is green. Mend that, and weaken no check.`;
  return {
    receipt,
    failure: {
      cause: "integration",
      reason: `It turns wave ${wave} red. ${first?.command} fails: ${failureLine(first?.output ?? "")}`,
      signature: outputSignature(first?.output ?? ""),
      output: failureExcerpt(first?.output ?? "", 3000),
    },
    returned: {
      for: "red-wave",
      feedback: blocks(intro, outputs),
      commands: unique(
        groupsBehind(
          groups,
          failed.map(({ command }) => command),
        ).flat(),
      ),
      green_with: green.map(({ id }) => id),
    },
  };
}

async function recordUnowned(
  session: Session,
  project: Project,
  view: WaveView,
  tip: string,
  failed: readonly Check[],
): Promise<void> {
  const red = failed.map(({ command, output }) => `${command} failed: ${failureLine(output)}`).join("; ");
  session.journal.add({ type: "refused", check: "wave" });
  session.journal.add({
    type: "warning",
    text: `Wave ${view.wave} is red, and it is red without its cards too. ${red}`,
  });
  const verdict = {
    tree: await codeTree(project.repo, tip),
    red,
    failing: failed.map(({ command }) => command),
    culprits: [],
  };
  await writeEffects(session, verdictRecords(project.state, view, verdict));
}

/** Runs `test`, and the `verify` of the wave's cards, on all the passed work up to the wave. */
export async function testWave(session: Session, project: Project, view: WaveView): Promise<Tested> {
  const { runner, say, journal } = session;
  const { state } = project;
  const { wave } = view;
  if (await returnConflicts(session, project, wave)) return { is: "sent-back" };
  const stack = candidateOf(state, wave);
  const own = stack.filter(({ card }) => state.cards.get(card)?.wave === wave);
  const { tip } = await replayOnBase(project, stack);
  if (own.length === 0) return { is: "green", tip };

  const groups = commandsOf({ config: runner.config, receipts: own });
  const checks = await checkSideBySide(runner, tip, groups);
  for (const { command } of checks.filter(({ flaky }) => flaky))
    journal.add({ type: "warning", text: `${command} is flaky: for wave ${wave} it failed, and then passed.` });
  const failed = failedOf(checks);
  if (failed.length === 0) return { is: "green", tip };

  const { receipts, green } = await blameWave(
    runner,
    project,
    wave,
    failed.map(({ command }) => command),
    say,
  );
  if (receipts.length === 0) {
    await recordUnowned(session, project, view, tip, failed);
    return { is: "unowned", tip };
  }
  journal.add({
    type: "warning",
    text: `Wave ${wave} was red because of ${listed(receipts.map(({ card }) => card))}.`,
  });
  await recordRejections(
    session,
    receipts.map((receipt) => rejectionOf(receipt, wave, failed, green, groups)),
  );
  return { is: "sent-back" };
}

/** A run that stops in the middle of a wave leaves no red work in staging either. `isTested` says which waves have been. */
export async function leaveNothingRed(session: Session, isTested: (view: WaveView) => boolean): Promise<void> {
  const done = new Set<number>();
  for (;;) {
    const project = await session.read();
    const view = project.state.waves.find(
      (one) => !done.has(one.wave) && !isTested(one) && one.cards.some(({ receipt }) => receipt),
    );
    if (!view) return;
    if ((await testWave(session, project, view)).is !== "sent-back") done.add(view.wave);
  }
}
