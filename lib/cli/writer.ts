// The frame of a person's command that moves branches.
import { openRepo, type Repo } from "../git/repo.ts";
import { refuseForgeBranch } from "../preflight/preflight.ts";
import { refuseDuringRun } from "../project/lock.ts";
import type { Project } from "../project/project.ts";
import { readWorktrees } from "../project/worktree-notes.ts";
import { refuseInsideRun, withWriteLock } from "../write/base.ts";
import { sharedProjectHere } from "./here.ts";

/** A person who has run `forge start` is in the card's worktree, and means the checkout that it was made from. */
async function checkoutHere(): Promise<Repo> {
  const repo = await openRepo(process.cwd());
  const origin = readWorktrees(repo).find(({ root }) => root === repo.root)?.origin;
  if (origin) process.chdir(origin);
  return origin ? openRepo(origin) : repo;
}

/** The facts are read under the lock. A run owns the branches, so during one this refuses. */
export async function asWriter<Result>(name: string, work: (project: Project) => Promise<Result>): Promise<Result> {
  const repo = await checkoutHere();
  refuseInsideRun(repo, name);
  return withWriteLock(repo, async () => {
    refuseDuringRun(repo);
    const project = await sharedProjectHere();
    refuseForgeBranch(project);
    return work(project);
  });
}
