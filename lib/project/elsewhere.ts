import { tryGit } from "../git/git.ts";
import { changesBetween } from "../git/objects.ts";
import { branchRef, isAncestor, mergeBase, readRefs } from "../git/refs.ts";
import type { State } from "../rules/state/state.ts";
import { publishBranches } from "../store/publish.ts";
import { type Project, readStateAt, remoteOf } from "./project.ts";

/** The remote's copies of the publish branches, and of base if asked for, by name. */
export async function upstreamsOf({ repo, state }: Project, withBase: boolean): Promise<[string, string][]> {
  const { plan } = state.facts;
  const names = [
    ...(await publishBranches(repo, plan.config.publish)),
    ...(withBase && repo.branch ? [repo.branch] : []),
  ];
  const refs = await readRefs(
    repo,
    names.map((name) => `refs/remotes/${remoteOf(plan)}/${name}`),
  );
  return [...refs].map(([ref, commit]) => [ref.slice("refs/remotes/".length), commit]);
}

/** The remote's branches whose `.forge/` has changed since base parted from them. */
export async function unpulled(project: Project): Promise<{ name: string; commit: string; parted: string }[]> {
  const { repo, base } = project;
  if (!base) return [];
  const found = [];
  for (const [name, commit] of await upstreamsOf(project, true)) {
    const parted = (await mergeBase(repo, commit, base)) ?? base;
    if ((await changesBetween(repo, parted, commit, [".forge"])).length > 0) found.push({ name, commit, parted });
  }
  return found;
}

/** Whether `there` says something of the card that is neither known `here` nor was so `before` the two parted. */
function hasNews(id: string, states: Record<"here" | "there" | "before", State>): boolean {
  const [here, there, before] = [states.here, states.there, states.before].map(({ cards }) => cards.get(id));
  if (there?.state === "done") return before?.state !== "done";
  const known = new Set([here, before].flatMap((view) => view?.links.map((link) => link.id) ?? []));
  return (
    [here, before].every((view) => view?.card.fingerprint !== there?.card.fingerprint) ||
    (there?.links ?? []).some((link) => !known.has(link.id))
  );
}

/** The remote's branch on which the card has since been edited, deleted, parked, answered or landed. */
export async function newerUpstream(project: Project, card: string): Promise<string | undefined> {
  const { repo, state: here } = project;
  for (const { name, commit, parted } of await unpulled(project)) {
    const [there, before] = [await readStateAt(repo, commit), await readStateAt(repo, parted)];
    if (hasNews(card, { here, there, before })) return name;
  }
  return undefined;
}

const ASKING_MS = 3000;

/** The remote's branch that has commits which base lacks, if there is one. Where the remote does not answer at once, what was last fetched counts. */
export async function remoteAhead({ repo, base, plan }: Project): Promise<string | undefined> {
  const remote = remoteOf(plan);
  const branches = plan.config.pull_requests
    ? await publishBranches(repo, plan.config.publish)
    : [repo.branch ?? []].flat();
  const asked = await tryGit(repo, ["ls-remote", "--end-of-options", remote, ...branches.map(branchRef)], {
    timeoutMs: ASKING_MS,
  });
  const fetched = await readRefs(
    repo,
    branches.map((branch) => `refs/remotes/${remote}/${branch}`),
  );
  const told = [...asked.text.matchAll(/^(\w+)\trefs\/heads\/(.*)/gm)].map(
    ([, commit = "", branch]) => [`refs/remotes/${remote}/${branch}`, commit] as const,
  );
  for (const [ref, commit] of new Map([...fetched, ...told]))
    if (base && !(await isAncestor(repo, commit, base))) return ref.slice("refs/remotes/".length);
  return undefined;
}
