// What a move of a branch notes before each step, so that the next command can go on from wherever it was cut short.

import { existsSync, rmSync } from "node:fs";
import { pause } from "../os/clock.ts";
import { readJson, writeWhole } from "../os/files.ts";
import { identify, isAlive, type ProcessId } from "../os/processes.ts";
import { refuse } from "../rules/refusal.ts";
import { localPath, type Repo } from "./repo.ts";

export interface Move {
  branch: string;
  from: string;
  to: string;
  /** Paths whose files in the checkout already are what `to` holds: they were committed from there. */
  adopted?: string[];
  /** Refs to set, or to delete for `null`, once the branch has moved. */
  others?: Record<string, string | null>;
}

export interface Journal extends Move {
  /** The checkout of the branch. It is relative to the common git folder, because a repository can be moved or copied. */
  checkout?: string;
  /** The paths that git may have written. They are noted only once their originals have been kept. */
  paths?: string[];
}

const ORPHAN_WAIT_MS = 5000;

const journalOf = (repo: Repo) => localPath(repo, "move.json");
const gitNoteOf = (repo: Repo) => localPath(repo, "move", "git.json");

/** Where the original of the journal's n-th path is kept. */
export const originalOf = (repo: Repo, position: number): string => localPath(repo, "move", String(position));

export const hasJournal = (repo: Repo): boolean => existsSync(journalOf(repo));

export const readJournal = (repo: Repo): Journal | undefined => readJson<Journal>(journalOf(repo));

export function writeJournal(repo: Repo, journal: Journal): void {
  writeWhole(journalOf(repo), JSON.stringify(journal), { durable: true });
}

/** The journal goes first, because without its original a file would pass for one that the move has added. */
export function clearJournal(repo: Repo): void {
  rmSync(journalOf(repo), { force: true });
  rmSync(localPath(repo, "move"), { recursive: true, force: true });
}

/** The option for a git that changes something, and so must not be overlooked if it outlives forge. */
export const noted = (repo: Repo) => ({
  onStart: (pid: number) => writeWhole(gitNoteOf(repo), JSON.stringify(identify(pid)), { durable: true }),
});

/** A git whose forge was killed goes on, and would write over whatever is put back. */
export async function waitForOrphan(repo: Repo): Promise<void> {
  const orphan = readJson<ProcessId>(gitNoteOf(repo));
  const giveUpAt = Date.now() + ORPHAN_WAIT_MS;
  while (orphan && isAlive(orphan)) {
    if (Date.now() >= giveUpAt)
      refuse(
        `The git of an interrupted forge command is still at work (process ${orphan.pid} on ${orphan.host}).`,
        `Wait for it, or end it there with: kill ${orphan.pid}. If that host is gone for good, delete ${gitNoteOf(repo)}.`,
      );
    await pause(20);
  }
}
