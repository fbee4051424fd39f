// Whatever is knowable beforehand refuses beforehand, before any money is spent.

import { mkdtempSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative, resolve } from "node:path";
import { grantFor } from "../agents/access.ts";
import { guardCommand } from "../agents/call.ts";
import { adapterOf, keyOf, nameOf, type Program, programsFor } from "../agents/roster.ts";
import { makeCommit } from "../git/commits.ts";
import { cleanEnvironment, git, gitList } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { dirtyFiles } from "../git/status.ts";
import { shell } from "../os/child.ts";
import { runCommand } from "../os/command.ts";
import { isInside, peek } from "../os/files.ts";
import { which } from "../os/which.ts";
import type { Config } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import { messageOf, type Problem } from "../rules/refusal.ts";
import type { Role } from "../rules/sets.ts";
import { listed, oneLine, shellQuote, tail } from "../rules/text.ts";
import { CONFIG } from "../store/layout.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { runIn } from "../worktrees/commands.ts";
import { withWorktree } from "../worktrees/lifecycle.ts";

const PROBE_MS = 30_000;

const probe = (repo: Repo, argv: string[]) =>
  runCommand(argv, { cwd: repo.root, env: cleanEnvironment(), timeoutMs: PROBE_MS });

async function programProblem(
  runner: CommandRunner,
  base: string,
  agent: Program,
  role: Role,
): Promise<string | undefined> {
  const { repo } = runner;
  const { program, unsafeArgs } = adapterOf(agent);
  if (!program) {
    // Only a plain first word can be looked up. The shell knows its own builtins.
    const first = /^[\w./-]+(?=\s|$)/.exec(agent.run ?? "")?.[0];
    return first && !(await probe(repo, ["/bin/sh", "-c", 'command -v "$0"', first])).ok
      ? `${first} is not installed`
      : undefined;
  }
  const unsafe = agent.args?.find((arg) => unsafeArgs?.test(arg));
  if (unsafe) return `its argument ${unsafe} would switch the guard off`;
  const found = which(agent.run ?? program, repo.root);
  if (!found) return `${agent.run ?? program} is not installed`;
  // No wrapper stands before this call, so it gets no secret.
  const grant = { ...grantFor(repo, agent, role), maySee: undefined };
  const { ok, output } = await withWorktree(runner, { start: base }, (worktree) =>
    runIn(runner, worktree, [found, "--version"], grant),
  );
  return ok ? undefined : `${found} does not start: ${oneLine(tail(output, 200))}`;
}

