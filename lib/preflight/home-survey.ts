// For `forge doctor`: finding what a project's commands need of the home folder, when their error names no path. Only
// base's code runs, it can only read, and nothing that it prints is kept.

import { readdirSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { isInside, peek } from "../os/files.ts";
import { forgeHome } from "../project/forge-home.ts";
import type { Check } from "../rules/generated/formats.ts";
import type { Problem } from "../rules/refusal.ts";
import { listed } from "../rules/text.ts";
import { DOWNLOAD_CACHES } from "../sandbox/home.ts";
import { CONFIG } from "../store/layout.ts";
import { checkInCleanRoom } from "../worktrees/clean-room.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { failedOf } from "../worktrees/commands.ts";

/** The folders in which programs keep their state, each under its own name. */
const PARENTS = [".config", ".local/share", ".local/state", ".cache", "Library/Application Support"];

/** What holds logins, or what a person has typed, is not shown even for a trial. */
const NEVER_SHOWN =
  /^\.?(ssh|gnupg|aws|azure|gcloud|kube|docker|gh|glab-cli|claude.*|codex|gemini|qwen|opencode|.*copilot|op|1password|keyrings|pki|mozilla|google.*|chromium|firefox|netrc|pgpass|env.*|.*(history|credential|password|secret|token|auth).*)$/i;

function candidatesOf({ repo, secrets }: CommandRunner): string[] {
  const namesIn = (folder: string) => peek(() => readdirSync(join(homedir(), folder))) ?? [];
  const hidden = namesIn(".").filter(
    (name) => name.startsWith(".") && !PARENTS.some((parent) => parent.split("/")[0] === name),
  );
  const paths = [...hidden, ...PARENTS.flatMap((parent) => namesIn(parent).map((name) => join(parent, name)))];
  // The settings are shown already, without their credentials, and the private home has caches of its own.
  const caches = DOWNLOAD_CACHES.map((name) => join(homedir(), name));
  const guarded = [repo.root, forgeHome(), ...caches, ...secrets.settings.map(({ path }) => path)];
  return paths
    .filter((path) => !NEVER_SHOWN.test(basename(path)) && !guarded.some((one) => isInside(join(homedir(), path), one)))
    .map((path) => `~/${path}`);
}

type Passes = (paths: readonly string[]) => Promise<boolean>;

/** The fewest of `paths` that have to be added to `kept`. It is known to pass with all of them. */
async function fewest(paths: readonly string[], kept: readonly string[], passes: Passes): Promise<string[]> {
  if (paths.length <= 1) return [...paths];
  const halves = [paths.slice(0, paths.length / 2), paths.slice(paths.length / 2)] as const;
  for (const half of halves) if (await passes([...kept, ...half])) return fewest(half, kept, passes);
  const first = await fewest(halves[0], [...kept, ...halves[1]], passes);
  return [...first, ...(await fewest(halves[1], [...kept, ...first], passes))];
}

/** Returns nothing if showing the home's state does not make the commands pass. */
export async function homeProblem(
  runner: CommandRunner,
  base: string,
  commands: readonly string[],
  failed: Check,
): Promise<Problem | undefined> {
  if (runner.isolation.is !== "sandbox") return undefined;
  const { config } = runner;
  async function passes(paths: readonly string[]): Promise<boolean> {
    const sandbox = { ...config.sandbox, read: [...config.sandbox.read, ...paths] };
    const opened = { ...runner, config: { ...config, sandbox }, isTrial: true };
    return (
      paths.length > 0 &&
      failedOf(await checkInCleanRoom(opened, base, [commands], { once: true, fresh: true })).length === 0
    );
  }
  const all = candidatesOf(runner);
  const words = new Set(`${failed.command} ${failed.output}`.toLowerCase().split(/[^\w-]+/));
  const likely = all.filter((path) =>
    words.has(
      basename(path)
        .toLowerCase()
        .replace(/^\.|(rc)?(\.\w+)?$/g, ""),
    ),
  );
  for (const paths of likely.length < all.length ? [likely, all] : [all]) {
    if (!(await passes(paths))) continue;
    const needed = await fewest(paths, [], passes);
    return {
      file: CONFIG,
      problem: `${failed.command} needs state in your home folder, which the sandbox hides. It passes with ${listed(needed)}.`,
      cure: `Add: sandbox: { read: [${[...config.sandbox.read, ...needed].map((path) => JSON.stringify(path)).join(", ")}] }`,
    };
  }
  return undefined;
}
