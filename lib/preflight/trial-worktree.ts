// Whether the project can work in a worktree at all, tried once before a run instead of once for each card.
import { ignoredFiles } from "../git/status.ts";
import { shell } from "../os/child.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import type { Problem } from "../rules/refusal.ts";
import { listed, oneLine, tail } from "../rules/text.ts";
import { CONFIG } from "../store/layout.ts";
import { type CommandRunner, inFreshWorktree, runAt } from "../worktrees/command-runner.ts";
import { copyInto, filesToCopy } from "../worktrees/lifecycle.ts";

const uncopied = (files: readonly string[], who: string): Problem => ({
  problem: `${who} needs ${listed(files)}, which git ignores, so a worktree lacks it.`,
  cure: `Add to ${CONFIG}: copy: [${files.join(", ")}]`,
});

/** `commands` are the verify commands of the cards that may run. Returns problems, and warnings. */
export async function tryWorktree(
  runner: CommandRunner,
  base: string,
  commands: readonly string[],
  always = false,
): Promise<{ problems: Problem[]; warnings: string[] }> {
  const { repo, config } = runner;
  const problems: Problem[] = [];
  for (const entry of config.copy) {
    if ((await filesToCopy(repo, entry)).length === 0)
      problems.push({
        file: CONFIG,
        problem: `copy names ${entry}, and this checkout has no such untracked file.`,
        cure: "Create it, or take it off the list.",
      });
  }
  const ignored = await ignoredFiles(repo);
  const settings = ignored.filter((path) => /(^|\/)\.env(\.[\w.-]+)?$/.test(path) && !matchesAny(path, config.copy));
  const words = new Set(
    [...commands, config.test, config.smoke].flatMap((command) => command?.split(/[\s='";&|<>()]+(?:\.\/)?/) ?? []),
  );
  const named = config.setup?.includes(".env") ? [] : settings.filter((path) => words.has(path));
  if (named.length > 0) problems.push(uncopied(named, "A check"));
  const trial = settings.length > 0 ? (config.test ?? config.smoke) : undefined;

  if (problems.length === 0 && (always || config.setup || trial)) {
    await inFreshWorktree(runner, base, async (worktree, failed) => {
      if (failed)
        problems.push({
          problem: `setup fails in a new worktree: ${oneLine(tail(failed.output, 400), 401)}`,
          cure: `Correct setup in ${CONFIG}, or list the ignored files that it needs under copy.`,
        });
      if (failed || !trial || (await runAt(runner, worktree, shell(trial))).ok) return;
      await copyInto(repo, worktree, settings);
      if ((await runAt(runner, worktree, shell(trial))).ok) problems.push(uncopied(settings, trial));
    });
  }
  return {
    problems,
    warnings:
      settings.length > 0
        ? [`Worktrees do not get ${listed(settings)}. If a check needs that, list it under copy.`]
        : [],
  };
}
