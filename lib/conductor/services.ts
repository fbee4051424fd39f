// Reading a feature's services. A service that cannot be read is a fact too.

import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { GitError } from "../git/git.ts";
import { openRepo } from "../git/repo.ts";
import { liveRun } from "../project/lock.ts";
import { type Project, readProject, rereadProject } from "../project/project.ts";
import { readRuns, readUnfinishedRun } from "../project/runs.ts";
import type { FeatureFile } from "../rules/generated/formats.ts";
import { inOrder, sum } from "../rules/lists.ts";
import { featureFolder, featureIn, servicesFile } from "../rules/plan/features.ts";
import { planPage } from "../rules/plan/planning.ts";
import { messageOf, Refusal, refuse } from "../rules/refusal.ts";
import { spentOn } from "../rules/services/conduct.ts";
import type { Feature } from "../rules/state/facts.ts";
import { readInPullRequests } from "../store/night-branches.ts";
import { syncTeam } from "../team/remote.ts";

export type Conducted = Feature & { conduct: FeatureFile };

export type Service = FeatureFile["services"][number] & { root: string } & (
    | { project: Project }
    | { project?: undefined; unreadable: string }
  );

export function conductedFeature({ state }: Project, name: string): Conducted {
  const feature =
    featureIn(state, name) ?? refuse(`There is no feature "${name}".`, 'Begin one with: forge plan "<idea>"');
  const file = servicesFile(feature);
  const { conduct } = feature;
  if (!conduct) refuse(`${name} lists no services.`, `Write ${file}: services: [{ name: api, path: ../api }]`);
  const names = conduct.services.map((service) => service.name);
  const unknown = conduct.services.flatMap(({ needs }) => needs).find((need) => !names.includes(need));
  const [cycle] = inOrder(names, (one) => conduct.services.find((service) => service.name === one)?.needs ?? []).cycles;
  const twin = names.find((one, index) => names.indexOf(one) !== index);
  const problem =
    (unknown && `There is no service "${unknown}".`) ||
    (cycle && `These services need each other: ${cycle.join(", ")}.`) ||
    (twin && `Two services are called ${twin}.`);
  if (problem) throw new Refusal({ file, line: 1, problem, cure: "Correct its services." });
  return { ...feature, conduct };
}

const FETCH_EVERY_MS = 30_000;
const fetchedAt = new Map<string, number>();

/** What other machines have done in a service. Offline, what was last fetched counts. */
async function withTeam(project: Project): Promise<Project> {
  const { repo, state } = project;
  const { plan } = state.facts;
  if (!plan.config.team || Date.now() - (fetchedAt.get(repo.root) ?? 0) < FETCH_EVERY_MS) return project;
  fetchedAt.set(repo.root, Date.now());
  await syncTeam(repo, plan.config.team.remote).catch((error) => error instanceof Refusal || Promise.reject(error));
  return rereadProject(project);
}

export async function readService(hubRoot: string, service: FeatureFile["services"][number]): Promise<Service> {
  const root = resolve(hubRoot, service.path);
  try {
    if (!existsSync(root)) refuse(`${root} does not exist.`, "");
    const repo = await openRepo(root);
    if (repo.root !== realpathSync(root)) refuse(`${root} is not the root of a repository.`, "");
    return { ...service, root: repo.root, project: await withTeam(await readProject(repo)) };
  } catch (error) {
    if (error instanceof Refusal || error instanceof GitError)
      return { ...service, root, unreadable: messageOf(error) };
    throw error;
  }
}

/** Each after those that it needs. */
export function readServices({ repo }: Project, { services }: FeatureFile): Promise<Service[]> {
  const { order } = inOrder(services, ({ needs }) => services.filter(({ name }) => needs.includes(name)));
  return Promise.all(order.map((service) => readService(repo.root, service)));
}

/** The branch that holds the service's part of the feature, when that is in an open pull request and not in its base. */
export async function branchInReview({ project }: Service, feature: Feature): Promise<string | undefined> {
  if (!project || featureIn(project.state, feature.name)?.files.includes(planPage(feature))) return undefined;
  return (
    await readInPullRequests(project.repo, project.plan.config, [`${featureFolder(feature.name)}/${planPage(feature)}`])
  )[0]?.branch;
}

export async function readSpend(hub: Project, feature: string, services: readonly Service[]): Promise<number> {
  const projects = new Map(
    [hub, ...services.flatMap(({ project }) => project ?? [])].map((project) => [project.repo.root, project]),
  );
  const runs = await Promise.all(
    [...projects.values()].map(async (project) => {
      const crashed = liveRun(project.repo) ? undefined : readUnfinishedRun(project);
      return [...(await readRuns(project)).filter(({ run }) => run !== crashed?.run), ...(crashed ? [crashed] : [])];
    }),
  );
  return Number(sum(runs.map((one) => spentOn(feature, one))).toFixed(6));
}
