import { appendFileSync, mkdirSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import { localPath, type Repo } from "../git/repo.ts";
import { awakeMs, timestamp } from "../os/clock.ts";
import { readText } from "../os/files.ts";
import { type RunEvent, RunTotals, type Stamped } from "../rules/schedule/run-totals.ts";
import { jsonLines } from "../rules/text.ts";

/** It exists while a run is under way, and after one that crashed. */
export const runJournalFile = (repo: Repo): string => localPath(repo, "journal.jsonl");

export const logFolder = (repo: Repo, run: string): string => localPath(repo, "logs", run);

export function readRunTotals(file: string): RunTotals {
  const totals = new RunTotals();
  // A crash or a full disk can leave half a line. Each event starts a new one.
  for (const event of jsonLines<Stamped>(readText(file) ?? "")) totals.add(event);
  return totals;
}

export class Journal {
  readonly totals: RunTotals;
  #file: string;
  readonly #offsetMs: number;
  readonly #listen: (event: Stamped) => void;

  readonly #clean: (event: RunEvent) => RunEvent;

  /** `clean` takes the secrets out of an event. */
  constructor(file: string, listen: (event: Stamped) => void, clean: (event: RunEvent) => RunEvent) {
    this.#clean = clean;
    mkdirSync(dirname(file), { recursive: true });
    this.#file = file;
    this.#listen = listen;
    this.totals = readRunTotals(file);
    this.#offsetMs = this.totals.spend.awakeMs - awakeMs();
  }

  /** Includes the time before a crash. */
  get awakeMs(): number {
    return Math.round(this.#offsetMs + awakeMs());
  }

  add(event: RunEvent): void {
    const stamped = {
      ...(event.type === "step" || event.type === "spent" ? event : this.#clean(event)),
      at: timestamp(),
      awakeMs: this.awakeMs,
    };
    appendFileSync(this.#file, `\n${JSON.stringify(stamped)}`);
    this.totals.add(stamped);
    this.#listen(stamped);
  }

  archive(folder: string): void {
    mkdirSync(folder, { recursive: true });
    renameSync(this.#file, `${folder}/journal.jsonl`);
    this.#file = `${folder}/journal.jsonl`;
  }
}
