import { lstatSync, readlinkSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, posix } from "node:path";
import { git, gitList } from "../git/git.ts";
import type { FileChange } from "../git/objects.ts";
import { GITLINK, SYMLINK } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import { isInside, peek, realPath } from "../os/files.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { LIMITS } from "../rules/limits.ts";
import { isDependency } from "../rules/plan/manifests.ts";
import { placeOf } from "../worktrees/snapshot.ts";
import { submodulesWithWork } from "../worktrees/submodules.ts";

// What kind of thing a change holds. Some things can be inside a card's paths, and still must not be committed.

export interface Unfit {
  path: string;
  why: string;
}

/** Spellings of `.git` that some file system takes for it. Hosts refuse a tree that has one. */
const NAMES_GIT = /(^|[/\\])(\.git|git~1)[ .]*([/\\:]|$)/i;

async function whyUnfit(repo: Repo, { root }: Worktree, { path, mode, oid }: FileChange): Promise<string | undefined> {
  const file = join(root, path);
  if (NAMES_GIT.test(path.replace(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g, "")))
    return "has a name that git hosts refuse";
  if (mode === SYMLINK) {
    const target = peek(() => readlinkSync(file)) ?? "";
    const named = posix.join(dirname(path), target);
    const staysInside = !isAbsolute(target) && !/^\.\.(\/|$)/.test(named) && isInside(root, realPath(file));
    if (/(^|\/)\.git(modules|attributes|ignore)$/i.test(path)) return "is a link, which git refuses for that file";
    return staysInside && !NAMES_GIT.test(named)
      ? undefined
      : `is a link to ${target}, which is outside the repository`;
  }
  // With Git LFS the file is large and its blob is not.
  const isLarge = (bytes = 0) => bytes > LIMITS.committedFileBytes;
  if (mode === GITLINK || !isLarge(peek(() => statSync(file).size))) return undefined;
  const why = `is larger than ${LIMITS.committedFileBytes / 2 ** 20} MiB, which GitHub refuses. Generate it, or keep it in Git LFS`;
  return isLarge(Number(await git(repo, ["cat-file", "-s", oid]))) ? why : undefined;
}

/** The worktree has to hold the changes. */
export async function unfitContents(repo: Repo, worktree: Worktree, changes: readonly FileChange[]): Promise<Unfit[]> {
  const why = "is a submodule, and work inside it would be lost: no commit of this repository can hold it";
  const found = (await submodulesWithWork(placeOf(repo, worktree), worktree.start)).map((path) => ({ path, why }));
  for (const change of changes.filter(({ status }) => status !== "D")) {
    const fault = await whyUnfit(repo, worktree, change);
    if (fault) found.push({ path: change.path, why: fault });
  }
  return found;
}

/** The files that a card names, and that are in its worktree, though git ignores them. The card would land without them. */
export async function ignoredWork(repo: Repo, worktree: Worktree, allow: readonly string[]): Promise<Unfit[]> {
  const isFile = (path: string) => peek(() => lstatSync(join(worktree.root, path)).isFile());
  const named = allow.filter((path) => isFile(path) && !isDependency(path));
  if (named.length === 0) return [];
  const listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", ...named];
  const ignored = await gitList(placeOf(repo, worktree), listing);
  return ignored.map((path) => ({
    path,
    why: "is named by the card, and git ignores it. Change .gitignore, or remove the file",
  }));
}
