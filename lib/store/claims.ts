// The cards that are another machine's for now. A claim is a ref on the team's remote, mirrored here.
import type { Passed, Worker } from "../rules/facts.ts";
import { oneLine } from "../rules/text.ts";
import { spoken, toMs } from "../rules/time.ts";
import { readObjects } from "../system/cat-file.ts";
import { git } from "../system/git.ts";
import { parseCommit } from "../system/objects.ts";
import { type Refs, readRefs } from "../system/refs.ts";
import type { Repo } from "../system/repo.ts";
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
    const stale = silentMs > toMs(staleAfter);
    const detail = `It is claimed by ${oneLine(message.split("\n")[0] ?? "")}${stale ? `, whose last known heartbeat was ${spoken(silentMs / 1000)} ago` : ""}.`;
    return [[ref.slice(CLAIM_MIRROR.length), { kind: stale ? "stale-claim" : "claim", detail }]];
  });
}

/** Cards that another machine passed on commits that base lacks. Staged here, they could fail for that alone. */
export async function readAhead(
  repo: Repo,
  remote: string,
  base: string,
  passed: readonly Passed[],
): Promise<[string, Worker][]> {
  const [own, prefix] = [`refs/remotes/${remote}/`, `refs/remotes/${remote}/${cardBranch("")}`];
  const lacking = await git(repo, [
    "rev-list",
    "--ignore-missing",
    "--parents",
    `${own}${repo.branch ?? "HEAD"}`,
    `${own}HEAD`,
    `^${base}`,
  ]);
  const rows = lacking
    .split("\n")
    .filter(Boolean)
    .map((row) => row.split(" "));
  const all = new Set(rows.map(([commit]) => commit));
  const oldest = rows.filter(([, ...parents]) => !parents.some((parent) => all.has(parent)));
  if (oldest.length === 0) return [];
  const tips = new Set((await readRefs(repo, [...oldest.map(([commit]) => `--contains=${commit}`), prefix])).values());
  const detail = `It has passed on newer commits of ${remote}. Pull to see it.`;
  return passed.flatMap(({ card, commit }): [string, Worker][] =>
    tips.has(commit) ? [[card, { kind: "ahead", detail }]] : [],
  );
}
