// Manifests, the lock files that are made from them, and what package managers install.
import { anyEcosystem, ECOSYSTEMS, lookUp } from "../../ecosystems/all.ts";
import { unique } from "../lists.ts";

const LOCK_FILES = ECOSYSTEMS.flatMap(({ manifests = {} }) => Object.values(manifests).flat());

export const nameOfFile = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

export const isLockFile = (path: string): boolean => LOCK_FILES.includes(nameOfFile(path));

/** Where the lock file of this manifest could be: beside it, or at the root of its workspace. */
export function lockFilesOf(path: string): string[] {
  const name = nameOfFile(path);
  const locks = lookUp(({ manifests }) => manifests, name) ?? [];
  return unique(locks.flatMap((lock) => [path.slice(0, -name.length) + lock, lock]));
}

/** Whether the path is one that a package manager makes. */
export const isDependency = (path: string): boolean =>
  isLockFile(path) || path.split("/").some((name) => anyEcosystem("dependencies", name));

/** Whether what a package manager installs can depend on this file. */
export const isManifest = (path: string): boolean =>
  lockFilesOf(path).length > 0 || isLockFile(path) || anyEcosystem("installSettings", path);
