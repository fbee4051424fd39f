// A wave's end: its test, its checkpoint, its goals, its verification, and perhaps its landing.

import { answer } from "../actions/answer.ts";
import { landWave } from "../actions/land.ts";
import { personName } from "../git/commits.ts";
import { codeTree } from "../git/trees.ts";
import { verdictRecords } from "../landing/verdict.ts";
import { verifyWave } from "../landing/verify-wave.ts";
import { proofWarnings } from "../messages/proof.ts";
import type { Project } from "../project/project.ts";
import { baseCommit } from "../project/project.ts";
import type { Word } from "../rules/queue/item.ts";
import { RECORDS_ONLY } from "../rules/queue/item.ts";
import { waveItems } from "../rules/queue/wave-items.ts";
import { Refusal } from "../rules/refusal.ts";
import { failuresOf } from "../rules/review/conditions.ts";
import { closingKey } from "../rules/schedule/schedule.ts";
import { auditsOf, holdsBack } from "../rules/state/checkpoint.ts";
import { waveUnder } from "../rules/state/stack.ts";
import type { State, WaveView } from "../rules/state/state.ts";
import { listed } from "../rules/text.ts";
import type { Session } from "../session/session.ts";
import { choose } from "../session/session.ts";
import { writeEffects } from "../write/write.ts";
import { audit } from "./audit.ts";
import { testWave } from "./red-wave.ts";

export interface Powers {
  /** The budget leaves room for an auditor. */
  mayCall: boolean;
  mayLand: boolean;
}

/** In an interactive run, a manual checkpoint and a missed goal can be answered on the spot. */
async function askAboutWave(session: Session, wave: number): Promise<void> {
  if (!session.asker) return;
  const { state } = await session.read();
  for (const item of waveItems(state, RECORDS_ONLY, false).filter(
    ({ view, words }) => view.wave === wave && words.length > 0,
  )) {
    let word: Word | null = null;
    if (item.kind === "checkpoint")
      word = await choose<Word | null>(
        session,
        `Check wave ${wave}: ${item.check}`,
        ["Stop here, and answer later", null],
        ["It passes", "pass"],
        ["It fails", "fail"],
      );
    if (item.kind === "goal")
      word = await choose<Word | null>(
        session,
        `Wave ${wave} misses "${item.goal}": ${item.reason}`,
        ["Leave it untriaged", null],
        ["The code is wrong", "code"],
        ["The requirement is wrong", "requirement"],
      );
    if (word) await answer(session, { to: item.id, word, via: "terminal" });
  }
}

/** Why `auto_merge` may not land a green wave, if it may not. */
function whyNotAutoMerge({ facts }: State, view: WaveView): string | undefined {
  const breaking = view.cards.filter(({ receipt }) => receipt?.proof?.old_tests === "broken").map(({ id }) => id);
  if (breaking.length > 0) return `${listed(breaking)} breaks old tests`;
  const judged = auditsOf(facts, view).flatMap(({ goals }) => goals);
  const isMet = (goal: string) => judged.some((verdict) => verdict.goal === goal && verdict.met);
  const open = facts.plan.waves.get(view.wave)?.goals.find((goal) => !isMet(goal));
  return open && `its goal "${open}" is not known to be met`;
}

/** Who signs the wave off, if anyone does now. */
async function signerOf(session: Session, { repo, state }: Project, view: WaveView): Promise<string | undefined> {
  const { journal, plan } = session;
  if (session.asker) {
    const question = [
      `Wave ${view.wave} is green.`,
      ...proofWarnings(view.cards.flatMap(({ receipt }) => receipt ?? [])),
    ].join(" ");
    const lands = await choose(session, question, ["Land it", true], ["Leave it staged", false]);
    return lands ? personName(repo) : undefined;
  }
  if (!plan.config.auto_merge || journal.totals.mode !== "autonomy") return undefined;
  const why = whyNotAutoMerge(state, view);
  if (why) journal.add({ type: "warning", text: `auto_merge leaves wave ${view.wave} to a person: ${why}.` });
  return why ? undefined : "auto_merge";
}

/** Returns why the staged wave cannot land, or "" if it can. */
async function verifyStaged(session: Session, project: Project, { wave }: WaveView): Promise<string> {
  const { runner, journal, say } = session;
  const { verification } = await verifyWave(runner, project, wave, baseCommit(project), { say });
  const red = failuresOf(verification);
  if (!red) say(`Wave ${wave} is green.`);
  else {
    journal.add({ type: "refused", check: "wave" });
    journal.add({ type: "warning", text: `Wave ${wave} is red. ${red}` });
  }
  return red;
}

async function landIfSigned(session: Session, project: Project, view: WaveView): Promise<void> {
  const by = waveUnder(project.state, view) === undefined && (await signerOf(session, project, view));
  if (!by) return;
  await landWave(session, session.runner, view.wave, { say: session.say, by, accepted: [], withPlan: false }).catch(
    (error) => {
      if (!(error instanceof Refusal)) throw error;
      session.journal.add({ type: "warning", text: error.message });
    },
  );
}

/** Returns false if a card went back to its engineer, so that the wave has not ended after all. */
export async function closeWave(session: Session, start: Project, ended: WaveView, powers: Powers): Promise<boolean> {
  const { wave } = ended;
  const checkpoint = ended.checkpoint === "passed" ? undefined : session.plan.waves.get(wave)?.checkpoint?.run;
  const tested = await testWave(session, start, ended, checkpoint);
  if (tested.is === "sent-back") return false;
  if (tested.is === "down") return true;
  await audit(session, start, ended, tested.tip, tested.checkpoint, powers.mayCall);
  await askAboutWave(session, wave);
  if (tested.is === "red") return true;

  const project = await session.read();
  const view = project.state.waves.find((other) => other.wave === wave);
  // A person may have changed the wave meanwhile. Then it ends again.
  if (!view || closingKey(view) !== closingKey(ended) || view.receipts.length === 0) return true;
  const isComplete = view.state === "staged" && !holdsBack(view);
  const red = isComplete ? await verifyStaged(session, project, view) : "";
  const tree = await codeTree(project.repo, tested.tip);
  if (isComplete || view.state === "unmerged")
    await writeEffects(session, verdictRecords(project.state, view, { tree, red }));
  if (isComplete && !red && powers.mayLand) await landIfSigned(session, project, view);
  return true;
}
