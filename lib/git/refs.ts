import { git, gitBytes, type Place, tryGit } from "./git.ts";

export type Refs = Map<string, string>;

export const branchRef = (name: string): string => `refs/heads/${name}`;

/** Each id is decoded by itself. As a slice of one string, an id that a run keeps would keep the whole listing alive. */
export async function readRefs(place: Place, patterns: readonly string[]): Promise<Refs> {
  const refs: Refs = new Map();
  if (patterns.length === 0) return refs;
  const rows = await gitBytes(place, ["for-each-ref", "--format=%(objectname)%(refname)", ...patterns]);
  for (let at = 0, end = rows.indexOf(10); end >= 0; at = end + 1, end = rows.indexOf(10, at))
    refs.set(rows.toString("utf8", at + 40, end), rows.toString("latin1", at, at + 40));
  return refs;
}

export async function commitOf(place: Place, revision: string): Promise<string | undefined> {
  const { ok, text } = await tryGit(place, [
    "rev-parse",
    "--verify",
    "--quiet",
    "--end-of-options",
    `${revision}^{commit}`,
  ]);
  return ok ? text.trim() : undefined;
}

export async function isAncestor(place: Place, older: string, newer: string): Promise<boolean> {
  return older === newer || (await tryGit(place, ["merge-base", "--is-ancestor", older, newer])).ok;
}

/** Where the two histories parted. There is none if they share nothing. */
export async function mergeBase(place: Place, one: string, other: string): Promise<string | undefined> {
  return (await tryGit(place, ["merge-base", "--end-of-options", one, other])).text.trim() || undefined;
}

/** Sets each ref, or deletes it for `null`, all or none. */
export async function setRefs(place: Place, updates: Record<string, string | null>): Promise<void> {
  const input = Object.entries(updates).map(([ref, oid]) => (oid ? `update ${ref} ${oid}\n` : `delete ${ref}\n`));
  if (input.length > 0) await git(place, ["update-ref", "-m", "forge", "--stdin"], { input: input.join("") });
}
