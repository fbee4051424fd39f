// Starting agents and commands: in their own process group, with no terminal, and leaving nothing behind.

import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import type { Readable, Writable } from "node:stream";
import { pause } from "./clock.ts";
import { allPids, hasVariable, identify, isAlive, type ProcessId, programOf, signal } from "./processes.ts";

export interface Started extends ProcessId {
  /** In the environment of the child and its descendants, even those that leave its process group. */
  mark: string;
}

export interface ChildOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  stdio: ("ignore" | "pipe" | number | Readable)[];
  /** It gets Node's channel for messages, as descriptor 4. */
  hasChannel?: boolean;
  /** If this returns false, the child exits without running its program. */
  mayStart?(started: Started): boolean;
  /** Called before the program runs, so that no crash can leave a child that forge has no note of. */
  onStart?(started: Started): void;
}

export interface Child {
  process: ChildProcess;
  started: Started;
  /** Its exit status, once it and everything that it started are gone. */
  exited: Promise<number>;
  end(first?: NodeJS.Signals): Promise<void>;
}

export const shell = (command: string): string[] => ["/bin/sh", "-c", command];

/** Kills what a child left running. Only the mark proves that a process outside its group is forge's to signal. */
export async function sweep({ mark }: Started, strangers: ReadonlySet<number> = new Set()): Promise<void> {
  for (let tries = 0; tries < 100; tries++) {
    const left = allPids().filter((pid) => !strangers.has(pid) && hasVariable(pid, `FORGE_PROCESS=${mark}`));
    if (left.length === 0) return;
    for (const pid of left) signal(pid, "SIGKILL");
    await pause(10);
  }
}

/** bubblewrap would die of the signal at once, and take the agent along before that has reported its cost. */
function signalGently({ pid, mark }: Started, name: NodeJS.Signals): void {
  const marked = allPids().filter((other) => hasVariable(other, `FORGE_PROCESS=${mark}`));
  const inside = marked.filter((other) => programOf(other) !== "bwrap");
  for (const target of inside.length < marked.length ? inside : [-pid]) signal(target, name);
}

/** Ends a child by its id, which may be a child of an earlier forge. */
export async function endProcess(started: Started, first: NodeJS.Signals = "SIGTERM"): Promise<void> {
  for (const name of [first, "SIGKILL"] as const) {
    if (isAlive(started) && name === "SIGKILL") signal(-started.pid, name);
    else if (isAlive(started)) signalGently(started, name);
    for (let tries = 0; tries < 100 && isAlive(started); tries++) await pause(20);
  }
  await sweep(started);
}

const running = new Set<Started>();

/** For a forge that is about to die of Ctrl-C, which its children, in their own groups, do not get. */
export function killChildren(): void {
  for (const { pid } of running) signal(-pid, "SIGKILL");
}

export function startChild(argv: readonly string[], options: ChildOptions): Child {
  const { cwd, env, stdio, hasChannel, mayStart, onStart } = options;
  const mark = randomUUID();
  const strangers = new Set(allPids());
  const gate = ["-c", 'read -r _ <&3 && exec "$@" 3<&-', "sh", ...argv];
  const child = spawn("/bin/sh", gate, {
    cwd,
    env: { ...env, PWD: cwd, FORGE_PROCESS: mark },
    detached: true,
    stdio: [...stdio, "pipe", ...(hasChannel ? ["ipc" as const] : [])],
  });
  const { pid } = child;
  child.on("error", () => {});
  if (pid === undefined) throw new Error(`${argv[0]} could not be started in ${cwd}`);
  const started = { ...identify(pid), mark };
  const opener = (child.stdio[3] as Writable).on("error", () => {});
  try {
    onStart?.(started);
    if (mayStart?.(started) !== false) opener.write("\n");
  } finally {
    opener.end();
  }
  running.add(started);
  const exited = new Promise<number | null>((resolve) => child.on("exit", resolve)).then(async (status) => {
    signal(-pid, "SIGKILL");
    await sweep(started, strangers);
    running.delete(started);
    opener.destroy();
    return status ?? 137;
  });
  return { process: child, started, exited, end: (first) => endProcess(started, first) };
}
