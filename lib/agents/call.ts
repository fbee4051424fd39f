// One call of an agent. Its input and output are files, so the agent can outlive forge, and a later run can read what it said.

import { appendFileSync, closeSync, existsSync, mkdirSync, openSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { GuardNote, RunPolicy } from "../guard/policy.ts";
import { lines } from "../messages/layout.ts";
import { executable } from "../os/build.ts";
import type { Child, ChildOptions } from "../os/child.ts";
import { startChild } from "../os/child.ts";
import { timestamp } from "../os/clock.ts";
import { appendPrivately, readJson, readText, writeWhole } from "../os/files.ts";
import { forgeHome } from "../project/forge-home.ts";
import type { Conversation, Worktree } from "../project/worktree-notes.ts";
import { LIMITS } from "../rules/limits.ts";
import type { Destination } from "../rules/network.ts";
import { jsonLines, shellQuote } from "../rules/text.ts";
import { toMs } from "../rules/time.ts";
import type { Withheld } from "../sandbox/denials.ts";
import { explainDenials } from "../sandbox/denials.ts";
import { loginNotesFile } from "../secrets/granted.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { cleanLog } from "../secrets/secrets.ts";
import { schemaProblems } from "../store/schema-problems.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { outputFolder } from "../worktrees/commands.ts";
import { exec } from "../worktrees/exec.ts";
import type { Grant } from "../worktrees/grant.ts";
import { quartersOf } from "../worktrees/grant.ts";
import { grantFor, programPath } from "./access.ts";
import type { Call, Reply, Task } from "./adapter.ts";
import type { LoginState } from "./login/subscription.ts";
import { adapterOf, keyOf, nameOf, type Program } from "./roster.ts";
import { asQuestion } from "./transcript.ts";
import type { WrapperOrder } from "./wrapper.ts";

type Policy = Omit<RunPolicy, "log" | "sayAllow">;

const policyIn = (folder: string) => join(folder, "policy.json");

/** Writes the guard's policy, and returns its command. Any failure of that command denies. */
export function guardCommand(folder: string, policy: Policy, sayAllow: boolean): string {
  const file = policyIn(folder);
  writeWhole(file, JSON.stringify({ ...policy, log: join(folder, "guard.log"), sayAllow } satisfies RunPolicy));
  const guard = [process.execPath, executable(), "guard", "--policy", file].map(shellQuote).join(" ");
  // With that variable, Node loads its HTTP client at every start.
  return `NODE_USE_ENV_PROXY=0 ${guard} || { echo "Denied by forge's guard." >&2; exit 2; }`;
}

/** Outlasts the signal that ends the agent, so that the agent can still report its cost. */
const NOTE_STATUS = 'trap : INT TERM; "$@"; echo $? > "$0"';

function startWrapper(before: readonly string[], order: WrapperOrder, options: Omit<ChildOptions, "env">): Child {
  const argv = [...before, process.execPath, executable(), "wrap-call"];
  const env = { ...process.env, FORGE_HOME: forgeHome() };
  const child = startChild(argv, { ...options, env, hasChannel: true });
  // A wrapper that has died already has said why on stderr.
  child.process.send(order, () => {});
  return child;
}

export interface CallOrder extends Pick<Call, "request" | "folder" | "usdLeft"> {
  agent: Program;
  resumes?: Conversation;
  /** The engineer's: what it may write, and the paths outside of that which it may put back. */
  writes?: Pick<Policy, "scope" | "undo">;
}

export async function startCall(
  runner: CommandRunner,
  worktree: Worktree,
  order: CallOrder,
  onStart: ChildOptions["onStart"],
): Promise<Child> {
  const { repo, config, isolation } = runner;
  const { folder, agent, request, resumes, writes } = order;
  const { root, scratch } = worktree;
  const adapter = adapterOf(agent);
  const hook = guardCommand(
    folder,
    { root, scratch, checkout: repo.root, undo: [], deny: config.deny, ...writes },
    adapter.needsAllow ?? false,
  );
  const { argv, input, env } = adapter.launch({
    ...order,
    agent: adapter.program ? { ...agent, run: programPath(repo, agent.run ?? adapter.program) } : agent,
    root,
    scratch,
    hook,
    sandboxed: isolation.is === "sandbox",
    resumes: resumes?.id,
    commandMs: toMs(config.timeouts.command),
  });
  writeWhole(join(folder, "call.json"), JSON.stringify({ agent, task: request.task, resumes, at: timestamp(), root }));
  writeWhole(join(folder, "stdin"), input);
  writeFileSync(join(folder, "guard.log"), "");
  mkdirSync(outputFolder(repo), { recursive: true });

  const own = grantFor(repo, agent, request.role);
  const notes = loginNotesFile(repo, worktree.name);
  const loginFolders = (own.logins ?? []).map(([, path]) => path);
  for (const shown of loginFolders) appendPrivately(notes, `${JSON.stringify({ folder: shown })}\n`);
  runner.secrets.learnLogins();
  const grant: Grant = {
    ...own,
    read: [...(own.read ?? []), folder, outputFolder(repo)],
    write: [join(folder, "guard.log")],
    env: {
      ...env,
      FORGE_ROLE: request.role,
      FORGE_POLICY: policyIn(folder),
      GIT_COMMITTER_NAME: committerAt(worktree),
    },
    start: (launch, options) => {
      const noted = ["/bin/sh", "-c", NOTE_STATUS, join(folder, "status")];
      const hasNothingToServe = !adapter.program && launch.sandbox.length === 0 && loginFolders.length === 0;
      if (hasNothingToServe) return startChild([...noted, ...launch.argv], { ...options, env: launch.env });
      const program = resolve(repo.root, programPath(repo, agent.run ?? adapter.program ?? ""));
      const quarters = quartersOf(worktree, own.as);
      return startWrapper(noted, { launch, agent, program, folder, quarters, loginFolders, notes }, options);
    },
  };
  const stdio = [
    openSync(join(folder, "stdin"), "r"),
    openSync(join(folder, "stdout"), "a"),
    openSync(join(folder, "stderr"), "a"),
  ];
  try {
    const { child, withheld } = await exec(runner, worktree, argv, grant, { stdio, onStart });
    const exited = child.exited.finally(() => explainCrash(folder, withheld));
    return { ...child, exited };
  } finally {
    for (const fd of stdio) closeSync(fd);
  }
}

/** What the sandbox has refused during a call, as its wrapper has noted it. */
export const refusedIn = (folder: string): Destination[] =>
  jsonLines<Destination>(readText(join(folder, "refused")) ?? "");

/** An agent that fails on something that was withheld from it gets the same advice as a check. */
function explainCrash(folder: string, withheld: Withheld): void {
  if (readText(join(folder, "status"))?.trim() === "0" || outputSize(folder) > LIMITS.agentOutputBytes) return;
  const advice = explainDenials(
    { ...withheld, unlisted: refusedIn(folder) },
    "",
    readText(join(folder, "stderr")) ?? "",
  );
  if (advice.length > 0) appendFileSync(join(folder, "stderr"), `\n${lines(advice)}\n`);
}

/** git writes this name to the reflog of whatever an agent moves, which tells that from a person's work in mid-run. */
export const committerAt = ({ name }: Worktree): string => `forge agent ${name}`;

/** The call as it was made. The config may have changed since. */
export const callIn = (folder: string) =>
  readJson<{ agent: Program; task: Task; resumes?: Conversation; at?: string; root?: string }>(
    join(folder, "call.json"),
  );

/** For a call that has ended. */
export function cleanCall(secrets: Secrets, folder: string): void {
  if (outputSize(folder) > LIMITS.agentOutputBytes) return;
  for (const name of ["stdin", "stdout", "stderr", "guard.log", "refused"]) cleanLog(secrets, join(folder, name));
}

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
  conversation?: Conversation;
  /** The name of the agent that made the call. */
  by?: string;
  denied?: string[];
}

