// The files of a tool that its importer has not opened. They are named, so that no task goes missing in silence.

import { lstatSync } from "node:fs";
import { join, relative } from "node:path";
import { namesIn } from "../../os/files.ts";
import type { Task } from "./task.ts";

/** These belong to git or to the desktop, and cannot hold a task. */
const NOT_THE_TOOLS = /^\.(git(keep|ignore|attributes)?|DS_Store)$/;

export const entriesIn = (folder: string): string[] =>
  namesIn(folder)
    .filter((name) => !NOT_THE_TOOLS.test(name))
    .sort()
    .map((name) => join(folder, name));

/** A link can lead in a circle, so one counts as a file unless the importer has gone through it. */
export function filesUnder(folder: string, opened: readonly string[]): string[] {
  return entriesIn(folder).flatMap((path) => {
    const stats = lstatSync(path);
    const isEntered = stats.isSymbolicLink() ? opened.some((file) => file.startsWith(`${path}/`)) : stats.isDirectory();
    return isEntered ? filesUnder(path, opened) : path;
  });
}

export const unreadFile = (root: string, path: string, why: string): Task => ({
  key: relative(root, path),
  title: "",
  needs: [],
  leftOut: why,
});
