// Telling what a check has built from what somebody has written.

import { posix } from "node:path";
import { anyEcosystem } from "../../ecosystems/all.ts";
import { unique } from "../lists.ts";

/** By a convention that many tools follow, the folder that holds this is a cache and nothing else. */
const CACHE_MARK = "CACHEDIR.TAG";

const foldersOf = (path: string) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));

/** The outermost folder above the path that is a tool's own. */
function outputFolderOf(path: string): string | undefined {
  return foldersOf(path).find(
    (folder) => anyEcosystem("output", posix.basename(folder)) || path === folder + CACHE_MARK,
  );
}

/** The files that a check has made. A tool's own folder stands for all in it, since names there differ from run to run. */
export function builtEntries(files: readonly string[]): string[] {
  const folders = new Set(files.flatMap((path) => outputFolderOf(path) ?? []));
  return [...folders, ...files.filter((path) => !foldersOf(path).some((folder) => folders.has(folder)))];
}

const kindOf = (path: string) => `${posix.dirname(path)}/*${posix.extname(path)}`;

const withoutNumbers = (path: string) => path.replace(/\d+/g, "0");

/** Questions about some entries of built files, in a project that commits the `tracked` ones. */
export function builtFiles(entries: readonly string[], tracked: readonly string[]) {
  const trackedFolders = new Set(tracked.flatMap(foldersOf));
  const trackedKinds = new Set(tracked.map(kindOf));
  const isNew = (folder: string) => !trackedFolders.has(folder);
  const exact = new Set(entries);
  const alike = new Set(entries.map(withoutNumbers));
  const kinds = new Set(entries.map(kindOf).filter((kind) => !trackedKinds.has(kind) && !kind.endsWith("*")));
  const folders = new Set(unique(entries.flatMap(foldersOf)).filter(isNew));
  return {
    has: (path: string) => exact.has(path),
    /** A time or a process id in its name may differ. */
    hasAlike: (path: string) => alike.has(withoutNumbers(path)),
    hasFolderOf: (path: string) => foldersOf(path).some((folder) => exact.has(folder) && isNew(folder)),
    /** It lies in a new folder that holds built files, or beside built ones of its kind. That proves nothing. */
    hasNeighbourOf: (path: string) => kinds.has(kindOf(path)) || foldersOf(path).some((folder) => folders.has(folder)),
    /** A test's snapshot, or generated code with committed files of its kind beside it, is a part of the work. */
    isOfCommittedKind: (path: string) =>
      /snapshots?_*\/|\.(snap|golden)$/i.test(path) || (path.includes("/") && trackedKinds.has(kindOf(path))),
  };
}

export const hasNameOfOutput = (path: string): boolean => anyEcosystem("output", posix.basename(path));

const withoutTimes = (text: string) => text.replace(/\d+([:.]\d+)+|\d{4}-\d\d-\d\d/g, "0");

/** A check may make a stub where somebody has written the real thing. Nobody writes a binary, or a worktree's own path. */
export const isSameOutput = (left: string, madeAgain: string, root: string): boolean =>
  left.includes(root) ||
  (left.includes("\0") && madeAgain.includes("\0")) ||
  withoutTimes(left) === withoutTimes(madeAgain);
