import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Child, ChildOptions } from "../os/child.ts";
import { startChild } from "../os/child.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import type { Destination } from "../rules/network.ts";
import type { Withheld } from "../sandbox/denials.ts";
import { sandboxCommand } from "../sandbox/isolation.ts";
import type { Launch } from "../sandbox/launch.ts";
import { commandOf } from "../sandbox/launch.ts";
import { openNetwork } from "../sandbox/network/network.ts";
import { BARE, showSettings } from "../sandbox/settings.ts";
import { temporaryVariables } from "../sandbox/temporary.ts";
import type { CommandRunner } from "./command-runner.ts";
import { confine, MACHINES_NETWORK } from "./confinement.ts";
import { environmentAt } from "./environment.ts";
import { watchGit } from "./git-watch.ts";
import type { Grant } from "./grant.ts";
import { quartersOf } from "./grant.ts";
import { leavePrivateGit } from "./private-git.ts";
import { slotOf } from "./slots.ts";

// The one way in which a project's or an agent's code is started: agents, setup, commit hooks and every check.

interface Prepared {
  launch: Launch;
  sandbox?: Withheld["sandbox"];
  /** What has to be done once the child has ended. */
  after(): unknown;
}

async function prepare(
  runner: CommandRunner,
  worktree: Worktree,
  grant: Grant,
  { argv, env }: Pick<Launch, "argv" | "env">,
): Promise<Prepared> {
  const { repo, isolation, secrets } = runner;
  if (isolation.is !== "sandbox")
    return {
      launch: { sandbox: [], argv, env, network: MACHINES_NETWORK },
      after: watchGit(repo, runner.hooks, grant.name, runner.warn),
    };
  const { policy, network, home, env: inside } = await confine(runner, worktree, grant, env);
  return {
    launch: { sandbox: sandboxCommand(isolation.program, policy), argv, env: inside, network },
    sandbox: { policy, network, home, checkout: repo.root },
    after() {
      leavePrivateGit(repo, worktree);
      // The worktree is kept, and no copy of a credential is to be kept with it.
      if (grant.as === "setup") showSettings(home, secrets.settings, BARE);
    },
  };
}

type Started = { child: Child } & Pick<Withheld, "unlisted" | "failures">;

/** A command ends with forge, so forge itself serves its network. */
async function startCommand(launch: Launch, options: Omit<ChildOptions, "env">): Promise<Started> {
  const unlisted: Destination[] = [];
  const network = await openNetwork(launch.network, (destination) => unlisted.push(destination));
  const { argv, env } = commandOf(launch, network);
  const child = startChild(argv, { ...options, env, hasChannel: network.entry.length > 0 });
  network.attach(child.process);
  return { child: { ...child, exited: child.exited.finally(network.close) }, unlisted, failures: network.failures };
}

export async function exec(
  runner: CommandRunner,
  worktree: Worktree,
  argv: readonly string[],
  grant: Grant,
  options: Pick<ChildOptions, "stdio" | "onStart">,
): Promise<{ child: Child; withheld: Withheld }> {
  const { repo, config, surroundings } = runner;
  const { root, scratch } = worktree;
  const maySee = (name: string) => config.sandbox.env.includes(name) || grant.maySee?.(name);
  const granted = Object.fromEntries(Object.entries(surroundings.secret).filter(([name]) => maySee(name)));
  const env = {
    ...environmentAt({ ...surroundings.open, ...granted }, root, join(quartersOf(worktree, grant.as), "build")),
    ...(grant.as === "setup" ? {} : runner.noPushing),
    ...runner.variables,
    ...grant.env,
    ...temporaryVariables(scratch),
    FORGE_SLOT: String(slotOf(repo, config, worktree)),
  };
  mkdirSync(scratch, { recursive: true, mode: 0o700 });
  const { launch, sandbox, after } = await prepare(runner, worktree, grant, { argv, env });
  const inRoot = { ...options, cwd: root };
  const { child, ...seen } = grant.start
    ? { child: grant.start(launch, inRoot), unlisted: [] }
    : await startCommand(launch, inRoot);
  const variables = Object.keys(surroundings.secret).filter((name) => !maySee(name));
  return { child: { ...child, exited: child.exited.finally(after) }, withheld: { sandbox, variables, ...seen } };
}
