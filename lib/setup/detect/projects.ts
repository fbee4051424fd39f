// The projects of a repository, each with the way in which it is installed and tested.

import type { Ecosystem, Folder, Step, Way } from "../../ecosystems/ecosystem.ts";
import { matchesAny } from "../../rules/plan/scope.ts";
import { messageOf } from "../../rules/refusal.ts";
import { oneLine, shellQuote } from "../../rules/text.ts";

/** A folder with a project of one ecosystem. */
export interface Place {
  ecosystem: Ecosystem;
  folder: Folder;
  /** From the repository's root. Some tests have none. */
  manifest?: string;
}

export interface Project extends Place {
  way: Way;
  /** All that its test command runs. */
  steps: Step[];
  isInCi: boolean;
}

/** What is not taken, and why. */
export type Omission = [what: string, why: string];

const ASIDE_NAMES = [
  "examples? samples? demos? playgrounds? docs? website templates? vendor third[_-]?party external",
  "fixtures? testdata spec e2e fuzz bench(es|marks?)? ([\\w-]*(integration|e2e|acceptance|system)[_-])?tests?",
].flatMap((line) => line.split(" "));

const ASIDE = new RegExp(`^(.*/)??(\\.[^/]+|_*(${ASIDE_NAMES.join("|")})_*)(?=/|$)`);

export const ASIDE_REASON = "examples, fixtures or the like";
export const ANOTHER_WAY = "another way to test the same project";

/** The folder of examples, fixtures or the like that this one lies in. */
export const asideFolderOf = ({ path }: Folder): string | undefined => ASIDE.exec(path)?.[0];

export function inFolder({ path }: Folder, command = ""): string {
  return path === "" ? command : `(cd ${shellQuote(path.replace(/^-/, "./-"))} && ${command})`;
}

export function omitting({ ecosystem, folder, manifest }: Place, why: string): Omission {
  const aside = asideFolderOf(folder);
  return aside ? [`${aside}/`, ASIDE_REASON] : [manifest ?? `tests in ${ecosystem.name}`, why];
}

export const liesIn = (inner: Folder, outer: Folder): boolean => inner.above.includes(outer);

function isCovered({ ecosystem, folder, manifest = "" }: Place, by: Project): boolean {
  if (by.ecosystem !== ecosystem || !liesIn(folder, by.folder)) return false;
  const path = manifest.slice(by.folder.path.length).replace(/^\//, "");
  return matchesAny(path, by.way.covers ?? []);
}

const ciHas = ({ ciJobs }: Folder, pattern?: RegExp) => ciJobs.flat().some(({ text }) => pattern?.test(text));

/** The way that CI takes, or else the likeliest. */
function takeWay(place: Place, ways: readonly Way[], omissions: Omission[]): Project | undefined {
  const { ecosystem, folder } = place;
  const takenByCi = ways.filter(({ test, inCi }) => test && ciHas(folder, inCi));
  const way = takenByCi[0] ?? ways[0];
  if (!way) return undefined;
  const others = asideFolderOf(folder) ? [] : ways.filter(({ test }) => test && test !== way.test);
  for (const other of others) {
    const isPassedOver = takenByCi.length > 0 && !takenByCi.includes(other);
    omissions.push([inFolder(folder, other.test), isPassedOver ? "CI takes another way" : ANOTHER_WAY]);
  }
  const isInCi = takenByCi.length > 0 || (!way.isWrapper && ciHas(folder, ecosystem.runsTests));
  return { ...place, way, isInCi, steps: folder.steps(way.test ?? "") };
}

/** The places come from the top down, since a workspace covers those below it. */
export async function projectsAt(places: readonly Place[], omissions: Omission[]): Promise<Project[]> {
  const projects: Project[] = [];
  for (const place of places) {
    if (projects.some((project) => isCovered(place, project))) continue;
    const { ecosystem, folder, manifest } = place;
    try {
      const ways = await ecosystem.ways?.(folder);
      if (!ways && manifest) omissions.push(omitting(place, "forge knows no test command for that"));
      const project = takeWay(place, ways ?? [], omissions);
      if (project && (manifest || project.way.test)) projects.push(project);
    } catch (error) {
      if (manifest) omissions.push(omitting(place, `it cannot be read (${oneLine(messageOf(error), 120)})`));
    }
  }
  return projects;
}
