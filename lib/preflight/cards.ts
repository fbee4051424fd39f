// Finding the cards that cannot pass, before anyone is paid for them.

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { gitList, nulJoined, tryGit } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { isInside } from "../os/files.ts";
import { which } from "../os/which.ts";
import { fileReader } from "../project/file-reader.ts";
import { type Project, withLines } from "../project/project.ts";
import { unique } from "../rules/lists.ts";
import { filesRunBy, type Ground, hopelessProblems } from "../rules/plan/hopeless.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import type { ReadFile } from "../rules/plan/steps.ts";
import type { Problem } from "../rules/refusal.ts";
import type { Card } from "../rules/state/facts.ts";
import type { State } from "../rules/state/state.ts";
import { foldersOfPath } from "../worktrees/environment.ts";

/** A path that stands for an entry of `allow`. One that takes in whatever a folder holds is that folder. */
function sampleOf(entry: string): string {
  if (/(^|\/)\*+$/.test(entry)) return entry.replace(/(^|\/)[^/]*[*?[{].*/, "/").replace(/^\/$/, "");
  return entry.replace(/\*+|\?/g, "x");
}

/** The entries in which git's rules ignore everything, and that match no file which is committed all the same. */
async function ignoredEntries(repo: Repo, allow: readonly string[], read: ReadFile): Promise<Set<string>> {
  const asked = unique(allow).filter((entry) => sampleOf(entry) !== "" && !entry.includes("{"));
  if (asked.length === 0) return new Set();
  const input = nulJoined(asked.map((entry) => `./${sampleOf(entry)}`));
  const { text } = await tryGit(repo, ["check-ignore", "-z", "--stdin", "--no-index", "--verbose"], {
    hooks: true,
    input,
  });
  const rows = [...text.matchAll(/([^\0]*)\0\d+\0([^!\0][^\0]*)\0([^\0]*)\0/g)];
  const rules = new Map(rows.map(([, file = "", pattern = "", path]) => [path, { file, pattern }]));
  function isIgnored(entry: string): boolean {
    const rule = rules.get(`./${sampleOf(entry)}`);
    // A rule with a wildcard may have exceptions that the sample has missed.
    const mayHaveExceptions = entry !== sampleOf(entry) && rule?.pattern.includes("*") && /^!/m.test(read(rule.file));
    return rule !== undefined && !mayHaveExceptions;
  }
  const ignored = asked.filter(isIgnored);
  const tracked = ignored.length > 0 ? await gitList(repo, ["ls-files", "-z"]) : [];
  return new Set(ignored.filter((entry) => !tracked.some((file) => matchesAny(file, [entry]))));
}

/** A folder of PATH that is in the checkout stands for the worktree's own, which `setup` may yet fill. */
function isInstalledFor({ root }: Repo, setup: string | undefined, program: string): boolean {
  if (which(program, root) || setup?.includes(program)) return true;
  return setup !== undefined && foldersOfPath(root).some((folder) => isInside(root, resolve(folder)));
}

/** `onThisMachine` has the cards' programs looked for. */
export async function readGround(
  { repo, state }: Project,
  cards: readonly Pick<Card, "allow" | "verify">[],
  onThisMachine: boolean,
): Promise<Ground> {
  const { protect, setup } = state.facts.plan.config;
  const open = [...state.cards.values()].filter((view) => !["done", "abandoned", "draft"].includes(view.state));
  const planned = unique([...cards, ...open.map(({ card }) => card)].flatMap(({ allow }) => allow));
  const paths = cards.flatMap(({ allow, verify: [first = ""] }) => [...allow, ...filesRunBy(first)]);
  const read = fileReader(repo.root);
  return {
    protect,
    setup,
    ignored: await ignoredEntries(repo, paths, read),
    submodules: read(".gitmodules").match(/(?<=^\s*path\s*=\s*)\S.*/gm) ?? [],
    planned,
    read,
    exists: (path) => existsSync(join(repo.root, path)),
    isInCi: Boolean(process.env.CI),
    isInstalled: onThisMachine ? (program) => isInstalledFor(repo, setup, program) : undefined,
  };
}

/** The cards that a run would give to an engineer. */
export const dueCards = ({ cards }: State): Card[] =>
  [...cards.values()].flatMap(({ live, state, card }) => (live && state !== "running" ? card : []));

export async function cardProblems(project: Project, cards: readonly Card[], onThisMachine = true): Promise<Problem[]> {
  if (cards.length === 0) return [];
  const ground = await readGround(project, cards, onThisMachine);
  return withLines(
    project.repo,
    cards.flatMap((card) => hopelessProblems(card, ground)),
  );
}
