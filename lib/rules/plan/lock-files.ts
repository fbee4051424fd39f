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
