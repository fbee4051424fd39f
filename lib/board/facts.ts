// Everything that the board shows, read once.

import { basename } from "node:path";
import { readSharedQueue } from "../conductor/queue.ts";
import { commitsOf, patchOf } from "../landing/changes.ts";
import { readRunTotals, runJournalFile } from "../project/journal.ts";
import { liveRun } from "../project/lock.ts";
import type { Project } from "../project/project.ts";
import { readReadiness, readRuns, readUnfinishedRun } from "../project/runs.ts";
import type { Receipt } from "../rules/state/facts.ts";
import { readSecrets } from "../secrets/secrets.ts";
import { readAll } from "../store/committed.ts";

/** The page stays light at any size of plan: this many cards are shown in full, those that have not landed first. */
const CARDS_IN_FULL = 150;
const PATCH_BYTES = 60 * 1024;

const patches = new Map<string, string | undefined>();

export async function readBoard(project: Project) {
  const { repo, base, state } = project;
  const views = [...state.cards.values()];
  const done = views.filter((view) => view.state === "done");
  const shown = [...views.filter((view) => view.state !== "done"), ...done.toReversed()].slice(0, CARDS_IN_FULL);
  const [queue, runs, readiness, commits, landed] = await Promise.all([
    readSharedQueue(project),
    readRuns(project),
    readReadiness(project),
    commitsOf(project, shown),
    readAll(
      repo,
      base,
      "receipt",
      shown.map(({ id }) => id),
    ),
  ]);
  // Records from an older forge, or from another machine, may hold what this one knows to be secret.
  const { clean } = await readSecrets(repo, project.plan.config);
  const diffs = new Map<string, string | undefined>();
  for (const [card, commit] of commits) {
    if (!patches.has(commit)) patches.set(commit, clean((await patchOf(repo, commit, PATCH_BYTES)) ?? "") || undefined);
    diffs.set(card, patches.get(commit));
  }
  const live = liveRun(repo) !== undefined;
  return {
    name: basename(repo.root),
    branch: repo.branch,
    state,
    queue: clean(queue),
    readiness,
    diffs,
    live,
    shown: new Set(shown),
    landed: new Map<string, Receipt>(landed.map((receipt) => [receipt.card, clean(receipt)])),
    run: readUnfinishedRun(project) ?? runs.findLast(({ mode }) => mode !== "plan" && mode !== "gate"),
    steps: live ? readRunTotals(runJournalFile(repo)).steps : new Map<string, string>(),
  };
}

export type Board = Awaited<ReturnType<typeof readBoard>>;
