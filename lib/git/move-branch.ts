// The one function that moves a branch which a person may have checked out. It writes the files, then the index, and
// then the ref. A move that is cut short is finished if it got as far as the index, and is otherwise taken back.

import { dirname, join, relative, resolve } from "node:path";
import { withSignalsHeld } from "../os/processes.ts";
import { refuse } from "../rules/refusal.ts";
import { listed } from "../rules/text.ts";
import { checkoutAt, checkoutOf, isMidOperation, operationOn } from "./checkouts.ts";
import { type GitResult, gitList, nulJoined, type Place, tryGit } from "./git.ts";
import { draftIndex, indexLockOf, installDraft, lockIndex, removeRefLocks, unlockIndex } from "./locks.ts";
import type { Journal, Move } from "./move-journal.ts";
import { clearJournal, noted, originalOf, readJournal, waitForOrphan, writeJournal } from "./move-journal.ts";
import { changesBetween, type FileChange, GITLINK } from "./objects.ts";
import { duplicate, statsInside } from "./originals.ts";
import { headRefIn } from "./ref-storage.ts";
import { branchRef, commitOf, isAncestor, setRefs } from "./refs.ts";
import type { Repo } from "./repo.ts";
import { stagedAgainst, takeMoveBack } from "./take-move-back.ts";

/** Files that stand where the move adds one. read-tree protects untracked files, but overwrites ignored ones. */
export async function filesInTheWay(checkout: Place, changes: readonly FileChange[]): Promise<string[]> {
  const deleted = new Set(changes.filter(({ status }) => status === "D").map(({ path }) => path));
  const found = new Set<string>();
  for (const { path } of changes.filter(({ status, mode }) => status === "A" && mode !== GITLINK)) {
    for (let at = path; at !== "."; at = dirname(at)) {
      const stats = statsInside(checkout.root, at);
      if (stats && !stats.isDirectory() && !deleted.has(at)) found.add(at);
      if (!stats?.isDirectory() || at !== path) continue;
      for (const inside of await gitList(checkout, ["ls-files", "-z", "--others", "--", at])) found.add(inside);
    }
  }
  return [...found];
}

const INTERRUPTED = "git was interrupted";

/** On a full disk git complains of every file. */
const MOST_ERROR_LINES = 4;

function whyFailed({ ok, status, error }: GitResult): string | undefined {
  if (ok) return undefined;
  // A git that dies of a signal says nothing.
  if (status === null || error === "") return INTERRUPTED;
  const summary = error.split("\n").slice(0, MOST_ERROR_LINES).join("\n");
  return summary.replace(
    /^error: Entry '(.*)' (not uptodate|would be overwritten).*/s,
    "it would overwrite your changes to $1",
  );
}

/** Brings the files to `to`, and then the index in one step. Returns why it could not. */
async function updateCheckout(checkout: Repo, journal: Journal, changes: FileChange[]): Promise<string | undefined> {
  const { from, to, adopted = [] } = journal;
  const env = draftIndex(checkout);
  const run = async (args: string[], input?: string) =>
    whyFailed(await tryGit(checkout, args, { env, input, ...noted(checkout) }));
  if (adopted.length > 0) {
    const failure = await run(["update-index", "--add", "--remove", "-z", "--stdin"], nulJoined(adopted));
    if (failure) return failure;
  }

  // `merge --ff-only` would clobber ORIG_HEAD and obey autostash.
  const readTree = ["read-tree", "-m", "-u", "--no-recurse-submodules", from, to];
  const rehearse = () => run([...readTree, "--dry-run"]);
  let objection = await rehearse();
  // A file that was only touched counts as changed, until the index has been refreshed.
  if (objection && objection !== INTERRUPTED)
    objection = (await run(["update-index", "-q", "--unmerged", "--refresh"])) ?? (await rehearse());
  if (objection) return objection;

  // What is staged at one of these paths is what `to` holds, or git would have objected. It leaves those files alone.
  const staged = await stagedAgainst(checkout, from);
  const paths = changes.map(({ path }) => path).filter((path) => !staged.has(path));
  for (const [position, path] of paths.entries())
    if (statsInside(checkout.root, path)) duplicate(join(checkout.root, path), originalOf(checkout, position));
  writeJournal(checkout, { ...journal, paths });

  // Keeping a file by a hard link has changed its ctime.
  const failure = await run(["-c", "core.trustctime=false", ...readTree]);
  if (!failure) installDraft(checkout);
  return failure;
}

async function updateRef(place: Repo, { branch, from, to }: Move): Promise<string | undefined> {
  const result = await tryGit(place, ["update-ref", "-m", "forge", branchRef(branch), to, from], noted(place));
  if (!result.ok) await removeRefLocks(place, branch, to);
  return whyFailed(result);
}

