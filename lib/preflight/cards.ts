// Finding the cards that cannot pass, before anyone is paid for them.

import { delimiter, resolve } from "node:path";
import { gitList, nulJoined, tryGit } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { isInside } from "../os/files.ts";
import { which } from "../os/which.ts";
import { fileReader } from "../project/file-reader.ts";
import { type Project, withLines } from "../project/project.ts";
import { unique } from "../rules/lists.ts";
import { type Ground, hopelessProblems } from "../rules/plan/hopeless.ts";
import { isManifest } from "../rules/plan/manifests.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import type { Problem } from "../rules/refusal.ts";
import type { Card } from "../rules/state/facts.ts";
import type { State } from "../rules/state/state.ts";

/** A path that stands for an entry of `allow`. One that takes in whatever a folder holds is that folder. */
function sampleOf(entry: string): string {
  if (/(^|\/)\*+$/.test(entry)) return entry.replace(/(^|\/)[^/]*[*?[{].*/, "/").replace(/^\/$/, "");
  return /[*?]|\.\w+$/.test(entry) ? entry.replace(/\*+|\?/g, "x") : `${entry}/`;
}

/** The entries that git's rules ignore, and that match no file which is committed all the same. */
async function ignoredEntries(repo: Pick<Repo, "root">, allow: readonly string[]): Promise<Set<string>> {
  const asked = unique(allow).filter((entry) => sampleOf(entry) !== "" && !entry.includes("{"));
  if (asked.length === 0) return new Set();
  const input = nulJoined(asked.map((entry) => `./${sampleOf(entry)}`));
  const { text } = await tryGit(repo, ["check-ignore", "-z", "--stdin", "--no-index"], { hooks: true, input });
  const samples = new Set(text.split("\0"));
  const ignored = asked.filter((entry) => samples.has(`./${sampleOf(entry)}`));
  const tracked = ignored.length > 0 ? await gitList(repo, ["ls-files", "-z"]) : [];
  return new Set(ignored.filter((entry) => !tracked.some((file) => matchesAny(file, [entry]))));
}

/** `allow` is that of the cards in question. `onThisMachine` has their programs looked for. */
export async function readGround(
  { repo, state }: Project,
  allow: readonly string[],
  onThisMachine: boolean,
): Promise<Ground> {
  const open = [...state.cards.values()].filter((view) => !["done", "abandoned", "draft"].includes(view.state));
  const planned = unique([...allow, ...open.flatMap(({ card }) => card.allow)]);
  const read = fileReader(repo.root);
  // A folder of PATH that is in the checkout stands for the worktree's own, which setup or a card may yet fill.
  const mayBeFilled = (process.env.PATH ?? "").split(delimiter).some((folder) => isInside(repo.root, resolve(folder)));
  const mayInstall = (program: string) =>
    Boolean(state.facts.plan.config.setup?.includes(program)) ||
    ((mayBeFilled || process.env.VIRTUAL_ENV !== undefined) &&
      (Boolean(state.facts.plan.config.setup) || planned.some(isManifest)));
  return {
    protect: state.facts.plan.config.protect,
    ignored: await ignoredEntries(repo, allow),
    submodules: read(".gitmodules").match(/(?<=^\s*path\s*=\s*)\S.*/gm) ?? [],
    planned,
    read,
    isInCi: Boolean(process.env.CI),
    isInstalled: onThisMachine
      ? (program) => which(program, repo.root) !== undefined || mayInstall(program)
      : undefined,
  };
}

/** The cards that a run would give to an engineer. */
export const dueCards = ({ cards }: State): Card[] =>
  [...cards.values()].flatMap(({ live, state, card }) => (live && state !== "running" ? card : []));

export async function cardProblems(project: Project, cards: readonly Card[], onThisMachine = true): Promise<Problem[]> {
  if (cards.length === 0) return [];
  const ground = await readGround(
    project,
    cards.flatMap(({ allow }) => allow),
    onThisMachine,
  );
  return withLines(
    project.repo,
    cards.flatMap((card) => hopelessProblems(card, ground)),
  );
}
