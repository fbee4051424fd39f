// What forge's branches say: which cards have passed, and which of them are in staging.
import { readObjects } from "../git/cat-file.ts";
import { changesBetween, parseCommit } from "../git/objects.ts";
import type { Refs } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import type { ReceiptFile } from "../rules/generated/formats.ts";
import type { Passed } from "../rules/state/facts.ts";
import { objectCache } from "./cache.ts";
import { receiptPath } from "./layout.ts";

export const FORGE_REFS = [
  "refs/heads/forge/",
  "refs/forge/built/",
  "refs/remotes/*/forge/card/*",
  "refs/remotes/*/forge/wave-*",
];

/** forge's branches as `[name, commit]`, the team's before the local ones, which therefore win in a Map. */
function branchesIn(refs: Refs, remote: string, prefix: string): [string, string][] {
  return [`refs/remotes/${remote}/${prefix}`, `refs/heads/${prefix}`].flatMap((start) =>
    [...refs.keys()]
      .filter((ref) => ref.startsWith(start))
      .map((ref): [string, string] => [ref.slice(start.length), refs.get(ref) ?? ""]),
  );
}

/** A receipt counts only in the very commit that was made for it: one more commit on the branch was never checked. */
export async function readPassed(
  repo: Repo,
  refs: Refs,
  remote: string,
  landed: ReadonlyMap<string, string>,
): Promise<Passed[]> {
  const cache = objectCache(repo, "summary");
  const branches = branchesIn(refs, remote, "forge/card/")
    .filter(([card]) => !landed.has(card))
    .map(([card, commit]) => ({ card, commit, passed: cache.get<Passed | null>(`${commit} ${card}`) }));
  const unknown = branches.filter(({ passed }) => passed === undefined);
  if (unknown.length > 0) {
    const names = unknown.flatMap(({ card, commit }) => [commit, `${commit}:${receiptPath(card)}`]);
    const [objects, { parseEntry }] = await Promise.all([readObjects(repo, names), import("./parse.ts")]);
    unknown.forEach((branch, index) => {
      const { card, commit } = branch;
      const [head, blob] = objects.slice(2 * index, 2 * index + 2);
      const receipt =
        blob &&
        (parseEntry(receiptPath(card), { kind: "receipt", id: card }, blob.bytes).value as ReceiptFile | undefined);
      const counts = head && receipt?.card === card && parseCommit(head).parents.join() === receipt.parent;
      branch.passed = cache.set(`${commit} ${card}`, blob && counts ? { ...receipt, id: blob.oid, commit } : null);
    });
  }
  return branches.flatMap(({ passed }) => passed ?? []);
}

const stagingBranches = (refs: Refs, remote: string) =>
  branchesIn(refs, remote, "forge/wave-").flatMap(([wave, oid]): [number, string][] =>
    /^\d+$/.test(wave) ? [[Number(wave), oid]] : [],
  );

export const stagingTips = (refs: Refs, remote: string): Map<number, string> => new Map(stagingBranches(refs, remote));

/** The receipts that `tip` holds and `base` does not. */
export async function receiptsBeyond(repo: Repo, base: string, tip: string): Promise<string[]> {
  const cache = objectCache(repo, "summary");
  const read = async () =>
    (await changesBetween(repo, base, tip, [".forge/receipts"])).flatMap(({ status, oid }) =>
      status === "D" ? [] : [oid],
    );
  return cache.get<string[]>(`${base}..${tip}`) ?? cache.set(`${base}..${tip}`, await read());
}

/** Saves the next reader a look at a tip that forge has just made. */
export function noteReceiptsBeyond(repo: Repo, base: string, tip: string, receipts: readonly string[]): void {
  objectCache(repo, "summary").set(`${base}..${tip}`, receipts);
}

/** In a `team`, what a collector has staged counts beside what was staged here. */
export async function readStaged(
  repo: Repo,
  refs: Refs,
  remote: string,
  base: string | undefined,
  team: boolean,
): Promise<Map<number, Set<string>>> {
  const staged = new Map<number, Set<string>>();
  if (!base) return staged;
  for (const [wave, tip] of (team ? stagingBranches : stagingTips)(refs, remote))
    staged.set(wave, new Set([...(staged.get(wave) ?? []), ...(await receiptsBeyond(repo, base, tip))]));
  return staged;
}
