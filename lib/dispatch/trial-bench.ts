// Whether the project can work in a worktree at all, tried once before a run instead of once for each card.
import type { Problem } from "../rules/refusal.ts";
import { matchesAny } from "../rules/scope.ts";
import { listed, oneLine, tail } from "../rules/text.ts";
import { CONFIG } from "../store/layout.ts";
import { shell } from "../system/child.ts";
import { ignoredFiles } from "../system/status.ts";
import { atFreshBench, runAt, type Shop } from "../workspace/shop.ts";
import { copyInto, filesToCopy } from "../workspace/worktrees.ts";

const uncopied = (files: readonly string[], who: string): Problem => ({
  problem: `${who} needs ${listed(files)}, which git ignores, so a worktree lacks it.`,
  cure: `Add to ${CONFIG}: copy: [${files.join(", ")}]`,
});

/** `commands` are the verify commands of the cards that may run. Returns problems, and warnings. */
export async function tryBench(
  shop: Shop,
  base: string,
  commands: readonly string[],
  always = false,
): Promise<{ problems: Problem[]; warnings: string[] }> {
  const { repo, config } = shop;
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
    await atFreshBench(shop, base, async (bench, failed) => {
      if (failed)
        problems.push({
          problem: `setup fails in a new worktree: ${oneLine(tail(failed.output, 400), 401)}`,
          cure: `Correct setup in ${CONFIG}, or list the ignored files that it needs under copy.`,
        });
      if (failed || !trial || (await runAt(shop, bench, shell(trial))).ok) return;
      await copyInto(repo, bench, settings);
      if ((await runAt(shop, bench, shell(trial))).ok) problems.push(uncopied(settings, trial));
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
