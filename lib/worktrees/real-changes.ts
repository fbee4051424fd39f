// Telling a file that has changed from one that only looks so to git.

import { lstatSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { git, nulJoined, type Place, tryGit } from "../git/git.ts";
import type { Dirty } from "../git/status.ts";
import { unlessMissing } from "../os/files.ts";

/** Whether git would find something at the path. It does not look through a link that has taken a folder's place. */
export function isPresent(root: string, path: string): boolean {
  const stats = unlessMissing(() => lstatSync(join(root, path)));
  return stats !== undefined && realpathSync(dirname(join(root, path))) === join(root, dirname(path));
}

/**
 * A file that was committed before `.gitattributes` asked for another form looks changed as soon as it is checked out.
 * It is unchanged for as long as its bytes and its mode are what a checkout of `start` gives.
 */
export async function reallyChanged(place: Place, start: string, dirty: readonly Dirty[]): Promise<string[]> {
  const suspects = dirty.filter(({ path, untracked }) => !untracked && isPresent(place.root, path));
  const asked = nulJoined(suspects.map(({ path }) => path));
  const attributes = ["text", "eol", "ident", "filter", "working-tree-encoding"];
  const rows = asked ? await git(place, ["check-attr", "-z", "--stdin", ...attributes], { input: asked }) : "";
  const converted = [...rows.matchAll(/([^\0]*)\0[^\0]*\0([^\0]*)\0/g)].flatMap(([, path = "", value]) =>
    value === "unspecified" || value === "unset" ? [] : path,
  );
  const same = new Set<string>();
  for (const path of new Set(converted)) {
    const stats = lstatSync(join(place.root, path));
    if (!stats.isFile()) continue;
    const { ok, bytes } = await tryGit(place, ["cat-file", "--filters", `${start}:${path}`], { maxBytes: stats.size });
    if (!ok || bytes.length !== stats.size || !bytes.equals(readFileSync(join(place.root, path)))) continue;
    const wasExecutable = (await git(place, ["ls-tree", start, "--", path])).startsWith("100755");
    if (wasExecutable === Boolean(stats.mode & 0o100)) same.add(path);
  }
  return dirty.map(({ path }) => path).filter((path) => !same.has(path));
}
