// Taking back what a move has done to the checkout, and nothing that the person has done. It is safe to repeat.

import { join } from "node:path";
import { listed } from "../rules/text.ts";
import { readAuthors, type Touched } from "./authorship.ts";
import { git, gitList, nulJoined } from "./git.ts";
import { draftIndex, installDraft } from "./locks.ts";
import { type Journal, noted, originalOf } from "./move-journal.ts";
import { changesBetween, type FileChange, parseChanges, RAW } from "./objects.ts";
import { duplicate, removeWithFolders, restore, statsOf } from "./originals.ts";
import { commitOf } from "./refs.ts";
import { localPath, type Repo } from "./repo.ts";
import { EMPTY_TREE } from "./trees.ts";

const byPath = (changes: readonly FileChange[]) => new Map(changes.map((change) => [change.path, change]));

/** Where the index differs from the commit. */
export async function stagedAgainst(checkout: Repo, commit: string): Promise<Map<string, FileChange>> {
  return byPath(parseChanges(await gitList(checkout, ["diff-index", "--cached", ...RAW, commit, "--"])));
}

async function touchedBy(checkout: Repo, { from, to, paths = [] }: Journal): Promise<Touched[]> {
  const changes = byPath(await changesBetween(checkout, from, to));
  return paths.flatMap((path, position) => {
    const change = changes.get(path);
    return change ? { ...change, original: originalOf(checkout, position) } : [];
  });
}

async function unstage(checkout: Repo, from: string, paths: readonly string[]): Promise<void> {
  if (paths.length === 0) return;
  // Unlike update-index, reset knows which paths a sparse checkout leaves out.
  const args = ["reset", "--quiet", "--no-refresh", "--pathspec-from-file=-", "--pathspec-file-nul", from];
  await git(checkout, args, { input: nulJoined(paths), env: draftIndex(checkout), ...noted(checkout) });
  installDraft(checkout);
}

function setAside({ root }: Repo, path: string, folder: string): void {
  let target = join(folder, path);
  while (statsOf(target)) target += "~";
  duplicate(join(root, path), target);
}

/**
 * The caller has the index's lock. If git `hasJustFailed`, a file that is cut short is its work. Later, the person may
 * have deleted its last lines. Returns what the person has to know.
 */
export async function takeMoveBack(repo: Repo, journal: Journal, hasJustFailed: boolean): Promise<string[]> {
  // A git that Ctrl-C has ended would seem to answer that there is no such commit or file.
  const checkout = { ...repo, unattended: true };
  const { from, to } = journal;
  const touched = await touchedBy(checkout, journal);
  const head = (await commitOf(checkout, "HEAD")) ?? EMPTY_TREE;
  const committed = byPath(await changesBetween(checkout, from, head));
  const staged = await stagedAgainst(checkout, from);
  const isTheirsInGit = ({ path, oid }: Touched) => {
    const entry = staged.get(path);
    return committed.has(path) || (entry !== undefined && entry.status !== "D" && entry.oid !== oid);
  };
  const open = touched.filter((change) => !isTheirsInGit(change));
  const authors = await readAuthors(checkout, open);
  const left = touched.filter((change) => isTheirsInGit(change) || authors.get(change) === "person");
  const written = open.filter((change) => !["person", "untouched"].includes(authors.get(change) ?? ""));

  // The index goes back first. While it holds the whole move, the next command would finish that without its files.
  const toUnstage = open.map(({ path }) => path).filter((path) => staged.has(path));
  await unstage(checkout, from, toUnstage);

  const aside = localPath(checkout, "kept", to.slice(0, 12));
  for (const change of written) {
    const author = authors.get(change);
    if (author === "unknown" || (author === "cut" && !hasJustFailed)) setAside(checkout, change.path, aside);
    removeWithFolders(checkout.root, change.path);
  }
  for (const change of written) if (!restore(change.original, checkout.root, change.path)) left.push(change);

  const notes: string[] = [];
  if (left.length > 0)
    notes.push(`Your changes to ${listed(left.map(({ path }) => path))} stay, and may hold part of the move.`);
  if (touched.some(({ path, oid }) => committed.get(path)?.oid === oid))
    notes.push(
      `Some of the move has been committed since. To see what it still lacks: git diff HEAD ${to.slice(0, 12)}`,
    );
  if (statsOf(aside)) notes.push(`Files that may be yours, or only half written, are kept in ${aside}.`);
  return notes;
}
