import { existsSync } from "node:fs";
import { join } from "node:path";
import { matchesAny } from "../rules/plan/scope.ts";
import { gitList, type Place } from "./git.ts";

export interface Dirty {
  path: string;
  untracked: boolean;
  /** The file differs from the index, and not only the index from HEAD. */
  unstaged: boolean;
}

/**
 * Changed and untracked files, whatever the user's status settings say. Ignored files are left out. `refresh` lets git
 * lock the index and note what it saw: until then, it reads every file of a new checkout again at each call.
 */
export async function dirtyFiles(
  place: Place,
  { paths = [], refresh = false }: { paths?: readonly string[]; refresh?: boolean } = {},
): Promise<Dirty[]> {
  const args = [
    "status",
    "--porcelain",
    "-z",
    "--untracked-files=all",
    "--no-renames",
    "--ignore-submodules=dirty",
    "--",
    ...paths,
  ];
  return (await gitList(place, args, { env: { GIT_OPTIONAL_LOCKS: refresh ? "1" : "0" } })).map((row) => ({
    path: row.slice(3).replace(/\/$/, ""),
    untracked: row[0] === "?",
    unstaged: row[1] !== " ",
  }));
}

/** A folder that is ignored as a whole is one entry. */
export async function ignoredFiles(place: Place): Promise<string[]> {
  return (await gitList(place, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])).map(
    (path) => path.replace(/\/$/, ""),
  );
}

/** The untracked files that the globs name, as a card's would. A link that leads nowhere is none. */
export async function untrackedFiles(place: Place, globs: readonly string[]): Promise<string[]> {
  if (globs.length === 0) return [];
  const folders = globs.map((glob) => glob.replace(/(^|\/)[^/]*[*?[{\\].*/, "") || ".");
  const files = await gitList(place, ["ls-files", "-z", "--others", "--", ...folders]);
  return files.filter((file) => matchesAny(file, globs) && existsSync(join(place.root, file)));
}
