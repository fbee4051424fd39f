// The project's instructions for agents. They are read from base, so that no engineer can change what a reviewer is told.

import { posix } from "node:path";
import { gitList, type Place } from "../git/git.ts";
import { readTexts } from "../git/objects.ts";
import { unique } from "../rules/lists.ts";

const NAMES = ["CLAUDE.md", "AGENTS.md"];
const MOST_IMPORT_DEPTH = 5;

/** The paths of its `@path` imports. One in code, or outside the repository, is none. */
function importsOf(file: string, text: string): string[] {
  const named = text.replace(/```.*?```|`[^`\n]*`/gs, "").match(/(?<=(?:^|\s)@)[\w.][\w./-]*\w/g) ?? [];
  return named.map((path) => posix.join(posix.dirname(file), path)).filter((path) => !path.startsWith("../"));
}

/** The text of those files that exist, each followed by what it imports. `isNamed` says which are headed by their path. */
async function readWithImports(
  place: Place,
  commit: string,
  first: readonly string[],
  isNamed: (path: string) => boolean,
): Promise<string> {
  const texts = new Map<string, string>();
  let paths = first;
  for (let depth = 0; paths.length > 0 && depth <= MOST_IMPORT_DEPTH; depth++) {
    const read = await readTexts(place, commit, paths);
    const found = paths.map((path, index) => [path, read[index] ?? ""] as const);
    for (const [path, text] of found) texts.set(path, text);
    paths = unique(found.flatMap(([path, text]) => importsOf(path, text))).filter((path) => !texts.has(path));
  }
  const parts = [...texts]
    .filter(([, text]) => text.trim())
    .map(([path, text]) => (isNamed(path) ? `From ${path}:\n\n${text}` : text));
  return unique(parts).join("\n\n");
}

export function readRootInstructions(place: Place, commit: string): Promise<string> {
  const paths = ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"];
  return readWithImports(place, commit, paths, (path) => !paths.includes(path));
}

/** The rules in `.claude/rules`, and the instructions of each folder that these paths lie in or reach into. */
export async function readNestedInstructions(place: Place, commit: string, allow: readonly string[]): Promise<string> {
  const stems = unique(allow.map((glob) => glob.replace(/\/?[^/]*[*?[{].*/, "")));
  const above = stems.flatMap((stem) => stem.split("/").map((_, index, names) => names.slice(0, index + 1).join("/")));
  const wanted = [".claude/rules", ...stems, ...above.flatMap((folder) => NAMES.map((name) => `${folder}/${name}`))];
  const files = await gitList(place, [
    "ls-tree",
    "-r",
    "-z",
    "--name-only",
    commit,
    "--",
    ...(stems.includes("") ? [] : unique(wanted)),
  ]);
  const paths = files.filter((path) => /^\.claude\/rules\/.*\.md$|^(?!\.claude\/).+\/(CLAUDE|AGENTS)\.md$/.test(path));
  return readWithImports(place, commit, paths, () => true);
}
