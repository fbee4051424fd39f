// Telling a file that has changed from one that only looks so to git.

import { lstatSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { git, nulJoined, type Place, tryGit } from "../git/git.ts";
import type { Dirty } from "../git/status.ts";
import { unlessMissing } from "../os/files.ts";
import { unique } from "../rules/lists.ts";

/** Whether git would find something at the path. It does not look through a link that has taken a folder's place. */
export function isPresent(root: string, path: string): boolean {
  const stats = unlessMissing(() => lstatSync(join(root, path)));
  return stats !== undefined && realpathSync(dirname(join(root, path))) === join(root, dirname(path));
}

/** Those of the files that `.gitattributes` has git convert, on their way in or out. */
export async function convertedFiles(place: Place, paths: readonly string[]): Promise<string[]> {
  const attributes = ["text", "eol", "ident", "filter", "working-tree-encoding"];
  const input = nulJoined(paths);
  const rows = input ? await git(place, ["check-attr", "-z", "--stdin", ...attributes], { input }) : "";
  const converted = [...rows.matchAll(/([^\0]*)\0[^\0]*\0([^\0]*)\0/g)].flatMap(([, path = "", value]) =>
    value === "unspecified" || value === "unset" ? [] : path,
  );
  return unique(converted);
}

/**
 * A file that was committed before `.gitattributes` asked for another form looks changed as soon as it is checked out.
 * It is unchanged for as long as its bytes and its mode are what a checkout of `start` gives.
 */
export async function reallyChanged(place: Place, start: string, dirty: readonly Dirty[]): Promise<string[]> {
  const suspects = dirty.filter(({ path, untracked }) => !untracked && isPresent(place.root, path));
  const converted = await convertedFiles(
    place,
    suspects.map(({ path }) => path),
  );
  const same = new Set<string>();
  for (const path of converted) {
    const stats = lstatSync(join(place.root, path));
    if (!stats.isFile()) continue;
    const { ok, bytes } = await tryGit(place, ["cat-file", "--filters", `${start}:${path}`], { maxBytes: stats.size });
    if (!ok || bytes.length !== stats.size || !bytes.equals(readFileSync(join(place.root, path)))) continue;
    const wasExecutable = (await git(place, ["ls-tree", start, "--", path])).startsWith("100755");
    if (wasExecutable === Boolean(stats.mode & 0o100)) same.add(path);
  }
  return dirty.map(({ path }) => path).filter((path) => !same.has(path));
}
