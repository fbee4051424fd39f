import { mkdirSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { anyEcosystem, ECOSYSTEMS } from "../ecosystems/all.ts";
import { cleanEnvironment } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { isInside, peek, peekFile, realPath } from "../os/files.ts";
import { withFolderReplaced } from "../rules/text.ts";
import type { Secrets } from "../secrets/secrets.ts";

// The environment of a child: the person's own, without their secrets, and without anything that would let a worktree
// borrow from their checkout or from another worktree. This holds with the sandbox off too.

/** Whether a launcher or the shell has set the variable to point at the place that it was started in. */
const isFromLauncher = (name: string) =>
  /^((OLD)?PWD|_|CLAUDECODE|CLAUDE_PROJECT_DIR)$/.test(name) || anyEcosystem("launcherVariables", name);
/** Ways to a git host that are no secret values themselves. */
const HOST_ACCESS = /^(SSH_AUTH_SOCK|SSH_ASKPASS|GIT_ASKPASS|GIT_SSH|VSCODE_GIT_\w+)$/;
/** Set to one folder, any of these would have all the worktrees build into it, and test each other's output. */
const namesAnOutput = (name: string) =>
  /(^|_)(TARGET|BUILD|OUT|OUTPUT|DIST|OBJ|DEST)_?(DIR|DIRECTORY|PATH|ROOT|FOLDER)(_?PREFIX)?$/.test(name) ||
  anyEcosystem("outputVariables", name);

/** Stands for the worktree's root in the values of `Surroundings`. */
const WORKTREE = "\0";

export interface Surroundings {
  open: Record<string, string>;
  /** Passed on only to a child that is entitled to it by name. */
  secret: Record<string, string>;
}

/** Whatever points into the checkout points to the same place in the worktree. */
function pointedAtWorktree(checkout: string, value: string): string {
  const entries = value.split(delimiter).map((entry) => {
    const real = isAbsolute(entry) && entry.length < 1000 ? realPath(entry) : entry;
    return isAbsolute(real) && isInside(checkout, real) ? real : entry;
  });
  return withFolderReplaced(entries.join(delimiter), checkout, WORKTREE);
}

function ecosystemsVariables(checkout: string, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const namesIn = (folder: string) => peek(() => readdirSync(folder)) ?? [];
  const host = { env, checkout, home: homedir(), namesIn, text: (file: string) => peekFile(file) ?? "" };
  return Object.assign({}, ...ECOSYSTEMS.map((ecosystem) => ecosystem.variablesForWorktrees?.(host)));
}

/** The folders of a worktree's PATH, as they would be in the checkout. */
export const foldersOfPath = (checkout: string): string[] =>
  ({ ...process.env, ...ecosystemsVariables(checkout, process.env) }).PATH?.split(delimiter) ?? [];

export function readSurroundings({ root }: Repo, secrets: Secrets): Surroundings {
  const own = cleanEnvironment();
  const surroundings: Surroundings = { open: { GIT_TERMINAL_PROMPT: "0" }, secret: {} };
  for (const [name, value] of Object.entries({ ...own, ...ecosystemsVariables(root, own) })) {
    if (value === undefined || isFromLauncher(name)) continue;
    // Nothing works without the proxy, and git refuses to start if one of its numbered settings is missing.
    const isSecret =
      HOST_ACCESS.test(name) || (secrets.variables.has(name) && !/^(https?|all)_proxy$|^GIT_CONFIG_/i.test(name));
    surroundings[isSecret ? "secret" : "open"][name] = name === "HOME" ? value : pointedAtWorktree(root, value);
  }
  return surroundings;
}

/** `outputs` is a folder of this worktree's own. */
export function environmentAt(
  variables: Record<string, string>,
  root: string,
  outputs: string,
): Record<string, string> {
  const entries = Object.entries(variables).map(([name, value]) => {
    if (!namesAnOutput(name) || !/^(\.\.)?\//.test(value)) return [name, value.replaceAll(WORKTREE, root)];
    mkdirSync(join(outputs, name), { recursive: true });
    return [name, join(outputs, name)];
  });
  return Object.fromEntries(entries);
}

/** The person's PATH, without the packages that are installed in their checkout. */
export function pathWithoutPackages({ root }: Repo): string {
  const isBorrowed = (folder: string) =>
    isInside(root, folder) && ECOSYSTEMS.some(({ packageFolder }) => packageFolder?.test(`${folder}/`));
  return (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => !isBorrowed(folder))
    .join(delimiter);
}
