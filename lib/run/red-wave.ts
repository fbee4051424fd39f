// A wave's passed work is tested together, in a clean room. A card that turns it red goes back to its engineer.

import { examineGround, testStack } from "../actions/inquiry.ts";
import { returnConflicts } from "../actions/outcome.ts";
import { codeTree } from "../git/trees.ts";
import { waveStack } from "../landing/culprits.ts";
import type { Unowned } from "../landing/unowned.ts";
import { verdictRecords } from "../landing/verdict.ts";
import { withOutbox } from "../landing/verify-wave.ts";
import type { Project } from "../project/project.ts";
import type { Check } from "../rules/generated/formats.ts";
import { commandsOf } from "../rules/review/conditions.ts";
import { candidateOf } from "../rules/state/stack.ts";
import type { WaveView } from "../rules/state/state.ts";
import type { Session } from "../session/session.ts";
import { Halted } from "../session/session.ts";
import { replayOnBase } from "../staging/replay.ts";
import { writeEffects } from "../write/write.ts";

/** With `red` or `down`, the commands fail without any of the wave's cards too. */
export type WaveTested = { is: "green" | "red" | "down"; tip: string; checkpoint?: Check } | { is: "sent-back" };

async function recordUnowned(
  session: Session,
  project: Project,
  view: WaveView,
  tip: string,
  { why, failed }: Unowned,
): Promise<void> {
  session.journal.add({ type: "refused", check: "wave" });
  session.journal.add({
    type: "warning",
    text: `Wave ${view.wave} is red, and none of its cards is at fault.${session.outage ? "" : ` ${why}`}`,
  });
  const failing = failed.map(({ command }) => command);
  const verdict = { tree: await codeTree(project.repo, tip), red: why, failing, culprits: [] };
  await writeEffects(session, verdictRecords(project.state, view, verdict));
}

/** Runs `test`, the `verify` of the wave's cards, and the `checkpoint` if one is given, on all the passed work up to the wave. */
export async function testWave(
  session: Session,
  project: Project,
  view: WaveView,
  checkpoint?: string,
): Promise<WaveTested> {
  const { runner, journal } = session;
  const { state } = project;
  const { wave } = view;
  if (await returnConflicts(session, project, wave)) return { is: "sent-back" };
  const receipts = candidateOf(state, wave);
  const { tip } = await replayOnBase(project, receipts);
  const stack = waveStack(state, receipts, wave, await withOutbox(project, tip));
  // `smoke` belongs to staging, so for cards that a person has yet to merge it runs then.
  const isStaged = view.cards.every((card) => card.state !== "passed");
  const config = isStaged ? runner.config : { ...runner.config, smoke: undefined };
  const own = stack.suspects.length > 0 ? commandsOf({ config, receipts: stack.suspects }) : [];
  const isAlsoOwn = checkpoint !== undefined && own.flat().includes(checkpoint);
  if (checkpoint) session.say(`Checkpoint of wave ${wave}: ${checkpoint}`);

  const groups = [...own, checkpoint ? [checkpoint] : []];
  const tested = await testStack(session, project, {
    stack,
    groups,
    checkpoint: isAlsoOwn ? undefined : checkpoint,
  });
  if (tested.is === "sent-back") return tested;
  for (const { command } of tested.checks.filter(({ flaky }) => flaky))
    journal.add({ type: "warning", text: `${command} is flaky: for wave ${wave} it failed, and then passed.` });
  if (tested.is !== "green") await recordUnowned(session, project, view, tip, tested.unowned);
  const result = tested.checks.find(({ command }) => command === checkpoint);
  if (tested.is !== "green" || !result || result.ok) return { is: tested.is, tip, checkpoint: result };

  // No card can be blamed for a checkpoint, but the environment can.
  const ground = await examineGround(session, { wave: 0, receipts }, result).catch((error) =>
    error instanceof Halted ? "down" : Promise.reject(error),
  );
  if (ground === "restored") return testWave(session, project, view, checkpoint);
  return ground === "down" ? { is: "down", tip } : { is: "green", tip, checkpoint: result };
}

/** A run that stops in the middle of a wave leaves no red work in staging either. `isTested` says which waves have been. */
export async function leaveNothingRed(session: Session, isTested: (view: WaveView) => boolean): Promise<void> {
  const done = new Set<number>();
  while (!session.outage) {
    const project = await session.read();
    const view = project.state.waves.find(
      (one) => !done.has(one.wave) && !isTested(one) && one.cards.some(({ receipt }) => receipt),
    );
    if (!view) return;
    if ((await testWave(session, project, view)).is !== "sent-back") done.add(view.wave);
  }
}
