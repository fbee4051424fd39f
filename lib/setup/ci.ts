// The CI jobs that init writes.

import { join, relative, resolve } from "node:path";
import { parseDocument } from "yaml";
import { builtFrom, packaged, template } from "../os/build.ts";
import { isInside, readJson, readText } from "../os/files.ts";
import { type Edit, starterFile } from "./edits.ts";

const VERIFY = { ".github/workflows/forge.yml": "github.yml" };

export const CI_FILES = {
  github: VERIFY,
  "github-night": { ...VERIFY, ".github/workflows/forge-night.yml": "github-night.yml" },
  "github-team": { ...VERIFY, ".github/workflows/forge-team.yml": "github-team.yml" },
  gitlab: { ".gitlab/forge.yml": "gitlab.yml", ".gitlab-ci.yml": "gitlab-ci.yml" },
};

export type Ci = keyof typeof CI_FILES;

/** A lock file and git's settings can hold a password. */
const withoutLogin = (url: string) => url.replace(/(?<=^(git\+)?https?:\/\/)[^/]*@/, "");

/** What npm has to be given to install this very copy of forge, and whether another machine can get at that. */
function packageSource(root: string): { spec: string; isLocal: boolean } {
  const lock = readJson<{ packages?: Record<string, { resolved?: string }> }>(packaged("../.package-lock.json"));
  const installed = lock?.packages?.["node_modules/forge-harness"]?.resolved ?? "";
  const file = installed.startsWith("file:") ? resolve(packaged("../.."), installed.slice("file:".length)) : undefined;
  if (file && isInside(root, file)) return { spec: `./${relative(root, file)}`, isLocal: false };
  const remote = [installed, builtFrom()].find((url) => /^(git\+)?(https?|ssh):/.test(url));
  return remote
    ? { spec: withoutLogin(remote), isLocal: false }
    : { spec: file ?? (installed || packaged()), isLocal: true };
}

/** A job has to be in one of the pipeline's stages. `.pre` and `.post` are always there, but alone they make no pipeline. */
function gitlabStage(root: string): string {
  const stages = parseDocument(readText(join(root, ".gitlab-ci.yml")) ?? "").toJS()?.stages;
  const own = Array.isArray(stages) ? stages.flat().filter((stage) => !String(stage).startsWith(".")) : [];
  return own.includes("test") ? "test" : (own[0] ?? "test");
}

export function ciEdits(root: string, ci: Ci): Edit[] {
  const values: Record<string, () => string> = {
    package: () => packageSource(root).spec,
    stage: () => gitlabStage(root),
  };
  const filled = (text: string) => text.replace(/__(package|stage)__/g, (_, name) => JSON.stringify(values[name]?.()));
  return Object.entries(CI_FILES[ci]).map(([path, name]) =>
    starterFile(join(root, path), filled(template("ci", name))),
  );
}

/** What the person still has to do for the job to work. */
export function ciSteps(root: string, ci: Ci): string[] {
  const { spec, isLocal } = packageSource(root);
  const isIncluded = readText(join(root, ".gitlab-ci.yml"))?.includes(".gitlab/forge.yml");
  const steps = [
    isLocal &&
      `This forge came from ${spec}, which a runner cannot reach. Set FORGE_PACKAGE in the job to a git URL or a committed tarball.`,
    ci === "gitlab" && !isIncluded && `Add to .gitlab-ci.yml:\n\n${template("ci", "gitlab-ci.yml")}`,
    ci === "github-team" && "Add to .forge/config.yaml: team: { remote: origin }",
    ci === "github-night" && "On GitHub, add the secret ANTHROPIC_API_KEY, and allow Actions to create pull requests.",
  ];
  return steps.filter((step) => typeof step === "string");
}
