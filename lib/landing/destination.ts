import { mergeBase } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { upstreamsOf } from "../project/elsewhere.ts";
import type { Project } from "../project/project.ts";
import { baseCommit, completePlan } from "../project/project.ts";
import type { Config } from "../rules/generated/formats.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import type { WaveEvidence } from "../rules/review/conditions.ts";
import { failureLine } from "../rules/review/failure-output.ts";
import type { JudgingSetting } from "../rules/review/settings.ts";
import { hasSameSetting, settingChanges } from "../rules/review/settings.ts";
import type { ConditionName } from "../rules/sets.ts";
import type { Plan } from "../rules/state/facts.ts";
import { readCommittedPlan } from "../store/committed.ts";
import { checkInCleanRoom } from "../worktrees/clean-room.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { failedOf } from "../worktrees/commands.ts";
import type { Range } from "./history.ts";
import type { Judged } from "./judged.ts";

// What the place that a range of commits goes to says about judging them.

export interface Destination {
  plan: Plan;
  /** The config where the range parted from the destination. */
  parted: Config;
}

/** There is none where the range starts from nothing, or from before forge was set up. */
export async function readDestination(repo: Repo, { tip, since: [commit] }: Range): Promise<Destination | undefined> {
  const read = commit ? await readCommittedPlan(repo, commit) : undefined;
  if (!commit || !read?.plan.config) return undefined;
  const point = (await mergeBase(repo, commit, tip)) ?? commit;
  const parted = point === commit ? read : await readCommittedPlan(repo, point);
  return { plan: await completePlan(read), parted: parted.plan.config ?? read.plan.config };
}

/** The commands that the destination's own plan would run. */
export function commandsIn({ config, cards, waves }: Plan): Set<string> {
  const checkpoints = [...waves.values()].flatMap(({ checkpoint }) => checkpoint?.run ?? []);
  return new Set([config.test ?? [], config.smoke ?? [], cards.flatMap(({ verify }) => verify), checkpoints].flat());
}

/** Adds to the cases what the destination's `test` and `protect` say against them, unless the person who landed accepted the change. */
export async function holdToDestination(
  runner: CommandRunner,
  cases: readonly WaveEvidence[],
  tip: Judged,
  { plan, parted }: Destination,
  fresh?: boolean,
): Promise<void> {
  const { config } = tip.state.facts.plan;
  const isAccepted = (key: JudgingSetting) =>
    cases.some((one) => one.acceptedSettings?.includes(key) && hasSameSetting(one.config, config, key));
  const cure = (key: string) => `change ${key} in a pull request of its own, or land with --accept ${key}`;
  const add = ({ faults }: WaveEvidence, name: ConditionName, found: string[]) => {
    faults[name] = [...(faults[name] ?? []), ...found];
  };

  const protect = isAccepted("protect") ? [] : plan.config.protect.filter((glob) => parted.protect.includes(glob));
  for (const one of cases) {
    const touched = one.receipts.flatMap(({ card, files }) =>
      files.filter((path) => matchesAny(path, protect)).map((path) => ({ card, path })),
    );
    add(
      one,
      "in-scope",
      touched.map(({ card, path }) => `${card} changes ${path}, which the destination protects (${cure("protect")})`),
    );
  }

  const { test } = plan.config;
  const last = cases.at(-1);
  if (!last || !test || hasSameSetting(parted, config, "test") || isAccepted("test")) return;
  const failed = failedOf(await checkInCleanRoom(runner, tip.commit, [[test]], { fresh }));
  add(
    last,
    "green",
    failed.map(({ output }) => `the destination's test (${test}) failed: ${failureLine(output)} (${cure("test")})`),
  );
}

/** The same sentences for a wave that has yet to land, against the remote's copy of a publish branch. */
export async function unpublishedSettingChanges(project: Project): Promise<string[]> {
  const [[, commit] = []] = await upstreamsOf(project, false);
  const destination = commit && (await readDestination(project.repo, { tip: baseCommit(project), since: [commit] }));
  return destination ? settingChanges(destination.parted, project.plan.config) : [];
}
