// Running the project's own commands at a worktree.
import { join } from "node:path";
import { parseEnv } from "node:util";
import { git } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { shell } from "../os/child.ts";
import { type CommandResult, runCommand } from "../os/command.ts";
import { readText } from "../os/files.ts";
import { isExecutable } from "../os/which.ts";
import { noteWorktree, type Worktree } from "../project/worktree-notes.ts";
import type { Check, Config } from "../rules/generated/formats.ts";
import { redactor } from "../rules/secrets.ts";
import { toMs } from "../rules/time.ts";
import { confinedEnvironment, worktreeEnvironment } from "./environment.ts";
import { addWorktree, clearWorktree, copyInto, filesToCopy, reserveWorktree } from "./lifecycle.ts";
import { discardUnstaged, noteLeftovers } from "./snapshot.ts";

/** What all the worktrees of one forge command have in common. */
export interface CommandRunner {
  repo: Repo;
  config: Config;
  confined: NodeJS.ProcessEnv;
  /** FORGE_RUN, FORGE_CARD and their like. */
  variables: NodeJS.ProcessEnv;
  /** The project's own pre-commit hook. */
  preCommit?: string;
  abort?: AbortSignal;
  /** Takes the secrets of the environment and of the `copy` files out of a text. */
  redact(text: string): string;
}

export const hooksFolder = (repo: Repo): Promise<string> =>
  git(repo, ["rev-parse", "--path-format=absolute", "--git-path", "hooks"], { hooks: true });

export async function openCommandRunner(repo: Repo, config: Config, abort?: AbortSignal): Promise<CommandRunner> {
  const [confined, hooks, ...copied] = await Promise.all([
    confinedEnvironment(repo),
    hooksFolder(repo),
    ...config.copy.map((entry) => filesToCopy(repo, entry)),
  ]);
  const settings = copied
    .flat()
    .filter((path) => /\.env\b|rc$/.test(path))
    .flatMap((path) => Object.entries(parseEnv(readText(join(repo.root, path)) ?? "")));
  const redact = redactor([...Object.entries(process.env), ...settings]);
  // Taken from the checkout: husky's folder is absent from a worktree, and there an agent could edit the hook.
  const preCommit = join(hooks, "pre-commit");
  return {
    repo,
    config,
    confined,
    variables: { FORGE_SLOT: "0" },
    preCommit: isExecutable(preCommit) ? preCommit : undefined,
    abort,
    redact,
  };
}

export const withVariables = (runner: CommandRunner, variables: NodeJS.ProcessEnv): CommandRunner => ({
  ...runner,
  variables: { ...runner.variables, ...variables },
});

export async function runAt(
  runner: CommandRunner,
  worktree: Worktree,
  argv: readonly string[],
  env = runner.confined,
): Promise<CommandResult> {
  const result = await runCommand(argv, {
    cwd: worktree.root,
    env: { ...env, ...runner.variables },
    timeoutMs: toMs(runner.config.timeouts.command),
    abort: runner.abort,
    onStart: (child) => noteWorktree(runner.repo, worktree, { child }),
  });
  // The worktree's path is this machine's, and would make the same failure look different on each card.
  return { ...result, output: runner.redact(result.output).replaceAll(worktree.root, ".") };
}

export const asCheck = (command: string, { ok, output, status }: CommandResult, flaky = false): Check => ({
  command,
  ok,
  flaky,
  output: ok || output.trim() ? output : `exit status ${status}, and no output`,
});

/**
 * Runs commands in turn. Each may leave new files for the next, but none may repair the tree for it. With `again`, a
 * failure is run once more from the same state, and a pass then counts as flaky.
 */
export async function* runChecks(runner: CommandRunner, worktree: Worktree, commands: readonly string[], again = true) {
  for (const [index, command] of commands.entries()) {
    const present = index > 0 ? await discardUnstaged(runner.repo, worktree, () => true) : [];
    let result = await runAt(runner, worktree, shell(command));
    const twice = again && !result.ok && !result.timedOut;
    if (twice) {
      await discardUnstaged(runner.repo, worktree, (path) => present.includes(path));
      result = await runAt(runner, worktree, shell(command));
    }
    yield { check: asCheck(command, result, twice && result.ok), result };
  }
}

/** Copies files in and runs `setup`, which keeps the user's credentials for private packages. Returns its failure. */
export async function setUp(runner: CommandRunner, worktree: Worktree): Promise<Check | undefined> {
  const { repo, config } = runner;
  const copied = await copyInto(repo, worktree, config.copy);
  const result = config.setup
    ? await runAt(runner, worktree, shell(config.setup), worktreeEnvironment(repo))
    : undefined;
  if (result || copied.length > 0) await noteLeftovers(repo, worktree, copied);
  return result && !result.ok ? asCheck(config.setup ?? "", result) : undefined;
}

/** A new worktree of `commit`, for as long as `use` takes. */
export async function inFreshWorktree<Result>(
  runner: CommandRunner,
  commit: string,
  use: (worktree: Worktree, failedSetup?: Check) => Promise<Result>,
): Promise<Result> {
  const worktree = reserveWorktree(runner.repo, commit);
  try {
    await addWorktree(runner.repo, worktree);
    return await use(worktree, await setUp(runner, worktree));
  } finally {
    if (!worktree.hung) await clearWorktree(runner.repo, worktree);
  }
}
