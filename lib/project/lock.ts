// Two kinds of lock. A run's lock is the right to dispatch cards: it is held all night, and only a person clears it.
// Any other is held for a moment, and others wait for it.

import { rmSync } from "node:fs";
import { localPath, type Repo } from "../git/repo.ts";
import { isClaimed, isSameProcess, removeDead, tryClaim } from "../os/claim.ts";
import { pause, timestamp } from "../os/clock.ts";
import { createNew, readJson, writeWhole } from "../os/files.ts";
import { identify, isAlive, type ProcessId } from "../os/processes.ts";
import { refuse } from "../rules/refusal.ts";

export interface Owner extends ProcessId {
  heartbeat: string;
}

const HEARTBEAT_MS = 10_000;
const WRITE_WAIT_MS = 10 * 60_000;

const runLockFile = (repo: Repo) => localPath(repo, "run.lock");
const describe = ({ pid, host, heartbeat }: Owner) => `process ${pid} on ${host}, last heard from at ${heartbeat}`;

export const readRunLock = (repo: Repo): Owner | undefined => readJson<Owner>(runLockFile(repo));

export function liveRun(repo: Repo): Owner | undefined {
  const owner = readRunLock(repo);
  return owner && isAlive(owner) ? owner : undefined;
}

export function staleLock(repo: Repo): string | undefined {
  const owner = readRunLock(repo);
  return owner && !isAlive(owner) ? `A run died and left a stale lock (${describe(owner)}).` : undefined;
}

const stopFile = (repo: Repo) => localPath(repo, "stop");

/** Returns false if no run is under way. The request names its run, so that it cannot stop a later one. */
export function requestStop(repo: Repo): boolean {
  const owner = liveRun(repo);
  if (owner) writeWhole(stopFile(repo), JSON.stringify(owner));
  return owner !== undefined;
}

export function isStopRequested(repo: Repo): boolean {
  const named = readJson<ProcessId>(stopFile(repo));
  return named !== undefined && isSameProcess(named, identify(process.pid));
}

/** Returns the function that releases it. */
export function takeRunLock(repo: Repo): () => void {
  const file = runLockFile(repo);
  const self = identify(process.pid);
  const content = () => JSON.stringify({ ...self, heartbeat: timestamp() });
  if (!createNew(file, content(), true)) {
    const owner = liveRun(repo);
    if (owner) refuse(`A run holds the lock (${describe(owner)}).`, "Wait for it, or end it with: forge stop");
    refuse(
      staleLock(repo) ?? "Another run has just held the lock.",
      "Run forge unlock. The next run goes on where that one was.",
    );
  }
  const heartbeat = setInterval(() => {
    try {
      if (isSameProcess(readJson(file), self)) writeWhole(file, content(), { durable: true });
    } catch {
      // A full disk is reported by the step that it breaks. Liveness does not depend on the heartbeat.
    }
  }, HEARTBEAT_MS).unref();
  return () => {
    clearInterval(heartbeat);
    if (isSameProcess(readJson(file), self)) rmSync(file);
  };
}

/** Returns what it did. */
export function breakRunLock(repo: Repo): string {
  const owner = readRunLock(repo);
  if (!owner) return "No run holds the lock.";
  if (isAlive(owner))
    refuse(
      `The lock's owner is not provably dead (${describe(owner)}).`,
      `On ${owner.host}, end it with forge stop, or run forge unlock there.`,
    );
  removeDead(runLockFile(repo), owner);
  return `Removed the lock of a dead run (${describe(owner)}).`;
}

const lockFile = (repo: Repo, name: string) => localPath(repo, `${name}.lock`);

export const isLocked = (repo: Repo, name: string): boolean => isClaimed(lockFile(repo, name));

/** A dead holder is replaced without asking, because every step under this lock is safe to repeat. */
export async function withLock<Result>(
  repo: Repo,
  name: string,
  work: () => Promise<Result>,
  waitMs = WRITE_WAIT_MS,
): Promise<Result> {
  const file = lockFile(repo, name);
  const giveUpAt = Date.now() + waitMs;
  const self = identify(process.pid);
  const asOwner = (): Owner => ({ ...self, heartbeat: timestamp() });
  while (!tryClaim(file, asOwner())) {
    const owner = readJson<Owner>(file);
    if (owner && isAlive(owner) && Date.now() >= giveUpAt)
      refuse(
        `Another forge command is at work (${describe(owner)}).`,
        `Wait for it. If it is gone for good, delete ${file}.`,
      );
    await pause(5 + Math.random() * 30);
  }
  try {
    return await work();
  } finally {
    rmSync(file, { force: true });
  }
}
