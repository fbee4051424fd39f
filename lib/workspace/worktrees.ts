// Making and removing benches.

import { cpSync, existsSync, mkdirSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import pLimit from "p-limit";
import { digest } from "../rules/fingerprint.ts";
import { refuse } from "../rules/refusal.ts";
import { oneLine, slug } from "../rules/text.ts";
import { savedRef } from "../store/layout.ts";
import { randomCode } from "../store/records.ts";
import { endProcess } from "../system/child.ts";
import { readCommits, scratchCommit } from "../system/commits.ts";
import { isInside, readText } from "../system/files.ts";
import { git, gitList, isGitTrouble, tryGit } from "../system/git.ts";
import { identify, isAlive, pidsWorkingIn } from "../system/processes.ts";
import { commitOf, setRefs } from "../system/refs.ts";
import { removeFolders } from "../system/remove.ts";
import type { Repo } from "../system/repo.ts";
import { type Bench, benchFile, liveChild, noteBench, readBenches } from "./bench.ts";
import { placeOf, treeAside } from "./snapshot.ts";

/** git reads every worktree's notes while it adds or removes one, and fails on those that are half made. */
const oneAtATime = pLimit(1);

/** Outside the checkout, so that a worktree cannot resolve packages or settings from it. */
export function worktreeHome(repo: Repo): string {
  const state = process.env.XDG_STATE_HOME || join(homedir(), ".local", "state");
  const home = resolve(process.env.FORGE_HOME || join(state, "forge"));
  if (isInside(repo.root, home))
    refuse(`Worktrees would go to ${home}, inside this checkout.`, "Set FORGE_HOME to a folder outside it.");
  const folder = join(home, "worktrees", `${slug(basename(repo.root), 24)}-${digest(repo.common, 8)}`);
  mkdirSync(folder, { recursive: true });
  return realpathSync(folder);
}

/** Notes a bench, and makes no worktree yet. */
export function newBench(repo: Repo, fields: Pick<Bench, "card" | "start"> & Partial<Bench>): Bench {
  const name = `${fields.card ?? "_check"}-${randomCode(3)}`;
  const scratch = join(realpathSync(tmpdir()), `forge-${randomCode(6)}`);
  return noteBench(repo, {
    name,
    scratch,
    root: join(worktreeHome(repo), name),
    holder: identify(process.pid),
    ...fields,
  });
}

export async function addWorktree(repo: Repo, bench: Bench): Promise<void> {
  const place = placeOf(repo, bench);
  await oneAtATime(() =>
    git(repo, ["worktree", "add", "--quiet", "--detach", "--no-checkout", bench.root, bench.start]),
  );
  await git(place, ["read-tree", "--reset", "-u", "--no-recurse-submodules", bench.start]);
  if (existsSync(join(bench.root, ".gitmodules")))
    await oneAtATime(() => git({ ...place, pinned: undefined }, ["submodule", "update", "--init", "--recursive"]));
}

/** The untracked files of the checkout that a `copy` entry names. A link that leads nowhere is none. */
export async function filesToCopy(repo: Repo, entry: string): Promise<string[]> {
  const files = await gitList(repo, ["--no-literal-pathspecs", "ls-files", "-z", "--others", "--", `:(glob)${entry}`]);
  return files.filter((file) => existsSync(join(repo.root, file)));
}

export async function copyInto(repo: Repo, bench: Bench, entries: readonly string[]): Promise<string[]> {
  const files = (await Promise.all(entries.map((entry) => filesToCopy(repo, entry)))).flat();
  // A link is followed, or a write through it would reach the user's own file.
  for (const file of files)
    cpSync(join(repo.root, file), join(bench.root, file), { recursive: true, dereference: true });
  return files;
}

/** Saves edits, and commits that are on no branch. Returns the ref, if there was anything to save. */
async function saveWork(repo: Repo, bench: Bench): Promise<string | undefined> {
  if (!bench.card || !bench.ready || !existsSync(bench.root) || !existsSync(placeOf(repo, bench).pinned))
    return undefined;
  const head = (await commitOf(placeOf(repo, bench), "HEAD")) ?? bench.start;
  const tree = await treeAside(repo, bench, ["**"]);
  const [start] = await readCommits(repo, bench.start);
  if (head === bench.start && (tree === start?.tree || tree === bench.keptAs)) return undefined;
  const commit = await scratchCommit(repo, tree, [head], `Unsaved work on ${bench.card}`);
  await setRefs(repo, { [savedRef(bench.card, commit)]: commit });
  return savedRef(bench.card, commit);
}

/** Why the bench has to stay, if it does. */
function whoIsAt(bench: Bench): string | undefined {
  const [pid] = [liveChild(bench)?.pid ?? [], pidsWorkingIn(bench.root)].flat();
  return pid === undefined ? undefined : `process ${pid} is still working there`;
}

/**
 * Removes a bench after saving its work, and returns what a person should know. `unchanged` skips the saving, for a
 * caller that has had the worktree to itself since it committed the work.
 */
export async function removeBench(repo: Repo, bench: Bench, unchanged = false): Promise<string | undefined> {
  if (bench.child && (!bench.child.call || !isAlive(bench.child))) await endProcess(bench.child);
  const leave = (why: string) => {
    noteBench(repo, bench, { holder: undefined, progress: undefined });
    return `The worktree ${bench.root} is left in place: ${why}.`;
  };
  const occupant = whoIsAt(bench);
  if (occupant) return leave(occupant);
  const saved = unchanged
    ? undefined
    : await saveWork(repo, bench).catch((error) => (isGitTrouble(error) ? error : Promise.reject(error)));
  if (saved instanceof Error) return leave(`its work cannot be saved (${oneLine(saved.message)})`);
  // From here on a half-removed worktree must not be taken for work.
  noteBench(repo, bench, { ready: false, progress: undefined });
  const registered =
    readText(join(bench.root, ".git")) !== undefined || existsSync(join(repo.common, "worktrees", bench.name));
  await removeFolders(bench.root, bench.scratch);
  if (registered) await oneAtATime(() => tryGit(repo, ["worktree", "remove", "--force", "--force", bench.root]));
  await Promise.all([
    rm(benchFile(repo, bench.name, "left"), { force: true }),
    rm(benchFile(repo, bench.name), { force: true }),
  ]);
  return saved && `Unsaved work on ${bench.card} is kept as ${saved}.`;
}

/** Removes the benches that nobody holds and that `wanted` does not ask for. Nothing is ever removed by age. */
export async function tidyBenches(repo: Repo, wanted: (bench: Bench) => boolean): Promise<string[]> {
  const notes: (string | undefined)[] = [];
  for (const bench of readBenches(repo)) {
    const held = typeof bench.holder === "object" && isAlive(bench.holder);
    if (!held && !wanted(bench)) notes.push(await removeBench(repo, bench));
  }
  return notes.filter((note) => note !== undefined);
}
