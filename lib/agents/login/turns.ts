// An agent that forge knows nothing about renews its login by itself, and may have no lock of its own. Several calls that
// start together would then all spend the same refresh token. So while such a login is due, one call goes first.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { tryClaim } from "../../os/claim.ts";
import { awakeMs, pause } from "../../os/clock.ts";
import { readText, writeWhole } from "../../os/files.ts";
import { identify } from "../../os/processes.ts";
import { forgeHome } from "../../project/forge-home.ts";
import { digest } from "../../rules/plan/fingerprint.ts";
import { parsed } from "../../rules/text.ts";
import { smallFilesAt } from "../../secrets/granted.ts";

const DUE_MS = 5 * 60_000;
/** By then a program has started, and has renewed the login if it is one that it uses. */
const TURN_MS = 45_000;
/** A smaller number is a time in seconds. */
const EARLIEST_MS = 1e11;

interface Renewable {
  refreshToken: string;
  endsAtMs: number;
}

/** Each object that has a refresh token beside the time at which its access ends. */
function renewablesIn(value: unknown): Renewable[] {
  if (typeof value !== "object" || value === null) return [];
  const entries = Object.entries(value);
  const [, refreshToken] = entries.find(([key, item]) => /refresh/i.test(key) && typeof item === "string") ?? [];
  const [, end] = entries.find(([key, item]) => /expir(es|y)(?!_?in)/i.test(key) && typeof item === "number") ?? [];
  const own =
    refreshToken && end !== undefined ? [{ refreshToken, endsAtMs: end < EARLIEST_MS ? end * 1000 : end }] : [];
  return [...own, ...entries.flatMap(([, item]) => renewablesIn(item))];
}

const readRenewables = (folders: readonly string[]) =>
  folders.flatMap(smallFilesAt).flatMap(({ text }) => renewablesIn(parsed(text)));

/** A name for the logins that are due, or nothing if none is. Some programs renew only once the end has come. */
function dueIn(folders: readonly string[]): string | undefined {
  const due = readRenewables(folders).filter(({ endsAtMs }) => endsAtMs - Date.now() < DUE_MS);
  return due.length > 0 ? digest(due.map((login) => [login, login.endsAtMs < Date.now()])) : undefined;
}

/**
 * Returns once the agent may start. `mark` exists while it may be renewing, so that forge does not end it just then.
 * Call the result when the agent has ended. It says whether the login is now another than the one that it began with.
 */
export async function takeTurn(folders: readonly string[], mark: string): Promise<(hasFailed: boolean) => boolean> {
  const claim = join(forgeHome(), "renewals", digest(folders));
  // A login that a whole turn has left as it was is one that the program does not use.
  const unused = `${claim}.unused`;
  const isWaitedFor = (logins: string | undefined) => logins !== undefined && logins !== readText(unused);
  let hasTurn = false;
  while (!hasTurn && isWaitedFor(dueIn(folders))) {
    hasTurn = tryClaim(claim, identify(process.pid));
    if (!hasTurn) await pause(100);
  }

  const [before, due, endMs] = [digest(readRenewables(folders)), dueIn(folders), awakeMs() + TURN_MS];
  const isRenewed = () => digest(readRenewables(folders)) !== before;
  function endTurn(isUnused: boolean): void {
    if (!hasTurn) return;
    hasTurn = false;
    if (isUnused && due) writeWhole(unused, due);
    for (const file of [claim, mark]) rmSync(file, { force: true });
  }

  if (hasTurn) writeWhole(mark, "");
  const timer = setInterval(() => {
    // A file that is just being written seems to hold no login at all.
    if (hasTurn && (!due || (readRenewables(folders).length > 0 && isRenewed()))) endTurn(false);
    if (awakeMs() > endMs) endTurn(true);
  }, 100);
  return (hasFailed) => {
    clearInterval(timer);
    endTurn(!hasFailed && !isRenewed());
    return isRenewed();
  };
}
