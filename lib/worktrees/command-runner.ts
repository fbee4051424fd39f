import { homedir, tmpdir } from "node:os";
import { git } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { packaged } from "../os/build.ts";
import { isInside, realPath } from "../os/files.ts";
import type { Config } from "../rules/generated/formats.ts";
import type { Destination, Route } from "../rules/network.ts";
import type { Say } from "../rules/text.ts";
import type { Isolation } from "../sandbox/isolation.ts";
import { readIsolation } from "../sandbox/isolation.ts";
import type { NetworkPlan } from "../sandbox/network/plan.ts";
import { gitsProxy, packageRoutes } from "../sandbox/network/routes.ts";
import { IS_MAC } from "../sandbox/policy.ts";
import { namedFiles } from "../sandbox/settings.ts";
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
  /** A commit cannot open the sandbox for itself, but a pass that this machine has earned under its settings counts. */
  landedWith?: Config["sandbox"];
  /** For `forge doctor`, which lets through what is not listed. */
  survey?: NetworkPlan["survey"];
  /** The commands have more than the config opens, so neither their pass nor their output is kept. */
  isTrial?: boolean;
  /** Commands that may be in watch mode, which their silence alone then shows. */
  suspectedWatchers?: readonly string[];
  /** Is told what a child has asked for that is not listed. `subject` is its card, or else the child's name. */
  noteUnlisted?(subject: string, destinations: readonly Destination[]): void;
  abort?: AbortSignal;
  warn: Say;
}

export interface Machine {
  toolchains: string[];
  /** Certificates and their like, which the person's settings name. */
  namedFiles: string[];
  /** Where the project's packages come from. */
  routes: Route[];
  /** The proxy that only git's own settings name. */
  gitsProxy?: string;
  git: GitTemplate;
}

export const hooksFolder = (repo: Repo): Promise<string> =>
  git(repo, ["rev-parse", "--path-format=absolute", "--git-path", "hooks"], { hooks: true });

/** Whether showing the folder would show the home, the checkout, or everybody's temporary files. */
export const isPrivateFolder = ({ root }: Repo, folder: string): boolean =>
  [realPath(homedir()), root, realPath(tmpdir()), "/tmp"].some((guarded) => isInside(folder, guarded));

async function readMachine(repo: Repo, { open }: Surroundings, { settings }: Secrets): Promise<Machine> {
  const isPrivate = (folder: string) => isPrivateFolder(repo, folder);
  const forge = [
    installationOf(realPath(process.execPath), isPrivate),
    ...["bin", "dist", "package.json"].map((name) => packaged(name)),
  ];
  const [routes, template] = await Promise.all([packageRoutes(repo, settings), readGitTemplate(repo, settings)]);
  return {
    toolchains: [...findToolchains(open, repo.root, isPrivate), ...forge],
    namedFiles: namedFiles(settings),
    routes,
    gitsProxy: gitsProxy(settings),
    git: template,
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
    found ??= readMachine(repo, surroundings, secrets);
    return found;
  };
  return { repo, config, ...gitSetup, secrets, surroundings, machine, variables: {}, abort, warn };
}

export const withVariables = (runner: CommandRunner, variables: Record<string, string>): CommandRunner => ({
  ...runner,
  variables: { ...runner.variables, ...variables },
});

/** Whether commands that run side by side can meet on a port. */
export const sharesLoopback = ({ isolation, config }: CommandRunner): boolean =>
  isolation.is !== "sandbox" || config.sandbox.network === "host" || IS_MAC;

/** Whether a command can fail for want of a listed host or port. */
export const hasListedNetwork = ({ isolation, config }: CommandRunner): boolean =>
  isolation.is === "sandbox" && config.sandbox.network === "listed";
