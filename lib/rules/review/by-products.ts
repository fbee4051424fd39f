// Telling what a check has built from what somebody has written.

import { posix } from "node:path";
import { anyEcosystem, ofAllEcosystems } from "../../ecosystems/all.ts";
import { unique } from "../lists.ts";

const OUTPUT_MARKS = ["CACHEDIR.TAG", ...ofAllEcosystems("outputMarks")];

/** The outermost folder above the path that is a tool's own, by its name or by the path being its mark. */
function outputFolderOf(path: string): string | undefined {
  const names = path.split("/");
  const isOutput = (name: string, at: number) =>
    at < names.length - 1 && (anyEcosystem("output", name) || OUTPUT_MARKS.includes(names[at + 1] ?? ""));
  const at = names.findIndex(isOutput);
  return at < 0 ? undefined : `${names.slice(0, at + 1).join("/")}/`;
}

/** The files that a check has made. A tool's own folder stands for all in it, since names there differ from run to run. */
export function builtEntries(files: readonly string[]): string[] {
  const folders = unique(files.flatMap((path) => outputFolderOf(path) ?? []));
  return [...folders, ...files.filter((path) => !folders.some((folder) => path.startsWith(folder)))];
}

const withoutNumbers = (path: string) => path.replace(/\d+/g, "0");

/** Returns whether a path is among the entries. With `ignoresNumbers`, a time or a process id in its name may differ. */
export function amongEntries(entries: readonly string[]): (path: string, ignoresNumbers?: boolean) => boolean {
  const folders = entries.filter((entry) => entry.endsWith("/"));
  const [exact, alike] = [new Set(entries), new Set(entries.map(withoutNumbers))];
  return (path, ignoresNumbers) =>
    exact.has(path) ||
    folders.some((folder) => path.startsWith(folder)) ||
    (ignoresNumbers === true && alike.has(withoutNumbers(path)));
}

export const hasNameOfOutput = (path: string): boolean => anyEcosystem("output", posix.basename(path));

const kindOf = (path: string) => `${posix.dirname(path)}/*${posix.extname(path)}`;

/**
 * Returns whether a file is of a kind that the project commits, though a check writes it: a test's snapshot, or
 * generated code with others of its kind beside it. A change without it would be only half of the work.
 */
export function committedKinds(tracked: readonly string[]): (path: string) => boolean {
  const kinds = new Set(tracked.map(kindOf));
  return (path) =>
    /snapshots?_*\/|\.(snap|golden)$/i.test(path) || (posix.dirname(path) !== "." && kinds.has(kindOf(path)));
}
