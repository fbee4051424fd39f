// Turning what is in a worktree into a tree, and back.
import { cpSync, existsSync, lstatSync, realpathSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { git, gitList, nulJoined, type Place, tryGit } from "../git/git.ts";
import { filesInTheWay } from "../git/move-branch.ts";
import { changesBetween } from "../git/objects.ts";
import { localPath, type Repo } from "../git/repo.ts";
import { type Dirty, dirtyFiles, ignoredFiles } from "../git/status.ts";
import { isInside, readJson, readText, unlessMissing, writeWhole } from "../os/files.ts";
import { removeFolders } from "../os/remove.ts";
import { noteFile, type Worktree } from "../project/worktree-notes.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import { listed } from "../rules/text.ts";
import { randomCode } from "../store/records.ts";

export const placeOf = (repo: Repo, { root, name }: Worktree) =>
  ({ root, unattended: repo.unattended, pinned: join(repo.common, "worktrees", name) }) satisfies Place;

function signatureOf(worktree: Worktree, path: string): string {
  const stats = unlessMissing(() => lstatSync(join(worktree.root, path)));
  return stats ? `${stats.size} ${stats.mtimeMs} ${stats.mode}` : "";
}

/** What `copy` and `setup` left in the worktree, by path. `null` marks a copied file, which no snapshot ever takes. */
type Leftovers = Map<string, string | null>;

const readLeftovers = (repo: Repo, worktree: Worktree): Leftovers =>
  new Map(readJson<[string, string | null][]>(noteFile(repo, worktree.name, "left")));

export async function noteLeftovers(repo: Repo, worktree: Worktree, copied: readonly string[]): Promise<void> {
  const [dirty, ignored] = await Promise.all([
    dirtyFiles(placeOf(repo, worktree)),
    ignoredFiles(placeOf(repo, worktree)),
  ]);
  const rows = [
    ...ignored.map((path) => [path, ""]),
    ...dirty.filter(({ unstaged }) => unstaged).map(({ path }) => [path, signatureOf(worktree, path)]),
    ...copied.map((path) => [path, null]),
  ];
  writeWhole(noteFile(repo, worktree.name, "left"), JSON.stringify(rows));
}

/** Removes the ignored files that `copy` and `setup` did not make, since no commit will have them. Returns their paths. */
export async function removeNewIgnored(repo: Repo, worktree: Worktree): Promise<string[]> {
  const known = [...readLeftovers(repo, worktree).keys()];
  const made = (await ignoredFiles(placeOf(repo, worktree))).filter(
    (path) => !known.some((old) => isInside(old, path) || isInside(path, old)),
  );
  for (const path of made) await removeFolders(join(worktree.root, path));
  return made;
}

/** A leftover becomes the card's own only when it changes again, and is either tracked or among the card's paths. */
function withoutLeftovers(repo: Repo, worktree: Worktree, dirty: Dirty[], allow: readonly string[]): Dirty[] {
  const leftovers = readLeftovers(repo, worktree);
  return dirty.filter(({ path, untracked }) => {
    const left = leftovers.get(path);
    if (left === undefined) return true;
    return left !== null && left !== signatureOf(worktree, path) && (!untracked || matchesAny(path, allow));
  });
}

/** Whether git would find something at the path. It does not look through a link that has taken a folder's place. */
function isPresent(root: string, path: string): boolean {
  const stats = unlessMissing(() => lstatSync(join(root, path)));
  return stats !== undefined && realpathSync(dirname(join(root, path))) === join(root, dirname(path));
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
  const files = await gitList({ root }, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  return files.map((file) => join(path, file)).filter((file) => isPresent(place.root, file));
}

async function treeWith(place: Place, paths: readonly string[], env?: NodeJS.ProcessEnv): Promise<string> {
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
  return git(place, ["write-tree"], { env });
}

/** Stages all that differs from the worktree's start, whatever the agent itself staged or committed. Returns the tree. */
export async function stageWork(repo: Repo, worktree: Worktree, allow: readonly string[]): Promise<string> {
  const place = placeOf(repo, worktree);
  await git(place, ["update-ref", "--no-deref", "HEAD", worktree.start]);
  await git(place, ["read-tree", "--reset", worktree.start]);
  return treeWith(
    place,
    withoutLeftovers(repo, worktree, await dirtyFiles(place), allow).map(({ path }) => path),
  );
}

/**
 * Makes the worktree equal to its index again, after a check or a read-only agent has written to it. Returns the new
 * files that it was told to keep.
 */
export async function discardUnstaged(
  repo: Repo,
  worktree: Worktree,
  keeps: (path: string) => boolean = () => false,
): Promise<string[]> {
  const place = placeOf(repo, worktree);
  const litter = withoutLeftovers(
    repo,
    worktree,
    (await dirtyFiles(place, { refresh: true })).filter(({ unstaged }) => unstaged),
    [],
  );
  const pathsOf = (untracked: boolean) =>
    litter.filter((dirty) => dirty.untracked === untracked).map(({ path }) => path);
  for (const path of pathsOf(true))
    if (!keeps(path)) rmSync(join(worktree.root, path), { recursive: true, force: true });
  const tracked = pathsOf(false);
  if (tracked.length > 0)
    await git(place, ["checkout-index", "--force", "-u", "-z", "--stdin"], { input: nulJoined(tracked) });
  return pathsOf(true).filter(keeps);
}

/** Puts `tree` in the worktree and its index. Ignored files and leftovers stay. */
export async function showTree(repo: Repo, worktree: Worktree, tree: string): Promise<void> {
  await discardUnstaged(repo, worktree);
  await git(placeOf(repo, worktree), ["read-tree", "--reset", "-u", tree]);
}

/** The same with HEAD too, for a worktree that only runs checks. */
export async function showCommit(repo: Repo, worktree: Worktree, commit: string): Promise<void> {
  await showTree(repo, worktree, commit);
  await git(placeOf(repo, worktree), ["update-ref", "--no-deref", "HEAD", commit]);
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

/** `commit`'s tree with these paths as they are in the user's checkout. */
export function treeFromCheckout(repo: Repo, commit: string, paths: readonly string[]): Promise<string> {
  return withSpareIndex(repo, commit, (env) => treeWith(repo, paths, env));
}

/** What `stageWork` would give, without touching a worktree in which a person or an agent may still be at work. */
export async function treeOfWorktree(repo: Repo, worktree: Worktree, allow: readonly string[]): Promise<string> {
  const place = placeOf(repo, worktree);
  const [committed, dirty] = await Promise.all([changesBetween(place, worktree.start, "HEAD"), dirtyFiles(place)]);
  const changed = [...committed.map(({ path }) => ({ path, untracked: false, unstaged: false })), ...dirty];
  const paths = withoutLeftovers(repo, worktree, changed, allow).map(({ path }) => path);
  return treeFromCheckout({ ...repo, ...place, gitDir: place.pinned }, worktree.start, paths);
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
