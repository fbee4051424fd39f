// The wrapper of one call. It runs outside the sandbox, with the person's own environment, and outlives a killed forge.
// It alone reads the person's login, and it gives the agent no more of that than the call needs.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { writeInside } from "../os/files.ts";
import type { AgentConfig } from "../rules/generated/formats.ts";
import { credentials as claude } from "./login/claude.ts";
import { credentials as codex } from "./login/codex.ts";
import type { ReadCredentials } from "./login/login.ts";
import { supply } from "./login/subscription.ts";

/** It comes over a channel, because any file or argument that held it could be read from inside. */
export interface WrapperOrder {
  /** The agent's whole command, with the sandbox before it. */
  argv: readonly string[];
  env: NodeJS.ProcessEnv;
  agent: AgentConfig;
  /** The agent's program, as the person has installed it. */
  program: string;
  /** The call's folder, and the one that holds the agent's home. */
  folder: string;
  quarters: string;
}

const CREDENTIALS: Partial<Record<AgentConfig["use"], ReadCredentials>> = { claude, codex };

/** Returns the agent's exit status, and whether forge asked it to end. */
async function runAgent([program = "", ...args]: readonly string[], env: NodeJS.ProcessEnv) {
  let isCut = false;
  // The agent gets these signals too, and has to be given the time to report its cost.
  for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => (isCut = true));
  const { FORGE_PROCESS, PWD } = process.env;
  const child = spawn(program, args, { env: { ...env, FORGE_PROCESS, PWD }, stdio: "inherit" });
  const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
  return { status: code ?? 128 + constants.signals[signal], isCut };
}

export async function wrapCall(): Promise<never> {
  const [{ argv, env, agent, program, folder, quarters }] = (await once(process, "message")) as [WrapperOrder];
  const standIn = join(quarters, agent.use);
  const credentials = CREDENTIALS[agent.use]?.(agent, standIn);
  const handed = new Set<string>();
  const handIn = (name: string, text: string) => handed.add(writeInside(quarters, join(agent.use, name), text));
  // Codex refuses to start without its folder.
  if (credentials) mkdirSync(standIn, { recursive: true });
  for (const [name, text] of Object.entries(credentials?.files ?? {})) handIn(name, text);
  const subscription = credentials?.subscription;
  const supplied = subscription && (await supply(program, subscription, ({ text }) => handIn(subscription.file, text)));

  const { status, isCut } = await runAgent(argv, { ...env, ...credentials?.env });

  writeFileSync(join(folder, "exited"), "");
  if (await supplied?.end(status !== 0 && !isCut)) writeFileSync(join(folder, "renewed"), "");
  for (const file of handed) rmSync(file, { force: true });
  return process.exit(status);
}
