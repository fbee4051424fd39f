// Getting one answer from an agent. Trouble with the environment is dealt with here, and never costs a round.
import { join } from "node:path";
import type { Reply, Request, Task } from "../agents/adapter.ts";
import { startCall } from "../agents/call.ts";
import { type ProjectRules, promptFor, type Sections, schemaFor } from "../agents/prompt.ts";
import { type Program, programFor } from "../agents/roster.ts";
import { watchCall } from "../agents/watch.ts";
import type { Child } from "../os/child.ts";
import { pause, timestamp } from "../os/clock.ts";
import { logFolder } from "../project/journal.ts";
import { type CallNote, noteWorktree, type Progress, type Worktree } from "../project/worktree-notes.ts";
import type { Formats } from "../rules/generated/formats.ts";
import type { Scope } from "../rules/plan/scope.ts";
import type { Failure } from "../rules/review/rounds.ts";
import { outputSignature } from "../rules/review/rounds.ts";
import type { Role } from "../rules/sets.ts";
import { dollars } from "../rules/text.ts";
import { randomCode } from "../store/records.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { committerAt, undoAgentMoves } from "./ref-watch.ts";
import { Ended, Halted, type Session } from "./session.ts";
import { charge, recordSpend } from "./spending.ts";
import { noteLimit, waitOutLimit } from "./usage-limit.ts";

const TRIES = 3;

/** Where agents are consulted about one card, wave or feature. */
export interface AgentContext {
  session: Session;
  runner: CommandRunner;
  worktree: Worktree;
  progress: Progress;
  subject: string;
  rules: ProjectRules;
  /** The tally at which a card parks. */
  usdLimit?: number;
}

export interface AgentTask<Name extends Task> {
  role: Role;
  task: Name;
  /** Tells it from the round's other calls. After a crash, the same purpose gets the same answer for free. */
  purpose: string;
  material: Sections;
  fields?: Partial<Request>;
  /** The engineer's: what it may write, and the paths outside of that which it may put back. */
  writes?: { scope: Scope; undo: string[] };
}

/** Waits for the agent at this worktree, which an earlier forge may have started. */
export async function waitForAgent(
  { runner, journal }: Session,
  worktree: Worktree,
  subject: string,
  exited?: Promise<unknown>,
): Promise<"ended" | "hung"> {
  const { child } = worktree;
  if (!child?.call) return "ended";
  const { timeouts } = runner.config;
  const text = `${subject}'s ${child.call.role} has been at work for more than ${timeouts.slow}. It is alive, so it goes on.`;
  const onSlow = () => journal.add({ type: "warning", text });
  return watchCall({
    folder: child.call.folder,
    root: worktree.root,
    started: child,
    exited,
    timeouts,
    abort: runner.abort,
    onSlow,
  });
}

export function markHung({ repo, config }: CommandRunner, worktree: Worktree): Failure {
  const { call, pid } = noteWorktree(repo, worktree, { hung: true }).child ?? {};
  const reason = `The ${call?.role} (process ${pid}) has given no sign of life for ${config.timeouts.hung}. It was left running.`;
  return { cause: "silent", reason, signature: call?.role };
}

const overBudget = ({ progress, runner }: AgentContext): Failure => ({
  cause: "card-budget",
  reason: `It has cost ${dollars(progress.tally.usd)}, and budget.card_usd is ${dollars(runner.config.budget.card_usd ?? 0)}.`,
});

