// Getting one answer from an agent. Trouble with the environment is dealt with here, and never costs a round.

import { join } from "node:path";
import type { Reply, Request, Task } from "../agents/adapter.ts";
import { callIn, cleanCall, refusedIn, startCall } from "../agents/call.ts";
import {
  byPathIfLong,
  type ProjectRules,
  promptFor,
  type Sections,
  schemaFor,
  sectionsText,
} from "../agents/prompt.ts";
import { keyOf, type Program } from "../agents/roster.ts";
import { watchCall } from "../agents/watch.ts";
import type { Child } from "../os/child.ts";
import { pause, timestamp } from "../os/clock.ts";
import { logFolder } from "../project/journal.ts";
import { liveChild, noteWorktree, type Progress, type Worktree } from "../project/worktree-notes.ts";
import { dollars } from "../rules/amounts.ts";
import type { Formats } from "../rules/generated/formats.ts";
import type { Scope } from "../rules/plan/scope.ts";
import { OUTPUT_FOLDER } from "../rules/review/failure-output.ts";
import type { Failure } from "../rules/review/rounds.ts";
import { outputSignature } from "../rules/review/rounds.ts";
import { HAIR } from "../rules/schedule/breaker.ts";
import type { Role } from "../rules/sets.ts";
import { randomCode } from "../store/records.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { outputFolder } from "../worktrees/commands.ts";
import { watchGit } from "../worktrees/git-watch.ts";
import { undoAgentMoves } from "./ref-watch.ts";
import { Ended, Halted, type Session } from "./session.ts";
import { charge, recordSpend, reserveCall } from "./spending.ts";
import { agentOnDuty, noteDown, noteLimit, noteSuccess } from "./usage-limit.ts";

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
  /** What the role should know of the project. A long section goes by path. */
  background?: Sections;
  /** All that is new since the engineer's last round, which is enough for a conversation that goes on. */
  news?: Sections;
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
  // The forge that started it has died, and with it the watch on what an agent does to git outside a sandbox.
  const isUnwatched = !exited && runner.isolation.is !== "sandbox";
  const endWatch = isUnwatched ? watchGit(runner.repo, runner.hooks, `The ${child.call.role}`, runner.warn) : undefined;
  return watchCall({
    folder: child.call.folder,
    root: worktree.root,
    started: child,
    exited,
    timeouts,
    abort: runner.abort,
    onSlow,
  }).finally(endWatch);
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

const cardUsdLeft = ({ usdLimit, progress }: AgentContext) =>
  usdLimit === undefined ? undefined : usdLimit - progress.tally.usd;

const isOverBudget = (context: AgentContext) => (cardUsdLeft(context) ?? 1) <= HAIR;

const CUT_OFF = "An earlier call for this card was cut off. Whatever it did is in the worktree. Go on from it.";

async function launch(context: AgentContext, agentTask: AgentTask<Task>, isAgain: boolean): Promise<Child> {
  const { session, runner, worktree, progress, subject, rules } = context;
  const { role, task, purpose, material, background = {}, news, fields, writes } = agentTask;
  if (isOverBudget(context)) throw new Ended(overBudget(context));
  if (session.lost.has(subject)) throw new Halted("Its claim was released.");
  const agent = await agentOnDuty(session, role);
  const usdLeft = await reserveCall(session, worktree.name, agent, cardUsdLeft(context));
  runner.abort?.throwIfAborted();

  const { attempt = 1, round = 1 } = fields ?? {};
  const folder = join(
    logFolder(runner.repo, session.journal.totals.run),
    subject,
    `${attempt}.${round}-${task}-${randomCode(2)}`,
  );
  const { defaults } = session.plan;
  const resumes = news && progress.conversation?.of === keyOf(agent) ? progress.conversation : undefined;
  const earlier = { "Work so far": isAgain && writes ? CUT_OFF : undefined };
  const text =
    resumes && news
      ? sectionsText(news)
      : promptFor(role, task, rules, defaults, { ...byPathIfLong(background, folder), ...material, ...earlier });
  const prompt = text.replaceAll(OUTPUT_FOLDER, outputFolder(runner.repo));
  const request = {
    role,
    task,
    card: null,
    attempt,
    round,
    prompt,
    schema: schemaFor(task),
    criteria: [],
    lessons: [],
    defaults,
    ...fields,
  };
  return startCall(runner, worktree, { agent, request, folder, usdLeft, resumes, writes }, (started) => {
    progress.calls[purpose] = folder;
    noteWorktree(runner.repo, worktree, { child: { ...started, call: { role, folder, from: timestamp() } } });
  });
}

