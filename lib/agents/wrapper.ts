// The wrapper of one call. It runs outside the sandbox, with the person's own environment, and outlives a killed forge.
// It reads the person's login, it gives the agent no more of that than the call needs, and it serves the agent's network.
// Every call waits for it to start, so each part is loaded only for the kind of login that needs it.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { appendPrivately, writeInside } from "../os/files.ts";
import type { AgentConfig } from "../rules/generated/formats.ts";
import type { Destination } from "../rules/network.ts";
import { secretsOfVariable } from "../rules/secrets/values.ts";
import type { Launch } from "../sandbox/launch.ts";
import { commandOf } from "../sandbox/launch.ts";
import type { Network } from "../sandbox/network/network.ts";
import { openNetwork } from "../sandbox/network/network.ts";
import { withRoutes } from "../sandbox/network/plan.ts";
import type { LoginNote } from "../secrets/granted.ts";
import type { Access, Credentials, ReadCredentials } from "./login/login.ts";
import { LOGIN_ARGUMENTS, PLACEHOLDER, RELAY_URL } from "./login/login.ts";

/** It comes over a channel, because any file or argument that held it could be read from inside. */
export interface WrapperOrder {
  launch: Launch;
  agent: AgentConfig;
  /** The agent's program, as the person has installed it. */
  program: string;
  /** The call's folder, and the one that holds the agent's home. */
  folder: string;
  quarters: string;
  /** The folders in which an agent that forge knows nothing about keeps its login. */
  loginFolders: string[];
  /** Where the cleaner learns what the agent was given. */
  notes: string;
}

const READERS: Partial<Record<AgentConfig["use"], () => Promise<{ credentials: ReadCredentials }>>> = {
  claude: () => import("./login/claude.ts"),
  codex: () => import("./login/codex.ts"),
};

/** A shorter key can be part of another variable by chance. */
const SHORTEST_KEY = 12;

/** The launch with the agent's login in it, and without any variable that holds one of its keys, under whatever name. */
function withCredentials(launch: Launch, credentials: Credentials, { relayPort }: Network): Launch {
  const atRelay = (text: string) => text.replaceAll(RELAY_URL, `http://127.0.0.1:${relayPort}`);
  const keys = (credentials.relay?.keys ?? [])
    .map(({ value }) => value())
    .filter(({ length }) => length >= SHORTEST_KEY);
  const kept = Object.entries(launch.env).filter(([, value]) => !keys.some((key) => value.includes(key)));
  const variables = Object.entries({ ...Object.fromEntries(kept), ...credentials.env });
  return {
    ...launch,
    argv: launch.argv.flatMap((word) => (word === LOGIN_ARGUMENTS ? (credentials.args ?? []).map(atRelay) : word)),
    env: Object.fromEntries(
      variables.flatMap(([name, value]) => (value === undefined ? [] : [[name, atRelay(value)]])),
    ),
  };
}

/** Returns the agent's exit status, and whether forge asked it to end. */
async function runAgent(launch: Launch, network: Network): Promise<{ status: number; isCut: boolean }> {
  let isCut = false;
  // The agent gets these signals too, and has to be given the time to report its cost.
  for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => (isCut = true));
  const { argv, env } = commandOf(launch, network);
  const { FORGE_PROCESS, PWD } = process.env;
  const channel = network.entry.length > 0 ? (["ignore", "ipc"] as const) : [];
  const child = spawn(argv[0] ?? "", argv.slice(1), {
    env: { ...env, FORGE_PROCESS, PWD },
    stdio: ["inherit", "inherit", "inherit", ...channel],
  });
  network.attach(child);
  const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
  return { status: code ?? 128 + constants.signals[signal], isCut };
}

/** Puts the login's files in the folder that stands in for the program's own, and keeps a subscription's token current. */
async function handIn(
  { agent, program, quarters, notes }: WrapperOrder,
  { env, files = {}, subscription }: Credentials,
) {
  const handed = new Set<string>();
  const write = (name: string, text: string) => handed.add(writeInside(quarters, join(agent.use, name), text));
  const note = (granted: LoginNote) => appendPrivately(notes, `${JSON.stringify(granted)}\n`);
  for (const [name, text] of Object.entries(files)) write(name, text);
  for (const [name, value = ""] of Object.entries(env))
    if (!value.includes(PLACEHOLDER)) secretsOfVariable({ name, value }).forEach(note);
  const handInAccess = (file: string, { token, text }: Access) => {
    note({ name: `the login of ${agent.use}`, value: token });
    write(file, text);
  };
  const endSupply =
    subscription &&
    (await (
      await import("./login/subscription.ts")
    ).supply(program, subscription, (access) => handInAccess(subscription.file, access)));
  /** Call this when the agent has ended. */
  return async (hasFailed: boolean) => {
    const state = (await endSupply?.(hasFailed)) ?? "same";
    for (const file of handed) rmSync(file, { force: true });
    return state;
  };
}

export async function wrapCall(): Promise<never> {
  const [order] = (await once(process, "message")) as [WrapperOrder];
  const { agent, folder, quarters } = order;
  const standIn = join(quarters, agent.use);
  // Codex refuses to start without its folder.
  mkdirSync(standIn, { recursive: true });
  const credentials = (await READERS[agent.use]?.())?.credentials(agent, standIn) ?? { env: {} };
  const takeBack = await handIn(order, credentials);
  const relay = credentials.relay && (await import("./login/relay.ts")).relayServer(credentials.relay);
  const noteRefused = (refused: Destination) => appendFileSync(join(folder, "refused"), `${JSON.stringify(refused)}\n`);
  const network = await openNetwork(withRoutes(order.launch.network, credentials.routes ?? []), noteRefused, relay);

  const turns = order.loginFolders.length > 0 ? await import("./login/turns.ts") : undefined;
  const endTurn = await turns?.takeTurn(order.loginFolders, join(folder, "renewing"));

  const { status, isCut } = await runAgent(withCredentials(order.launch, credentials, network), network);

  writeFileSync(join(folder, "exited"), "");
  const hasRenewedItself = endTurn?.(status !== 0 || isCut);
  const state = await takeBack(status !== 0 && !isCut);
  writeFileSync(join(folder, "login"), hasRenewedItself ? "renewed" : state);
  return process.exit(status);
}
