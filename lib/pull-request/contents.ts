// What a pull request brings: the runs and the cards that its target lacks.

import { changesBetween } from "../git/objects.ts";
import { mergeBase } from "../git/refs.ts";
import { baseCommit, type Project } from "../project/project.ts";
import { readRuns } from "../project/runs.ts";
import type { RunFile } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import { refuse } from "../rules/refusal.ts";
import { locate } from "../store/layout.ts";

export interface Contents {
  runs: RunFile[];
  cards: string[];
  /** It holds nothing, or only the record of a run that found nothing to do. */
  isEmpty: boolean;
}

/** `target` is the name of a remote's branch. */
export async function readContents(project: Project, target: string): Promise<Contents> {
  const { repo, state } = project;
  const base = baseCommit(project);
  const parted = await mergeBase(repo, `refs/remotes/${target}`, base);
  if (!parted)
    refuse(`This branch has no history in common with ${target}.`, "In a shallow clone: git fetch --unshallow");
  // What a squash has brought to the target differs from where the two parted, but not from its tip.
  const differing = new Set((await changesBetween(repo, `refs/remotes/${target}`, base)).map(({ path }) => path));
  const changes = (await changesBetween(repo, parted, base)).filter(({ path }) => differing.has(path));
  const located = changes.map(({ path }) => (path.startsWith(".forge/") ? locate(path) : undefined));
  const idsOf = (kind: string) => located.flatMap((file) => (file?.kind === kind ? file.id : []));
  const runIds = new Set(idsOf("run"));
  const runs = (await readRuns(project)).filter(({ run }) => runIds.has(run));
  const landed = new Set(idsOf("receipt"));
  const worked = runs
    .flatMap(({ cards }) => cards.map(({ id }) => id))
    .filter((id) => !state.facts.records.landed.has(id));
  return {
    runs,
    cards: unique([...landed, ...worked]),
    isEmpty: worked.length === 0 && located.every((file) => file?.kind === "run"),
  };
}
