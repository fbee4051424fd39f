import { cpSync, existsSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { expandedPath, isInside } from "../os/files.ts";
import { forgeHome } from "../project/forge-home.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { unique } from "../rules/lists.ts";
import { loopbackPorts, parseListedHost } from "../rules/network.ts";
import type { HomeLink } from "../sandbox/home.ts";
import { DOWNLOAD_CACHES, furnishHome, loginFolders, movesTheHome, sameInHome } from "../sandbox/home.ts";
import { SYSTEM_FOLDERS } from "../sandbox/isolation.ts";
import type { NetworkPlan } from "../sandbox/network/plan.ts";
import { withRoutes } from "../sandbox/network/plan.ts";
import type { Policy } from "../sandbox/policy.ts";
import { IS_MAC } from "../sandbox/policy.ts";
import { settingsVariables, showSettings } from "../sandbox/settings.ts";
import { temporaryFolders } from "../sandbox/temporary.ts";
import type { Caches } from "./caches.ts";
import { provideCaches } from "./caches.ts";
import type { CommandRunner, Machine } from "./command-runner.ts";
import type { Grant } from "./grant.ts";
import { quartersOf } from "./grant.ts";
import { enterPrivateGit, privateGitOf } from "./private-git.ts";
import { placeOf } from "./snapshot.ts";

// What one child gets in the sandbox: its files, its home and its network.

export const MACHINES_NETWORK: NetworkPlan = { isPrivate: false, ports: [] };

/** What the machine has for one worktree. */
type Provided = Machine & { caches: Caches };

const opened = ({ repo, config }: CommandRunner, key: "read" | "write") =>
  config.sandbox[key].map((path) => expandedPath(repo.root, path));

function policyFor(runner: CommandRunner, machine: Provided, worktree: Worktree, grant: Grant): Policy {
  const { repo, config } = runner;
  const { as, read = [], write = [], logins = [] } = grant;
  const { root, scratch } = worktree;
  const quarters = quartersOf(worktree, as);
  const submodules = join(placeOf(repo, worktree).pinned, "modules");
  const temporary = temporaryFolders();
  const closed = [homedir(), ...loginFolders(), repo.root, repo.common, forgeHome(), dirname(dirname(root))];
  return {
    cwd: root,
    read: [
      ...[root, ...SYSTEM_FOLDERS, ...machine.toolchains, ...machine.git.objects, submodules],
      ...[...machine.namedFiles, ...read, ...opened(runner, "read")],
    ],
    write: [
      ...[...(as === "reader" ? [] : [root]), scratch, quarters, privateGitOf(worktree), machine.caches.seenAt],
      ...[...logins.map(([, path]) => path), ...write, ...opened(runner, "write")],
    ],
    share: temporary.share,
    hide: [...closed, ...temporary.hide].filter((path) => path !== "/"),
    tmp: join(quarters, "tmp"),
    standIn: machine.caches,
    network: config.sandbox.network === "host" ? "host" : "own",
    outlivesForge: as === "engineer" || as === "reader",
  };
}

/** `none` is for checks alone, since `setup` has to fetch its packages and an agent has to reach its model. */
function networkFor({ config, survey }: CommandRunner, machine: Machine, { as, routes = [] }: Grant): NetworkPlan {
  const { network, hosts, ports } = config.sandbox;
  if (network === "host") return MACHINES_NETWORK;
  const isPrivate = !IS_MAC;
  if (network === "none" && as === "check") return { isPrivate, ports: [] };
  const via = machine.gitsProxy;
  const listed = (hosts ?? []).flatMap((entry) => parseListedHost(entry) ?? []).map((route) => ({ ...route, via }));
  // An entry such as localhost:5432 is a port.
  const allPorts = unique([...ports, ...loopbackPorts(listed)]);
  const plan = { isPrivate, routes: listed, ports: allPorts, survey, hasOwnList: hosts !== undefined };
  return withRoutes(plan, [...machine.routes, ...routes]);
}

/** What the config opens comes before a cache of the same name, and so does a toolchain. */
function homeLinks(paths: readonly string[], machine: Provided, { logins = [] }: Grant): HomeLink[] {
  const shown = sameInHome([...paths, ...machine.toolchains]);
  const caches = DOWNLOAD_CACHES.filter((name) => !shown.some(([other]) => other === name));
  return [...logins, ...caches.map((name): HomeLink => [name, join(machine.caches.seenAt, name)]), ...shown];
}

function prepareHome(runner: CommandRunner, machine: Provided, worktree: Worktree, grant: Grant): string {
  const home = join(quartersOf(worktree, grant.as), "home");
  const setUpHome = join(quartersOf(worktree, "setup"), "home");
  if (grant.as === "engineer" && !existsSync(home) && existsSync(setUpHome))
    cpSync(setUpHome, home, { recursive: true, verbatimSymlinks: true });
  const paths = [...opened(runner, "write"), ...opened(runner, "read")];
  // The settings come first, so that the folders which hold them are the private home's own.
  showSettings(home, runner.secrets.settings, {
    hasCredentials: ({ path }) => grant.as === "setup" || paths.some((folder) => isInside(folder, path)),
    keepsProxy: runner.config.sandbox.network === "host",
  });
  furnishHome(home, homeLinks(paths, machine, grant));
  return home;
}

export interface Confinement {
  policy: Policy;
  network: NetworkPlan;
  home: string;
  env: Record<string, string>;
}

/** Makes the child's home and its git folder. */
export async function confine(
  runner: CommandRunner,
  worktree: Worktree,
  grant: Grant,
  env: Record<string, string>,
): Promise<Confinement> {
  const machine = { ...(await runner.machine()), caches: await provideCaches(runner.repo, worktree) };
  const home = prepareHome(runner, machine, worktree, grant);
  enterPrivateGit(runner.repo, worktree, machine.git);
  const policy = policyFor(runner, machine, worktree, grant);
  mkdirSync(policy.tmp, { recursive: true });
  const kept = Object.fromEntries(Object.entries(env).filter(([name]) => !movesTheHome(name)));
  return {
    policy,
    network: networkFor(runner, machine, grant),
    home,
    env: { ...kept, ...settingsVariables(home, runner.secrets.settings), HOME: home },
  };
}
