// The person's changes to the plan and the code, which are in their checkout and in no commit yet.

import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { LINTERS } from "../ecosystems/all.ts";
import { makeCommit, readCommits, scratchCommit } from "../git/commits.ts";
import { changesBetween, codeChanges, isRecordPath } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import { dirtyFiles } from "../git/status.ts";
import type { Project } from "../project/project.ts";
import { baseCommit } from "../project/project.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { count } from "../rules/amounts.ts";
import { unique } from "../rules/lists.ts";
import type { Card } from "../rules/state/facts.ts";
import { listed } from "../rules/text.ts";
import { refuseLeaksInPlan } from "../secrets/in-changes.ts";
import { IMPORTED, isLitter, isRecord, locate } from "../store/layout.ts";
import { treeFromCheckout, treeOfWorktree } from "./snapshot.ts";

export interface PlanCommit {
  commit: string;
  paths: string[];
}

/** What people write, and what init puts beside it. Never a record. */
function isPlanFile(path: string): boolean {
  const located = locate(path);
  if (located) return !isRecord(located.kind);
  if (path === ".forge/.gitattributes" || path === IMPORTED) return true;
  if (LINTERS.some(({ skip }) => skip.kind === "own-file" && skip.file === path)) return true;
  return /^\.forge\/(charters|schemas|hooks)\//.test(path) && !isLitter(basename(path));
}

export async function changedPlanFiles(repo: Repo): Promise<string[]> {
  const dirty = await dirtyFiles(repo, { paths: [".forge"] });
  return unique(dirty.map(({ path }) => path).filter(isPlanFile));
}

/** Base plus the plan as the checkout has it. No branch moves. A `scratch` commit is only for looking at. */
export async function planCommit(project: Project, scratch = false): Promise<PlanCommit> {
  const { repo } = project;
  const base = baseCommit(project);
  const paths = await changedPlanFiles(repo);
  if (paths.length === 0) return { commit: base, paths };
  if (!scratch) await refuseLeaksInPlan(repo, project.plan.config, base, paths);
  const tree = await treeFromCheckout(repo, base, paths);
  if (tree === (await readCommits(repo, base))[0]?.tree) return { commit: base, paths: [] };
  const commit = await (scratch ? scratchCommit : makeCommit)(repo, tree, [base], "chore(forge): update the plan");
  return { commit, paths };
}

export function planNote({ root }: Repo, paths: readonly string[]): string {
  const names = paths.map(
    (path) => `${path.slice(".forge/".length)}${existsSync(join(root, path)) ? "" : " (deleted)"}`,
  );
  return `Committed ${count(paths.length, "plan file")}: ${listed(names, 5)}`;
}

/** `start` plus the code that the person has committed or changed in their checkout since, but for `theirs`. */
export async function treeOfCheckout(project: Project, start: string, theirs: readonly string[]): Promise<string> {
  const { repo } = project;
  const committed = codeChanges(await changesBetween(repo, start, baseCommit(project)));
  const dirty = (await dirtyFiles(repo)).filter(({ path }) => !isRecordPath(path) && !theirs.includes(path));
  return treeFromCheckout(
    repo,
    start,
    [...committed, ...dirty].map(({ path }) => path),
  );
}

/** The work on a card as it stands, in its worktree or in the person's own checkout. */
export function treeOfWork(project: Project, worktree: Worktree, card: Card): Promise<string> {
  const { here, start } = worktree;
  return here ? treeOfCheckout(project, start, here.theirs) : treeOfWorktree(project.repo, worktree, card.allow);
}
