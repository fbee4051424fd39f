// Waiting for an agent, and telling a slow one from a hung one. All times are awake time.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { endProcess, type Started, sweep } from "../os/child.ts";
import { awakeMs, pause } from "../os/clock.ts";
import { readText, writeWhole } from "../os/files.ts";
import { isAlive } from "../os/processes.ts";
import type { Config } from "../rules/generated/formats.ts";
import { LIMITS } from "../rules/limits.ts";
import { toMs } from "../rules/time.ts";
import type { Pulse } from "./adapter.ts";
import { callIn, markCut, outputSize } from "./call.ts";
import { adapterOf } from "./roster.ts";

const POLL_MS = 100;
/** For an agent that has printed its result and does not exit. */
const GRACE_MS = 5000;

export interface Watch {
  folder: string;
  root: string;
  started: Started;
  /** Absent for an agent that an earlier forge started. */
  exited?: Promise<unknown>;
  timeouts: Config["timeouts"];
  abort?: AbortSignal;
  onSlow(): void;
}

/** Whether anything in `root` is newer than the stamp. Asked only of an agent that is otherwise silent. */
const hasNewerFiles = (root: string, stamp: string) =>
  new Promise<boolean>((resolve) =>
    execFile("find", [root, "-newer", stamp, "-print", "-quit"], (_, found) => resolve(found !== "")),
  );

function pulseOf(folder: string): Pulse {
  const call = callIn(folder);
  return call ? adapterOf(call.agent).pulse(readText(join(folder, "stdout")) ?? "") : "working";
}

export async function watchCall({
  folder,
  root,
  started,
  exited,
  timeouts,
  abort,
  onSlow,
}: Watch): Promise<"ended" | "hung"> {
  const began = awakeMs();
  const hungMs = toMs(timeouts.hung);
  let life = { at: began, size: 0, stamp: "call.json", pulse: undefined as Pulse | undefined };
  let warned = false;
  while (isAlive(started)) {
    const size = outputSize(folder);
    // An agent that is ended while it renews its login loses that login.
    const isInterrupted = abort?.aborted && !existsSync(join(folder, "renewing"));
    if (isInterrupted || size > LIMITS.agentOutputBytes) {
      markCut(folder);
      // On SIGINT Claude Code still reports what it has spent.
      await endProcess(started, abort?.aborted ? "SIGINT" : "SIGKILL");
      break;
    }
    if (size !== life.size) life = { ...life, at: awakeMs(), size, pulse: undefined };
    const silentMs = awakeMs() - life.at;
    if (silentMs > Math.min(GRACE_MS, hungMs)) life.pulse ??= pulseOf(folder);
    // Once the agent is gone, its wrapper may still be waiting for a renewal.
    if (life.pulse === "finished" && !existsSync(join(folder, "exited"))) {
      await endProcess(started);
      writeWhole(join(folder, "status"), "0");
      break;
    }
    if (silentMs > (life.pulse === "in-tool" ? toMs(timeouts.command) : hungMs)) {
      if (!(await hasNewerFiles(root, join(folder, life.stamp)))) return "hung";
      life = { ...life, at: awakeMs(), stamp: "alive" };
      writeWhole(join(folder, life.stamp), "");
    }
    if (!warned && awakeMs() - began > toMs(timeouts.slow)) {
      warned = true;
      onSlow();
    }
    await pause(POLL_MS, ...(exited ? [exited] : []));
  }
  await (exited ?? sweep(started));
  return "ended";
}
