// Which of a repository's projects are installed and tested. Whatever is not taken is named.

import { posix } from "node:path";
import { anyEcosystem } from "../../ecosystems/all.ts";
import type { Step } from "../../ecosystems/ecosystem.ts";
import { inTurn } from "../../ecosystems/shared.ts";
import { groupBy, unique } from "../../rules/lists.ts";
import { isDependency } from "../../rules/plan/manifests.ts";
import { listed, shellQuote } from "../../rules/text.ts";
import { preparationOf, testsOnlyInCi } from "./from-ci.ts";
import type { Omission, Place, Project } from "./projects.ts";
import { ANOTHER_WAY, ASIDE_REASON, asideFolderOf, inFolder, liesIn, omitting, projectsAt } from "./projects.ts";

export interface Commands {
  /** A command for each project. */
  setup: string[];
  test: string[];
  leftOut: string[];
}

function drawbackOf({ way, steps, folder, manifest, isInCi }: Project): string | undefined {
  // What CI runs in a folder of tests usually needs the product to be up, and what it runs in a website does not.
  const aside = asideFolderOf(folder);
  if (aside && (!isInCi || /(^|\/)\.|test|e2e|spec|fixture|fuzz|bench/.test(aside))) return ASIDE_REASON;
  if (!manifest && !isInCi) return "they have no manifest, and CI does not run them";
  const usesContainers = steps.some(({ words }) => /^(docker|podman)(-compose)?$/.test(words[0] ?? ""));
  return usesContainers ? "it needs containers" : way.drawback;
}

/** Those with a drawback count only if there are no others. */
function testedAmong(projects: readonly Project[]): Project[] {
  const withTests = projects.filter(({ way }) => way.test);
  const sound = withTests.filter((project) => !drawbackOf(project));
  return sound.length > 0 ? sound : withTests.filter(({ folder, isInCi }) => isInCi || !asideFolderOf(folder));
}

/** Whether one project's test command runs the other's tests, as a task runner often does. */
const runs = (outer: Project, inner: Project) =>
  outer !== inner &&
  outer.steps.some((step) => step.folder === inner.folder.path && inner.ecosystem.runsTests?.test(step.text));

/** Whether the outer command starts the inner tests from a folder of packages that `setup` does not make. */
function usesOtherInstall({ steps }: Project, { ecosystem, way }: Project): boolean {
  const programs = steps.filter(({ text }) => ecosystem.runsTests?.test(text)).map(({ words }) => words[0] ?? "");
  return programs.some((program) => way.programs && isDependency(program) && !program.includes(way.programs));
}

/** Whether CI, or the project's own script, goes past a command that only wraps other tests. */
function isPassedOver(outer: Project, inner: readonly Project[], all: readonly Project[]): boolean {
  if (outer.way.isOwnScript) return false;
  if (inner.some((one) => usesOtherInstall(outer, one))) return true;
  if (outer.isInCi) return false;
  if (inner.length > 0) return inner.every(({ isInCi, way }) => isInCi || way.isOwnScript);
  return Boolean(outer.way.isWrapper) && all.some(({ folder, isInCi }) => folder === outer.folder && isInCi);
}

/** Of two commands that run the same tests, one stays. */
function withoutDoubles(all: readonly Project[], omissions: Omission[]): Project[] {
  const kept = new Set(all);
  // A set's loop does not reach what has been deleted from it.
  for (const outer of kept) {
    const inner = [...kept].filter((one) => runs(outer, one));
    const goes = isPassedOver(outer, inner, all);
    if (goes) omissions.push([inFolder(outer.folder, outer.way.test), ANOTHER_WAY]);
    for (const project of goes ? [outer] : inner) kept.delete(project);
  }
  return [...kept];
}

/** A script expects the programs of the projects that it tests on PATH, as they are for the person who wrote it. */
function testCommand(project: Project, all: readonly Project[]): string {
  const isServed = (other: Project) =>
    runs(project, other) || (project.way.isWrapper && other.folder === project.folder);
  const folders = all
    .filter(isServed)
    .flatMap(({ folder, way }) => (way.programs ? posix.join(folder.path, way.programs) : []));
  const command = inFolder(project.folder, project.way.test);
  if (folders.length === 0) return command;
  const path = folders.map((folder) => `"$PWD"/${shellQuote(folder)}`).join(":");
  return `(export PATH=${path}:"$PATH" && ${command})`;
}

/** A project with no tests is installed if it is a workspace of tested ones, or if the whole repository uses its tools. */
function isInstalledAnyway({ ecosystem, folder, way }: Project, tested: readonly Project[]): boolean {
  if (tested.some((one) => one.ecosystem === ecosystem && !one.way.setup && liesIn(one.folder, folder))) return true;
  if (folder.path !== "") return false;
  const program = way.setup?.split(" ")[0];
  const testJobs = folder.ciJobs.filter((steps) => steps.some(({ text }) => anyEcosystem("runsTests", text)));
  const isUsedByCi = testJobs.flat().some(({ words }) => words[0] === program);
  const isLocked = Object.values(ecosystem.manifests ?? {}).some((locks) => locks.some(folder.has));
  return tested.length === 0 || Boolean(way.installsHooks) || (isLocked && (isUsedByCi || testJobs.length === 0));
}

function setupCommand(project: Project): string | undefined {
  const setup = inTurn(preparationOf(project), project.way.setup);
  return setup && inFolder(project.folder, setup);
}

/** A line for each reason. */
function omissionLines(omissions: readonly Omission[]): string[] {
  const byReason = groupBy(omissions, ([, why]) => why);
  return [...byReason].map(([why, some]) => `${listed(unique(some.map(([what]) => what)))}: ${why}`);
}

/** `ofCi` has each of CI's own steps, with all that it runs. */
export async function chooseCommands(places: readonly Place[], ofCi: readonly Step[][]): Promise<Commands> {
  const omissions: Omission[] = [];
  const projects = await projectsAt(places, omissions);
  const tested = testedAmong(projects);
  const running = withoutDoubles(tested, omissions);
  const installed = projects.filter((project) => tested.includes(project) || isInstalledAnyway(project, tested));

  const unused = projects.filter((project) => !(project.way.test ? tested : installed).includes(project));
  const parts = installed.flatMap(({ folder, way: { leftOut = [] } }) =>
    leftOut.map(([what, why]): Omission => [what, folder.path ? `in ${folder.path}, ${why}` : why]),
  );
  return {
    setup: unique(installed.flatMap((project) => setupCommand(project) ?? [])),
    test: running.map((project) => testCommand(project, tested)),
    leftOut: omissionLines([
      ...parts,
      ...omissions,
      ...unused.map((project) => omitting(project, drawbackOf(project) ?? "no tests were found")),
      ...testsOnlyInCi(ofCi, projects, tested),
    ]),
  };
}
