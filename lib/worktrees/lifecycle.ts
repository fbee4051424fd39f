// Making and removing worktrees.
import { cpSync, existsSync, mkdirSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import pLimit from "p-limit";
import { readCommits, scratchCommit } from "../git/commits.ts";
import { git, gitList, isGitTrouble, tryGit } from "../git/git.ts";
import { commitOf, setRefs } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { endProcess } from "../os/child.ts";
import { isInside, readText } from "../os/files.ts";
import { identify, isAlive, pidsWorkingIn } from "../os/processes.ts";
import { removeFolders } from "../os/remove.ts";
import { liveChild, noteFile, noteWorktree, type Worktree } from "../project/worktree-notes.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { refuse } from "../rules/refusal.ts";
import type { Say } from "../rules/text.ts";
import { oneLine, slug } from "../rules/text.ts";
import { savedRef } from "../store/layout.ts";
import { randomCode } from "../store/records.ts";
import { placeOf, treeOfWorktree } from "./snapshot.ts";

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

type Purpose = Pick<Worktree, "card" | "start"> & Partial<Worktree>;

/** The note on a worktree that this process is about to make. Nothing is written yet. */
export function planWorktree(repo: Repo, purpose: Purpose): Worktree {
  const name = `${purpose.card ?? "_check"}-${randomCode(3)}`;
  const scratch = join(realpathSync(tmpdir()), `forge-${randomCode(6)}`);
  return { name, scratch, root: join(worktreeHome(repo), name), holder: identify(process.pid), ...purpose };
}

/** Notes a worktree that is no card's, so that a later forge can clear it away after a crash. */
export const reserveWorktree = (repo: Repo, start: string): Worktree =>
  noteWorktree(repo, planWorktree(repo, { start }));

export async function addWorktree(repo: Repo, worktree: Worktree): Promise<void> {
  const place = placeOf(repo, worktree);
  await oneAtATime(() =>
    git(repo, ["worktree", "add", "--quiet", "--force", "--detach", "--no-checkout", worktree.root, worktree.start]),
  );
  await git(place, ["read-tree", "--reset", "-u", "--no-recurse-submodules", worktree.start]);
  if (existsSync(join(worktree.root, ".gitmodules")))
    await oneAtATime(() => git({ ...place, pinned: undefined }, ["submodule", "update", "--init", "--recursive"]));
}

/** The untracked files of the checkout that a `copy` entry names. A link that leads nowhere is none. */
export async function filesToCopy(repo: Repo, entry: string): Promise<string[]> {
  const files = await gitList(repo, ["--no-literal-pathspecs", "ls-files", "-z", "--others", "--", `:(glob)${entry}`]);
  return files.filter((file) => existsSync(join(repo.root, file)));
}

export async function copyInto(repo: Repo, worktree: Worktree, entries: readonly string[]): Promise<string[]> {
  const files = (await Promise.all(entries.map((entry) => filesToCopy(repo, entry)))).flat();
  // A link is followed, or a write through it would reach the user's own file.
  for (const file of files)
    cpSync(join(repo.root, file), join(worktree.root, file), { recursive: true, dereference: true });
  return files;
}

/** Saves edits, and commits that are on no branch. Returns the ref, if there was anything to save. */
async function saveWork(repo: Repo, worktree: Worktree): Promise<string | undefined> {
  if (!worktree.card || !worktree.ready || !existsSync(worktree.root) || !existsSync(placeOf(repo, worktree).pinned))
    return undefined;
  const head = (await commitOf(placeOf(repo, worktree), "HEAD")) ?? worktree.start;
  const tree = await treeOfWorktree(repo, worktree, ["**"]);
  const [start] = await readCommits(repo, worktree.start);
  if (head === worktree.start && (tree === start?.tree || tree === worktree.keptAs)) return undefined;
  const commit = await scratchCommit(repo, tree, [head], `Unsaved work on ${worktree.card}`);
  await setRefs(repo, { [savedRef(worktree.card, commit)]: commit });
  return savedRef(worktree.card, commit);
}

/** Why the worktree has to stay, if it does. */
function whyOccupied(worktree: Worktree): string | undefined {
  const [pid] = [liveChild(worktree)?.pid ?? [], pidsWorkingIn(worktree.root)].flat();
  return pid === undefined ? undefined : `process ${pid} is still working there`;
}

/**
 * Removes a worktree after saving its work, and returns what a person should know. `unchanged` skips the saving, for a
 * caller that has had the worktree to itself since it committed the work. Nothing is ever removed by age.
 */
async function removeWorktree(repo: Repo, worktree: Worktree, unchanged = false): Promise<string | undefined> {
  if (worktree.child && (!worktree.child.call || !isAlive(worktree.child))) await endProcess(worktree.child);
  const leave = (why: string) => {
    noteWorktree(repo, worktree, { holder: undefined, progress: undefined });
    return `The worktree ${worktree.root} is left in place: ${why}.`;
  };
  const occupant = whyOccupied(worktree);
  if (occupant) return leave(occupant);
  const saved = unchanged
    ? undefined
    : await saveWork(repo, worktree).catch((error) => (isGitTrouble(error) ? error : Promise.reject(error)));
  if (saved instanceof Error) return leave(`its work cannot be saved (${oneLine(saved.message)})`);
  // From here on a half-removed worktree must not be taken for work.
  noteWorktree(repo, worktree, { ready: false, progress: undefined });
  const registered =
    readText(join(worktree.root, ".git")) !== undefined || existsSync(join(repo.common, "worktrees", worktree.name));
  await removeFolders(worktree.root, worktree.scratch);
  if (registered) await oneAtATime(() => tryGit(repo, ["worktree", "remove", "--force", "--force", worktree.root]));
  await Promise.all([
    rm(noteFile(repo, worktree.name, "left"), { force: true }),
    rm(noteFile(repo, worktree.name), { force: true }),
  ]);
  return saved && `Unsaved work on ${worktree.card} is kept as ${saved}.`;
}

export async function clearWorktree(
  repo: Repo,
  worktree: Worktree,
  say: Say = () => {},
  unchanged = false,
): Promise<void> {
  const note = await removeWorktree(repo, worktree, unchanged);
  if (note) say(note);
}
