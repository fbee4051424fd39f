// Whether the project works in a worktree at all. It is tried once before anyone is paid, instead of once for each card.

import { rmSync } from "node:fs";
import type { Repo } from "../git/repo.ts";
import { localPath } from "../git/repo.ts";
import { ignoredFiles, untrackedFiles } from "../git/status.ts";
import { codeTree } from "../git/trees.ts";
import { indent, lines } from "../messages/layout.ts";
import { ENDED_AT_TIMEOUT, ENDED_IN_WATCH_MODE } from "../os/command.ts";
import { readText, writeWhole } from "../os/files.ts";
import { fileReader } from "../project/file-reader.ts";
import { readLinterCures } from "../project/linters.ts";
import type { Check, Config } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import { mayWatch, watchFault, watchingStep } from "../rules/plan/hopeless.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import type { Problem } from "../rules/refusal.ts";
import { ONLY_SETUP } from "../rules/review/conditions.ts";
import { failureExcerpt } from "../rules/review/failure-output.ts";
import type { Say } from "../rules/text.ts";
import { listed, oneLine } from "../rules/text.ts";
import { CONFIG } from "../store/layout.ts";
import { SKIP_FORGES_FILES } from "../store/samples.ts";
import { checkInCleanRoom, failsOnForgesFiles } from "../worktrees/clean-room.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { hasListedNetwork } from "../worktrees/command-runner.ts";
import { failedOf } from "../worktrees/commands.ts";
import { fullDisk } from "../worktrees/disk.ts";
import { toolFault } from "../worktrees/own-tools.ts";
import { memoryOf } from "../worktrees/passes.ts";
import { homeProblem } from "./home-survey.ts";
import { networkProblem } from "./network-survey.ts";

const ENV_FILE = /(^|\/)\.env(\.[\w.-]+)?$/;

const uncopied = (files: readonly string[], who: string): Problem => ({
  problem: `${who} needs ${listed(files)}, which git ignores, so a worktree lacks it.`,
  cure: `Add to ${CONFIG}: copy: [${files.join(", ")}]`,
});

async function missingCopies({ repo, config }: CommandRunner): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const entry of config.copy) {
    if ((await untrackedFiles(repo, [entry])).length > 0) continue;
    const problem = `copy names ${entry}, and this checkout has no such untracked file.`;
    problems.push({ file: CONFIG, problem, cure: "Create it, or take it off the list." });
  }
  return problems;
}

