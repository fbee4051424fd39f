// forge init, and its reverse.

import { existsSync, mkdirSync, rmdirSync } from "node:fs";
import { join, relative } from "node:path";
import { stringify } from "yaml";
import { git, tryGit } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { indent } from "../messages/layout.ts";
import { template } from "../os/build.ts";
import { isInside, namesIn, readText, unlessMissing } from "../os/files.ts";
import { readLinterCures } from "../project/linters.ts";
import { schemas } from "../rules/generated/compiled.js";
import { refuse } from "../rules/refusal.ts";
import { CONFIG, folderOf, PLAN_FOLDERS, RECORD_FOLDERS } from "../store/layout.ts";
import type { Ci } from "./ci.ts";
import { CI_FILES, ciEdits } from "./ci.ts";
import { detect, type Found } from "./detect/detect.ts";
import { applyEdits, blockAtEnd, type Edit, ownFile, removeEdits, starterFile } from "./edits.ts";
import { planHooks } from "./git-hooks.ts";
import { everyLinterEdit, linterEdits } from "./linters.ts";
import { mcpEdits } from "./mcp.ts";
import { agentsSection, guardEdits, type OwnAgent, skillEdits } from "./own-agent.ts";

export interface InitOptions {
  guard: OwnAgent[];
  skills: boolean;
  agentsMd: boolean;
  mcp: boolean;
  ci?: Ci;
}

/** A long command gets a line for each project, and YAML folds those into one again. */
function asYaml(commands: readonly string[]): string {
  const joined = commands.join(" && ");
  if (/\p{Cc}/u.test(joined)) return JSON.stringify(joined);
  if (commands.length > 2) return `>-\n${indent(commands.join(" &&\n"))}`;
  return joined && stringify(joined, { lineWidth: 0 }).trim();
}

/** A line whose value is not known becomes a comment. */
function configText({ agent, setup, test }: Found): string {
  const values: Record<string, string> = { agent, setup: asYaml(setup), test: asYaml(test) };
  return template("config.yaml").replace(/^(.*)__(\w+)__/gm, (_, before, name) =>
    values[name] ? `${before}${values[name]}` : `# ${before}<a command>`,
  );
}

/** The schemas are copied so that an editor finds them wherever forge is installed, and offline. */
function planEdits(root: string, found: Found): Edit[] {
  const edited = ["config", "card", "wave", "defaults", "answer", "decision", "feature"] as const;
  const config = [CONFIG.replace("yaml", "yml")].find((path) => existsSync(join(root, path))) ?? CONFIG;
  return [
    starterFile(join(root, config), configText(found)),
    starterFile(join(root, ".forge/.gitattributes"), template("gitattributes")),
    ...edited.map((name) =>
      ownFile(join(root, `.forge/schemas/${name}.json`), `${JSON.stringify(schemas[name], null, 2)}\n`),
    ),
  ];
}

const unignoring = (root: string) => blockAtEnd(join(root, ".gitignore"), "!/.forge/\n!/.forge/**");

/** Whether a pattern such as `.*` or `*.json` catches forge's files. One that names forge is the person's decision. */
async function isIgnoredByAccident(repo: Repo): Promise<boolean> {
  const folders = Object.keys({ ...PLAN_FOLDERS, ...RECORD_FOLDERS });
  const samples = [
    CONFIG,
    ".forge/.gitattributes",
    ".forge/schemas/card.json",
    ...folders.map((name) => `.forge/${name}/a.yaml`),
  ];
  const { text } = await tryGit(repo, ["check-ignore", "--no-index", "--verbose", ...samples], { hooks: true });
  const patterns = text.match(/(?<=:\d+:)[^!\t][^\t]*(?=\t)/g) ?? [];
  return patterns.length > 0 && !patterns.some((pattern) => pattern.includes("forge"));
}

export async function init(repo: Repo, { guard, skills, agentsMd, mcp, ci }: InitOptions) {
  const { root } = repo;
  if (!existsSync(join(root, CONFIG)) && (await git(repo, ["ls-files", "-t", "--", CONFIG])).startsWith("S"))
    refuse("This sparse checkout leaves out .forge/, which the repository has.", "git sparse-checkout add .forge");
  const found = await detect(repo);
  const hooks = await planHooks(repo);
  const jobs = ci ? ciEdits(root, ci) : [];
  const extras = [
    ...((await isIgnoredByAccident(repo)) ? [unignoring(root)] : []),
    ...(await linterEdits(root)),
    ...guardEdits(root, guard),
    ...(skills ? skillEdits(root) : []),
    ...(agentsMd ? [agentsSection(root)] : []),
    ...(mcp ? mcpEdits(root) : []),
    ...jobs,
  ];
  const changed = applyEdits(repo, [...planEdits(root, found), ...hooks.edits, ...extras], hooks.moveAside);
  mkdirSync(join(root, folderOf("card")), { recursive: true });
  const differing = jobs.filter(
    ({ file, add }) => !file.endsWith(".gitlab-ci.yml") && readText(file) !== add(undefined),
  );
  return {
    changed,
    kept: differing.map(({ file }) => relative(root, file)),
    linterCures: await readLinterCures(root),
    found: changed.includes(CONFIG) ? found : undefined,
  };
}

/** A plan that people have written stays, with its config. */
export async function uninit(repo: Repo) {
  const { root } = repo;
  const hooks = await planHooks(repo);
  const hasPlan = [...Object.keys({ ...PLAN_FOLDERS, ...RECORD_FOLDERS }), "features"].some(
    (folder) => namesIn(join(root, ".forge", folder)).length > 0,
  );
  const extras = [
    ...guardEdits(root, ["claude", "codex"]),
    ...skillEdits(root),
    ...mcpEdits(root, { all: true }),
    agentsSection(root),
    ...(Object.keys(CI_FILES) as Ci[]).flatMap((ci) => ciEdits(root, ci)),
  ];
  if (!hasPlan) unlessMissing(() => rmdirSync(join(root, folderOf("card"))));
  const changed = removeEdits(repo, [
    ...hooks.edits,
    ...extras,
    ...everyLinterEdit(root).filter(({ file }) => !hasPlan || !isInside(join(root, ".forge"), file)),
    ...(hasPlan ? [] : [unignoring(root), ...planEdits(root, await detect(repo))]),
  ]);
  hooks.moveBack();
  return { changed, keptPlan: existsSync(join(root, ".forge")) };
}
