import { existsSync } from "node:fs";
import { readObjects } from "../git/cat-file.ts";
import { git } from "../git/git.ts";
import { codePatch } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import type { Project } from "../project/project.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { readWorktrees } from "../project/worktree-notes.ts";
import { LIMITS } from "../rules/limits.ts";
import { unique } from "../rules/lists.ts";
import { lastWork } from "../rules/state/history.ts";
import type { CardView } from "../rules/state/state.ts";
import { folderOf, receiptPath } from "../store/layout.ts";
import { treeOfWork } from "../worktrees/plan-changes.ts";

// Where a card's change can be read: in a commit, or in the worktree where it is being made.

export interface CardChange {
  /** There is none for work that is still under way. */
  commit?: string;
  /** There is none if this clone lacks the commit, as it may for a card that was parked elsewhere. */
  patch?: string;
}

const FEW_CARDS = 20;

/** By card, the newest commit that added its receipt. Oldest first. */
export async function landedCommits({ repo, base }: Project, ids: readonly string[]): Promise<Map<string, string>> {
  if (!base || ids.length === 0) return new Map();
  const paths = ids.length > FEW_CARDS ? [folderOf("receipt")] : ids.map(receiptPath);
  const filter = ["--topo-order", "--reverse", "--full-history", "--no-renames", "--diff-filter=A", "--root"];
  const log = await git(repo, [
    "log",
    "--format=%H",
    "--name-only",
    "--no-show-signature",
    ...filter,
    base,
    "--",
    ...paths,
  ]);
  const wanted = new Map(ids.map((id) => [receiptPath(id), id]));
  const commits = new Map<string, string>();
  let commit = "";
  for (const line of log.split("\n")) {
    const id = wanted.get(line);
    if (/^[0-9a-f]{40}$/.test(line)) commit = line;
    if (id === undefined) continue;
    commits.delete(id);
    commits.set(id, commit);
  }
  return commits;
}

/** By commit, its patch. One git does them all. */
async function patchesOf(repo: Repo, commits: readonly string[]): Promise<Map<string, string>> {
  const objects = await readObjects(repo, commits);
  const present = commits.filter((_, index) => objects[index]);
  if (present.length === 0) return new Map();
  const args = [
    "--no-literal-pathspecs",
    "diff-tree",
    "--stdin",
    "--always",
    "-p",
    "-M",
    "--no-ext-diff",
    "--no-textconv",
  ];
  const text = await git(repo, [...args, "--", ":(top,exclude).forge"], {
    input: `${present.join("\n")}\n`,
    maxBytes: LIMITS.shownDiffBytes,
  });
  const parts = `${text}\n`.split(/(?<=^|\n)([0-9a-f]{40})\n/);
  return new Map([
    ...present.map((commit) => [commit, ""] as const),
    ...parts.flatMap((part, index) => (index % 2 ? [[part, parts[index + 1] ?? ""] as const] : [])),
  ]);
}

async function workUnderWay(
  project: Project,
  { id, card, receipt }: CardView,
  worktrees: readonly Worktree[],
): Promise<string | undefined> {
  const { repo } = project;
  const worktree = worktrees.find((one) => one.card === id && (one.here || (one.ready && existsSync(one.root))));
  if (!worktree || receipt) return undefined;

  // The worktree may be closed at any moment.
  const tree = await treeOfWork(project, worktree, card).catch(() => undefined);
  return tree && codePatch(repo, worktree.start, tree);
}

/** By card, for those that have any work. */
export async function readChanges(project: Project, views: readonly CardView[]): Promise<Map<string, CardChange>> {
  const { repo } = project;
  const landed = await landedCommits(
    project,
    views.filter(({ state }) => state === "done").map(({ id }) => id),
  );
  const commitOf = ({ id, links }: CardView) => landed.get(id) ?? lastWork(links);
  const patches = await patchesOf(repo, unique(views.flatMap((view) => commitOf(view) ?? [])));
  const worktrees = readWorktrees(repo);
  const changes = new Map<string, CardChange>();
  for (const view of views) {
    const live = view.state === "done" ? undefined : await workUnderWay(project, view, worktrees);
    const commit = commitOf(view);
    if (live !== undefined) changes.set(view.id, { patch: live });
    else if (commit) changes.set(view.id, { commit, patch: patches.get(commit) });
  }
  return changes;
}
