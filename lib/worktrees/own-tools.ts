// The programs that a person has, and a worktree may lack.

import { delimiter, isAbsolute, join, relative, resolve } from "node:path";
import { ofAllEcosystems } from "../ecosystems/all.ts";
import { isInside, peekFile, realPath } from "../os/files.ts";
import { isExecutable, which } from "../os/which.ts";
import { unique } from "../rules/lists.ts";
import { isDependency } from "../rules/plan/manifests.ts";
import { ownSteps } from "../rules/plan/steps.ts";
import type { Problem } from "../rules/refusal.ts";
import { installCure, knownComplaint, missingPrograms } from "../rules/review/missing-tools.ts";
import { tail } from "../rules/text.ts";
import { installationOf } from "../sandbox/toolchains.ts";
import { type CommandRunner, isPrivateFolder } from "./command-runner.ts";

type Fault = Pick<Problem, "problem" | "cure">;

/** Where the person's own shell, or their package manager, finds the program. */
function personsCopyOf(root: string, program: string): string | undefined {
  const installed = ofAllEcosystems("programFolders").map((folder) => join(root, folder, program));
  return which(program, root) ?? installed.find(isExecutable);
}

const onlyInCheckout = (path: string): Fault => ({
  problem: `Only your checkout has ${path}, and a worktree does not.`,
  cure: "Have setup install it, or list it under copy.",
});

/** A program that the output misses, though the person has it. */
export function withheldTool({ repo, isolation }: CommandRunner, output: string): Fault | undefined {
  const [path] = missingPrograms(output).flatMap((program) => personsCopyOf(repo.root, program.toLowerCase()) ?? []);
  if (path && isInside(repo.root, path)) return onlyInCheckout(relative(repo.root, path));
  if (!path || isolation.is !== "sandbox") return undefined;
  return {
    problem: `${path} cannot be started in the sandbox.`,
    cure: "List its folder, and that of its interpreter, under sandbox.read.",
  };
}

/** What a failure's output says that the machine or the worktree lacks, if it says so. */
export function toolFault(runner: CommandRunner, output: string): Fault | undefined {
  // A missing program ends a command. Further up, such words may be a test's own.
  const end = tail(output, 1500);
  const absent = missingPrograms(end).find((program) => !personsCopyOf(runner.repo.root, program));
  const ofAbsent = absent ? { problem: `${absent} is not installed.`, cure: installCure(absent) } : undefined;
  return knownComplaint(output) ?? withheldTool(runner, end) ?? ofAbsent;
}

/** A hook that is handed its tool's whole path, or that looks for it from the root, as hook managers write them. */
const NAMED_PATH = /(?<=^|[\s"'=(])(?:\$\{?\w+\}?\/|\.\/)?(\/?[\w.@+-]+(?:\/[\w.@+-]+)+)/gm;

/** A path in a comment or in a message is not run. */
const withoutProse = (script: string) =>
  script.replace(/(^|\s)#.*/gm, "$1").replace(/\b(echo|printf) +("[^"`$]*"|'[^']*'|[^"'`$;&|\n]*)/g, ":");

/** The programs that the script names, and that only a folder of PATH in the checkout has, by their path from its root. */
function toolsOnPath(root: string, script: string): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  const [own, others] = [true, false].map((isOwn) => folders.filter((folder) => isInside(root, folder) === isOwn));
  const copyIn = (some: string[] | undefined, name: string) =>
    some?.map((folder) => join(folder, name)).find(isExecutable);
  const named = ownSteps(script).flatMap(({ words }) =>
    /^(command|which|type|hash)$/.test(words[0] ?? "") ? words.slice(-1) : words.slice(0, 1),
  );
  return unique(named).flatMap((name) => {
    const path = /^[\w.-]+$/.test(name) && !copyIn(others, name) && copyIn(own, name);
    return path ? relative(root, path) : [];
  });
}

/**
 * The programs of the checkout's installed packages that these hooks name. Those that are named by their whole path are
 * shown to the hook. Many hooks pass in silence without their tool, so it is a fault if a worktree lacks the others.
 */
export function toolsOfHooks(
  { repo }: CommandRunner,
  files: readonly string[],
  worktree: string,
): { shown: string[]; fault?: Fault } {
  const script = files.map((file) => withoutProse(peekFile(file) ?? "")).join("\n");
  const named = unique([...script.matchAll(NAMED_PATH)].map(([, path = ""]) => path)).filter((path) => {
    const file = resolve(repo.root, path);
    return isInside(repo.root, file) && isDependency(relative(repo.root, file)) && isExecutable(file);
  });
  const whole = named.filter((path) => isAbsolute(path));
  const shown = whole
    .flatMap((path) => [path, realPath(path)])
    .map((path) => installationOf(path, (folder) => isPrivateFolder(repo, folder)));
  if (whole.length > 0) return { shown };

  // A hook manager lists several places for one tool, of which one is enough.
  const isInWorktree = (path: string) => isExecutable(join(worktree, path));
  const [lacking] = [
    ...(named.some(isInWorktree) ? [] : named),
    ...toolsOnPath(repo.root, script).filter((path) => !isInWorktree(path)),
  ];
  return { shown, fault: lacking ? onlyInCheckout(lacking) : undefined };
}
