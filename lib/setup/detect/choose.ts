// Which of a repository's projects are installed and tested, and in which way. Whatever is not taken is named.

import { anyEcosystem } from "../../ecosystems/all.ts";
import type { Ecosystem, Folder, Step, Way } from "../../ecosystems/ecosystem.ts";
import { groupBy, unique } from "../../rules/lists.ts";
import { matchesAny } from "../../rules/plan/scope.ts";
import { messageOf } from "../../rules/refusal.ts";
import { listed, oneLine, shellQuote } from "../../rules/text.ts";

/** A folder with a manifest of one ecosystem. */
export interface Candidate {
  ecosystem: Ecosystem;
  folder: Folder;
  /** From the repository's root. */
  manifest: string;
  /** Asked only if no other project covers this one. */
  ways(): Promise<Way[]>;
}

interface Project extends Omit<Candidate, "ways"> {
  way: Way;
  /** All that its test command runs. */
  steps: Step[];
  isInCi: boolean;
}

/** One of CI's own steps, with all that it runs. */
export interface CiCommand {
  file: string;
  steps: Step[];
}

export interface Commands {
  /** A command for each project. */
  setup: string[];
  test: string[];
  leftOut: string[];
}

const ASIDE =
  /^(.*\/)??(\.[^/]+|_*(examples?|samples?|demos?|playgrounds?|docs?|website|templates?|fixtures?|([\w-]*[_-])?tests?|testdata|spec|e2e|bench(es|marks?)?|fuzz|vendor|third[_-]?party|external)_*)(?=\/|$)/;

/** The folder of examples, fixtures or the like that this one lies in. */
const asideFolderOf = (path: string): string | undefined => ASIDE.exec(path)?.[0];

const inFolder = ({ path }: Folder, command: string) =>
  path === "" ? command : `(cd ${shellQuote(path.replace(/^-/, "./-"))} && ${command})`;

const isTakenByCi = ({ ciJobs }: Folder, { inCi }: Way) => ciJobs.flat().some(({ text }) => inCi.test(text));

