// The guard cannot see inside a script, so forge also notices refs that move behind its back.

import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { committerAt } from "../agents/call.ts";
import { tryGit } from "../git/git.ts";
import { movesOf, usesReftable } from "../git/ref-storage.ts";
import { branchRef, setRefs } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { unlessMissing } from "../os/files.ts";
import type { Project } from "../project/project.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { unique } from "../rules/lists.ts";
import { listed } from "../rules/text.ts";
import { cardBranch, savedRef } from "../store/layout.ts";

const NO_COMMIT = "0".repeat(40);

async function putBack(repo: Repo, ref: string, was: string, is: string | undefined): Promise<void> {
  if (is) await setRefs(repo, { [savedRef("moved", is)]: is });
  await tryGit(repo, ["update-ref", "-m", "forge", ref, was, is ?? NO_COMMIT]);
}

/** The branches that the worktree's agent may have moved. */
async function suspectBranches(repo: Repo, worktree: Worktree): Promise<string[]> {
  if (usesReftable(repo)) {
    const args = [
      "log",
      "--walk-reflogs",
      "--no-show-signature",
      "--format=%gn%x09%gd",
      "--exclude=forge/card/*",
      "--branches",
    ];
    const own = (await tryGit(repo, args)).text
      .split("\n")
      .filter((row) => row.startsWith(`${committerAt(worktree)}\t`));
    return unique(own.map((row) => row.replace(/^.*\t|@\{.*/g, "")));
  }
  const heads = join(repo.common, "logs/refs/heads");
  const since = Date.parse(worktree.child?.call?.from ?? "") - 2000;
  // forge's own card branches can be many, and the run itself watches those.
  const names = (folder: string): string[] =>
    (unlessMissing(() => readdirSync(join(heads, folder), { withFileTypes: true })) ?? []).flatMap((entry) => {
      const name = join(folder, entry.name);
      if (name === "forge/card") return [];
      return entry.isDirectory() ? names(name) : [name];
    });
  return names("").filter((name) => (statSync(join(heads, name), { throwIfNoEntry: false })?.mtimeMs ?? 0) > since);
}

/** Puts back the person's branches that this worktree's agent moved last. Returns what it did, if anything. */
export async function undoAgentMoves(repo: Repo, worktree: Worktree): Promise<string | undefined> {
  const moved: string[] = [];
  for (const name of await suspectBranches(repo, worktree)) {
    const moves = await movesOf(repo, branchRef(name));
    const own = moves.slice(moves.findLastIndex(({ by }) => by !== committerAt(worktree)) + 1);
    const [was, is] = [own[0]?.from, own.at(-1)?.to];
    // A branch of its own making harms nobody.
    if (!was || was === is) continue;
    await putBack(repo, branchRef(name), was, is);
    moved.push(name);
  }
  return moved.length > 0
    ? `moved ${listed(moved)}. forge put that back, and kept its commits under refs/forge/saved/moved.`
    : undefined;
}

/** Puts back the card branches that something other than forge has changed between two readings. Returns their names. */
export async function undoForeignMoves(before: Project, now: Project): Promise<string[]> {
  const { repo, refs, state } = now;
  const prefix = branchRef(cardBranch(""));
  async function isForgesMove(ref: string, card: string, was: string): Promise<boolean> {
    if (refs.has(ref)) return (await movesOf(repo, ref)).at(-1)?.message === "forge";
    if (state.facts.records.landed.has(card) || state.facts.passed.some(({ commit }) => commit === was)) return true;
    return (await tryGit(repo, ["show-ref", "--verify", savedRef(card, was)])).ok;
  }
  const undone: string[] = [];
  for (const [ref, was] of before.refs) {
    if (refs.get(ref) === was || !ref.startsWith(prefix)) continue;
    const card = ref.slice(prefix.length);
    if (await isForgesMove(ref, card, was)) continue;
    await putBack(repo, ref, was, refs.get(ref));
    undone.push(cardBranch(card));
  }
  return undone;
}
