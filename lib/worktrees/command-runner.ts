import { mkdirSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { git } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { packaged } from "../os/build.ts";
import { isInside, realPath } from "../os/files.ts";
import { worktreeHome } from "../project/forge-home.ts";
import type { Config } from "../rules/generated/formats.ts";
import type { Say } from "../rules/text.ts";
import type { SettingsFile } from "../sandbox/home.ts";
import { DOWNLOAD_CACHES, findSettings } from "../sandbox/home.ts";
import type { Isolation } from "../sandbox/isolation.ts";
import { readIsolation } from "../sandbox/isolation.ts";
import { findToolchains, installationOf } from "../sandbox/toolchains.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { readSecrets } from "../secrets/secrets.ts";
import type { Surroundings } from "./environment.ts";
import { readSurroundings } from "./environment.ts";
import { settleAbandonedWatches } from "./git-watch.ts";
import { readNoPushing } from "./no-pushing.ts";
import type { GitTemplate } from "./private-git.ts";
import { readGitTemplate } from "./private-git.ts";
import { readConfiguredHooks } from "./project-hooks.ts";

// What all the children of one forge command have in common. It is found out once, when the first of them is due.

export interface CommandRunner {
  repo: Repo;
  config: Config;
  isolation: Isolation;
  secrets: Secrets;
  surroundings: Surroundings;
  noPushing: Record<string, string>;
  /** What only a sandbox needs. Looking for it takes a moment, which a command that reuses every pass does not spend. */
  machine(): Promise<Machine>;
  /** FORGE_RUN, FORGE_CARD and their like. */
  variables: Record<string, string>;
  /** The checkout's hooks. husky's folder is absent from a worktree, and there an agent could edit a hook. */
  hooks: string;
  configuredHooks: Map<string, string[]>;
  /** Says in the card's log why its commands run, if that is not to judge its snapshot. */
  occasion?: string;
  abort?: AbortSignal;
  warn: Say;
}

export interface Machine {
  toolchains: string[];
  settings: SettingsFile[];
  git: GitTemplate;
  /** Holds this project's download caches. */
  caches: string;
}

export const hooksFolder = (repo: Repo): Promise<string> =>
  git(repo, ["rev-parse", "--path-format=absolute", "--git-path", "hooks"], { hooks: true });

/** Whether showing the folder would show the home, the checkout, or everybody's temporary files. */
export const isPrivateFolder = ({ root }: Repo, folder: string): boolean =>
  [realPath(homedir()), root, realPath(tmpdir()), "/tmp"].some((guarded) => isInside(folder, guarded));

async function readMachine(repo: Repo, { open }: Surroundings): Promise<Machine> {
  const isPrivate = (folder: string) => isPrivateFolder(repo, folder);
  const caches = join(worktreeHome(repo), "caches");
  for (const name of DOWNLOAD_CACHES) mkdirSync(join(caches, name), { recursive: true });
  const forge = [
    installationOf(realPath(process.execPath), isPrivate),
    ...["bin", "dist", "package.json"].map((name) => packaged(name)),
  ];
  return {
    toolchains: [...findToolchains(open, repo.root, isPrivate), ...forge],
    settings: findSettings(process.env),
    git: await readGitTemplate(repo),
    caches,
  };
}

type GitSetup = Pick<CommandRunner, "isolation" | "noPushing" | "hooks" | "configuredHooks">;

async function readGitSetup(repo: Repo): Promise<GitSetup> {
  const [isolation, noPushing, hooks, configuredHooks] = await Promise.all([
    readIsolation(repo),
    readNoPushing(repo),
    hooksFolder(repo),
    readConfiguredHooks(repo),
  ]);
  return { isolation, noPushing, hooks, configuredHooks };
}

/** These are read, and the sandbox's canary flies, once for each forge command. */
const gitSetups = new WeakMap<Repo, Promise<GitSetup>>();

export async function openCommandRunner(
  repo: Repo,
  config: Config,
  warn: Say,
  abort?: AbortSignal,
): Promise<CommandRunner> {
  await settleAbandonedWatches(repo, warn);
  const reading = gitSetups.get(repo) ?? readGitSetup(repo);
  gitSetups.set(repo, reading);
  const [gitSetup, secrets] = await Promise.all([reading, readSecrets(repo, config)]);
  const surroundings = readSurroundings(repo, secrets);
  let found: Promise<Machine> | undefined;
  const machine = () => {
    found ??= readMachine(repo, surroundings);
    return found;
  };
  return { repo, config, ...gitSetup, secrets, surroundings, machine, variables: { FORGE_SLOT: "0" }, abort, warn };
}

export const withVariables = (runner: CommandRunner, variables: Record<string, string>): CommandRunner => ({
  ...runner,
  variables: { ...runner.variables, ...variables },
});
