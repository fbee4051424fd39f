import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Place } from "../git/git.ts";
import { git, gitList, tryGit } from "../git/git.ts";
import { GITLINK, listFiles } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import { localPath } from "../git/repo.ts";
import type { Edit } from "../git/trees.ts";
import { editTree } from "../git/trees.ts";
import { namesIn } from "../os/files.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { randomCode } from "../store/records.ts";
import { placeOf } from "./snapshot.ts";

// Work inside a submodule belongs to another repository, and no commit of this one can hold it.

/** The submodules of the worktree that hold edits, new files, or commits that their remote lacks. */
export async function submodulesWithWork(place: Place, start: string): Promise<string[]> {
  if (!existsSync(join(place.root, ".gitmodules"))) return [];
  const entries = await gitList(place, ["ls-files", "-z", "--stage"]);
  const paths = entries
    .filter((entry) => entry.startsWith(GITLINK))
    .map((entry) => entry.slice(entry.indexOf("\t") + 1));
  const recorded = new Map(await listFiles(place, start, paths));
  const found: string[] = [];
  for (const path of paths) {
    const root = join(place.root, path);
    if (!existsSync(join(root, ".git"))) {
      if (namesIn(root).length > 0) found.push(path);
      continue;
    }
    const ask = async (...args: string[]) => (await tryGit({ root }, ["-c", "core.fsmonitor=false", ...args])).text;
    const known = ["--remotes", "--tags", ...[recorded.get(path) ?? []].flat()];
    const edits = await ask("status", "--porcelain", "--untracked-files=all", "--ignore-submodules=none");
    if (edits || (await ask("rev-list", "-1", "HEAD", "--not", ...known))) found.push(path);
  }
  return found;
}

/** `tree`, with each such submodule's files in its place, for a commit that only saves them. */
export async function withSubmoduleWork(repo: Repo, worktree: Worktree, tree: string): Promise<string> {
  const edits: [string, Edit][] = [];
  for (const path of await submodulesWithWork(placeOf(repo, worktree), worktree.start)) {
    const root = join(worktree.root, path);
    const spare = { GIT_INDEX_FILE: localPath(repo, `index-${randomCode()}`) };
    const place = { ...placeOf(repo, worktree), root };
    await git(place, ["add", "--all", "."], { env: spare });
    edits.push([path, { mode: "40000", oid: await git(place, ["write-tree"], { env: spare }) }]);
    rmSync(spare.GIT_INDEX_FILE);
  }
  return edits.length > 0 ? editTree(repo, tree, edits) : tree;
}
