import { basename } from "node:path";
import { readSharedQueue } from "../conductor/queue.ts";
import { whyText } from "../messages/card.ts";
import { highlightsOf } from "../messages/proof.ts";
import { costText, endingText, totalsText } from "../messages/report.ts";
import { readRunTotals, runJournalFile } from "../project/journal.ts";
import { liveRun } from "../project/lock.ts";
import type { Project } from "../project/project.ts";
import { readLastNight, readReadiness } from "../project/runs.ts";
import { dollars } from "../rules/amounts.ts";
import type { RunFile } from "../rules/generated/formats.ts";
import { noTouchLine } from "../rules/services/readiness.ts";
import { waveId } from "../rules/state/checkpoint.ts";
import type { CardView, WaveView } from "../rules/state/state.ts";
import { spoken, toMs } from "../rules/time.ts";
import { readSecrets } from "../secrets/secrets.ts";
import type { CardRow, Overview, RunRow, WaveRow } from "./data.ts";
import { cardStamp, entriesOf, waveStamp } from "./entries.ts";

// All that the page shows at once.

/** A run is shown against the budget that it had. One that did not note its budget is shown against none. */
function runRow(run: RunFile): RunRow {
  const { run_usd, run_calls, run_time } = run.budget ?? {};
  const gauge = (name: string, used: number | null, limit: number | undefined, shown: (value: number) => string) => ({
    name,
    used: used === null ? "unknown" : shown(used),
    ...(limit !== undefined && { limit: shown(limit), share: (used ?? 0) / limit }),
  });
  const { started, ended, timeline, warnings, suggestions } = run;
  return {
    summary: `${run.run} (${run.mode}): ${totalsText(run)}. ${costText(run)}.`,
    ending: endingText(run),
    gauges: [
      gauge("Spend", run.cost_usd, run_usd, dollars),
      gauge("Agent calls", run.calls, run_calls, String),
      gauge("Time", run.seconds, run_time ? toMs(run_time) / 1000 : undefined, spoken),
    ],
    started,
    ended,
    timeline,
    warnings,
    suggestions,
  };
}

export async function readOverview(project: Project): Promise<Overview> {
  const { repo, plan, state } = project;
  const [queue, run, readiness, { clean }] = await Promise.all([
    readSharedQueue(project),
    readLastNight(project),
    readReadiness(project),
    readSecrets(repo, plan.config),
  ]);
  const live = liveRun(repo) !== undefined;
  const steps = live ? readRunTotals(runJournalFile(repo)).steps : undefined;

  const cardRow = (view: CardView): CardRow => ({
    id: view.id,
    stamp: cardStamp(view),
    title: view.card.title,
    wave: view.wave,
    state: view.state,
    why: whyText(view),
    needs: view.card.needs,
    heldBy: view.heldBy,
    step: steps?.get(view.id),
    marks: view.receipt ? highlightsOf(view.receipt).length : 0,
  });
  const waveRow = (view: WaveView): WaveRow => {
    const { wave, state: is, checkpoint } = view;
    return {
      id: waveId(wave),
      stamp: waveStamp(view),
      wave,
      state: is,
      checkpoint,
      title: plan.waves.get(wave)?.title,
    };
  };
  // Records from an older forge, or from another machine, may hold what this one knows to be secret.
  return clean({
    name: basename(repo.root),
    branch: repo.branch,
    live,
    entries: entriesOf(state, queue),
    waves: state.waves.map(waveRow),
    cards: [...state.cards.values()].map(cardRow),
    run: run && runRow(run),
    readiness: `Readiness L${readiness.level}: ${noTouchLine(readiness)}.`,
  });
}