/** Validates the output, and never repairs it. */
function validated(reply: Reply, task: Task): Reply {
  const problems = reply.is === "output" ? schemaProblems(task, reply.output) : [];
  return problems.length === 0
    ? reply
    : { is: "malformed", detail: problems.map(({ problem }) => problem.replace(/^The file/, "The output")).join(" ") };
}

/** A login that has failed during a call has not always ended. The call's wrapper knows. */
function afterFailedLogin(detail: string, state: LoginState): Reply {
  if (state === "stalled")
    return { is: "limit", detail: "Its login is due, and the provider does not renew it just now." };
  return { is: "login", detail, isRenewed: state === "renewed" };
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
  const transcript = { stdout: text("stdout"), stderr: text("stderr"), status: Number(text("status")) };
  const { reply, usd: reported, conversation: id, denied } = adapterOf(call.agent).read(transcript, call.agent);
  // A call that goes on with a conversation reports the cost of all of it.
  const before = call.resumes?.usd ?? 0;
  const usd = reported === undefined ? flat : Number((reported >= before ? reported - before : reported).toFixed(8));
  const conversation = id === undefined ? undefined : { id, usd: reported ?? before, of: keyOf(call.agent) };
  const known = { usd, conversation, denied, by: nameOf(call.agent) };
  if (text("status") === "" || existsSync(join(folder, "cut"))) return known;
  if (reply.is === "login") return { ...known, reply: afterFailedLogin(reply.detail, text("login") as LoginState) };
  const asked = guardNotes(folder).find(({ question }) => question)?.question;
  return { ...known, reply: asked ? asQuestion(asked) : validated(reply, call.task) };
}

export const guardNotes = (folder: string): GuardNote[] =>
  jsonLines<GuardNote>(readText(join(folder, "guard.log")) ?? "");
