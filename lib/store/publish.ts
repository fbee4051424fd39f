import { git, type Place } from "../git/git.ts";
import { matchesAny } from "../rules/plan/scope.ts";

/** The configured branches, which may be globs, plus each remote's default branch as far as this clone knows it. */
export async function publishBranches(place: Place, configured: readonly string[]): Promise<string[]> {
  const defaults = await git(place, ["for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD"]);
  return [...configured, ...defaults.split("\n").filter(Boolean)];
}

export const isPublishBranch = async (place: Place, configured: readonly string[], branch: string): Promise<boolean> =>
  matchesAny(branch, await publishBranches(place, configured));
