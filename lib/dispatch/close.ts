// A wave's end: its checkpoint, its goals, its verification, and perhaps its landing.
import { bullets, readHouseRules } from "../agents/prompt.ts";
import { programFor } from "../agents/roster.ts";
import { auditsOf, waveId } from "../rules/checkpoint.ts";
import { failuresOf } from "../rules/conditions.ts";
import type { AuditFile } from "../rules/generated/formats.ts";
import { NO_TALLY } from "../rules/history.ts";
import { Refusal } from "../rules/refusal.ts";
import { candidateOf } from "../rules/stack.ts";
import type { WaveView } from "../rules/state.ts";
import { plain, tail } from "../rules/text.ts";
import { missedGoals, waitsOf } from "../rules/waits.ts";
import { addRecord } from "../store/records.ts";
import { timestamp } from "../system/clock.ts";
import { personName } from "../system/commits.ts";
import { landWave, waveUnder } from "../wave/land.ts";
import { replayOnBase } from "../wave/replay.ts";
import { checkTree } from "../wave/run-checks.ts";
import { rejectedBy } from "../wave/stage.ts";
import { verifyWave, waveIn } from "../wave/verify-wave.ts";
import { withWriteLock } from "../workspace/base.ts";
import { atFreshBench } from "../workspace/shop.ts";
import { baseCommit, rereadWorld, type World } from "../workspace/world.ts";
import { addAnswer } from "./answer-record.ts";
import { consult, type Desk } from "./consult.ts";
import { recordRejection } from "./failure.ts";
import { choose, Ended, Halted, type Session } from "./session.ts";

/** A desk in a worktree of `commit`, for an agent that only reads. */
export function atDesk<Result>(
  session: Session,
  commit: string,
  subject: string,
  use: (desk: Desk) => Promise<Result>,
): Promise<Result> {
  const shop = { ...session.shop, config: { ...session.shop.config, setup: undefined, copy: [] } };
  return atFreshBench(shop, commit, async (bench) => {
    bench.progress = { key: "", builtOn: [], rounds: [], lessons: [], tally: { ...NO_TALLY }, calls: {}, paid: [] };
    return use({
      session,
      shop,
      bench,
      progress: bench.progress,
      subject,
      rules: await readHouseRules(shop.repo, commit),
    });
  });
}

async function auditGoals(
  session: Session,
  { wave, cards }: WaveView,
  goals: readonly string[],
  commit: string,
): Promise<AuditFile["goals"]> {
  const criteria = goals.map((text, index) => ({ id: `G${index + 1}`, text }));
  const material = {
    [`The goals of wave ${wave}`]: bullets(criteria.map(({ id, text }) => `${id}: ${text}`)),
    "Its cards": bullets(cards.map(({ id, card, state }) => `${id} (${state}): ${card.title}`)),
  };
  try {
    const consultation = {
      role: "auditor",
      task: "auditor",
      purpose: "audit",
      material,
      fields: { criteria, context: { wave } },
    } as const;
    const output = await atDesk(session, commit, waveId(wave), (desk) => consult(desk, consultation));
    return criteria.map(({ id, text }) => {
      const { met = false, reason = "The auditor did not judge it." } =
        output.goals.find((verdict) => verdict.id === id) ?? {};
      return { goal: text, met, reason };
    });
  } catch (error) {
    if (!(error instanceof Ended || error instanceof Halted)) throw error;
    session.journal.add({ type: "warning", text: `The goals of wave ${wave} were not audited. ${error.message}` });
    return [];
  }
}

async function audit(session: Session, world: World, view: WaveView, commit: string, mayCall: boolean): Promise<void> {
  const { wave, receipts } = view;
  const { checkpoint: { run } = {}, goals: wanted = [] } = session.plan.waves.get(wave) ?? {};
  const due = run && view.checkpoint !== "passed" ? [run] : [];
  if (due.length > 0) session.say(`Checkpoint of wave ${wave}: ${run}`);
  const [check] = await checkTree(session.shop, commit, due);
  const audited = auditsOf(world.state.facts, wave, receipts).some(({ goals }) => goals.length > 0);
  const audits =
    wanted.length > 0 && receipts.length > 0 && !audited && mayCall && programFor(session.plan.config, "auditor");
  const goals = audits ? await auditGoals(session, view, wanted, commit) : [];
  const checkpoint = check && run ? { ...check, command: run, output: tail(plain(check.output), 4000) } : undefined;
  if (checkpoint || goals.length > 0)
    addRecord(world.repo, "audit", String(wave), { version: 1, wave, at: timestamp(), receipts, checkpoint, goals });
  for (const { goal, reason } of goals.filter(({ met }) => !met)) {
    session.journal.add({
      type: "warning",
      text: `Wave ${wave} misses a goal (untriaged: the code or the requirement is wrong): ${goal}. ${reason}`,
    });
  }
}

/** Unattended, both kinds of question stay open. */
async function askAboutWave(session: Session, { repo, state }: World, wave: number): Promise<void> {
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
async function signerOf(
  session: Session,
  { repo, state }: World,
  { wave, receipts }: WaveView,
): Promise<string | undefined> {
  if (session.asker)
    return (await choose(session, `Wave ${wave} is green.`, ["Land it", true], ["Leave it staged", false]))
      ? personName(repo)
      : undefined;
  if (!session.plan.config.auto_merge || session.journal.ledger.mode !== "autonomy") return undefined;
  const judged = auditsOf(state.facts, wave, receipts).flatMap(({ goals }) => goals);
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

async function verifyAndLand(session: Session, world: World, view: WaveView): Promise<void> {
  const { shop, journal, say, plan } = session;
  const { wave } = view;
  const { verification } = await verifyWave(shop, world, wave, baseCommit(world), { say });
  if (!verification.green) {
    journal.add({ type: "refused", check: "wave" });
    journal.add({ type: "warning", text: `Wave ${wave} is red. ${failuresOf(verification)}` });
    return;
  }
  say(`Wave ${wave} is green.`);
  const by = waveUnder(world, wave) === undefined ? await signerOf(session, world, view) : undefined;
  if (!by) return;
  await withWriteLock(world.repo, async () => {
    const now = await rereadWorld(world.repo, plan);
    await landWave(shop, now, wave, { commit: baseCommit(now), paths: [] }, { say, by, accepted: [] });
  }).catch((error) => {
    if (!(error instanceof Refusal)) throw error;
    journal.add({ type: "warning", text: error.message });
  });
}

/** Returns false if a card turned out not to apply, so that the wave has not ended after all. */
export async function closeWave(session: Session, start: World, wave: number, mayCall: boolean): Promise<boolean> {
  const reread = () => rereadWorld(start.repo, session.plan);
  const { checkpoint, goals = [] } = session.plan.waves.get(wave) ?? {};
  const { tip, conflicts } = await replayOnBase(start, candidateOf(start.state, wave));
  if (conflicts[0]) {
    await recordRejection(session, start, rejectedBy(conflicts[0]));
    return false;
  }
  if (checkpoint || goals.length > 0) {
    await audit(session, start, waveIn(start.state, wave), tip, mayCall);
    await askAboutWave(session, await reread(), wave);
  }
  const world = await reread();
  const view = waveIn(world.state, wave);
  if (view.state === "staged" && ["none", "passed"].includes(view.checkpoint))
    await verifyAndLand(session, world, view);
  return true;
}
