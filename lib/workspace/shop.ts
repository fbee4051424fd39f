// Running the project's own commands at a bench.
import { join } from "node:path";
import { parseEnv } from "node:util";
import type { Check, Config } from "../rules/generated/formats.ts";
import { redactor } from "../rules/secrets.ts";
import { toMs } from "../rules/time.ts";
import { shell } from "../system/child.ts";
import { type CommandResult, runCommand } from "../system/command.ts";
import { readText } from "../system/files.ts";
import { git } from "../system/git.ts";
import type { Repo } from "../system/repo.ts";
import { isExecutable } from "../system/which.ts";
import { type Bench, noteBench } from "./bench.ts";
import { confinedEnvironment, worktreeEnvironment } from "./environment.ts";
import { discardUnstaged, noteLeftovers } from "./snapshot.ts";
import { addWorktree, copyInto, filesToCopy, newBench, removeBench } from "./worktrees.ts";

/** What all the benches of one forge command have in common. */
export interface Shop {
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

export async function openShop(repo: Repo, config: Config, abort?: AbortSignal): Promise<Shop> {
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

export const withVariables = (shop: Shop, variables: NodeJS.ProcessEnv): Shop => ({
  ...shop,
  variables: { ...shop.variables, ...variables },
});

export async function runAt(
  shop: Shop,
  bench: Bench,
  argv: readonly string[],
  env = shop.confined,
): Promise<CommandResult> {
  const result = await runCommand(argv, {
    cwd: bench.root,
    env: { ...env, ...shop.variables },
    timeoutMs: toMs(shop.config.timeouts.command),
    abort: shop.abort,
    onStart: (child) => noteBench(shop.repo, bench, { child }),
  });
  // The worktree's path is this machine's, and would make the same failure look different on each card.
  return { ...result, output: shop.redact(result.output).replaceAll(bench.root, ".") };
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
export async function* runChecks(shop: Shop, bench: Bench, commands: readonly string[], again = true) {
  for (const [index, command] of commands.entries()) {
    const present = index > 0 ? await discardUnstaged(shop.repo, bench, () => true) : [];
    let result = await runAt(shop, bench, shell(command));
    const twice = again && !result.ok && !result.timedOut;
    if (twice) {
      await discardUnstaged(shop.repo, bench, (path) => present.includes(path));
      result = await runAt(shop, bench, shell(command));
    }
    yield { check: asCheck(command, result, twice && result.ok), result };
  }
}

/** Copies files in and runs `setup`, which keeps the user's credentials for private packages. Returns its failure. */
export async function setUp(shop: Shop, bench: Bench): Promise<Check | undefined> {
  const { repo, config } = shop;
  const copied = await copyInto(repo, bench, config.copy);
  const result = config.setup ? await runAt(shop, bench, shell(config.setup), worktreeEnvironment(repo)) : undefined;
  if (result || copied.length > 0) await noteLeftovers(repo, bench, copied);
  return result && !result.ok ? asCheck(config.setup ?? "", result) : undefined;
}

/** A new worktree of `commit`, for as long as `use` takes. */
export async function atFreshBench<Result>(
  shop: Shop,
  commit: string,
  use: (bench: Bench, failedSetup?: Check) => Promise<Result>,
): Promise<Result> {
  const bench = newBench(shop.repo, { start: commit });
  try {
    await addWorktree(shop.repo, bench);
    return await use(bench, await setUp(shop, bench));
  } finally {
    if (!bench.hung) await removeBench(shop.repo, bench);
  }
}
