import { git, type Place, tryGit } from "./git.ts";

export type Refs = Map<string, string>;

export const branchRef = (name: string): string => `refs/heads/${name}`;

export async function readRefs(place: Place, patterns: readonly string[]): Promise<Refs> {
  const lines = await git(place, ["for-each-ref", "--format=%(objectname)%(refname)", ...patterns]);
  return new Map(
    lines
      .split("\n")
      .filter(Boolean)
      .map((line) => [line.slice(40), line.slice(0, 40)]),
  );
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

/** Sets each ref, or deletes it for `null`, all or none. */
export async function setRefs(place: Place, updates: Record<string, string | null>): Promise<void> {
  const input = Object.entries(updates).map(([ref, oid]) => (oid ? `update ${ref} ${oid}\n` : `delete ${ref}\n`));
  if (input.length > 0) await git(place, ["update-ref", "-m", "forge", "--stdin"], { input: input.join("") });
}
