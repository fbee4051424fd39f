// One call of an agent. Its input and output are files, so the agent can outlive forge, and a later run can read what it said.
import { closeSync, existsSync, mkdirSync, openSync, statSync } from "node:fs";
import { join } from "node:path";
import type { GuardNote, RunPolicy } from "../guard/policy.ts";
import { executable } from "../os/build.ts";
import { type Child, type ChildOptions, startChild } from "../os/child.ts";
import { readJson, readText, writeWhole } from "../os/files.ts";
import { LIMITS } from "../rules/limits.ts";
import { shellQuote } from "../rules/text.ts";
import { schemaProblems } from "../store/schema-problems.ts";
import type { Call, Reply, Task } from "./adapter.ts";
import { adapterOf, type Program } from "./roster.ts";
import { asQuestion, eventsIn } from "./transcript.ts";

type Policy = Omit<RunPolicy, "log" | "sayAllow">;

const policyIn = (folder: string) => join(folder, "policy.json");

/** Writes the guard's policy, and returns its command. Any failure of that command denies. */
export function guardCommand(folder: string, policy: Policy, sayAllow: boolean): string {
  const file = policyIn(folder);
  writeWhole(file, JSON.stringify({ ...policy, log: join(folder, "guard.log"), sayAllow } satisfies RunPolicy));
  const guard = [process.execPath, executable(), "guard", "--policy", file].map(shellQuote).join(" ");
  return `${guard} || { echo "Denied by forge's guard." >&2; exit 2; }`;
}

/** Outlasts the signal that ends the agent, so that the agent can still report its cost. */
const NOTE_STATUS = 'trap : INT TERM; "$@"; echo $? > "$0"';

export function startCall(
  call: Omit<Call, "hook" | "root" | "scratch"> & { agent: Program },
  policy: Policy,
  options: Pick<ChildOptions, "env" | "onStart">,
): Child {
  const { folder, agent, request } = call;
  const { root, scratch } = policy;
  const adapter = adapterOf(agent);
  mkdirSync(scratch, { recursive: true, mode: 0o700 });
  const hook = guardCommand(folder, policy, adapter.needsAllow ?? false);
  const { argv, input, env } = adapter.launch({ ...call, root, scratch, hook });
  writeWhole(join(folder, "call.json"), JSON.stringify({ agent, task: request.task }));
  writeWhole(join(folder, "stdin"), input);
  const stdio = [
    openSync(join(folder, "stdin"), "r"),
    openSync(join(folder, "stdout"), "a"),
    openSync(join(folder, "stderr"), "a"),
  ];
  try {
    const wrapped = ["/bin/sh", "-c", NOTE_STATUS, join(folder, "status"), ...argv];
    return startChild(wrapped, {
      ...options,
      cwd: root,
      stdio,
      env: { ...options.env, ...env, TMPDIR: scratch, FORGE_ROLE: request.role, FORGE_POLICY: policyIn(folder) },
    });
  } finally {
    for (const fd of stdio) closeSync(fd);
  }
}

/** The call as it was made. The config may have changed since. */
export const callIn = (folder: string) => readJson<{ agent: Program; task: Task }>(join(folder, "call.json"));

export const outputSize = (folder: string): number =>
  ["stdout", "stderr", "guard.log"].reduce(
    (size, name) => size + (statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0),
    0,
  );

/** Marks a call that forge cut short, whatever status its agent then exited with. */
export const markCut = (folder: string): void => writeWhole(join(folder, "cut"), "");

export interface Result {
  /** Absent when the call was cut short. */
  reply?: Reply;
  usd: number | null;
}

/** Validates the output, and never repairs it. */
function validated(reply: Reply, task: Task): Reply {
  const problems = reply.is === "output" ? schemaProblems(task, reply.output) : [];
  return problems.length === 0
    ? reply
    : { is: "malformed", detail: problems.map(({ problem }) => problem.replace(/^The file/, "The output")).join(" ") };
}

export function readCall(folder: string): Result {
  const call = callIn(folder);
  if (!call) return { usd: null };
  const flat = call.agent.price?.call ?? null;
  if (outputSize(folder) > LIMITS.agentOutputBytes) {
    return {
      usd: flat,
      reply: { is: "malformed", detail: `It printed more than ${LIMITS.agentOutputBytes / 2 ** 20} MiB.` },
    };
  }
  const text = (name: string) => readText(join(folder, name)) ?? "";
  const { reply, usd = flat } = adapterOf(call.agent).read(
    { stdout: text("stdout"), stderr: text("stderr"), status: Number(text("status")) },
    call.agent,
  );
  if (text("status") === "" || existsSync(join(folder, "cut"))) return { usd };
  const asked = guardNotes(folder).find(({ question }) => question)?.question;
  return { usd, reply: asked ? asQuestion(asked) : validated(reply, call.task) };
}

export const guardNotes = (folder: string): GuardNote[] =>
  eventsIn<GuardNote>(readText(join(folder, "guard.log")) ?? "");
