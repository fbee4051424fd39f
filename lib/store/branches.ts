// What forge's refs say: which cards have passed, and where staging is.
import { readObjects } from "../git/cat-file.ts";
import { changesBetween, listFiles, parseCommit } from "../git/objects.ts";
import type { Refs } from "../git/refs.ts";
import { branchRef } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import type { ReceiptFile } from "../rules/generated/formats.ts";
import type { Passed } from "../rules/state/facts.ts";
import { objectCache } from "./cache.ts";
import { builtRef, LANDED_REF, receiptPath, stagingBranch, UNRECORDED_MERGES } from "./layout.ts";

export const FORGE_REFS = [
  "refs/heads/forge/",
  "refs/forge/staging/",
  UNRECORDED_MERGES,
  LANDED_REF,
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

/** The commits of the card branches, here and on the remote, as `[card, commit]`. */
export const cardCommits = (refs: Refs, remote: string): [string, string][] => branchesIn(refs, remote, "forge/card/");

/** The commits of cards that have landed from this clone, and that base no longer holds. */
export async function readDisplaced(
  repo: Repo,
  refs: Refs,
  base: string | undefined,
  landed: ReadonlyMap<string, string>,
): Promise<[string, string][]> {
  const index = refs.get(LANDED_REF);
  if (!index) return [];
  const cache = objectCache(repo, "summary");
  const key = `displaced ${index} ${base}`;
  const read = async () => (await listFiles(repo, index)).filter(([card]) => !landed.has(card));
  return cache.get<[string, string][]>(key) ?? cache.set(key, await read());
}

/** A receipt counts only in the very commit that was made for it: one more commit on the branch was never checked. */
export async function readPassed(repo: Repo, commits: readonly [card: string, commit: string][]): Promise<Passed[]> {
  const cache = objectCache(repo, "summary");
  const branches = commits.map(([card, commit]) => ({
    card,
    commit,
    passed: cache.get<Passed | null>(`${commit} ${card}`),
  }));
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

/** By wave, the tip of each local staging branch. */
export function stagingTips(refs: Refs): Map<number, string> {
  const prefix = branchRef("forge/wave-");
  const tips = [...refs].filter(([ref]) => ref.startsWith(prefix) && /^\d+$/.test(ref.slice(prefix.length)));
  return new Map(tips.map(([ref, tip]) => [Number(ref.slice(prefix.length)), tip]));
}

/** The tip of a staging branch that someone other than forge has moved. */
export function foreignTip(refs: Refs, wave: number): string | undefined {
  const tip = refs.get(branchRef(stagingBranch(wave)));
  const built = refs.get(builtRef(wave)) ?? refs.get(`${UNRECORDED_MERGES}wave-${wave}`);
  return built && tip !== built ? tip : undefined;
}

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

/** The receipts whose merge only a staging tip shows: one from before merges were recorded, or one on the remote. */
export async function readUnrecordedMerges(repo: Repo, refs: Refs, remote: string, base: string): Promise<Set<string>> {
  const prefixes = [UNRECORDED_MERGES, `refs/remotes/${remote}/forge/wave-`];
  const receipts: string[] = [];
  for (const [ref, tip] of refs)
    if (prefixes.some((prefix) => ref.startsWith(prefix))) receipts.push(...(await receiptsBeyond(repo, base, tip)));
  return new Set(receipts);
}
