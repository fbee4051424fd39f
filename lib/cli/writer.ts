// The frame of a person's command that moves branches.
import { refuseForgeBranch } from "../dispatch/prepare.ts";
import { openRepo, type Repo } from "../system/repo.ts";
import { refuseInsideRun, withWriteLock } from "../workspace/base.ts";
import { readBenches } from "../workspace/bench.ts";
import { refuseDuringRun } from "../workspace/lock.ts";
import type { World } from "../workspace/world.ts";
import { sharedWorldHere } from "./here.ts";

/** A person who has run `forge start` is in the card's worktree, and means the checkout that it was made from. */
async function checkoutHere(): Promise<Repo> {
  const repo = await openRepo(process.cwd());
  const origin = readBenches(repo).find(({ root }) => root === repo.root)?.origin;
  if (origin) process.chdir(origin);
  return origin ? openRepo(origin) : repo;
}

/** The facts are read under the lock. A run owns the branches, so during one this refuses. */
export async function asWriter<Result>(name: string, work: (world: World) => Promise<Result>): Promise<Result> {
  const repo = await checkoutHere();
  refuseInsideRun(repo, name);
  return withWriteLock(repo, async () => {
    refuseDuringRun(repo);
    const world = await sharedWorldHere();
    refuseForgeBranch(world);
    return work(world);
  });
}
