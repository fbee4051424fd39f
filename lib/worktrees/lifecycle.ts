import { existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { ofAllEcosystems } from "../ecosystems/all.ts";
import { readCommits, scratchCommit } from "../git/commits.ts";
import { git, isGitTrouble, tryGit } from "../git/git.ts";
import { usesReftable } from "../git/ref-storage.ts";
import { commitOf, setRefs } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { endProcess } from "../os/child.ts";
import { runCommand } from "../os/command.ts";
import { isInside, writeWhole } from "../os/files.ts";
import { identify, isAlive, pidsWorkingIn } from "../os/processes.ts";
import { discardFolder, removeFolders } from "../os/remove.ts";
import { worktreeHome } from "../project/forge-home.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { boxOf, liveChild, noteFile, noteWorktree } from "../project/worktree-notes.ts";
import type { Config } from "../rules/generated/formats.ts";
import type { Say } from "../rules/text.ts";
import { oneLine, shellQuote } from "../rules/text.ts";
import { scratchHome } from "../sandbox/temporary.ts";
import { loginNotesFile } from "../secrets/granted.ts";
import { withoutLeaks } from "../secrets/in-changes.ts";
import { savedRef } from "../store/layout.ts";
import { randomCode } from "../store/records.ts";
import { quartersOf } from "./grant.ts";
import { hasRoomFor, markIdle, takeIdle } from "./pool.ts";
import { releaseSlot } from "./slots.ts";
import { leftoversFile, placeOf, treeOfWorktree } from "./snapshot.ts";
import { withSubmoduleWork } from "./submodules.ts";

// Getting a worktree, and giving it up again.

/** git reads every worktree's notes while it adds or removes one, and fails on those that are half made. */
const oneAtATime = pLimit(1);

type Purpose = Pick<Worktree, "card" | "start"> & Partial<Worktree>;

/** The note on a worktree that this process is about to open. Nothing is written yet. */
export function planWorktree(repo: Repo, purpose: Purpose): Worktree {
  const name = `${purpose.card ?? "_check"}-${randomCode(3)}`;
  const scratch = join(scratchHome(), `forge-${randomCode(6)}`);
  const root = join(worktreeHome(repo), purpose.isolated ? name : `slot-${randomCode(3)}`);
  return { name, scratch, root, holder: identify(process.pid), ...purpose };
}

async function deleteFolder(repo: Repo, worktree: Worktree): Promise<void> {
  const { pinned } = placeOf(repo, worktree);
  discardFolder(worktree.root);
  await removeFolders(boxOf(worktree), leftoversFile(repo, worktree));
  if (existsSync(pinned)) await oneAtATime(() => removeFolders(pinned));
}

async function create(repo: Repo, worktree: Worktree, tree: string): Promise<void> {
  const place = placeOf(repo, worktree);
  await oneAtATime(() =>
    git(repo, ["worktree", "add", "--quiet", "--force", "--detach", "--no-checkout", worktree.root, worktree.start]),
  );
  // git hands a sparse checkout's patterns on, and they would hide tests from a command.
  rmSync(join(place.pinned, "info/sparse-checkout"), { force: true });
  await git(place, ["read-tree", "--reset", "-u", "--no-recurse-submodules", tree]);
  if (existsSync(join(worktree.root, ".gitmodules")))
    await oneAtATime(() => git({ ...place, pinned: undefined }, ["submodule", "update", "--init", "--recursive"]));
}

/** Returns false if the idle worktree is of no use, as after somebody has deleted a part of it. */
async function reuse(repo: Repo, worktree: Worktree, tree: string): Promise<boolean> {
  const place = placeOf(repo, worktree);
  if (!existsSync(join(worktree.root, ".git")) || !existsSync(place.pinned)) return false;
  if (usesReftable(repo)) await git(place, ["update-ref", "--no-deref", "HEAD", worktree.start]);
  else writeWhole(join(place.pinned, "HEAD"), `${worktree.start}\n`);
  const { ok } = await tryGit(place, ["read-tree", "--reset", "-u", "--no-recurse-submodules", tree]);
  return ok && !existsSync(join(worktree.root, ".gitmodules"));
}

/** Gives the note a folder that holds `tree`, from the pool if one is idle. Untracked files are for `setUp` to deal with. */
export async function openWorktree(repo: Repo, worktree: Worktree, tree = worktree.start): Promise<void> {
  await deleteFolder(repo, worktree);
  const idle = worktree.isolated || worktree.isClean ? undefined : takeIdle(repo);
  noteWorktree(repo, worktree, idle ? { root: idle } : {});
  if (idle && (await reuse(repo, worktree, tree))) return;
  if (idle) await deleteFolder(repo, worktree);
  await create(repo, worktree, tree);
}

/** Saves edits, and commits that are on no branch. Returns the ref, if there was anything to save. */
async function saveWork(repo: Repo, config: Config, worktree: Worktree): Promise<string | undefined> {
  const place = placeOf(repo, worktree);
  if (!worktree.card || !worktree.ready || !existsSync(worktree.root) || !existsSync(place.pinned)) return undefined;
  const head = (await commitOf(place, "HEAD")) ?? worktree.start;
  const tree = await withSubmoduleWork(repo, worktree, await treeOfWorktree(repo, worktree, ["**"]));
  const [start] = await readCommits(repo, worktree.start);
  if (head === worktree.start && (tree === start?.tree || tree === worktree.keptAs)) return undefined;
  const clean = await withoutLeaks(repo, config, worktree.start, tree);
  // The commits that led to a secret hold it too.
  const commit = await scratchCommit(
    repo,
    clean,
    [clean === tree ? head : worktree.start],
    `Unsaved work on ${worktree.card}`,
  );
  await setRefs(repo, { [savedRef(worktree.card, commit)]: commit });
  return savedRef(worktree.card, commit);
}

/** Why the worktree has to stay, if it does. */
function whyOccupied(repo: Repo, worktree: Worktree): string | undefined {
  if (isInside(worktree.root, process.cwd()))
    return `you are in it. Go back with cd ${shellQuote(repo.root)}, and forge clean removes it`;
  const [pid] = [liveChild(worktree)?.pid ?? [], pidsWorkingIn(worktree.root)].flat();
  return pid === undefined ? undefined : `process ${pid} is still working there`;
}

/** Only the process that has had it all along knows that a worktree is sound. Submodules have state that a reset misses. */
function canBeReused({ holder, isolated, isClean, hung, root }: Worktree): boolean {
  const isOwn = typeof holder === "object" && holder.pid === process.pid;
  return (
    isOwn && !isolated && !isClean && !hung && existsSync(join(root, ".git")) && !existsSync(join(root, ".gitmodules"))
  );
}

/** git sees neither a file that has been made read-only, nor a repository inside a tracked folder. */
async function hasHiddenChanges({ root }: Worktree): Promise<boolean> {
  const installed = ofAllEcosystems("programFolders").flatMap((folder) => ["-o", "-name", dirname(folder)]);
  const skipped = ["(", "-path", "./.git", ...installed, ")", "-prune"];
  const sought = ["(", "-name", ".git", "-o", "!", "-type", "l", "!", "-perm", "-600", ")", "-print", "-quit"];
  const { ok, output } = await runCommand(["find", ".", ...skipped, "-o", ...sought], {
    cwd: root,
    env: process.env,
    timeoutMs: 60_000,
  });
  return !ok || output !== "";
}

export interface Closing {
  repo: Repo;
  config: Config;
  /** Is told what a person should know. */
  warn: Say;
}

/**
 * Saves the worktree's work, and puts it in the pool or removes it. `unchanged` skips the saving, for a caller that has
 * had the worktree to itself since it committed the work. Nothing is ever removed by age.
 */
export async function closeWorktree(
  { repo, config, warn }: Closing,
  worktree: Worktree,
  unchanged = false,
): Promise<void> {
  if (worktree.child && (!worktree.child.call || !isAlive(worktree.child))) await endProcess(worktree.child);
  if (!liveChild(worktree)) releaseSlot(repo, worktree);
  const leave = (why: string) => {
    noteWorktree(repo, worktree, { holder: undefined, progress: undefined });
    warn(`The worktree ${worktree.root} is left in place: ${why}.`);
  };
  const occupant = whyOccupied(repo, worktree);
  if (occupant) return leave(occupant);
  const saved = unchanged
    ? undefined
    : await saveWork(repo, config, worktree).catch((error) => (isGitTrouble(error) ? error : Promise.reject(error)));
  if (saved instanceof Error) return leave(`its work cannot be saved (${oneLine(saved.message)})`);

  // From here on a half-removed worktree must not be taken for work.
  noteWorktree(repo, worktree, { ready: false, progress: undefined });
  const hadEngineer = worktree.knows !== undefined;
  const stays =
    canBeReused(worktree) && !(hadEngineer && (await hasHiddenChanges(worktree))) && hasRoomFor(repo, config, worktree);
  await removeFolders(worktree.scratch, quartersOf(worktree, "engineer"), quartersOf(worktree, "reader"));
  rmSync(loginNotesFile(repo, worktree.name), { force: true });
  if (!stays) await deleteFolder(repo, worktree);
  // The note goes first. A crash in between then leaves a folder that nobody has, and never one that two have.
  rmSync(noteFile(repo, worktree.name), { force: true });
  if (stays) markIdle(repo, worktree);
  if (saved) warn(`Unsaved work on ${worktree.card} is kept as ${saved}.`);
}

/** A worktree that is no card's, for as long as `use` takes. It holds `tree`, or else `start`. */
export async function withWorktree<Result>(
  closing: Closing,
  { tree, ...purpose }: Pick<Worktree, "start" | "isolated" | "isClean"> & { tree?: string },
  use: (worktree: Worktree) => Promise<Result>,
): Promise<Result> {
  const worktree = planWorktree(closing.repo, purpose);
  try {
    await openWorktree(closing.repo, worktree, tree);
    return await use(worktree);
  } finally {
    if (!worktree.hung) await closeWorktree(closing, worktree);
  }
}
