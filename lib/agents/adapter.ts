// The one interface behind which every agent program sits.

import type { AgentConfig, Defaults } from "../rules/generated/formats.ts";
import type { Route } from "../rules/network.ts";
import type { Criterion } from "../rules/review/citations.ts";
import type { Role } from "../rules/sets.ts";
import type { HomeLink } from "../sandbox/home.ts";

/** Each names the schema of its output. The last four are the planner's. */
export type Task = "engineer" | "reviewer" | "manager" | "auditor" | "brainstorm" | "research" | "design" | "cards";

/** What a `command` agent reads on its stdin. The others get the prompt and the schema. */
export interface Request {
  role: Role;
  task: Task;
  card: object | null;
  attempt: number;
  round: number;
  prompt: string;
  schema: object;
  criteria: Criterion[];
  lessons: string[];
  defaults: Defaults;
  decision_id?: string;
  verdict?: "pass" | "fail";
  /** What the prompt says, as data: a wave's number, a feature's name and their like. */
  context?: object;
}

export interface Call {
  agent: AgentConfig;
  request: Request;
  /** Holds the call's input and raw output. */
  folder: string;
  root: string;
  scratch: string;
  /** The shell command of the guard. */
  hook: string;
  /** The most that this call may spend. */
  usdLeft?: number;
  /** It runs inside forge's sandbox, where no other can be nested. */
  sandboxed: boolean;
  /** The longest that one of its commands may take. */
  commandMs: number;
  /** The id of the conversation that it goes on with. */
  resumes?: string;
}

/** What a program is shown, as it is, of the person's home and environment to reach its model. */
export interface Login {
  folders: HomeLink[];
  /** Certificates that its own settings name. */
  read?: string[];
  variables: RegExp;
  /** Where its provider is, unless the call's wrapper works that out. */
  routes?: Route[];
}

export interface Transcript {
  stdout: string;
  stderr: string;
  status: number;
}

export type Reply =
  | { is: "output"; output: unknown }
  | { is: "question"; topic: string; text: string }
  | { is: "limit"; detail: string; resetsAtMs?: number }
  /** `isRenewed` says that the login has been renewed since the call began, so another call may well work. */
  | { is: "login"; detail: string; isRenewed?: boolean }
  | { is: "malformed" | "environment" | "budget"; detail: string };

export type Pulse = "working" | "in-tool" | "finished";

export interface Adapter {
  /** The program that must be installed, for an adapter that forge injects the guard into. */
  program?: string;
  /** Arguments that would switch the guard off. */
  unsafeArgs?: RegExp;
  /** Its hook must say "allow" in so many words. */
  needsAllow?: boolean;
  /** Whether it can tell dollars without a `price`. */
  reportsCost: boolean;
  /** Whether it keeps to `usdLeft` by itself. */
  takesCap?: boolean;
  /** forge itself has its tool calls judged by the guard. */
  asksGuard?: boolean;
  login(agent: AgentConfig, checkout: string): Login;
  /** The cure, if it is plain that the program has no login. */
  lacksLogin?(agent: AgentConfig): string | undefined;
  launch(call: Call): { argv: string[]; input: string; env?: NodeJS.ProcessEnv };
  /** What the agent has said and done so far, for a person to read. More output only ever adds to the end. */
  narrate(stdout: string): string[];
  /** What the output so far says that the agent is doing. */
  pulse(stdout: string): Pulse;
  /** `denied` has the tool calls that the program says were not carried out. */
  read(
    transcript: Transcript,
    agent: AgentConfig,
  ): { reply: Reply; usd?: number; conversation?: string; denied?: string[] };
}
