// A wave's checkpoint and goals, judged on its candidate.

import { bullets } from "../agents/prompt.ts";
import { programFor } from "../agents/roster.ts";
import { codeTree } from "../git/trees.ts";
import { timestamp } from "../os/clock.ts";
import type { Project } from "../project/project.ts";
import { newRecord } from "../rules/effects.ts";
import type { AuditFile, Check } from "../rules/generated/formats.ts";
import { failureExcerpt } from "../rules/review/failure-output.ts";
import { auditsOf, judgedIds, waveId } from "../rules/state/checkpoint.ts";
import type { WaveView } from "../rules/state/state.ts";
import { askAgent } from "../session/ask-agent.ts";
import { withReadOnlyAgent } from "../session/read-only.ts";
import { Ended, Halted, type Session } from "../session/session.ts";
import { randomCode } from "../store/records.ts";
import { writeEffects } from "../write/write.ts";

async function auditGoals(
  session: Session,
  { wave, cards }: WaveView,
  goals: readonly string[],
  commit: string,
  mayCall: boolean,
): Promise<AuditFile["goals"]> {
  const criteria = goals.map((text, index) => ({ id: `G${index + 1}`, text }));
  const material = {
    [`The goals of wave ${wave}`]: bullets(criteria.map(({ id, text }) => `${id}: ${text}`)),
    "Its cards": bullets(cards.map(({ id, card, state }) => `${id} (${state}): ${card.title}`)),
  };
  try {
    if (!mayCall) throw new Halted("The run's budget is spent.");
    const agentTask = {
      role: "auditor",
      task: "auditor",
      purpose: "audit",
      material,
      fields: { criteria, context: { wave } },
    } as const;
    const output = await withReadOnlyAgent(session, commit, waveId(wave), (context) => askAgent(context, agentTask));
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

/** `check` is the result of the wave's checkpoint, if that has run. */
export async function audit(
  session: Session,
  project: Project,
  view: WaveView,
  commit: string,
  check: Check | undefined,
  mayCall: boolean,
): Promise<void> {
  const { wave, receipts } = view;
  const { checkpoint: { run } = {}, goals: wanted = [] } = session.plan.waves.get(wave) ?? {};
  const audited = auditsOf(project.state.facts, view).some(({ goals }) => goals.length > 0);
  const audits = wanted.length > 0 && receipts.length > 0 && !audited && programFor(session.plan.config, "auditor");
  const goals = audits ? await auditGoals(session, view, wanted, commit, mayCall) : [];
  const checkpoint = check && run ? { ...check, command: run, output: failureExcerpt(check.output, 4000) } : undefined;
  if (checkpoint || goals.length > 0) {
    const tree = await codeTree(project.repo, commit);
    const record = { version: 1 as const, wave, at: timestamp(), receipts: judgedIds(view), tree, checkpoint, goals };
    await writeEffects(session, [newRecord("audit", `${wave}-${randomCode()}`, record)]);
  }
  for (const { goal, reason } of goals.filter(({ met }) => !met)) {
    session.journal.add({
      type: "warning",
      text: `Wave ${wave} misses a goal (untriaged: the code or the requirement is wrong): ${goal}. ${reason}`,
    });
  }
}
