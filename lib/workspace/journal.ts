import { appendFileSync, mkdirSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import { Ledger, type RunEvent, type Stamped } from "../rules/ledger.ts";
import { awakeMs, timestamp } from "../system/clock.ts";
import { readText } from "../system/files.ts";
import { localPath, type Repo } from "../system/repo.ts";

/** It exists while a run is under way, and after one that crashed. */
export const runJournalFile = (repo: Repo): string => localPath(repo, "journal.jsonl");

export const logFolder = (repo: Repo, run: string): string => localPath(repo, "logs", run);

export function readLedger(file: string): Ledger {
  const ledger = new Ledger();
  for (const line of readText(file)?.split("\n") ?? []) {
    try {
      ledger.add(JSON.parse(line));
    } catch (error) {
      // A crash or a full disk can leave half a line. Each event starts a new one.
      if (!(error instanceof SyntaxError)) throw error;
    }
  }
  return ledger;
}

export class Journal {
  readonly ledger: Ledger;
  readonly #file: string;
  readonly #offsetMs: number;
  readonly #listen: (event: Stamped) => void;

  constructor(file: string, listen: (event: Stamped) => void) {
    mkdirSync(dirname(file), { recursive: true });
    this.#file = file;
    this.#listen = listen;
    this.ledger = readLedger(file);
    this.#offsetMs = this.ledger.spend.awakeMs - awakeMs();
  }

  /** Includes the time before a crash. */
  get awakeMs(): number {
    return Math.round(this.#offsetMs + awakeMs());
  }

  add(event: RunEvent): void {
    const stamped = { ...event, at: timestamp(), awakeMs: this.awakeMs };
    appendFileSync(this.#file, `\n${JSON.stringify(stamped)}`);
    this.ledger.add(stamped);
    this.#listen(stamped);
  }

  archive(folder: string): void {
    mkdirSync(folder, { recursive: true });
    renameSync(this.#file, `${folder}/journal.jsonl`);
  }
}