/** Starts the call unless an earlier forge has, waits for it, and charges it. */
async function callOnce(
  context: AgentContext,
  agentTask: AgentTask<Task>,
  isAgain: boolean,
): Promise<Reply | undefined> {
  const { session, runner, worktree, progress, subject } = context;
  const { role, purpose } = agentTask;
  try {
    if (liveChild(worktree)?.pid) session.reserved.set(worktree.name, session.journal.totals.dearestCallUsd);
    const child = progress.calls[purpose] ? undefined : await launch(context, agentTask, isAgain);
    const folder = progress.calls[purpose] ?? "";
    const current = worktree.child?.call?.folder === folder ? worktree.child.call : undefined;
    const hung = current && (await waitForAgent(session, worktree, subject, child?.exited)) === "hung";
    runner.secrets.learnLogins();
    const refused = refusedIn(folder);
    if (refused.length > 0) runner.noteUnlisted?.(subject, refused);
    const { reply } = charge(session, worktree, current ?? { role, folder, from: timestamp() }, subject);
    session.reserved.delete(worktree.name);
    await recordSpend(session);
    if (hung) throw new Ended(markHung(runner, worktree));
    cleanCall(runner.secrets, folder);
    return runner.secrets.clean(reply);
  } finally {
    session.reserved.delete(worktree.name);
  }
}

/** Throws if the reply ends the attempt or the run. Returns if the call is to be made again. */
function dealWith(
  context: AgentContext,
  role: Role,
  agent: Program | undefined,
  reply: Exclude<Reply, { is: "output" }>,
  tries: { troubles: number; renewals: number },
): void {
  const { session, progress } = context;
  if (reply.is === "question") {
    const { topic, text } = reply;
    throw new Ended({
      cause: "question",
      reason: `The ${role} asks: ${text}`,
      question: { topic, text },
      signature: topic,
    });
  }
  const { detail } = reply;
  if (reply.is === "budget") {
    // If only its share of the run's money has run out, the call goes on with a new share, while there is one.
    if (!session.isRun || isOverBudget(context)) throw new Ended(overBudget(context));
    return;
  }
  if (reply.is === "malformed")
    throw new Ended({ cause: "malformed", reason: `The ${role}'s output is malformed. ${detail}`, signature: role });
  if (reply.is === "login" && reply.isRenewed && ++tries.renewals < TRIES) return;
  const isDown = reply.is === "login" || (reply.is === "environment" && tries.troubles + 1 >= TRIES);
  if (agent && isDown && noteDown(session, agent, detail)) {
    tries.troubles = 0;
    return;
  }
  if (reply.is === "login") {
    const reason = `The ${role}'s login or billing failed: ${detail}`;
    session.journal.add({ type: "stop", stop: { kind: "breaker", reason } });
    throw new Halted(reason);
  }
  if (reply.is === "limit" && agent) noteLimit(session, agent, detail, reply.resetsAtMs);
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
  const { session, runner, worktree, progress } = context;
  const { role, purpose } = agentTask;
  const tries = { troubles: 0, renewals: 0 };
  for (let calls = 0; ; calls++) {
    const reply = await callOnce(context, agentTask, calls > 0);
    const agent = callIn(progress.calls[purpose] ?? "")?.agent;
    if (agent && reply?.is === "output") noteSuccess(session, agent);
    const moved = await undoAgentMoves(runner.repo, worktree);
    if (moved) throw new Ended({ cause: "environment", reason: `The ${role} ${moved}`, signature: "refs" });
    if (reply?.is === "output") return reply.output as Formats[Name];
    delete progress.calls[purpose];
    runner.abort?.throwIfAborted();
    dealWith(context, role, agent, reply ?? { is: "environment", detail: "It was cut short." }, tries);
    await pause(200 * tries.troubles ** 2);
  }
}
