// The records that most commands never parse: run reports and landed receipts.

import type { Night } from "../messages/description.ts";
import { runFileOf, touchedCards } from "../messages/run-file.ts";
import type { RunFile } from "../rules/generated/formats.ts";
import { groupBy, sum } from "../rules/lists.ts";
import { type Readiness, readinessOf } from "../rules/services/readiness.ts";
import type { Receipt } from "../rules/state/facts.ts";
import { byText } from "../rules/text.ts";
import { readAll, valuesOf } from "../store/committed.ts";
import { parsePending } from "../store/outbox.ts";
import { readRunTotals, runJournalFile } from "./journal.ts";
import { joinRecords, type Project } from "./project.ts";

/** Oldest first. */
export async function readRuns({ repo, base, pending }: Project): Promise<RunFile[]> {
  const runs = [...(await readAll(repo, base, "run")), ...valuesOf(await parsePending(repo, pending), "run")];
  return [...new Map(runs.map(({ id, ...run }) => [id, run])).values()].sort((a, b) => byText(a.started, b.started));
}

/** The run that is under way, or that crashed, as far as its journal goes. */
export function readUnfinishedRun({ repo, state }: Project): RunFile | undefined {
  const totals = readRunTotals(runJournalFile(repo));
  if (!totals.run) return undefined;
  const ending = { ended: totals.lastAt, awakeMs: totals.spend.awakeMs, endedByPerson: false };
  return runFileOf(totals, ending, touchedCards(state, totals));
}

/** The latest run that worked through the plan, finished or not. */
export async function readLastNight(project: Project): Promise<RunFile | undefined> {
  return (
    readUnfinishedRun(project) ?? (await readRuns(project)).findLast(({ mode }) => mode !== "plan" && mode !== "gate")
  );
}

export async function readReadiness(project: Project): Promise<Readiness> {
  const { plan, records } = project.state.facts;

  const { repo, base } = project;
  const [receipts, parks, retries] = await Promise.all([
    readAll(repo, base, "receipt"),
    readAll(repo, base, "parked"),
    readAll(repo, base, "retry"),
  ]);
  return readinessOf(joinRecords(records, { ...records, answers: plan.answers, parks, retries }), receipts);
}

/** The receipts of those of the cards that have passed or landed. */
export async function readReceipts({ repo, base, state }: Project, ids: readonly string[]): Promise<Receipt[]> {
  const landed = ids.filter((id) => state.facts.records.landed.has(id));
  const inBase = landed.length > 0 ? await readAll(repo, base, "receipt", landed) : [];
  const byCard = new Map<string, Receipt>(inBase.map((receipt) => [receipt.card, receipt]));
  return ids.flatMap((id) => state.cards.get(id)?.receipt ?? byCard.get(id) ?? []);
}

/** The cards as they are now, with what these runs spent on them. */
export async function readNight(project: Project, runs: readonly RunFile[], ids: readonly string[]): Promise<Night> {
  const receipts = new Map((await readReceipts(project, ids)).map((receipt) => [receipt.card, receipt]));
  const rows = groupBy(
    runs.flatMap(({ cards }) => cards),
    ({ id }) => id,
  );
  const cards = ids.toSorted(byText).map((id) => {
    const view = project.state.cards.get(id);
    const own = rows.get(id) ?? [];
    const state = view?.state ?? (receipts.has(id) ? "done" : "deleted");
    return {
      id,
      state,
      usd: sum(own.map(({ usd }) => usd)),
      note: own.at(-1)?.note ?? "",
      isReverted: view?.park?.cause === "reverted",
      card: view?.card,
      receipt: receipts.get(id),
    };
  });
  return { runs, cards };
}

/** The receipts of the cards that had passed by the run's end. */
export function readRunReceipts(project: Project, { cards }: RunFile): Promise<Receipt[]> {
  const passed = cards.filter(({ state }) => ["passed", "staged", "done"].includes(state));
  return readReceipts(
    project,
    passed.map(({ id }) => id),
  );
}