async function launch(
  context: AgentContext,
  agent: Program,
  { role, task, purpose, material, fields, writes }: AgentTask<Task>,
): Promise<Child> {
  const { session, runner, worktree, progress, subject, rules, usdLimit } = context;
  const usdLeft = usdLimit === undefined ? runner.config.budget.run_usd : usdLimit - progress.tally.usd;
  if (usdLimit !== undefined && progress.tally.usd >= usdLimit - 1e-9) throw new Ended(overBudget(context));
  if (session.lost.has(subject)) throw new Halted("Its claim was released.");
  await waitOutLimit(session);
  runner.abort?.throwIfAborted();
  const { defaults } = session.plan;
  const prompt = promptFor(role, task, rules, defaults, material);
  const request = {
    role,
    task,
    card: null,
    attempt: 1,
    round: 1,
    prompt,
    schema: schemaFor(task),
    criteria: [],
    lessons: [],
    defaults,
    ...fields,
  };
  const folder = join(
    logFolder(runner.repo, session.journal.totals.run),
    subject,
    `${request.attempt}.${request.round}-${task}-${randomCode(2)}`,
  );
  const policy = { root: worktree.root, scratch: worktree.scratch, undo: [], deny: runner.config.deny, ...writes };
  const env = { ...runner.confined, ...runner.variables, GIT_COMMITTER_NAME: committerAt(worktree) };
  return startCall({ agent, request, folder, usdLeft }, policy, {
    env,
    onStart(started) {
      progress.calls[purpose] = folder;
      noteWorktree(runner.repo, worktree, { child: { ...started, call: { role, folder, from: timestamp() } } });
    },
  });
}

/** Throws if the reply ends the attempt or the run. Returns if the call is to be made again. */
function dealWith(
  context: AgentContext,
  role: Role,
  reply: Exclude<Reply, { is: "output" }>,
  tries: { troubles: number; limits: number },
): void {
  const { session, progress, runner } = context;
  if (reply.is === "question") {
    const { topic, text } = reply;
    throw new Ended({
      cause: "question",
      reason: `The ${role} asks: ${text}`,
      question: { topic, text },
      signature: topic,
    });
  }
  const detail = runner.redact(reply.detail);
  if (reply.is === "budget") throw new Ended(overBudget(context));
  if (reply.is === "malformed")
    throw new Ended({ cause: "malformed", reason: `The ${role}'s output is malformed. ${detail}`, signature: role });
  if (reply.is === "login") {
    const reason = `The ${role}'s login or billing failed: ${detail}`;
    session.journal.add({ type: "stop", stop: { kind: "breaker", reason } });
    throw new Halted(reason);
  }
  if (reply.is === "limit") noteLimit(session, detail, reply.resetsAtMs, tries.limits++);
  else if (++tries.troubles < TRIES) progress.tally.recoveries += 1;
  else
    throw new Ended({
      cause: "environment",
      reason: `The ${role} failed ${TRIES} times. ${detail}`,
      signature: outputSignature(detail),
    });
}

export async function askAgent<Name extends Task>(
  context: AgentContext,
  agentTask: AgentTask<Name>,
): Promise<Formats[Name]> {
  const { session, runner, worktree, progress, subject } = context;
  const { role, purpose } = agentTask;
  const agent = programFor(runner.config, role);
  if (!agent) throw new Error(`A person plays the ${role}, and cannot be started`);
  const tries = { troubles: 0, limits: 0 };
  for (;;) {
    const child = progress.calls[purpose] ? undefined : await launch(context, agent, agentTask);
    const folder = progress.calls[purpose] ?? "";
    const current = worktree.child?.call?.folder === folder ? worktree.child.call : undefined;
    const hung = current && (await waitForAgent(session, worktree, subject, child?.exited)) === "hung";
    const { reply } = charge(
      session,
      worktree,
      current ?? ({ role, folder, from: timestamp() } satisfies CallNote),
      subject,
    );
    await recordSpend(session);
    if (hung) throw new Ended(markHung(runner, worktree));
    const moved = await undoAgentMoves(runner.repo, worktree);
    if (moved) throw new Ended({ cause: "environment", reason: `The ${role} ${moved}`, signature: "refs" });
    if (reply?.is === "output") return reply.output as Formats[Name];
    delete progress.calls[purpose];
    runner.abort?.throwIfAborted();
    dealWith(context, role, reply ?? { is: "environment", detail: "It was cut short." }, tries);
    await pause(200 * tries.troubles ** 2);
  }
}
