// The commands that a project's own CI runs.

import type { Step } from "../../ecosystems/ecosystem.ts";
import { matchesAny } from "../../rules/plan/scope.ts";
import { folderAfter, onlyMentions, ownSteps, type ReadFile } from "../../rules/plan/steps.ts";
import { messageOf } from "../../rules/refusal.ts";
import { oneLine } from "../../rules/text.ts";
import { dataOf } from "./folders.ts";

const CI_FILES = [
  ".{github,gitea,forgejo}/workflows/*.{yml,yaml}",
  ".github/actions/**/action.{yml,yaml}",
  ".{circleci,buildkite,woodpecker,gitlab,gitlab/ci}/*.{yml,yaml}",
  "{.gitlab-ci,.travis,.drone,.woodpecker,.cirrus,azure-pipelines,bitbucket-pipelines}.{yml,yaml}",
  "Jenkinsfile",
];

/** The keys under which the CI services keep shell text. */
const HOLDS_COMMANDS = /^(run|commands?|bash|install|(\w+_)?script)$/;

type Node = Record<string, unknown>;

const isNode = (value: unknown): value is Node => typeof value === "object" && value !== null;

/** What the service fills in becomes a variable, so that the rest can be read as shell. */
const asShell = (text: string) =>
  text.replace(/\$\{\{ *github\.workspace *\}\}/g, "$GITHUB_WORKSPACE").replace(/\$\{\{.*?\}\}/gs, "$UNKNOWN");

function folderOf(node: Node, outer: string): string {
  const defaults = isNode(node.defaults) && isNode(node.defaults.run) ? node.defaults.run : {};
  const typed = node["working-directory"] ?? node.workingDirectory ?? defaults["working-directory"];
  return typeof typed === "string" ? folderAfter("", asShell(typed)) : outer;
}

/** The lines of a list run in one shell, so a `cd` in one holds for the next. */
function stepsIn(node: unknown, outer: string): Step[] {
  if (!isNode(node)) return [];
  const folder = folderOf(node, outer);
  return Object.entries(node).flatMap(([key, value]) => {
    const texts = HOLDS_COMMANDS.test(key) ? [value].flat(3).filter((line) => typeof line === "string") : [];
    return texts.length > 0 ? ownSteps(asShell(texts.join("\n")), folder) : stepsIn(value, folder);
  });
}

function jobsIn(file: string, text: string): Step[][] {
  if (file === "Jenkinsfile") {
    const scripts = [...text.matchAll(/\bsh[ (]+(?:script: *)?('''|"""|'|")(.*?)\1/gs)];
    return [scripts.flatMap(([, , script = ""]) => ownSteps(script))];
  }
  // An anchor may refer to itself, which JSON refuses.
  const root: unknown = JSON.parse(JSON.stringify(dataOf(file, text)));
  if (!isNode(root)) return [];
  const { jobs, ...rest } = root;
  const folder = folderOf(root, "");
  return [rest, ...Object.values(isNode(jobs) ? jobs : {})].map((job) => stepsIn(job, folder));
}

/** Each job's own steps, and why some files cannot be read. */
export function readCi(files: readonly string[], read: ReadFile): { jobs: Step[][]; unread: string[] } {
  const jobs: Step[][] = [];
  const unread: string[] = [];
  for (const file of files.filter((path) => /^\.|^[^/]*$/.test(path) && matchesAny(path, CI_FILES))) {
    try {
      jobs.push(...jobsIn(file, read(file)).map((steps) => steps.filter((step) => !onlyMentions(step))));
    } catch (error) {
      unread.push(`${file}: it cannot be read (${oneLine(messageOf(error), 120)})`);
    }
  }
  return { jobs, unread };
}
