// Which of a push's refs are guarded, and from where their commits are new.
import { tryGit } from "../git/git.ts";
import { readRefs } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { completePlan } from "../project/project.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import { readCommittedPlan } from "../store/committed.ts";
import { publishBranches } from "../store/publish.ts";
import { readWorkingPlan } from "../store/working-plan.ts";
import type { Range } from "./history.ts";

/** What the checkout or either side of the push says: a branch cannot take itself off the list. */
async function publishFor(repo: Repo, { tip, since }: Range): Promise<string[]> {
  const reads = await Promise.all([
    readWorkingPlan(repo),
    ...[tip, ...since].map((commit) => readCommittedPlan(repo, commit)),
  ]);
  const known = reads.filter(({ plan }) => plan.config);
  const plans = await Promise.all((known.length > 0 ? known : reads).map(completePlan));
  return publishBranches(
    repo,
    plans.flatMap(({ config }) => config.publish),
  );
}

/** A clone that was not made by `git clone` has no note of the remote's default branch. */
async function isDefaultBranch(repo: Repo, remote: string, ref: string): Promise<boolean> {
  if ((await readRefs(repo, [`refs/remotes/${remote}/HEAD`])).size > 0) return false;
  const { text } = await tryGit(repo, ["ls-remote", "--symref", "--end-of-options", remote, "HEAD"], {
    timeoutMs: 5000,
  });
  return text.includes(`ref: ${ref}\tHEAD`);
}

/**
 * The range to verify for a pushed ref, or nothing if the ref is not guarded. `range.since` is empty for a tag, a new
 * branch, or a remote commit that is unknown here; then the remote's publish branches stand in.
 */
export async function guardedRange(repo: Repo, remote: string, ref: string, range: Range): Promise<Range | undefined> {
  const publish = await publishFor(repo, range);
  const branch = /^refs\/heads\/(.*)/.exec(ref)?.[1];
  const guarded =
    ref.startsWith("refs/tags/") ||
    (branch && (matchesAny(branch, publish) || (await isDefaultBranch(repo, remote, ref))));
  if (!guarded) return undefined;
  if (range.since.length > 0) return range;
  const prefix = `refs/remotes/${remote}/`;
  const tracked = [...(await readRefs(repo, [prefix]))].filter(([name]) =>
    matchesAny(name.slice(prefix.length), publish),
  );
  return { ...range, since: tracked.map(([, oid]) => oid) };
}
