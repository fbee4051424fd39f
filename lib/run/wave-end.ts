// A wave's end: its checkpoint, its goals, its verification, and perhaps its landing.
import { addAnswer } from "../actions/answer-record.ts";
import { recordRejection } from "../actions/failure.ts";
import { landWave, waveUnder } from "../actions/land.ts";
import { rejectedBy } from "../actions/stage.ts";
import { personName } from "../git/commits.ts";
import { verifyWave, waveIn } from "../landing/verify-wave.ts";
import { timestamp } from "../os/clock.ts";
import { baseCommit, type Project, rereadProject } from "../project/project.ts";
import { missedGoals } from "../rules/queue/goals.ts";
import { waitsOf } from "../rules/queue/waits.ts";
import { Refusal } from "../rules/refusal.ts";
import { failuresOf } from "../rules/review/conditions.ts";
import { auditsOf, holdsBack, judgedIds, redAtEnd, waveId } from "../rules/state/checkpoint.ts";
import { candidateOf } from "../rules/state/stack.ts";
import type { WaveView } from "../rules/state/state.ts";
import { choose, type Session } from "../session/session.ts";
import { replayOnBase } from "../staging/replay.ts";
import { addRecord } from "../store/records.ts";
import { withWriteLock } from "../write/base.ts";
import { audit } from "./audit.ts";

/** Unattended, both kinds of question stay open. */
async function askAboutWave(session: Session, { repo, state }: Project, wave: number): Promise<void> {
  const wait = waitsOf(state).find(({ id, words }) => id === waveId(wave) && words.length > 0);
  const verdict =
    wait &&
    (await choose<"pass" | "fail" | null>(
      session,
      wait.reason,
      ["Stop here, and answer later", null],
      ["It passes", "pass"],
      ["It fails", "fail"],
    ));
  if (wait && verdict) await addAnswer(repo, { to: wait.id, answer: verdict, follows: wait.follows });
  for (const { id, goal, reason, audit } of missedGoals(state).filter(
    (missed) => missed.wave === wave && missed.triage === "untriaged",
  )) {
    const question = `Wave ${wave} misses "${goal}": ${reason}`;
    const answer = await choose<"code" | "requirement" | null>(
      session,
      question,
      ["Leave it untriaged", null],
      ["The code is wrong", "code"],
      ["The requirement is wrong", "requirement"],
    );
    if (answer) await addAnswer(repo, { to: id, answer, follows: [audit] });
  }
}

/** Who signs the wave off, if anyone does now. */
async function signerOf(session: Session, { repo, state }: Project, view: WaveView): Promise<string | undefined> {
  const { wave } = view;
  if (session.asker)
    return (await choose(session, `Wave ${wave} is green.`, ["Land it", true], ["Leave it staged", false]))
      ? personName(repo)
      : undefined;
  if (!session.plan.config.auto_merge || session.journal.totals.mode !== "autonomy") return undefined;
  const judged = auditsOf(state.facts, view).flatMap(({ goals }) => goals);
  const open = session.plan.waves
    .get(wave)
    ?.goals.find((goal) => !judged.some((verdict) => verdict.goal === goal && verdict.met));
  if (open)
    session.journal.add({
      type: "warning",
      text: `auto_merge leaves wave ${wave} to a person: its goal "${open}" is not known to be met.`,
    });
  return open ? undefined : "auto_merge";
}

async function verifyAndLand(session: Session, project: Project, view: WaveView, mayLand: boolean): Promise<void> {
  const { runner, journal, say, plan } = session;
  const { wave } = view;
  const { verification, judged } = await verifyWave(runner, project, wave, baseCommit(project), { say });
  if (
    judged.state.facts.plan.cards.some(
      ({ id, fingerprint }) => (project.state.cards.get(id)?.card.fingerprint ?? fingerprint) !== fingerprint,
    )
  ) {
    journal.add({
      type: "warning",
      text: "Cards were edited during this run, which kept to the plan that it started with. The next run takes the edits up.",
    });
  }
  const red = failuresOf(verification);
  const receipts = judgedIds(view);
  if (Boolean(red) !== Boolean(redAtEnd(project.state.facts, view)))
    addRecord(project.repo, "audit", String(wave), { version: 1, wave, at: timestamp(), receipts, goals: [], red });
  if (red) {
    journal.add({ type: "refused", check: "wave" });
    journal.add({ type: "warning", text: `Wave ${wave} is red. ${red}` });
    return;
  }
  say(`Wave ${wave} is green.`);
  const by = mayLand && waveUnder(project, wave) === undefined ? await signerOf(session, project, view) : undefined;
  if (!by) return;
  await withWriteLock(project.repo, async () => {
    const now = await rereadProject(project.repo, plan);
    await landWave(runner, now, wave, { commit: baseCommit(now), paths: [] }, { say, by, accepted: [] });
  }).catch((error) => {
    if (!(error instanceof Refusal)) throw error;
    journal.add({ type: "warning", text: error.message });
  });
}

/** Returns false if a card turned out not to apply, so that the wave has not ended after all. */
export async function closeWave(
  session: Session,
  start: Project,
  wave: number,
  may: { call: boolean; land: boolean },
): Promise<boolean> {
  const reread = () => rereadProject(start.repo, session.plan);
  const { checkpoint, goals = [] } = session.plan.waves.get(wave) ?? {};
  const { tip, conflicts } = await replayOnBase(start, candidateOf(start.state, wave));
  if (conflicts[0]) {
    await recordRejection(session, start, rejectedBy(conflicts[0]));
    return false;
  }
  if (checkpoint || goals.length > 0) {
    await audit(session, start, waveIn(start.state, wave), tip, may.call);
    await askAboutWave(session, await reread(), wave);
  }
  const project = await reread();
  const view = waveIn(project.state, wave);
  if (view.state === "staged" && !holdsBack(view)) await verifyAndLand(session, project, view, may.land);
  return true;
}
