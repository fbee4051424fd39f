// What a project's CI does besides the commands that are chosen: how it prepares for them, and what else it tests.

import { anyEcosystem } from "../../ecosystems/all.ts";
import type { Folder, Step } from "../../ecosystems/ecosystem.ts";
import { oneLine } from "../../rules/text.ts";
import type { Omission, Project } from "./projects.ts";

const IS_PLAIN_PATH = /^(?!.*\.\.)[\w.][\w./-]*$/;

/** The step as a part of `setup`, if it makes a folder or copies an example of the settings. */
function asPreparation({ has }: Folder, { words: [program, ...args] }: Step): string | undefined {
  const paths = args.filter((word) => !word.startsWith("-"));
  const [from = "", to = from] = paths;
  if (paths.length === 0 || !paths.every((path) => IS_PLAIN_PATH.test(path))) return undefined;
  if (has(to.replace(/\/$/, ""))) return undefined;
  // A build makes its own folder.
  if (program === "mkdir") return to.includes("build") ? undefined : `mkdir -p ${paths.join(" ")}`;
  const copies = (program === "cp" || program === "mv") && paths.length === 2 && has(from);
  return copies ? `cp -R ${from} ${to}` : undefined;
}

/** What CI does to the files before it tests this project. */
export function preparationOf({ ecosystem, folder }: Project): string[] {
  const isTest = ({ text }: Step) => ecosystem.runsTests?.test(text);
  const job = folder.ciJobs.find((steps) => steps.some(isTest)) ?? [];
  const earlier = job.slice(0, job.findIndex(isTest));
  const own = earlier.filter((step) => !step.isInner && !step.isConditional && step.folder === folder.path);
  return own.flatMap((step) => asPreparation(folder, step) ?? []);
}

const NAMES_A_TEST_TASK = /^(test|tests?[:_-][\w:-]+|[\w:-]+[:_-]tests?|cypress)$/;
const HANDLES_FILES = /^(cd|cp|mv|mkdir|touch|chmod|ls|tar)$/;
const IS_OF_A_KIND = /integration|e2e|system|acceptance|browser|cypress|wasm|smoke/;

const accountsFor = ({ ecosystem, folder, way }: Project, step: Step) =>
  way.test !== undefined &&
  ecosystem.runsTests?.test(step.text) &&
  (step.folder === folder.path || step.folder === "" || Boolean(way.covers?.length));

/** The tests that CI runs, and that no project accounts for. Each command is one of CI's own steps, and then all that it runs. */
export function testsOnlyInCi(
  commands: readonly Step[][],
  all: readonly Project[],
  tested: readonly Project[],
): Omission[] {
  const ours = new Set(tested.flatMap(({ steps }) => steps.map(({ text }) => text)));
  function isLeftOut(steps: readonly Step[]): boolean {
    const [program = "", ...args] = (steps[0]?.words ?? []).filter((word) => !word.startsWith("-")).slice(0, 3);
    const hasTestTask =
      !HANDLES_FILES.test(program) && args[0] !== "build" && args.some((word) => NAMES_A_TEST_TASK.test(word));
    const isTest = hasTestTask || steps.some(({ text }) => anyEcosystem("runsTests", text));
    if (!isTest || steps.some(({ text }) => ours.has(text))) return false;
    const isAccountedFor = steps.some((step) => all.some((project) => accountsFor(project, step)));
    return !isAccountedFor || IS_OF_A_KIND.test([program, ...args].join(" "));
  }
  return commands
    .filter(isLeftOut)
    .map(([step]) => [oneLine(step?.text.replaceAll("$UNKNOWN", "…") ?? "", 60), "CI runs that too"]);
}
