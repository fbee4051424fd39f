// The records that most commands never parse: run reports and landed receipts.
import type { RunFile } from "../rules/generated/formats.ts";
import { type Readiness, readinessOf } from "../rules/readiness.ts";
import { runFileOf } from "../rules/run-file.ts";
import { byText } from "../rules/text.ts";
import { readAll, valuesOf } from "../store/committed.ts";
import { parsePending } from "../store/outbox.ts";
import { timestamp } from "../system/clock.ts";
import { readLedger, runJournalFile } from "./journal.ts";
import { joinRecords, type World } from "./world.ts";

/** Oldest first. */
export async function readRuns({ repo, base, pending }: World): Promise<RunFile[]> {
  const runs = [...(await readAll(repo, base, "run")), ...valuesOf(await parsePending(repo, pending), "run")];
  return [...new Map(runs.map(({ id, ...run }) => [id, run])).values()].sort((a, b) => byText(a.started, b.started));
}

/** The run that is under way, or that crashed, as far as its journal goes. */
export function readUnfinishedRun({ repo, state }: World): RunFile | undefined {
  const ledger = readLedger(runJournalFile(repo));
  const cards = [...ledger.cards.keys()].flatMap((id) => state.cards.get(id) ?? []);
  return ledger.run
    ? runFileOf(ledger, { ended: timestamp(), awakeMs: ledger.spend.awakeMs, endedByPerson: false }, cards)
    : undefined;
}

export async function readReadiness(world: World): Promise<Readiness> {
  const { plan, records } = world.state.facts;

  const { repo, base } = world;
  const [receipts, parks, retries] = await Promise.all([
    readAll(repo, base, "receipt"),
    readAll(repo, base, "parked"),
    readAll(repo, base, "retry"),
  ]);
  return readinessOf(joinRecords(records, { ...records, answers: plan.answers, parks, retries }), receipts);
}
