// Where a branch is checked out, and what the person is in the middle of there.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { namesIn, readText, realPath } from "../os/files.ts";
import { git } from "./git.ts";
import { headRefIn } from "./ref-storage.ts";
import { branchRef } from "./refs.ts";
import { openRepo, type Repo } from "./repo.ts";

const OPERATIONS = { MERGE_HEAD: "merge", CHERRY_PICK_HEAD: "cherry-pick", REVERT_HEAD: "revert" };

const gitDirsOf = ({ common }: Repo) => [
  common,
  ...namesIn(join(common, "worktrees")).map((name) => join(common, "worktrees", name)),
];

export const isCheckedOut = (repo: Repo, branch: string): boolean =>
  gitDirsOf(repo).some((gitDir) => headRefIn(repo, gitDir) === branchRef(branch));

export function operationOn(repo: Repo, branch: string): string | undefined {
  for (const gitDir of gitDirsOf(repo)) {
    const holds = (file: string, text: string) => readText(join(gitDir, file))?.trim() === text;
    if (holds("rebase-merge/head-name", branchRef(branch)) || holds("rebase-apply/head-name", branchRef(branch)))
      return "rebase";
    if (holds("BISECT_START", branch)) return "bisect";
    if (headRefIn(repo, gitDir) !== branchRef(branch)) continue;
    const open = Object.entries(OPERATIONS).find(([file]) => existsSync(join(gitDir, file)));
    if (open) return open[1];
  }
  return undefined;
}

export const isMidOperation = ({ gitDir }: Repo): boolean =>
  [...Object.keys(OPERATIONS), "rebase-merge", "rebase-apply"].some((file) => existsSync(join(gitDir, file)));

/** There is none if the folder is gone, or belongs to another repository by now. */
export async function checkoutAt(repo: Repo, root: string): Promise<Repo | undefined> {
  if (root === repo.root) return repo;
  if (!existsSync(join(root, ".git"))) return undefined;
  const other = await openRepo(root);
  return realPath(other.common) === realPath(repo.common) ? { ...repo, ...other } : undefined;
}

export async function checkoutOf(repo: Repo, branch: string): Promise<Repo | undefined> {
  if (headRefIn(repo, repo.gitDir) === branchRef(branch)) return repo;
  const root = await git(repo, ["for-each-ref", "--format=%(worktreepath)", branchRef(branch)]);
  return root ? checkoutAt(repo, root) : undefined;
}
