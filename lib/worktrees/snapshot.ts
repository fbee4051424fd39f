// Turning what is in a worktree into a tree, and back.

import { cpSync, existsSync, lstatSync, mkdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { git, gitList, nulJoined, type Place, tryGit } from "../git/git.ts";
import { filesInTheWay } from "../git/move-branch.ts";
import { changesBetween, type FileChange } from "../git/objects.ts";
import { localPath, type Repo } from "../git/repo.ts";
import { type Dirty, dirtyFiles } from "../git/status.ts";
import type { Edit } from "../git/trees.ts";
import { editTree } from "../git/trees.ts";
import { peek, readJson, readText, unlessMissing, writeWhole } from "../os/files.ts";
import { removeFolders } from "../os/remove.ts";
import { noteFile, type Worktree } from "../project/worktree-notes.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import { listed } from "../rules/text.ts";
import { randomCode } from "../store/records.ts";
import { signatureOf } from "./inventory.ts";
import { convertedFiles, isPresent, reallyChanged } from "./real-changes.ts";

export const placeOf = (repo: Repo, { root }: Worktree) =>
  ({ root, unattended: repo.unattended, pinned: join(repo.common, "worktrees", basename(root)) }) satisfies Place;

function signatureAt(worktree: Worktree, path: string): string {
  const stats = unlessMissing(() => lstatSync(join(worktree.root, path)));
  return stats ? signatureOf(stats) : "";
}

/** What `copy` and `setup` left in the worktree, by path. `null` marks a copied file, which no snapshot ever takes. */
type Leftovers = Map<string, string | null>;

export const leftoversFile = (repo: Repo, { root }: Worktree): string => noteFile(repo, basename(root), "left");

const readLeftovers = (repo: Repo, worktree: Worktree): Leftovers =>
  new Map(readJson<[string, string | null][]>(leftoversFile(repo, worktree)));

export const forgetLeftovers = (repo: Repo, worktree: Worktree): void =>
  rmSync(leftoversFile(repo, worktree), { force: true });

export async function noteLeftovers(repo: Repo, worktree: Worktree, copied: readonly string[]): Promise<void> {
  const dirty = await dirtyFiles(placeOf(repo, worktree), { refresh: true });
  const rows = [
    ...dirty.filter(({ unstaged }) => unstaged).map(({ path }) => [path, signatureAt(worktree, path)]),
    ...copied.map((path) => [path, null]),
  ];
  writeWhole(leftoversFile(repo, worktree), JSON.stringify(rows));
}

/** A leftover becomes the card's own only when it changes again, and is either tracked or among the card's paths. */
function withoutLeftovers(repo: Repo, worktree: Worktree, dirty: Dirty[], allow: readonly string[]): Dirty[] {
  const leftovers = readLeftovers(repo, worktree);
  return dirty.filter(({ path, untracked }) => {
    const left = leftovers.get(path);
    if (left === undefined) return true;
    return left !== null && left !== signatureAt(worktree, path) && (!untracked || matchesAny(path, allow));
  });
}

/** A scaffolder's `git init` hides a folder's files from git. Unless it is a submodule, they count like any others. */
async function filesAt(place: Place, path: string): Promise<string[]> {
  const root = join(place.root, path);
  if (
    !existsSync(join(root, ".git")) ||
    lstatSync(root).isSymbolicLink() ||
    readText(join(place.root, ".gitmodules"))?.includes(path)
  )
    return [path];
  const listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const files = await gitList({ root, pinned: join(root, ".git") }, listing);
  return files.map((file) => join(path, file)).filter((file) => isPresent(place.root, file));
}

async function addToIndex(place: Place, paths: readonly string[], env?: NodeJS.ProcessEnv): Promise<void> {
  const update = (flags: string[], some: readonly string[]) =>
    some.length > 0 && git(place, ["update-index", ...flags, "-z", "--stdin"], { input: nulJoined(some), env });
  const present = new Set(paths.filter((path) => isPresent(place.root, path)));
  await update(
    ["--force-remove"],
    paths.filter((path) => !present.has(path)),
  );
  await update(
    ["--add", "--remove", "--replace"],
    (await Promise.all([...present].map((path) => filesAt(place, path)))).flat(),
  );
}

async function treeWith(place: Place, paths: readonly string[]): Promise<string> {
  await addToIndex(place, paths);
  return git(place, ["write-tree"]);
}

/** Stages all that differs from the worktree's start, whatever the agent itself staged or committed. Returns the tree. */
export async function stageWork(repo: Repo, worktree: Worktree, allow: readonly string[]): Promise<string> {
  const place = placeOf(repo, worktree);
  // The agent and its children have ended, so a lock here is that of a git which died.
  peek(() => rmSync(join(place.pinned, "index.lock")));
  if (readText(join(place.pinned, "HEAD"))?.trim() !== worktree.start)
    await git(place, ["update-ref", "--no-deref", "HEAD", worktree.start]);
  await git(place, ["read-tree", "--reset", worktree.start]);
  const dirty = withoutLeftovers(repo, worktree, await dirtyFiles(place), allow);
  return treeWith(place, await reallyChanged(place, worktree.start, dirty));
}

/** Stages these paths as they are in the worktree. Returns the tree. */
export const stagePaths = (repo: Repo, worktree: Worktree, paths: readonly string[]): Promise<string> =>
  treeWith(placeOf(repo, worktree), paths);

async function unstagedFiles(repo: Repo, worktree: Worktree): Promise<Dirty[]> {
  const dirty = await dirtyFiles(placeOf(repo, worktree), { refresh: true });
  return withoutLeftovers(
    repo,
    worktree,
    dirty.filter(({ unstaged }) => unstaged),
    [],
  );
}

const writeFromIndex = (place: Place, paths: readonly string[]) =>
  git(place, ["checkout-index", "--force", "-u", "-z", "--stdin"], { input: nulJoined(paths) });

/** Makes the tracked files equal to the index again. Returns those that were `changed`, and the new ones that were `added`. */
export async function restoreTracked(repo: Repo, worktree: Worktree): Promise<{ changed: string[]; added: string[] }> {
  const dirty = await unstagedFiles(repo, worktree);
  const added = dirty.filter(({ untracked }) => untracked).map(({ path }) => path);
  const tracked = dirty.filter(({ untracked }) => !untracked).map(({ path }) => path);
  if (tracked.length === 0) return { changed: [], added };
  await writeFromIndex(placeOf(repo, worktree), tracked);
  // A file whose line endings git would normalise looks changed even straight after a checkout.
  const stillDirty = new Set((await unstagedFiles(repo, worktree)).map(({ path }) => path));
  return { changed: tracked.filter((path) => !stillDirty.has(path)), added };
}

/** `tree` with those of the worktree's edits to tracked files that count, if there are any. */
export async function treeWithEdits(
  repo: Repo,
  worktree: Worktree,
  tree: string,
  counts: (path: string) => boolean,
): Promise<string | undefined> {
  const place = placeOf(repo, worktree);
  const dirty = (await unstagedFiles(repo, worktree)).filter(({ path, untracked }) => !untracked && counts(path));
  const paths = await reallyChanged(place, tree, dirty);
  return paths.length > 0
    ? treeFromCheckout(repo, tree, paths, { ...repo, ...place, gitDir: place.pinned })
    : undefined;
}

/**
 * git may change a file as it stages it, for instance in its line endings. The checks are to see what a checkout of the
 * commit gives, so such a file is written again from the index.
 */
export async function showAsCommitted(repo: Repo, worktree: Worktree, changes: readonly FileChange[]): Promise<void> {
  const place = placeOf(repo, worktree);
  const files = changes.filter(({ status, mode }) => status !== "D" && mode.startsWith("100"));
  const paths = await convertedFiles(
    place,
    files.map(({ path }) => path),
  );
  if (paths.length === 0) return;
  await removeFolders(...paths.map((path) => join(worktree.root, path)));
  await writeFromIndex(place, paths);
}

/** Makes the worktree equal to its index again. Ignored files and leftovers stay. */
export async function discardUnstaged(repo: Repo, worktree: Worktree): Promise<void> {
  const { added } = await restoreTracked(repo, worktree);
  await removeFolders(...added.map((path) => join(worktree.root, path)));
}

/** Puts `tree` in the worktree and its index. */
export async function showTree(repo: Repo, worktree: Worktree, tree: string): Promise<void> {
  await discardUnstaged(repo, worktree);
  await git(placeOf(repo, worktree), ["read-tree", "--reset", "-u", tree]);
}

/** Works on a copy of the index that holds `tree`, so that what a person has staged is never touched. */
async function withSpareIndex<Result>(
  repo: Repo,
  tree: string,
  use: (env: NodeJS.ProcessEnv) => Promise<Result>,
): Promise<Result> {
  const index = localPath(repo, `index-${randomCode()}`);
  const env = { GIT_INDEX_FILE: index };
  try {
    // The copy brings the times of unchanged files with it, and a sparse checkout's marks.
    unlessMissing(() => cpSync(join(repo.gitDir, "index"), index, { preserveTimestamps: true }));
    await git(repo, ["read-tree", "--reset", tree], { env });
    return await use(env);
  } finally {
    rmSync(index, { force: true });
  }
}

/** More paths than this do not go on a command line. */
const FEW_PATHS = 200;

/** `commit`'s tree with these paths as they are in the user's checkout, or in another `checkout` of the repository. */
export async function treeFromCheckout(
  repo: Repo,
  commit: string,
  paths: readonly string[],
  checkout = repo,
): Promise<string> {
  if (paths.length === 0) return editTree(repo, commit, []);
  mkdirSync(localPath(checkout), { recursive: true });
  if (paths.length > FEW_PATHS)
    return withSpareIndex(checkout, commit, async (env) => {
      await addToIndex(checkout, paths, env);
      return git(checkout, ["write-tree"], { env });
    });
  // An index of just these paths is enough, and in a large repository it is far quicker than a whole one.
  const env = { GIT_INDEX_FILE: localPath(checkout, `index-${randomCode()}`) };
  try {
    const before = await gitList(checkout, ["ls-tree", "-r", "-z", "--full-tree", commit, "--", ...paths]);
    await git(checkout, ["update-index", "-z", "--index-info"], { input: nulJoined(before), env });
    await addToIndex(checkout, paths, env);
    const after = await gitList(checkout, ["ls-files", "-z", "--stage"], { env });
    const pathOf = (row: string) => row.slice(row.indexOf("\t") + 1);
    const edits = new Map<string, Edit>(before.map((row) => [pathOf(row), null]));
    for (const row of after) edits.set(pathOf(row), { mode: row.slice(0, 6), oid: row.slice(7, 47) });
    return await editTree(repo, commit, edits);
  } finally {
    rmSync(env.GIT_INDEX_FILE, { force: true });
  }
}

/** What `stageWork` would give, without touching a worktree in which a person or an agent may still be at work. */
export async function treeOfWorktree(repo: Repo, worktree: Worktree, allow: readonly string[]): Promise<string> {
  const place = placeOf(repo, worktree);
  const [committed, dirty] = await Promise.all([changesBetween(place, worktree.start, "HEAD"), dirtyFiles(place)]);
  const changed = [...committed.map(({ path }) => ({ path, untracked: false, unstaged: false })), ...dirty];
  const paths = await reallyChanged(place, worktree.start, withoutLeftovers(repo, worktree, changed, allow));
  return treeFromCheckout(repo, worktree.start, paths, { ...repo, ...place, gitDir: place.pinned });
}

/** Changes the checkout's files from one tree to another, and stages nothing. Returns why it declined, if it did. */
export async function applyToCheckout(repo: Repo, from: string, to: string): Promise<string | undefined> {
  const changes = await changesBetween(repo, from, to);
  if (changes.length === 0) return undefined;
  const blocked = await filesInTheWay(repo, changes);
  if (blocked.length > 0) return `it would overwrite your ${listed(blocked)}`;
  return withSpareIndex(repo, from, async (env) => {
    await tryGit(repo, ["update-index", "-q", "--refresh"], { env });
    const { ok, error } = await tryGit(repo, ["read-tree", "-m", "-u", "--no-recurse-submodules", from, to], { env });
    return ok ? undefined : error;
  });
}
