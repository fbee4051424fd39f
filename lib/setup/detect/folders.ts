// The repository's folders, as an ecosystem gets to see them.

import { join, posix } from "node:path";
import { parse as parseToml, TomlError } from "smol-toml";
import { parse as parseYaml, YAMLError } from "yaml";
import type { Folder, Step } from "../../ecosystems/ecosystem.ts";
import { isExecutable } from "../../os/which.ts";
import { groupBy } from "../../rules/lists.ts";
import { matchesAny } from "../../rules/plan/scope.ts";
import { type ReadFile, stepsOf } from "../../rules/plan/steps.ts";
import { messageOf } from "../../rules/refusal.ts";

export const parentOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf("/"), 0));

/** The folders that a path lies in, the nearest first. The last is the root. */
const foldersAbove = (path: string): string[] => (path === "" ? [] : [parentOf(path), ...foldersAbove(parentOf(path))]);

function parsedFile(path: string, text: string): unknown {
  if (path.endsWith(".toml")) return parseToml(text);
  return path.endsWith(".json")
    ? JSON.parse(text || "{}")
    : parseYaml(text, { logLevel: "error", merge: true, uniqueKeys: false });
}

function lineOf(error: unknown, text: string): number {
  if (error instanceof TomlError) return error.line;
  const position = error instanceof YAMLError ? error.pos[0] : Number(/position (\d+)/.exec(messageOf(error))?.[1]);
  return text.slice(0, position).split("\n").length;
}

export function dataOf(path: string, text: string): object {
  try {
    return Object(parsedFile(path, text));
  } catch (error) {
    throw new Error(`${path}:${lineOf(error, text)}: ${messageOf(error).split("\n")[0]}`);
  }
}

/** Returns the way from a path to its folder. `files` is `listing` without the dependencies that are committed. */
export function openFolders(
  root: string,
  listing: readonly string[],
  files: readonly string[],
  read: ReadFile,
  ciJobs: readonly Step[][],
) {
  const filesUnder = new Map<string, string[]>();
  const filesIn = groupBy(files, parentOf);
  const existing = new Set([...listing, ...[...filesIn.keys()].flatMap((folder) => [folder, ...foldersAbove(folder)])]);
  // CI may run in a folder that its build has made.
  const nearestExisting = (folder: string) => [folder, ...foldersAbove(folder)].find((one) => existing.has(one)) ?? "";

  const opened = new Map<string, Folder>();
  function folderAt(path: string): Folder {
    const folder = opened.get(path) ?? open(path);
    opened.set(path, folder);
    return folder;
  }

  function open(path: string): Folder {
    const prefix = path === "" ? "" : `${path}/`;
    const text = (name: string) => read(posix.join(path, name));
    function matching(globs: readonly string[]): string[] {
      const isDeep = globs.some((glob) => glob.includes("/"));
      if (isDeep && !filesUnder.has(path))
        filesUnder.set(
          path,
          files.filter((file) => file.startsWith(prefix)),
        );
      const candidates = (isDeep ? filesUnder : filesIn).get(path) ?? [];
      return candidates.map((file) => file.slice(prefix.length)).filter((file) => matchesAny(file, globs));
    }
    return {
      path,
      absolutePath: join(root, path),
      above: path === "" ? [] : [folderAt(parentOf(path))].flatMap((parent) => [parent, ...parent.above]),
      get ciJobs() {
        return ciJobs.map((steps) => steps.filter(({ folder }) => nearestExisting(folder) === path));
      },
      has: (name) => existing.has(prefix + name),
      isExecutable: (name) => isExecutable(join(root, path, name)),
      matching,
      text,
      data: (name) => dataOf(prefix + name, text(name)),
      steps: (command) => stepsOf(command, read, path),
    };
  }
  return folderAt;
}
