// Lock files, and the manifests that they are made from.
import { unique } from "../lists.ts";

const LOCK_FILES: Record<string, string[]> = {
  "package.json": ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"],
  "Cargo.toml": ["Cargo.lock"],
  "go.mod": ["go.sum"],
  "pyproject.toml": ["uv.lock", "poetry.lock", "pdm.lock"],
  Pipfile: ["Pipfile.lock"],
  Gemfile: ["Gemfile.lock"],
  "composer.json": ["composer.lock"],
  "mix.exs": ["mix.lock"],
};

const nameOfFile = (path: string) => path.slice(path.lastIndexOf("/") + 1);

export const isLockFile = (path: string): boolean => Object.values(LOCK_FILES).flat().includes(nameOfFile(path));

/** Where the lock file of this manifest could be: beside it, or at the root of its workspace. */
export function lockFilesOf(path: string): string[] {
  const name = nameOfFile(path);
  const locks = Object.hasOwn(LOCK_FILES, name) ? (LOCK_FILES[name] ?? []) : [];
  return unique(locks.flatMap((lock) => [path.slice(0, -name.length) + lock, lock]));
}

const DEPENDENCY_FOLDERS =
  /(^|\/)(node_modules|\.?venv|vendor|deps|Pods|bower_components|\.yarn|\.pnp\.[^/]+|\.bundle|\.tox|__pycache__|[^/]+\.egg-info|\.husky)(\/|$)/;

/** Whether the path is one that a package manager makes. */
export const isDependency = (path: string): boolean => DEPENDENCY_FOLDERS.test(path) || isLockFile(path);

const INSTALL_SETTINGS =
  /(^|\/)(requirements[^/]*(\/[^/]*)?\.(txt|in)|setup\.(py|cfg)|pnpm-workspace\.yaml|\.(npm|yarn|nvm)rc(\.yml)?|\.pnpmfile\.cjs|\.tool-versions|\.[a-z]+-version|go\.work|pom\.xml|[^/]*\.(gradle(\.kts)?|gemspec|csproj|patch|prisma|tgz|whl))$/;

/** Whether what a package manager installs can depend on this file. */
export const isManifest = (path: string): boolean =>
  lockFilesOf(path).length > 0 || isLockFile(path) || INSTALL_SETTINGS.test(path);
