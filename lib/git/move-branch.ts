// The one function that moves a branch which a person may have checked out.

import { existsSync, lstatSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { namesIn, readJson, readText, unlessMissing, writeWhole } from "../os/files.ts";
import { listed } from "../rules/text.ts";
import { git, gitList, nulJoined, type Place, tryGit } from "./git.ts";
import { changesBetween, type FileChange, GITLINK } from "./objects.ts";
import { headRefIn } from "./ref-storage.ts";
import { branchRef, commitOf } from "./refs.ts";
import { localPath, type Repo } from "./repo.ts";
import { asEdit, editTree } from "./trees.ts";

export interface Move {
  branch: string;
  from: string;
  to: string;
  /** Paths whose files in the checkout already are what `to` holds: they were committed from there. */
  adopted?: string[];
}

const OPERATIONS = { MERGE_HEAD: "merge", CHERRY_PICK_HEAD: "cherry-pick", REVERT_HEAD: "revert" };

const gitDirsOf = ({ common }: Repo) => [
  common,
  ...namesIn(join(common, "worktrees")).map((name) => join(common, "worktrees", name)),
];

export const isCheckedOut = (repo: Repo, branch: string): boolean =>
  gitDirsOf(repo).some((gitDir) => headRefIn(repo, gitDir) === branchRef(branch));

function operationOn(repo: Repo, branch: string): string | undefined {
  for (const gitDir of gitDirsOf(repo)) {
    const holds = (file: string, text: string) => readText(join(gitDir, file))?.trim() === text;
    if (holds("rebase-merge/head-name", branchRef(branch)) || holds("rebase-apply/head-name", branchRef(branch)))
      return "rebase";
    if (holds("BISECT_START", branch)) return "bisect";
    if (headRefIn(repo, gitDir) !== branchRef(branch)) continue;
    const open = Object.entries(OPERATIONS).find(([file]) => existsSync(join(gitDir, file)));
    if (open) return open[1];
  }
  return undefined;
}

async function checkoutOf(repo: Repo, branch: string): Promise<Place | undefined> {
  const root = await git(repo, ["for-each-ref", "--format=%(worktreepath)", branchRef(branch)]);
  return root && existsSync(root) ? { ...repo, root } : undefined;
}

/** Files that stand where the move adds one. read-tree protects untracked files, but overwrites ignored ones. */
export async function filesInTheWay(checkout: Place, changes: readonly FileChange[]): Promise<string[]> {
  const deleted = new Set(changes.filter(({ status }) => status === "D").map(({ path }) => path));
  const found = new Set<string>();
  for (const { path } of changes.filter(({ status, mode }) => status === "A" && mode !== GITLINK)) {
    for (let at = path; at !== "."; at = dirname(at)) {
      const stats = unlessMissing(() => lstatSync(join(checkout.root, at)));
      if (stats && !stats.isDirectory() && !deleted.has(at)) found.add(at);
      if (!stats?.isDirectory() || at !== path) continue;
      for (const inside of await gitList(checkout, ["ls-files", "-z", "--others", "--", at])) found.add(inside);
    }
  }
  return [...found];
}

async function updateFiles(checkout: Place, { from, to, adopted = [] }: Move): Promise<string | undefined> {
  if (adopted.length > 0) {
    const { ok, error } = await tryGit(checkout, ["update-index", "--add", "--remove", "-z", "--stdin"], {
      input: nulJoined(adopted),
    });
    if (!ok) return error;
  }
  // `merge --ff-only` would clobber ORIG_HEAD and obey autostash.
  const update = () => tryGit(checkout, ["read-tree", "-m", "-u", "--no-recurse-submodules", from, to]);
  if ((await update()).ok) return undefined;
  // A file that was only touched counts as changed, until the index has been refreshed.
  await tryGit(checkout, ["update-index", "-q", "--refresh"]);
  const { ok, error } = await update();
  return ok
    ? undefined
    : error.replace(
        /^error: Entry '(.*)' (not uptodate|would be overwritten).*/s,
        "it would overwrite your changes to $1",
      );
}

/** Undoes `updateFiles`, except for the person's own files and for what a commit of this instant took with it. */
async function takeBack(repo: Repo, move: Move, checkout: Place): Promise<void> {
  const absent = new Set((await changesBetween(repo, move.to, branchRef(move.branch))).map(({ path }) => path));
  const undo = (await changesBetween(repo, move.to, move.from)).filter(
    ({ path }) => absent.has(path) && !move.adopted?.includes(path),
  );
  await updateFiles(checkout, {
    branch: move.branch,
    from: move.to,
    to: await editTree(repo, move.to, undo.map(asEdit)),
  });
}

const journalOf = (repo: Repo) => localPath(repo, "move.json");

async function carryOut(repo: Repo, move: Move, checkout: Place | undefined): Promise<string | undefined> {
  let declined = checkout && (await updateFiles(checkout, move));
  if (!declined) {
    const swap = await tryGit(repo, ["update-ref", "-m", "forge", branchRef(move.branch), move.to, move.from]);
    if (!swap.ok) declined = swap.error;
    if (!swap.ok && checkout) await takeBack(repo, move, checkout);
  }
  rmSync(journalOf(repo), { force: true });
  return declined;
}

/** Returns why it declined, if it did. Then nothing has changed. */
export async function moveBranch(repo: Repo, move: Move): Promise<string | undefined> {
  const operation = operationOn(repo, move.branch);
  if (operation) return `a ${operation} of ${move.branch} is in progress`;
  if ((await commitOf(repo, branchRef(move.branch))) !== move.from) return `${move.branch} has moved in the meantime`;
  const checkout = await checkoutOf(repo, move.branch);
  if (checkout) {
    const changes = (await changesBetween(repo, move.from, move.to)).filter(
      ({ path }) => !move.adopted?.includes(path),
    );
    const blocked = await filesInTheWay(checkout, changes);
    if (blocked.length > 0) return `it would overwrite your ${listed(blocked)}`;
  }
  writeWhole(journalOf(repo), JSON.stringify(move), { durable: true });
  return carryOut(repo, move, checkout);
}

/** Completes a move that a crash cut short, which would otherwise look like staged changes. */
export async function finishMove(repo: Repo): Promise<void> {
  const move = readJson<Move>(journalOf(repo));
  if (!move) return;
  const pending = (await commitOf(repo, branchRef(move.branch))) === move.from && !operationOn(repo, move.branch);
  const checkout = pending ? await checkoutOf(repo, move.branch) : undefined;
  const paths = (await changesBetween(repo, move.from, move.to)).map(({ path }) => path);
  const unmoved = checkout && (await gitList(checkout, ["diff-index", "--cached", "--name-only", "-z", move.to]));
  if (unmoved && !paths.some((path) => unmoved.includes(path))) await carryOut(repo, move, undefined);
  rmSync(journalOf(repo), { force: true });
}