async function hasArrived(repo: Repo, { branch, from, to }: Move): Promise<boolean> {
  const tip = await commitOf(repo, branchRef(branch));
  if (tip === undefined || tip === from) return false;
  // A move to an older commit cannot be told by descent, since the branch held that commit before.
  return tip === to || ((await isAncestor(repo, to, tip)) && !(await isAncestor(repo, to, from)));
}

/** If `work` throws, the journal stays for the next command. The lock never does, because it stops the person's git. */
async function withIndexLock<Result>(
  checkout: Repo,
  work: () => Promise<Result>,
  otherwise: () => Result,
): Promise<Result> {
  try {
    return (await lockIndex(checkout)) ? await work() : otherwise();
  } finally {
    unlockIndex(checkout);
  }
}

async function moveWithCheckout(checkout: Repo, move: Move): Promise<string | undefined> {
  const adopted = new Set(move.adopted);
  const changes = (await changesBetween(checkout, move.from, move.to)).filter(({ path }) => !adopted.has(path));
  const blocked = await filesInTheWay(checkout, changes);
  if (blocked.length > 0) return `it would overwrite your ${listed(blocked)}`;

  const journal = { ...move, checkout: relative(checkout.common, checkout.root) };
  writeJournal(checkout, journal);
  const carryOut = async () => {
    const failure = (await updateCheckout(checkout, journal, changes)) ?? (await updateRef(checkout, move));
    // A git can be killed after it has moved the ref.
    if (!failure || (await hasArrived(checkout, move))) return undefined;
    const notes = await takeMoveBack(checkout, readJournal(checkout) ?? journal, true);
    return notes.length > 0 ? `${failure} (${notes.join(" ")})` : failure;
  };
  return withIndexLock(checkout, carryOut, () => `another git holds ${indexLockOf(checkout)}`);
}

function moveRefAlone(repo: Repo, move: Move): Promise<string | undefined> {
  writeJournal(repo, move);
  return updateRef(repo, move);
}

/** The caller has forge's write lock. Returns why it declined, if it did. Then nothing has changed. */
export async function moveBranch(repo: Repo, move: Move): Promise<string | undefined> {
  const operation = operationOn(repo, move.branch);
  if (operation) return `a ${operation} of ${move.branch} is in progress`;
  if ((await commitOf(repo, branchRef(move.branch))) !== move.from) return `${move.branch} has moved in the meantime`;
  const checkout = await checkoutOf(repo, move.branch);
  // A kill in the middle of the last clearing has left originals that are not this move's.
  clearJournal(repo);
  return withSignalsHeld(async () => {
    const declined = await (checkout ? moveWithCheckout(checkout, move) : moveRefAlone(repo, move));
    if (!declined) await setRefs(repo, move.others ?? {});
    clearJournal(repo);
    return declined;
  });
}

async function lacksOnlyTheRef(checkout: Repo, { branch, from, to }: Move): Promise<boolean> {
  if (headRefIn(checkout, checkout.gitDir) !== branchRef(branch)) return false;
  const unmoved = await stagedAgainst(checkout, to);
  return (await changesBetween(checkout, from, to)).every(({ path }) => !unmoved.has(path));
}

async function settle(checkout: Repo, journal: Journal): Promise<string[]> {
  const subject = `An interrupted move of ${journal.branch}`;
  // The person may be merging the very same work by hand, and its files would pass for the move's.
  if (isMidOperation(checkout)) return [`${subject} is given up. Look for files that it left with: git status`];
  if (await lacksOnlyTheRef(checkout, journal)) await updateRef(checkout, journal);
  if (await hasArrived(checkout, journal)) return [`${subject} has been finished.`];
  return [`${subject} has been taken back.`, ...(await takeMoveBack(checkout, journal, false))];
}

/** Finishes a move that was cut short, or takes it back. The caller has forge's write lock. Returns what it did. */
export async function finishMove(repo: Repo): Promise<string[]> {
  const journal = readJournal(repo);
  if (!journal) return [];
  await waitForOrphan(repo);
  const checkout = await (journal.checkout === undefined
    ? checkoutOf(repo, journal.branch)
    : checkoutAt(repo, resolve(repo.common, journal.checkout)));
  await removeRefLocks(checkout ?? repo, journal.branch, journal.to);

  let notes: string[] = [];
  if (checkout && !(await hasArrived(repo, journal))) {
    const lock = indexLockOf(checkout);
    const refuseLock = () =>
      refuse(
        `A move of ${journal.branch} was interrupted, and cannot be put right while another git holds ${lock}.`,
        "Let that git end. If none is running, delete the file.",
      );
    notes = await withSignalsHeld(() => withIndexLock(checkout, () => settle(checkout, journal), refuseLock));
  }
  if (checkout) unlockIndex(checkout);
  if (await hasArrived(repo, journal)) await setRefs(repo, journal.others ?? {});
  clearJournal(repo);
  return notes;
}
