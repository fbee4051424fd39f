// The cards that are another machine's for now. A claim is a ref on the team's remote, mirrored here.
import { readObjects } from "../git/cat-file.ts";
import { git } from "../git/git.ts";
import { parseCommit } from "../git/objects.ts";
import { type Refs, readRefs } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import type { Passed, Worker } from "../rules/state/facts.ts";
import { oneLine } from "../rules/text.ts";
import { toMs } from "../rules/time.ts";
import { cardBranch } from "./layout.ts";

export const CLAIMS = "refs/forge/claims/";
export const CLAIM_MIRROR = "refs/forge/team/claims/";

/** The claim commit's message names its owner, and its date is the last heartbeat. */
export async function readClaims(repo: Repo, refs: Refs, staleAfter: string): Promise<[string, Worker][]> {
  const claims = [...refs].filter(([ref]) => ref.startsWith(CLAIM_MIRROR));
  const commits = await readObjects(
    repo,
    claims.map(([, oid]) => oid),
  );
  return claims.flatMap(([ref], index): [string, Worker][] => {
    const object = commits[index];
    if (!object) return [];
    const { message, author } = parseCommit(object);
    const silentMs = Date.now() - Number.parseInt(author.GIT_AUTHOR_DATE, 10) * 1000;
    const kind = silentMs > toMs(staleAfter) ? "stale-claim" : "claim";
    const owner = oneLine(message.split("\n")[0] ?? "");
    return [[ref.slice(CLAIM_MIRROR.length), { kind, owner, silentMs }]];
  });
}

/** The oldest of the commits that `ref` has and `base` lacks. */
async function firstLacking(repo: Repo, ref: string, base: string): Promise<string[]> {
  const listing = await git(repo, ["rev-list", "--ignore-missing", "--parents", ref, `^${base}`]);
  const rows = listing ? listing.split("\n").map((row) => row.split(" ")) : [];
  const all = new Set(rows.map(([commit]) => commit));
  return rows.flatMap(([commit = "", ...parents]) => (parents.some((parent) => all.has(parent)) ? [] : commit));
}

/** Cards that another machine passed on commits that base lacks. Staged here, they could fail for that alone. */
export async function readAhead(
  repo: Repo,
  remote: string,
  base: string,
  passed: readonly Passed[],
): Promise<[string, Worker][]> {
  const found: [string, Worker][] = [];
  const own = `refs/remotes/${remote}/`;
  for (const branch of ["HEAD", repo.branch ?? []].flat()) {
    const filters = (await firstLacking(repo, `${own}${branch}`, base)).map((commit) => `--contains=${commit}`);
    if (filters.length === 0) continue;
    const tips = new Set((await readRefs(repo, [...filters, `${own}${cardBranch("")}`])).values());
    const worker: Worker = { kind: "ahead", remote, branch };
    for (const { card, commit } of passed) if (tips.has(commit)) found.push([card, worker]);
  }
  return found;
}
