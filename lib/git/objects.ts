// Reading git's objects.

import type { GitObject } from "./cat-file.ts";
import { readObjects } from "./cat-file.ts";
import { gitBytes, gitList, type Place } from "./git.ts";

export function parseCommit({ bytes }: GitObject) {
  const text = bytes.toString();
  const header = text.slice(0, text.indexOf("\n\n"));
  const [, name = "", email = "", date = ""] = /^author (.*) <(.*)> (.*)$/m.exec(header) ?? [];
  return {
    tree: header.slice(5, 45),
    parents: [...header.matchAll(/^parent (\w+)$/gm)].map(([, oid = ""]) => oid),
    author: { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date },
    message: text.slice(header.length + 2),
  };
}

/** The text of each of these files in a tree. It is undefined where there is no such file. */
export async function readTexts(place: Place, tree: string, paths: readonly string[]): Promise<(string | undefined)[]> {
  const objects = await readObjects(
    place,
    paths.map((path) => `${tree}:${path}`),
  );
  return objects.map((object) => (object?.type === "blob" ? object.bytes.toString() : undefined));
}

/** Each file below the given paths, as `[path, oid]`. */
export async function listFiles(
  place: Place,
  tree: string,
  paths: readonly string[] = [],
): Promise<[string, string][]> {
  const rows = await gitList(place, ["ls-tree", "-r", "-z", "--full-tree", tree, "--", ...paths]);
  return rows.map((row) => {
    const tab = row.indexOf("\t");
    return [row.slice(tab + 1), row.slice(tab - 40, tab)];
  });
}

export interface FileChange {
  path: string;
  /** A, M, D or T. A rename is a deletion and an addition, so that both paths are judged. */
  status: string;
  mode: string;
  oid: string;
  oldOid: string;
}

/** The modes of a submodule's commit, and of a symbolic link. */
export const GITLINK = "160000";
export const SYMLINK = "120000";

export const RAW = ["--raw", "-r", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none"];

/** Reads the fields of `RAW` output. */
export function parseChanges(fields: readonly string[]): FileChange[] {
  const changes: FileChange[] = [];
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const [, mode = "", oldOid = "", oid = "", status = ""] = (fields[at] ?? "").trim().split(" ");
    changes.push({ path: fields[at + 1] ?? "", status, mode, oid, oldOid });
  }
  return changes;
}

export async function changesBetween(
  place: Place,
  from: string,
  to: string,
  paths: readonly string[] = [],
): Promise<FileChange[]> {
  return from === to ? [] : parseChanges(await gitList(place, ["diff-tree", ...RAW, from, to, "--", ...paths]));
}

export const isRecordPath = (path: string): boolean => path.startsWith(".forge/");

export const codeChanges = (changes: readonly FileChange[]): FileChange[] =>
  changes.filter(({ path }) => !isRecordPath(path));

/** The patch of everything but `.forge/`. Past `maxBytes` it is cut, and says so. */
export async function codePatch(place: Place, from: string, to: string, maxBytes = 64 * 1024 * 1024): Promise<string> {
  const args = [
    "--no-literal-pathspecs",
    "diff-tree",
    "-p",
    "-M",
    "--no-ext-diff",
    "--no-textconv",
    from,
    to,
    "--",
    ":(top,exclude).forge",
  ];
  const bytes = await gitBytes(place, args, { maxBytes });
  return bytes.length > maxBytes
    ? `${bytes.subarray(0, maxBytes)}\n[The diff is cut here, at ${maxBytes} bytes.]\n`
    : bytes.toString();
}
