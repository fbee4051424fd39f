import { existsSync } from "node:fs";
import { join } from "node:path";
import { programFor } from "../agents/roster.ts";
import { readSharedQueue } from "../conductor/queue.ts";
import { tryGit } from "../git/git.ts";
import { draftCure } from "../messages/card.ts";
import { blocks, lines, section } from "../messages/layout.ts";
import type { Queue } from "../messages/queue-entries.ts";
import { costText, endingText, totalsText } from "../messages/report.ts";
import { readRunTotals, runJournalFile } from "../project/journal.ts";
import { liveRun } from "../project/lock.ts";
import type { Project } from "../project/project.ts";
import { readLastNight } from "../project/runs.ts";
import { count } from "../rules/amounts.ts";
import type { RunFile } from "../rules/generated/formats.ts";
import { groupBy } from "../rules/lists.ts";
import { runRoute } from "../rules/queue/item.ts";
import { CARD_STATES } from "../rules/sets.ts";
import { isOver } from "../rules/state/checkpoint.ts";
import { readyCards } from "../rules/state/startable.ts";
import { oneLine } from "../rules/text.ts";
import { repoHere, sharedProjectHere } from "./here.ts";

// A bare `forge`: where things stand, and what to do next, in one screen.

const MOST_STEPS = 6;

function standing({ state }: Project): string {
  const open = state.waves.filter((wave) => !isOver(wave));
  const byState = groupBy(state.cards.values(), (view) => view.state);
  const counts = CARD_STATES.toReversed().flatMap((is) => (byState.has(is) ? `${byState.get(is)?.length} ${is}` : []));
  const waves = open.slice(0, 4).map(({ wave, state: is }) => `wave ${wave} is ${is}`);
  return lines(
    `Cards: ${counts.join(", ")}.`,
    open.length > 0 && `Waves: ${waves.join(", ")}${open.length > 4 ? `, and ${open.length - 4} more` : ""}.`,
  );
}

function runLine(project: Project, run: RunFile | undefined): string | string[] | undefined {
  if (!liveRun(project.repo))
    return run && `The last run: ${totalsText(run)}, ${costText(run)}. ${oneLine(endingText(run) ?? "", 120)}`.trim();
  const steps = [...readRunTotals(runJournalFile(project.repo)).steps];
  return ["A run is under way.", ...steps.slice(0, 4).map(([card, step]) => `  ${card}: ${step}`)];
}

/** `[what it is about, the command]` */
function nextSteps(
  project: Project,
  { alerts, alert_routes, parked, waiting, missed_goals, stranded }: Queue,
): [string, string][] {
  const { state, repo } = project;
  const ready = readyCards(state);
  const running = [...state.cards.values()].find((view) => view.state === "running");
  const forPerson = running?.reason.kind === "worker" && running.reason.worker.kind === "person";
  const start = runRoute(state, null) ? "forge run autonomy" : `forge start ${ready[0]?.id}`;
  const steps: ([string, string] | false | undefined)[] = [
    ...alerts.map((alert, index): [string, string] => [alert, alert_routes[index] ?? ""]),
    ...parked.map(({ card, reason, route }): [string, string] => [`${card} is parked: ${reason}`, route]),
    ...[...waiting, ...stranded].map(({ reason, route }): [string, string] => [reason, route]),
    ...missed_goals.map(({ goal, route }): [string, string] => [`A goal is missed: ${goal}`, route]),
    running &&
      (forPerson
        ? [`You have started ${running.id}.`, `forge finish ${running.id}`]
        : [`Follow ${running.id}.`, `forge logs ${running.id} -f`]),
    ready.length > 0 && !liveRun(repo) && [`${count(ready.length, "card")} can start.`, start],
  ];
  return steps.filter((step) => Array.isArray(step));
}

function idleStep({ state, plan }: Project): [string, string] {
  const draft = [...state.cards.values()].find((view) => view.state === "draft");
  if (draft) return [`${draft.id} is a draft.`, draftCure(draft.card)];
  const start = programFor(plan.config, "planner") ? 'forge do "<a sentence>"' : 'forge add "<a title>"';
  return ["Nothing needs you. Say what to do next:", start];
}

/** Nothing, outside a repository that has a plan. */
export async function overviewHere(): Promise<string | undefined> {
  const repo = await repoHere().catch(() => undefined);
  if (!repo || !existsSync(join(repo.root, ".forge"))) return undefined;
  const project = await sharedProjectHere();
  const [queue, run] = await Promise.all([readSharedQueue(project), readLastNight(project)]);
  const steps = nextSteps(project, queue);
  const unpushed = await tryGit(repo, [
    "rev-list",
    "-1",
    "@{upstream}..HEAD",
    "--",
    ".forge/landings",
    ".forge/receipts",
  ]);
  if (unpushed.text !== "") steps.push(["What you have landed or undone has not been pushed.", "git push"]);
  if (steps.length === 0) steps.push(idleStep(project));
  return blocks(
    lines(project.state.cards.size > 0 ? standing(project) : "There are no cards yet.", runLine(project, run)),
    section("Next", [
      ...steps.slice(0, MOST_STEPS).map(([about, command]) => `${oneLine(about, 76)}\n    ${command}`),
      ...(steps.length > MOST_STEPS ? [`… and ${steps.length - MOST_STEPS} more: forge queue`] : []),
    ]),
    "Review in a browser: forge board. All commands: forge --help",
  );
}
