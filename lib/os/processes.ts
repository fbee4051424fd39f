// Telling whether a process is still the one that forge knew. A pid alone can be reused.

import { execFileSync, spawn } from "node:child_process";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { codeOf, isInside, namesIn, peek } from "./files.ts";

export interface ProcessId {
  host: string;
  machine?: string;
  pid: number;
  started: string;
}

const LINUX = process.platform === "linux";

/** A process can end, or belong to someone else, at any moment. */
const peekText = (read: () => string): string => peek(read) ?? "";

function inspect(pid: number): { parent: number; started: string } | undefined {
  if (LINUX) {
    const stat = peekText(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return stat && fields[0] !== "Z" ? { parent: Number(fields[1]), started: fields[19] ?? "" } : undefined;
  }
  const row = peekText(() =>
    execFileSync("ps", ["-o", "stat=,ppid=,lstart=", "-p", String(pid)], {
      encoding: "utf8",
      env: { PATH: "/bin:/usr/bin", TZ: "UTC" },
    }),
  );
  const [state, parent, ...started] = row.trim().split(/\s+/);
  return state && !state.startsWith("Z") ? { parent: Number(parent), started: started.join(" ") } : undefined;
}

let machineId: string | undefined;

/** A laptop's name changes with its network, and this does not. Containers can share a machine's id, but not their pids. */
function thisMachine(): string {
  const fileText = (file: string) => peekText(() => readFileSync(file, "utf8")).trim();
  const ofMac = () => execFileSync("/usr/sbin/ioreg", ["-rd1", "-c", "IOPlatformExpertDevice"], { encoding: "utf8" });
  machineId ??= LINUX
    ? `${fileText("/proc/sys/kernel/random/boot_id")} ${peekText(() => readlinkSync("/proc/self/ns/pid"))}`
    : (/"IOPlatformUUID" = "(.+)"/.exec(peekText(ofMac))?.[1] ?? "");
  return machineId;
}

const isHere = ({ host, machine }: ProcessId) => host === hostname() || (Boolean(machine) && machine === thisMachine());

export const identify = (pid: number): ProcessId => ({
  host: hostname(),
  machine: thisMachine(),
  pid,
  started: inspect(pid)?.started ?? "",
});

/** A Mac would otherwise fall asleep in the middle of the night. It stays awake for as long as this process lives. */
export function stayAwake(): void {
  if (process.platform !== "darwin") return;
  spawn("/usr/bin/caffeinate", ["-i", "-w", String(process.pid)], { stdio: "ignore" })
    .on("error", () => {})
    .unref();
}

/** A process on another host cannot be proved dead, so it counts as alive. */
export const isAlive = (other: ProcessId): boolean =>
  !isHere(other) || inspect(other.pid)?.started === String(other.started);

export function isAncestorOfThis(other: ProcessId): boolean {
  if (!isHere(other) || !isAlive(other)) return false;
  for (let pid = process.ppid; pid > 1; pid = inspect(pid)?.parent ?? 0) if (pid === other.pid) return true;
  return false;
}

/** A negative pid is a process group. */
export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (codeOf(error) !== "ESRCH" && codeOf(error) !== "EPERM") throw error;
  }
}

/** Puts off a signal that would end this process, until the work is done. The same signal again ends it at once. */
export async function withSignalsHeld<Result>(work: () => Promise<Result>): Promise<Result> {
  const fatal = (["SIGINT", "SIGTERM", "SIGHUP"] as const).filter((name) => process.listenerCount(name) === 0);
  let held: NodeJS.Signals | undefined;
  const hold = (name: NodeJS.Signals) => {
    held = name;
  };
  for (const name of fatal) process.once(name, hold);
  try {
    return await work();
  } finally {
    for (const name of fatal) process.off(name, hold);
    if (held) signal(process.pid, held);
  }
}

/** Empty where there is no /proc. There, only process groups are tracked. */
export const allPids = (): number[] => namesIn("/proc").map(Number).filter(Number.isInteger);

export const hasVariable = (pid: number, assignment: string): boolean =>
  peekText(() => readFileSync(`/proc/${pid}/environ`, "latin1"))
    .split("\0")
    .includes(assignment);

export const programOf = (pid: number): string => peekText(() => readFileSync(`/proc/${pid}/comm`, "utf8")).trim();

export function pidsWorkingIn(folder: string): number[] {
  return allPids().filter((pid) => {
    const cwd = peekText(() => readlinkSync(`/proc/${pid}/cwd`));
    return cwd !== "" && isInside(folder, cwd);
  });
}