/** The files that the command names, and that only the checkout has. An ignored one may come from `setup`. */
async function uncommittedFiles({ repo, config }: CommandRunner, base: string, command = ""): Promise<string[]> {
  const words = command.split(/[\s='";&|<>()]+/).map((word) => resolve(repo.root, word));
  const paths = words
    .filter((path) => isInside(repo.root, path) && peek(() => statSync(path))?.isFile())
    .map((path) => relative(repo.root, path))
    .filter((path) => !matchesAny(path, config.copy));
  if (paths.length === 0) return [];
  const committed = await gitList(repo, ["ls-tree", "-z", "--name-only", base, "--", ...paths]);
  const others = paths.filter((path) => !committed.includes(path));
  return others.length === 0 ? [] : (await dirtyFiles(repo, { paths: others })).map(({ path }) => path);
}

const castOf = (config: Config, roles: readonly Role[]) =>
  roles.flatMap((role) => programsFor(config, role).map((agent) => ({ role, agent })));

export function loginProblems(config: Config, roles: readonly Role[]): Problem[] {
  const agents = new Map(castOf(config, roles).map(({ agent }) => [keyOf(agent), agent]));
  return [...agents.values()].flatMap((agent) => {
    const cure = adapterOf(agent).lacksLogin?.(agent);
    return cure ? { problem: `${nameOf(agent)} has no login.`, cure } : [];
  });
}

export async function agentProblems(runner: CommandRunner, base: string, roles: readonly Role[]): Promise<Problem[]> {
  const { config } = runner;
  const problems = new Map<string, Problem>();
  const tried = new Set<string>();
  for (const { role, agent } of castOf(config, roles)) {
    if (agent.use === "plain" && role !== "engineer") {
      problems.set(role, {
        file: CONFIG,
        problem: `A plain agent cannot be the ${role}: only its diff counts.`,
        cure: `Give agents.${role} another agent.`,
      });
    }
    const key = JSON.stringify(agent);
    if (tried.has(key)) continue;
    tried.add(key);
    const cannotStart = `The ${role}${agent.isFallback ? "'s fallback" : ""} cannot start`;
    const missing = adapterOf(agent).program ? [] : await uncommittedFiles(runner, base, agent.run);
    const why = await programProblem(runner, base, agent, role);
    if (missing.length > 0)
      problems.set(key, {
        problem: `${cannotStart}: it runs in a worktree, and no commit holds ${listed(missing)}.`,
        cure: `git add ${missing.map(shellQuote).join(" ")} && git commit -m "Add the agent"`,
      });
    else if (why)
      problems.set(key, {
        problem: `${cannotStart}: ${why}.`,
        cure: `Install it, or change agents in ${CONFIG}. With no agent, use forge start and forge finish.`,
      });
  }
  return [...problems.values()];
}

/** Unknown cost is never zero, so a dollar budget needs an agent that can be priced. */
export function unpricedRole(config: Config, roles: readonly Role[]): Role | undefined {
  return castOf(config, roles).find(({ agent }) => {
    const { call, input, output } = agent.price ?? {};
    const hasTokenPrice = agent.use === "codex" && input !== undefined && output !== undefined;
    return !adapterOf(agent).reportsCost && call === undefined && !hasTokenPrice;
  })?.role;
}

const KEYS = {
  claude: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
  codex: ["CODEX_API_KEY", "OPENAI_API_KEY"],
  acp: [],
  command: [],
  plain: [],
};

export function billingWarnings(config: Config, roles: readonly Role[]): string[] {
  const uses = unique(castOf(config, roles).map(({ agent }) => agent.use));
  return uses.flatMap((use) =>
    KEYS[use]
      .filter((name) => process.env[name])
      .map((name) => `${name} is set, so ${use} may bill by the token instead of using a subscription.`),
  );
}

/** Tries a guard's command on a call that it must deny and on one that it must allow. Returns why it fails, if it does. */
export async function whyGuardFails(
  command: string,
  cwd: string,
  env = cleanEnvironment(),
): Promise<string | undefined> {
  const ask = (line: string) => {
    const input = JSON.stringify({ tool_name: "Bash", tool_input: { command: line }, cwd });
    return runCommand(shell(command), { cwd, env, timeoutMs: PROBE_MS, input });
  };
  const [reset, status] = await Promise.all([ask("git reset --hard"), ask("git status")]);
  if (reset.status !== 2) return "it lets git reset through.";
  return status.ok ? undefined : oneLine(status.output);
}

/** Runs the very command that an agent in a run will be given. */
export async function canaryProblems(): Promise<Problem[]> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "forge-canary-")));
  try {
    const why = await whyGuardFails(guardCommand(folder, { root: folder, scratch: folder, undo: [] }, false), folder);
    return why === undefined
      ? []
      : [{ problem: `The guard fails its canary: ${why}`, cure: "Install forge-harness again." }];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export async function commitProblems(repo: Repo, base: string): Promise<Problem[]> {
  const [major = 0, minor = 0] = (await git(repo, ["version"])).match(/\d+/g)?.map(Number) ?? [];
  if (major * 1000 + minor < 2038)
    return [{ problem: `git ${major}.${minor} cannot merge without a worktree.`, cure: "Install git 2.38 or later." }];
  try {
    await makeCommit(repo, `${base}^{tree}`, [base], "A trial that no branch holds");
    return [];
  } catch (error) {
    return [
      {
        problem: `Commits cannot be made: ${oneLine(messageOf(error))}`,
        cure: "Set user.name and user.email. If you sign commits, unlock the key for the night.",
      },
    ];
  }
}

export const usesGuard = (config: Config, roles: readonly Role[]): boolean =>
  castOf(config, roles).some(({ agent }) => adapterOf(agent).asksGuard);
