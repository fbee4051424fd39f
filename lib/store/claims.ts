// A claim says that some machine is working on a card. It is a ref on the team's remote, mirrored here.
import type { Worker } from "../rules/facts.ts";
import { oneLine } from "../rules/text.ts";
import { spoken, toMs } from "../rules/time.ts";
import { readObjects } from "../system/cat-file.ts";
import { parseCommit } from "../system/objects.ts";
import type { Refs } from "../system/refs.ts";
import type { Repo } from "../system/repo.ts";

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
