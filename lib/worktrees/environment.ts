import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { cleanEnvironment } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { isInside, peek, peekFile, realPath } from "../os/files.ts";
import { unique } from "../rules/lists.ts";
import { withFolderReplaced } from "../rules/text.ts";
import type { Secrets } from "../secrets/secrets.ts";

// The environment of a child: the person's own, without their secrets, and without anything that would let a worktree
// borrow from their checkout or from another worktree. This holds with the sandbox off too.

/** What npm, npx and the shell set to point at the place that they were started in. */
const LAUNCHER =
  /^(npm_(package_|lifecycle_|command$|config_(local_prefix|prefix|yes|call|package)$)|INIT_CWD$|(OLD)?PWD$|_$|CLAUDECODE$|CLAUDE_PROJECT_DIR$|VIRTUAL_ENV|_OLD_VIRTUAL_|DIRENV_)/;
/** Ways to a git host that are no secret values themselves. */
const HOST_ACCESS = /^(SSH_AUTH_SOCK|SSH_ASKPASS|GIT_ASKPASS|GIT_SSH|VSCODE_GIT_\w+)$/;
/** Set to one folder, any of these would have all the worktrees build into it, and test each other's output. */
const NAMES_AN_OUTPUT =
  /(^|_)(TARGET|BUILD|OUT|OUTPUT|DIST|OBJ|DEST)_?(DIR|DIRECTORY|PATH|ROOT|FOLDER)(_?PREFIX)?$|^(GOBIN|UV_PROJECT_ENVIRONMENT|PIP_(TARGET|PREFIX)|PYTHONPYCACHEPREFIX|MIX_DEPS_PATH|BUNDLE_PATH)$/;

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

/** The folders of the checkout from which some Python imports, because of an editable install. */
function editableFolders(checkout: string, prefixes: readonly string[]): string[] {
  const sites = prefixes.flatMap((prefix) =>
    (peek(() => readdirSync(join(prefix, "lib"))) ?? [])
      .filter((name) => name.startsWith("python"))
      .flatMap((name) => ["site-packages", "dist-packages"].map((site) => join(prefix, "lib", name, site))),
  );
  const pointers = sites.flatMap((site) =>
    (peek(() => readdirSync(site)) ?? [])
      .filter((name) => /\.pth$|^_+editable.*\.py$/.test(name))
      .map((name) => join(site, name)),
  );
  const folders = pointers.flatMap((file) => {
    const text = peekFile(file) ?? "";
    // A .pth file lists folders to search. A finder names each package's own folder.
    if (file.endsWith(".pth")) return text.split("\n");
    return [...text.matchAll(/'(\/[^']+)'/g)].map(([, path = ""]) => dirname(path));
  });
  return unique(folders.filter((folder) => isAbsolute(folder) && isInside(checkout, folder)));
}

/** An active virtualenv gives way to the worktree's own, and the worktree's code comes before any editable install. */
function pythonVariables(
  checkout: string,
  { PATH = "", PYTHONPATH, VIRTUAL_ENV }: NodeJS.ProcessEnv,
): NodeJS.ProcessEnv {
  const folders = PATH.split(delimiter);
  const prefixes = unique([...folders.map(dirname), join(homedir(), ".local")]).filter((prefix) => isAbsolute(prefix));
  const editable = editableFolders(checkout, prefixes);
  const isActive = (folder: string) =>
    (VIRTUAL_ENV !== undefined && isInside(VIRTUAL_ENV, folder)) ||
    (folder === folders[0] &&
      existsSync(join(folder, "../pyvenv.cfg")) &&
      editableFolders(checkout, [dirname(folder)]).length > 0);
  const ownFolder = (folder: string) => (isActive(folder) && !isInside(checkout, folder) ? [] : folder);
  const own = folders.some(isActive) ? [join(checkout, ".venv/bin")] : [];
  return {
    PATH: unique([...own, ...folders.flatMap(ownFolder)]).join(delimiter),
    PYTHONPATH: [...editable, ...(PYTHONPATH ? [PYTHONPATH] : [])].join(delimiter) || undefined,
    POETRY_VIRTUALENVS_IN_PROJECT: "true",
    PIPENV_VENV_IN_PROJECT: "1",
  };
}

export function readSurroundings({ root }: Repo, secrets: Secrets): Surroundings {
  const own = cleanEnvironment();
  const surroundings: Surroundings = { open: { GIT_TERMINAL_PROMPT: "0" }, secret: {} };
  for (const [name, value] of Object.entries({ ...own, ...pythonVariables(root, own) })) {
    const isAtVirtualenv = own.VIRTUAL_ENV && value?.includes(own.VIRTUAL_ENV) && !isInside(root, own.VIRTUAL_ENV);
    if (value === undefined || LAUNCHER.test(name) || (isAtVirtualenv && name !== "PATH")) continue;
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
    if (!NAMES_AN_OUTPUT.test(name) || !/^(\.\.)?\//.test(value)) return [name, value.replaceAll(WORKTREE, root)];
    mkdirSync(join(outputs, name), { recursive: true });
    return [name, join(outputs, name)];
  });
  return Object.fromEntries(entries);
}

/** The person's PATH, without the packages that are installed in their checkout. */
export function pathWithoutPackages({ root }: Repo): string {
  const isBorrowed = (folder: string) => folder.includes("node_modules") && isInside(root, folder);
  return (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => !isBorrowed(folder))
    .join(delimiter);
}
