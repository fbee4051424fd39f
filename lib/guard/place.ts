// The little that the guard knows of the place where a command runs.
import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { peek } from "../os/files.ts";
import type { Folder } from "./actions.ts";

export interface Place {
  cwd: Folder;
  inRun: boolean;
  /** Where `mktemp` puts things. */
  temp: string;
}

/** The root of the repository that the folder is in. */
export function rootOf(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : rootOf(dirname(folder));
}

export function statAt(cwd: Folder, path: string) {
  return cwd === undefined ? undefined : peek(() => statSync(resolve(cwd, path)));
}

/** Where `cd` or `git -C` leads. */
export function folderAt(cwd: Folder, paths: readonly string[] | undefined): Folder {
  const [path, other] = paths ?? [];
  if (path === undefined || other !== undefined) return undefined;
  return cwd === undefined && !path.startsWith("/") ? undefined : resolve(cwd ?? "/", path);
}