/** The ignored settings files that a command names outright. */
function namedSettings({ config }: CommandRunner, settings: readonly string[], commands: readonly string[]): string[] {
  if (config.setup?.includes(".env")) return [];
  const all = [...commands, config.test ?? "", config.smoke ?? ""];
  const words = new Set(all.flatMap((command) => command.split(/[\s='";&|<>()]+(?:\.\/)?/)));
  return settings.filter((path) => words.has(path));
}

function keyOf({ setup, test }: Config, command: string): string {
  if (command === setup) return "setup";
  return command === test ? "test" : "smoke";
}

/** A failure that says itself what is wrong, and that no opening of the sandbox would cure. */
function evidentProblem(runner: CommandRunner, { command, output }: Check): Problem | undefined {
  const what = `${keyOf(runner.config, command)} (${oneLine(command, 200)})`;
  const shown = indent(failureExcerpt(output, 800), 4);
  if (output.includes(ENDED_IN_WATCH_MODE)) return { file: CONFIG, ...watchFault(command) };
  if (output.includes(ENDED_AT_TIMEOUT))
    return {
      file: CONFIG,
      problem: `${what} does not end within ${runner.config.timeouts.command}, on base:\n${shown}`,
      cure: "If it is in watch mode, or waits for input, name a command that runs once. If it is only slow, raise timeouts.command.",
    };
  const lack = toolFault(runner, output);
  return lack && { problem: `${lack.problem} ${what} fails without it:\n${shown}`, cure: lack.cure };
}

const rewritingProblem = ({ command }: Check, paths: readonly string[]): Problem => ({
  file: CONFIG,
  problem: `${oneLine(command, 200)} fails on base, since it changed ${listed(paths)}. Its pass would be none for the code as it is.`,
  cure: "Run it in your checkout and commit what it changes, or have it skip those files, or only check them.",
});

function watchProblems({ repo, config }: CommandRunner, commands: readonly string[]): Problem[] {
  const read = fileReader(repo.root);
  return [config.setup ?? [], commands].flat().flatMap((command) => {
    const step = watchingStep(command, { read, isInCi: Boolean(process.env.CI) });
    return step ? { file: CONFIG, ...watchFault(command, step) } : [];
  });
}

function redBaseProblem(runner: CommandRunner, { command, output }: Check, isSurveyed = false): Problem {
  const { config, surroundings } = runner;
  const mayBeTheNetwork = hasListedNetwork(runner) && !isSurveyed;
  const network =
    mayBeTheNetwork &&
    "forge doctor finds out whether it needs sandbox.hosts, sandbox.ports or network: host, or state in your home folder.";
  const withheld = Object.keys(surroundings.secret).filter((name) => !config.sandbox.env.includes(name));
  const shown = indent(failureExcerpt(output, 2500), 4);
  if (command === config.setup)
    return {
      problem: `setup fails in a new worktree:\n${shown}`,
      cure: lines(
        `Correct setup in ${CONFIG}, list the ignored files that it needs under copy, or open the sandbox with sandbox.read or sandbox.env.`,
        network,
      ),
    };
  return {
    problem: `${keyOf(config, command)} (${command}) fails on base, in a new worktree, before any card has changed anything:\n${shown}`,
    cure: lines(
      "If it passes in your checkout, the worktree lacks something:",
      "  setup has to install and build all that it needs, and copy has to list the ignored files that it reads;",
      `  the sandbox hides your home folder and your secrets${withheld.length > 0 ? ` (${listed(withheld)})` : ""}, unless sandbox.read or sandbox.env names them;`,
      "  worktrees are in ~/forge-worktrees or under FORGE_HOME, so a path to a neighbour of the checkout leads nowhere;",
      "  a tool that trusts a folder by its path has to be told to trust the worktree, in setup.",
      network,
      "If base really is red, mend it first. For a run that is meant to mend it, add --red-base.",
    ),
  };
}

const outageProblem = (config: Config, { command, output }: Check): Problem => ({
  problem: `${keyOf(config, command)} (${command}) fails on base, though it has passed on this very code. So the environment has changed:\n${indent(failureExcerpt(output, 2500), 4)}`,
  cure: lines(
    "Bring back what it needs, such as a database or a registry, and try again.",
    "If the code has to change for it, add --red-base to a run that is meant to do that.",
  ),
});

const forgesFilesProblem = (config: Config, { command, output }: Check, cures: readonly string[]): Problem => ({
  problem: `${keyOf(config, command)} (${command}) fails on forge's own files, and passes without them:\n${indent(failureExcerpt(output, 1200), 4)}`,
  cure: lines(`${SKIP_FORGES_FILES} Then commit that.`, cures),
});

const redBaseFile = (repo: Repo) => localPath(repo, "red-base");

/** Whether the last trial failed, and on this very code. */
export async function isKnownRed(repo: Repo, base: string): Promise<boolean> {
  const red = readText(redBaseFile(repo));
  return red !== undefined && red === (await codeTree(repo, base));
}

export interface TrialOptions {
  /** `smoke` and `test` have to pass too, and not only `setup`. */
  baseline?: boolean;
  /** Reuse no earlier pass. */
  fresh?: boolean;
  /** After a failure, open the network and the home to find out what is missing. */
  surveys?: boolean;
  say?: Say;
}

/** `commands` are the verify commands of the cards that may run. A pass is remembered for base's code tree. */
export async function tryWorktree(
  runner: CommandRunner,
  base: string,
  commands: readonly string[],
  { baseline, fresh, surveys, say }: TrialOptions,
): Promise<{ problems: Problem[]; warnings: string[] }> {
  const { repo, config } = runner;
  const settings = (await ignoredFiles(repo)).filter((path) => ENV_FILE.test(path) && !matchesAny(path, config.copy));
  const warnings =
    settings.length > 0 ? [`Worktrees do not get ${listed(settings)}. If a check needs that, list it under copy.`] : [];
  const named = namedSettings(runner, settings, commands);
  const own = baseline ? unique([config.smoke ?? [], config.test ?? []].flat()) : [];
  const problems = [
    ...(await missingCopies(runner)),
    ...(named.length > 0 ? [uncopied(named, "A check")] : []),
    ...watchProblems(runner, own),
  ];
  if (problems.length > 0) return { problems, warnings };

  // With no command of the project's to run, it is still proved that a worktree can be made and set up.
  const trial = own.length === 0 && (fresh || config.setup) ? ONLY_SETUP : own;
  const groups = trial.map((command) => [command]);
  const memories = await Promise.all(groups.map((group) => memoryOf(runner, base, group)));
  const due = own.filter((_, index) => !memories[index]?.holds("clean"));
  if (due.length > 0) say?.(`Checking that base is green: ${due.join(", ")}`);
  const rewritten: string[] = [];
  const suspectedWatchers = own.filter((command) => mayWatch(command, fileReader(repo.root)));
  const checks = await checkInCleanRoom({ ...runner, suspectedWatchers }, base, groups, {
    fresh,
    isBase: true,
    untilFailure: true,
    onRewritten: (paths) => rewritten.push(...paths),
  });
  const [failed] = failedOf(checks);
  if (baseline) rmSync(redBaseFile(repo), { force: true });
  if (!failed) return { problems: [], warnings };

  const full = fullDisk(runner, failed);
  if (full) return { problems: [{ problem: full, cure: "Free some space, and try again." }], warnings };
  const hasPassedBefore = memories[Math.max(trial.indexOf(failed.command), 0)]?.hasEverPassed();
  if (own.includes(failed.command) && !hasPassedBefore) writeWhole(redBaseFile(repo), await codeTree(repo, base));
  const evident = rewritten.length > 0 ? rewritingProblem(failed, unique(rewritten)) : evidentProblem(runner, failed);
  if (evident) return { problems: [evident], warnings };
  if (await failsOnForgesFiles(runner, base, groups))
    return { problems: [forgesFilesProblem(config, failed, await readLinterCures(repo.root))], warnings };
  if (hasPassedBefore) return { problems: [outageProblem(config, failed)], warnings };

  const withSettings = { ...runner, config: { ...config, copy: [...config.copy, ...settings] } };
  const isCured =
    settings.length > 0 && failedOf(await checkInCleanRoom(withSettings, base, groups, { once: true })).length === 0;
  if (isCured) return { problems: [uncopied(settings, failed.command)], warnings };
  const ofNetwork = surveys ? await networkProblem(runner, base, trial, failed.command) : undefined;
  // A failure that names a hidden path has its cure in its output.
  const namesNoPath = !/^\[forge: .*sandbox\.(read|write)/m.test(failed.output);
  const ofHome = surveys && namesNoPath && !ofNetwork ? await homeProblem(runner, base, trial, failed) : undefined;
  return { problems: [ofNetwork ?? ofHome ?? redBaseProblem(runner, failed, surveys)], warnings };
}
