import { cpSync, existsSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { Repo } from "../git/repo.ts";
import type { Child, ChildOptions } from "../os/child.ts";
import { startChild } from "../os/child.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { boxOf } from "../project/worktree-notes.ts";
import type { Withheld } from "../sandbox/denials.ts";
import type { HomeLink } from "../sandbox/home.ts";
import { DOWNLOAD_CACHES, furnishHome, MOVES_THE_HOME, sameInHome } from "../sandbox/home.ts";
import { SYSTEM_FOLDERS, sandboxed } from "../sandbox/isolation.ts";
import type { Policy } from "../sandbox/policy.ts";
import type { CommandRunner, Machine } from "./command-runner.ts";
import { environmentAt } from "./environment.ts";
import { watchGit } from "./git-watch.ts";
import { enterPrivateGit, leavePrivateGit, privateGitOf } from "./private-git.ts";
import { placeOf } from "./snapshot.ts";

// The one way in which a project's or an agent's code is started: agents, setup, commit hooks and every check.

/** What sets one child apart from the others. */
export interface Grant {
  /** For a message about something that it did. */
  name: string;
  /** Each has its own home and /tmp, so that no agent can leave something there for a check or a reviewer. */
  as: "setup" | "check" | "engineer" | "reader";
  read?: readonly string[];
  write?: readonly string[];
  /** Folders of the real home that it may use, which hold an agent's login. */
  logins?: readonly HomeLink[];
  /** The secret variables that it is entitled to, besides those of `sandbox.env`. */
  maySee?(variable: string): boolean;
  env?: Record<string, string>;
  /** Starts the child in another way than as it is. */
  start?(argv: readonly string[], options: ChildOptions): Child;
}

/** Its home, its /tmp and its redirected build folders. Checks get what `setup` has left there. */
export const quartersOf = (worktree: Worktree, as: Grant["as"]): string =>
  join(boxOf(worktree), as === "setup" ? "check" : as);

const expanded = ({ root }: Repo, paths: readonly string[]) =>
  paths.map((path) => resolve(root, path.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, homedir())));

function policyFor({ repo, config }: CommandRunner, machine: Machine, worktree: Worktree, grant: Grant): Policy {
  const { as, read = [], write = [], logins = [] } = grant;
  const { root, scratch } = worktree;
  const settings = machine.settings.filter(({ holdsCredentials }) => as === "setup" || !holdsCredentials);
  const quarters = quartersOf(worktree, as);
  const submodules = join(placeOf(repo, worktree).pinned, "modules");
  return {
    cwd: root,
    read: [
      ...[root, ...SYSTEM_FOLDERS, ...machine.toolchains, ...machine.git.objects, submodules],
      ...[...settings.map(({ path }) => path), ...read, ...expanded(repo, config.sandbox.read)],
    ],
    write: [
      ...[...(as === "reader" ? [] : [root]), scratch, quarters, privateGitOf(worktree), machine.caches],
      ...[...logins.map(([, path]) => path), ...write, ...expanded(repo, config.sandbox.write)],
    ],
    hide: [homedir(), repo.root, repo.common, dirname(dirname(root))].filter((path) => path !== "/"),
    tmp: join(quarters, "tmp"),
    network: as === "check" ? config.sandbox.network : "host",
    outlivesForge: as === "engineer" || as === "reader",
  };
}

/** What the config opens comes before a cache of the same name, and so does a toolchain. */
function homeLinks({ repo, config }: CommandRunner, machine: Machine, { logins = [] }: Grant): HomeLink[] {
  const opened = sameInHome([
    ...expanded(repo, [...config.sandbox.write, ...config.sandbox.read]),
    ...machine.toolchains,
  ]);
  const caches = DOWNLOAD_CACHES.filter((name) => !opened.some(([other]) => other === name));
  return [
    ...logins,
    ...caches.map((name): HomeLink => [name, join(machine.caches, name)]),
    ...machine.settings.map(({ name, path }): HomeLink => [name, path]),
    ...opened,
  ];
}

/** A child as it is about to be started, and what has to be done once it has ended. */
interface Launch {
  argv: readonly string[];
  env: Record<string, string>;
  sandbox?: Withheld["sandbox"];
  after(): unknown;
}

async function inSandbox(
  runner: CommandRunner,
  program: string,
  worktree: Worktree,
  grant: Grant,
  { argv, env }: Omit<Launch, "after">,
): Promise<Launch> {
  const { repo } = runner;
  const machine = await runner.machine();
  const [home, setUpHome] = [join(quartersOf(worktree, grant.as), "home"), join(quartersOf(worktree, "setup"), "home")];
  if (grant.as === "engineer" && !existsSync(home) && existsSync(setUpHome))
    cpSync(setUpHome, home, { recursive: true, verbatimSymlinks: true });
  furnishHome(home, homeLinks(runner, machine, grant));
  enterPrivateGit(repo, worktree, machine.git);
  const policy = policyFor(runner, machine, worktree, grant);
  mkdirSync(policy.tmp, { recursive: true });
  const kept = Object.entries(env).filter(([name]) => !MOVES_THE_HOME.test(name));
  return {
    argv: sandboxed(program, policy, argv),
    env: { ...Object.fromEntries(kept), HOME: home },
    sandbox: { policy, home, checkout: repo.root },
    after: () => leavePrivateGit(repo, worktree),
  };
}

export async function exec(
  runner: CommandRunner,
  worktree: Worktree,
  argv: readonly string[],
  grant: Grant,
  options: Pick<ChildOptions, "stdio" | "onStart">,
): Promise<{ child: Child; withheld: Withheld }> {
  const { repo, config, isolation, surroundings } = runner;
  const { root, scratch } = worktree;
  const maySee = (name: string) => config.sandbox.env.includes(name) || grant.maySee?.(name);
  const granted = Object.fromEntries(Object.entries(surroundings.secret).filter(([name]) => maySee(name)));
  const env = {
    ...environmentAt({ ...surroundings.open, ...granted }, root, join(quartersOf(worktree, grant.as), "build")),
    ...(grant.as === "setup" ? {} : runner.noPushing),
    ...runner.variables,
    ...grant.env,
    TMPDIR: scratch,
  };
  mkdirSync(scratch, { recursive: true, mode: 0o700 });
  const launch: Launch =
    isolation.is === "sandbox"
      ? await inSandbox(runner, isolation.program, worktree, grant, { argv, env })
      : { argv, env, after: watchGit(repo, runner.hooks, grant.name, runner.warn) };
  const child = (grant.start ?? startChild)(launch.argv, { ...options, cwd: root, env: launch.env });
  const exited = child.exited.finally(launch.after);
  const variables = Object.keys(surroundings.secret).filter((name) => !maySee(name));
  return { child: { ...child, exited }, withheld: { sandbox: launch.sandbox, variables } };
}
