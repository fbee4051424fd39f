// Staging and candidates are base plus card commits, replayed in order.
import { cherryPick } from "../git/commits.ts";
import { commitOf } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { baseCommit, type Project } from "../project/project.ts";
import type { Passed } from "../rules/state/facts.ts";
import { noteReceiptsBeyond, receiptsBeyond, stagingTips } from "../store/branches.ts";
import { objectCache } from "../store/cache.ts";
import { builtRef } from "../store/layout.ts";

export interface Conflict {
  receipt: Passed;
  paths: string[];
}

export interface Replayed {
  /** Holds all of the stack but the cards that conflict, and those built on them. */
  tip: string;
  conflicts: Conflict[];
}

interface ReplayOptions {
  /** What to replay on, if not base itself: base with the person's changes to the plan. */
  base?: string;
  /** The result is only looked at, so its commits need neither identity nor signer. */
  scratch?: boolean;
}

async function replay(repo: Repo, onto: string, stack: readonly Passed[], scratch?: boolean): Promise<Replayed> {
  const replayed: Replayed = { tip: onto, conflicts: [] };
  const missing = new Set<string>();
  for (const receipt of stack) {
    const picked = receipt.built_on.some((id) => missing.has(id))
      ? undefined
      : await cherryPick(repo, receipt.commit, replayed.tip, scratch);
    if (picked && "commit" in picked) replayed.tip = picked.commit;
    else missing.add(receipt.id);
    if (picked && "conflicts" in picked) replayed.conflicts.push({ receipt, paths: picked.conflicts });
  }
  return replayed;
}

/** Exactly on it: a base that was rewound is an ancestor too, and what it dropped must not come back. */
async function standsOn(repo: Repo, tip: string, cards: number, base: string): Promise<boolean> {
  const cache = objectCache(repo, "summary");
  const name = `${tip}~${cards}`;
  return (cache.get(name) ?? cache.set(name, await commitOf(repo, name))) === base;
}

/**
 * Goes on from a staging branch where one already is a part of the result. A card of an earlier wave cannot go on top
 * of it: in a conflict, the wrong card would be blamed.
 */
async function replayFromStaging(
  project: Project,
  stack: readonly Passed[],
  base: string,
  scratch?: boolean,
): Promise<Replayed> {
  const { repo, refs, state } = project;
  const wanted = new Set(stack.map(({ id }) => id));
  for (const [wave, tip] of [...stagingTips(refs)].sort(([a], [b]) => b - a)) {
    if (refs.get(builtRef(wave)) !== tip) continue;
    const held = new Set(await receiptsBeyond(repo, baseCommit(project), tip));
    if (![...held].every((id) => wanted.has(id))) continue;
    const rest = stack.filter(({ id }) => !held.has(id));
    if (rest.some(({ card }) => (state.cards.get(card)?.wave ?? wave) < wave)) continue;
    if (await standsOn(repo, tip, held.size, base)) return replay(repo, tip, rest, scratch);
  }
  return replay(repo, base, stack, scratch);
}

export async function replayOnBase(
  project: Project,
  stack: readonly Passed[],
  { base = baseCommit(project), scratch }: ReplayOptions = {},
): Promise<Replayed> {
  const replayed = await replayFromStaging(project, stack, base, scratch);
  if (replayed.conflicts.length === 0) {
    objectCache(project.repo, "summary").set(`${replayed.tip}~${stack.length}`, base);
    noteReceiptsBeyond(
      project.repo,
      base,
      replayed.tip,
      stack.map(({ id }) => id),
    );
  }
  return replayed;
}
