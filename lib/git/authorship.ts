// Telling the files that an interrupted git wrote from those that the person has written since.

import { readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { readObjects } from "./cat-file.ts";
import { tryGit } from "./git.ts";
import { type FileChange, GITLINK } from "./objects.ts";
import { statsInside, statsOf } from "./originals.ts";
import type { Repo } from "./repo.ts";

export interface Touched extends FileChange {
  /** Where the file that was there before the move is kept, if there was one. */
  original: string;
}

/**
 * `untouched`: it is still the original. `git`: it is gone, or holds nothing that a commit does not.
 * `cut`: it is the beginning of what git would write. `unknown`: only a filter could tell, and that fails.
 */
export type Author = "untouched" | "git" | "cut" | "unknown" | "person";

/** The filter that is asked may be the very one that hung. */
const FILTER_TIMEOUT_MS = 10_000;

const bytesOf = (file: string) => (statsOf(file)?.isSymbolicLink() ? readlinkSync(file, "buffer") : readFileSync(file));

function compare(found: Buffer, whole: Buffer): Author | undefined {
  if (found.length === 0 || found.equals(whole)) return "git";
  return found.equals(whole.subarray(0, found.length)) ? "cut" : undefined;
}

async function authorWithoutFilters(checkout: Repo, change: Touched): Promise<Author | undefined> {
  const present = statsInside(checkout.root, change.path);
  if (!present || present.isDirectory()) return "git";
  const kept = statsOf(change.original);
  if (kept?.ino === present.ino && kept.dev === present.dev) return "untouched";
  if (!present.isFile() && !present.isSymbolicLink()) return "person";
  const found = bytesOf(join(checkout.root, change.path));
  if (kept && !kept.isDirectory() && found.equals(bytesOf(change.original))) return "git";
  if (change.status === "D" || change.mode === GITLINK) return "person";
  const [blob] = await readObjects(checkout, [change.oid]);
  const author = blob && compare(found, blob.bytes);
  // git makes a link in one step, and through no filter.
  return present.isSymbolicLink() && author !== "git" ? "person" : author;
}

/** The blob that each file would be committed as. The list ends where a filter fails. */
async function cleanedOids(checkout: Repo, changes: readonly Touched[]): Promise<string[]> {
  if (changes.length === 0) return [];
  const input = changes.map(({ path }) => `${JSON.stringify(path)}\n`).join("");
  const { text } = await tryGit(checkout, ["hash-object", "--stdin-paths"], { input, timeoutMs: FILTER_TIMEOUT_MS });
  return text.split("\n").filter(Boolean);
}

async function authorWithFilters(checkout: Repo, { path, oid }: Touched, cleaned?: string): Promise<Author> {
  if (cleaned === oid) return "git";
  const args = ["cat-file", "--filters", `--path=${path}`, oid];
  const smudged = await tryGit(checkout, args, { timeoutMs: FILTER_TIMEOUT_MS });
  if (!smudged.ok) return cleaned ? "person" : "unknown";
  return compare(bytesOf(join(checkout.root, path)), smudged.bytes) ?? "person";
}

export async function readAuthors(checkout: Repo, changes: readonly Touched[]): Promise<Map<Touched, Author>> {
  const authors = new Map<Touched, Author>();
  for (const change of changes) {
    const author = await authorWithoutFilters(checkout, change);
    if (author) authors.set(change, author);
  }
  const open = changes.filter((change) => !authors.has(change));
  const cleaned = await cleanedOids(checkout, open);
  for (const [position, change] of open.entries())
    authors.set(change, await authorWithFilters(checkout, change, cleaned[position]));
  return authors;
}
