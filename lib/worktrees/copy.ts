import type { Stats } from "node:fs";
import {
  copyFileSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { anyEcosystem } from "../ecosystems/all.ts";
import type { Repo } from "../git/repo.ts";
import { untrackedFiles } from "../git/status.ts";
import { isInside, realPath } from "../os/files.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import type { Config } from "../rules/generated/formats.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { withFolderReplaced } from "../rules/text.ts";

// Bringing the ignored files of `copy` into a worktree, so that nothing in them leads back to the checkout.

const LARGEST_REWRITTEN_BYTES = 256 * 1024;

/** A workspace's package is a link to its source, which in the worktree has to be the worktree's own. */
function copyLink(checkout: string, root: string, path: string, isCopied: (path: string) => boolean): void {
  const target = realPath(join(checkout, path));
  const inside = isInside(checkout, target) ? relative(checkout, target) : undefined;
  const copy = join(root, path);
  const staysLink = inside !== undefined && (isCopied(inside) || existsSync(join(root, inside)));
  if (staysLink) symlinkSync(relative(dirname(copy), join(root, inside)) || ".", copy);
  else if (inside === undefined && anyEcosystem("fixedLinks", path)) symlinkSync(target, copy);
  // Any other link is followed, or a write through it would reach the person's own file.
  else cpSync(target, copy, { recursive: true, dereference: true });
}

/** Editable installs, script shims and settings name the checkout by its path. */
function copyFile(checkout: string, root: string, path: string, { size, mode }: Stats): void {
  const text = size <= LARGEST_REWRITTEN_BYTES ? readFileSync(join(checkout, path), "latin1") : "";
  const [from, to] = [checkout, root].map((folder) => Buffer.from(folder).toString("latin1")) as [string, string];
  if (!text.includes(from) || text.includes("\0")) copyFileSync(join(checkout, path), join(root, path));
  else writeFileSync(join(root, path), withFolderReplaced(text, from, to), { encoding: "latin1", mode });
}

export function copyInto({ root: checkout }: Repo, { root }: Worktree, paths: readonly string[]): void {
  const copied = new Set(paths);
  for (const path of paths)
    for (let folder = dirname(path); !copied.has(folder); folder = dirname(folder)) copied.add(folder);
  for (const path of paths) {
    const stats = lstatSync(join(checkout, path));
    mkdirSync(dirname(join(root, path)), { recursive: true });
    if (stats.isSymbolicLink()) copyLink(checkout, root, path, (other) => copied.has(other));
    else if (stats.isFile()) copyFile(checkout, root, path, stats);
    else cpSync(join(checkout, path), join(root, path), { recursive: true });
  }
}

export interface Copies {
  paths: string[];
  /** Changes whenever one of the files does. */
  stamp: string;
}

const known = new Map<string, Promise<Copies>>();

/** The files that `copy` names, as they were when this forge command first asked. */
export function readCopies(repo: Repo, { copy }: Config): Promise<Copies> {
  const read = async () => {
    const paths = await untrackedFiles(repo, copy);
    const stamps = paths.map((path) => statSync(join(repo.root, path))).map(({ size, mtimeMs }) => [size, mtimeMs]);
    return { paths, stamp: digest([paths, stamps]) };
  };
  const key = JSON.stringify([repo.root, copy]);
  const copies = known.get(key) ?? read();
  known.set(key, copies);
  return copies;
}
