// Getting one answer from an agent. Trouble with the environment is dealt with here, and never costs a round.
import { join } from "node:path";
import type { Reply, Request, Task } from "../agents/adapter.ts";
import { startCall } from "../agents/call.ts";
import { type HouseRules, promptFor, type Sections, schemaFor } from "../agents/prompt.ts";
import { type Program, programFor } from "../agents/roster.ts";
import { watchCall } from "../agents/watch.ts";
import type { Formats } from "../rules/generated/formats.ts";
import type { Failure } from "../rules/rounds.ts";
import { outputSignature } from "../rules/rounds.ts";
import type { Scope } from "../rules/scope.ts";
import type { Role } from "../rules/sets.ts";
import { dollars } from "../rules/text.ts";
import { randomCode } from "../store/records.ts";
import type { Child } from "../system/child.ts";
import { pause, timestamp } from "../system/clock.ts";
import { type Bench, type CallNote, noteBench, type Progress } from "../workspace/bench.ts";
import { logFolder } from "../workspace/journal.ts";
import type { Shop } from "../workspace/shop.ts";

import { noteLimit, waitOutLimit } from "./pause.ts";
import { committerAt, undoAgentMoves } from "./ref-watch.ts";
import { Ended, Halted, type Session } from "./session.ts";
import { charge } from "./spending.ts";

const TRIES = 3;

/** Where agents are consulted about one card, wave or feature. */
export interface Desk {
  session: Session;
  shop: Shop;
  bench: Bench;
  progress: Progress;
  subject: string;
  rules: HouseRules;
  /** The tally at which a card parks. */
  usdLimit?: number;
}

export interface Consultation<Name extends Task> {
  role: Role;
  task: Name;
  /** Tells it from the round's other calls. After a crash, the same purpose gets the same answer for free. */
  purpose: string;
  material: Sections;
  fields?: Partial<Request>;
  /** The engineer's: what it may write, and the paths outside of that which it may put back. */
  writes?: { scope: Scope; undo: string[] };
}

/** Waits for the agent at this bench, which an earlier forge may have started. */
export async function outlast(
  { shop, journal }: Session,
  bench: Bench,
  subject: string,
  exited?: Promise<unknown>,
): Promise<"ended" | "hung"> {
  const { child } = bench;
  if (!child?.call) return "ended";
  const { timeouts } = shop.config;
  const text = `${subject}'s ${child.call.role} has been at work for more than ${timeouts.slow}. It is alive, so it goes on.`;
  const onSlow = () => journal.add({ type: "warning", text });
  return watchCall({
    folder: child.call.folder,
    root: bench.root,
    started: child,
    exited,
    timeouts,
    abort: shop.abort,
    onSlow,
  });
}

export function markHung({ repo, config }: Shop, bench: Bench): Failure {
  const { call, pid } = noteBench(repo, bench, { hung: true }).child ?? {};
  const reason = `The ${call?.role} (process ${pid}) has given no sign of life for ${config.timeouts.hung}. It was left running.`;
  return { cause: "silent", reason, signature: call?.role };
}

const overBudget = ({ progress, shop }: Desk): Failure => ({
  cause: "card-budget",
  reason: `It has cost ${dollars(progress.tally.usd)}, and budget.card_usd is ${dollars(shop.config.budget.card_usd ?? 0)}.`,
});

async function launch(
  desk: Desk,
  agent: Program,
  { role, task, purpose, material, fields, writes }: Consultation<Task>,
): Promise<Child> {
  const { session, shop, bench, progress, subject, rules, usdLimit } = desk;
  const usdLeft = usdLimit === undefined ? shop.config.budget.run_usd : usdLimit - progress.tally.usd;
  if (usdLimit !== undefined && progress.tally.usd >= usdLimit - 1e-9) throw new Ended(overBudget(desk));
  if (session.lost.has(subject)) throw new Halted("Its claim was released.");
  await waitOutLimit(session);
  shop.abort?.throwIfAborted();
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
    logFolder(shop.repo, session.journal.ledger.run),
    subject,
    `${request.attempt}.${request.round}-${task}-${randomCode(2)}`,
  );
  const policy = { root: bench.root, scratch: bench.scratch, undo: [], deny: shop.config.deny, ...writes };
  const env = { ...shop.confined, ...shop.variables, GIT_COMMITTER_NAME: committerAt(bench) };
  return startCall({ agent, request, folder, usdLeft }, policy, {
    env,
    onStart(started) {
      progress.calls[purpose] = folder;
      noteBench(shop.repo, bench, { child: { ...started, call: { role, folder, from: timestamp() } } });
    },
  });
}

/** Throws if the reply ends the attempt or the run. Returns if the call is to be made again. */
function dealWith(
  desk: Desk,
  role: Role,
  reply: Exclude<Reply, { is: "output" }>,
  tries: { troubles: number; limits: number },
): void {
  const { session, progress, shop } = desk;
  if (reply.is === "question") {
    const { topic, text } = reply;
    throw new Ended({
      cause: "question",
      reason: `The ${role} asks: ${text}`,
      question: { topic, text },
      signature: topic,
    });
  }
  const detail = shop.redact(reply.detail);
  if (reply.is === "budget") throw new Ended(overBudget(desk));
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

export async function consult<Name extends Task>(desk: Desk, consultation: Consultation<Name>): Promise<Formats[Name]> {
  const { session, shop, bench, progress, subject } = desk;
  const { role, purpose } = consultation;
  const agent = programFor(shop.config, role);
  if (!agent) throw new Error(`A person plays the ${role}, and cannot be started`);
  const tries = { troubles: 0, limits: 0 };
  for (;;) {
    const child = progress.calls[purpose] ? undefined : await launch(desk, agent, consultation);
    const folder = progress.calls[purpose] ?? "";
    const current = bench.child?.call?.folder === folder ? bench.child.call : undefined;
    const hung = current && (await outlast(session, bench, subject, child?.exited)) === "hung";
    const { reply } = charge(
      session,
      bench,
      current ?? ({ role, folder, from: timestamp() } satisfies CallNote),
      subject,
    );
    if (hung) throw new Ended(markHung(shop, bench));
    const moved = await undoAgentMoves(shop.repo, bench);
    if (moved) throw new Ended({ cause: "environment", reason: `The ${role} ${moved}`, signature: "refs" });
    if (reply?.is === "output") return reply.output as Formats[Name];
    delete progress.calls[purpose];
    shop.abort?.throwIfAborted();
    dealWith(desk, role, reply ?? { is: "environment", detail: "It was cut short." }, tries);
    await pause(200 * tries.troubles ** 2);
  }
}