const isCovered = ({ ecosystem, folder, manifest }: Candidate, by: Project) =>
  by.ecosystem === ecosystem &&
  folder.above.some(({ path }) => path === by.folder.path) &&
  matchesAny(manifest.slice(by.folder.path.length).replace(/^\//, ""), by.way.covers ?? []);

/** What is not taken, and why. */
type Omission = [what: string, why: string];

const ASIDE_REASON = "examples, fixtures or the like";

function omitting({ folder, manifest }: Pick<Candidate, "folder" | "manifest">, why: string): Omission {
  const aside = asideFolderOf(folder.path);
  return aside ? [`${aside}/`, ASIDE_REASON] : [manifest, why];
}

/** The candidates come from the top down. */
async function takeWays(candidates: readonly Candidate[], omissions: Omission[]): Promise<Project[]> {
  const projects: Project[] = [];
  for (const candidate of candidates) {
    if (projects.some((project) => isCovered(candidate, project))) continue;
    const { ecosystem, folder, manifest } = candidate;
    const ways = await candidate.ways().catch((error) => {
      omissions.push(omitting(candidate, `it cannot be read (${oneLine(messageOf(error), 120)})`));
      return [];
    });
    if (!ecosystem.ways) omissions.push(omitting(candidate, "forge knows no test command for that"));
    const way = ways.find((one) => one.test && isTakenByCi(folder, one)) ?? ways[0];
    if (!way) continue;
    const isInCi =
      isTakenByCi(folder, way) ||
      (!way.isWrapper && folder.ciJobs.flat().some(({ text }) => ecosystem.runsTests?.test(text)));
    for (const other of ways.filter(({ test }) => test && test !== way.test && !asideFolderOf(folder.path))) {
      const why =
        isTakenByCi(folder, way) && !isTakenByCi(folder, other)
          ? "CI takes another way"
          : "another way to test the same project";
      omissions.push([inFolder(folder, other.test ?? ""), why]);
    }
    projects.push({ ecosystem, folder, manifest, way, isInCi, steps: folder.steps(way.test ?? "") });
  }
  return projects;
}

const testsOf = ({ ecosystem, folder }: Project, steps: readonly Step[]) =>
  steps.filter((step) => step.folder === folder.path && ecosystem.runsTests?.test(step.text));

/** Whether one project's test command runs the other's tests, as a task runner often does. */
const runs = (outer: Project, inner: Project) => outer !== inner && testsOf(inner, outer.steps).length > 0;

function drawbackOf({ way, steps, folder }: Project): string | undefined {
  if (asideFolderOf(folder.path)) return ASIDE_REASON;
  const usesContainers = steps.some(({ words }) => /^(docker|podman)(-compose)?$/.test(words[0] ?? ""));
  return usesContainers ? "it needs containers" : way.drawback;
}

/** Of two commands that run the same tests, one stays. That is the outer one, unless CI or the project prefers the inner. */
function withoutDoubles(all: readonly Project[], omissions: Omission[]): Project[] {
  let kept = [...all];
  for (const outer of all) {
    const inner = kept.includes(outer) ? kept.filter((one) => runs(outer, one)) : [];
    const beside = kept.filter(({ folder, isInCi }) => folder.path === outer.folder.path && isInCi);
    const isOutdone =
      inner.length > 0
        ? inner.every(({ isInCi, way }) => isInCi || way.isOwnScript)
        : outer.way.isWrapper && beside.length > 0;
    const goes = isOutdone && !outer.isInCi && !outer.way.isOwnScript;
    if (goes) omissions.push([inFolder(outer.folder, outer.way.test ?? ""), "another way to test the same project"]);
    kept = kept.filter((one) => (goes ? one !== outer : !inner.includes(one)));
  }
  return kept;
}

/** A script expects the programs of the projects that it tests on PATH, as they are for the person who wrote it. */
function testCommand(project: Project, all: readonly Project[]): string {
  const isServed = (other: Project) =>
    runs(project, other) || (project.way.isWrapper && other.folder.path === project.folder.path);
  const folders = all
    .filter(isServed)
    .flatMap(({ folder, way }) =>
      way.programs ? `"$PWD"/${shellQuote([folder.path, way.programs].filter(Boolean).join("/"))}` : [],
    );
  const command = inFolder(project.folder, project.way.test ?? "");
  return folders.length > 0 ? `(export PATH=${folders.join(":")}:"$PATH" && ${command})` : command;
}

/** A project with no tests is installed if it is a workspace of tested ones, or if its tools are the whole repository's. */
function isInstalledAnyway({ ecosystem, folder }: Project, tested: readonly Project[]): boolean {
  const isLocked = Object.values(ecosystem.manifests ?? {})
    .flat()
    .some(folder.has);
  const isWorkspace = tested.some(
    (one) => one.ecosystem === ecosystem && !one.way.setup && one.folder.above.some(({ path }) => path === folder.path),
  );
  return isWorkspace || (folder.path === "" && (isLocked || tested.length === 0));
}

/** What CI runs of tests, in a folder or with a tool that no project here accounts for. */
function unmatchedInCi(
  commands: readonly CiCommand[],
  projects: readonly Project[],
  tested: readonly Project[],
): Omission[] {
  const ours = new Set(tested.flatMap(({ steps }) => steps.map(({ text }) => text)));
  const isOurs = (step: Step) =>
    ours.has(step.text) ||
    projects.some(
      ({ ecosystem, folder, way }) =>
        way.test &&
        ecosystem.runsTests?.test(step.text) &&
        (step.folder === folder.path || step.folder === "" || way.covers?.length),
    );
  return commands
    .filter(({ steps }) => steps.some(({ text }) => anyEcosystem("runsTests", text)) && !steps.some(isOurs))
    .map(({ file, steps: [step] }) => [
      oneLine(step?.text ?? "", 80),
      `${file} runs that, and no project was found for it`,
    ]);
}

const omissionLines = (omissions: readonly Omission[]) =>
  [...groupBy(omissions, ([, why]) => why)].map(
    ([why, some]) => `${listed(unique(some.map(([what]) => what)))}: ${why}`,
  );

export async function chooseCommands(candidates: readonly Candidate[], ofCi: readonly CiCommand[]): Promise<Commands> {
  const omissions: Omission[] = [];
  const projects = await takeWays(candidates, omissions);
  const withTests = projects.filter(({ way }) => way.test);
  const sound = withTests.filter((project) => !drawbackOf(project));
  const tested =
    sound.length > 0 ? sound : withTests.filter(({ folder, isInCi }) => isInCi || !asideFolderOf(folder.path));
  const running = withoutDoubles(tested, omissions);
  const installed = projects.filter((project) => tested.includes(project) || isInstalledAnyway(project, tested));
  for (const project of projects.filter((one) => !(one.way.test ? tested : installed).includes(one)))
    omissions.push(omitting(project, drawbackOf(project) ?? "no tests were found"));
  const ofWays = installed.flatMap(({ folder, way }) =>
    (way.leftOut ?? []).map((text) => (folder.path ? `in ${folder.path}, ${text}` : text)),
  );
  return {
    setup: unique(installed.flatMap(({ folder, way }) => (way.setup ? inFolder(folder, way.setup) : []))),
    test: running.map((project) => testCommand(project, tested)),
    leftOut: [...ofWays, ...omissionLines([...omissions, ...unmatchedInCi(ofCi, projects, tested)])],
  };
}
