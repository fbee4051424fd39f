// A file that says which process has something. The claim ends with that process.

import { rmSync } from "node:fs";
import { createNew, readJson } from "./files.ts";
import { identify, isAlive, type ProcessId } from "./processes.ts";

export const isSameProcess = (a: ProcessId | undefined, b: ProcessId): boolean =>
  a?.pid === b.pid && (a.host === b.host || a.machine === b.machine) && a.started === b.started;

/** Of all who find the same dead owner, one removes the file, so that nobody removes its successor's. */
export function removeDead(file: string, owner: ProcessId): void {
  const election = `${file}.${owner.pid}-${owner.started.replace(/\W/g, "")}`;
  if (!createNew(election, JSON.stringify(identify(process.pid)))) {
    const winner = readJson<ProcessId>(election);
    if (winner && !isAlive(winner)) rmSync(election, { force: true });
    return;
  }
  if (isSameProcess(readJson(file), owner)) rmSync(file);
  rmSync(election);
}

/** Returns false if a living process has the claim. */
export function tryClaim(file: string, claimant: ProcessId): boolean {
  const owner = readJson<ProcessId>(file);
  if (owner && isAlive(owner)) return false;
  if (owner) removeDead(file, owner);
  return createNew(file, JSON.stringify(claimant));
}

export function isClaimed(file: string): boolean {
  const owner = readJson<ProcessId>(file);
  return owner !== undefined && isAlive(owner);
}
