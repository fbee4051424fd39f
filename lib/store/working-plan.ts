// The plan as it stands in the checkout, so that a hand edit shows at once.
import { closeSync, lstatSync, openSync, readSync, type Stats, statSync } from "node:fs";
import type { Repo } from "../git/repo.ts";
import { namesIn } from "../os/files.ts";
import { LIMITS } from "../rules/limits.ts";
import { isLitter, locate, PLAN_FOLDERS } from "./layout.ts";
import { assemblePlan, type ReadPlan } from "./plan.ts";
import { type Row, readRows, type Stamp, writeRows } from "./plan-cache.ts";

/**
 * A file changed this recently could change again without its times showing it: some file systems count in steps of
 * two seconds. Until it is older, its content is kept and compared.
 */
const SETTLING_MS = 2500;

const FOLDERS = new Set([...Object.keys(PLAN_FOLDERS), "features"].map((name) => `.forge/${name}`));
const MAY_BE_GONE = { throwIfNoEntry: false };

/** No program can set ctime, and every change moves it. The rest covers file systems on which it means something else. */
const stampOf = ({ ctimeMs, mtimeMs, ino, size }: Stats): Stamp => [ctimeMs, mtimeMs - ctimeMs, ino, size];

const isAsStamped = (stats: Stats, stamp: Row[2]) =>
  stamp[0] === stats.ctimeMs &&
  stamp[1] === stats.mtimeMs - stats.ctimeMs &&
  stamp[2] === stats.ino &&
  stamp[3] === stats.size;

/** Reads one byte past the limit, which is enough to refuse the file. */
function contentOf(file: string, stats: Stats): Buffer {
  if (!stats.isFile()) return Buffer.alloc(0);
  const fd = openSync(file, "r");
  try {
    const bytes = Buffer.allocUnsafe(Math.min(stats.size, LIMITS.handFileBytes) + 1);
    return bytes.subarray(0, readSync(fd, bytes));
  } finally {
    closeSync(fd);
  }
}

/** Returns the rows that the cache has right, with the other files in their places. */
function scan(
  root: string,
  folder: string,
  cached: Map<string, Row>,
  found: (Row | { path: string; stats: Stats })[] = [],
) {
  for (const name of namesIn(`${root}/${folder}`)) {
    const path = `${folder}/${name}`;
    const old = cached.get(path);
    const stats = old || !isLitter(name) ? statSync(`${root}/${path}`, MAY_BE_GONE) : undefined;
    if (!stats) continue;
    if (old && isAsStamped(stats, old[2])) found.push(old);
    else if (!stats.isDirectory()) found.push({ path, stats });
    else if (FOLDERS.has(path) || (folder !== ".forge" && !lstatSync(`${root}/${path}`).isSymbolicLink()))
      scan(root, path, cached, found);
  }
  return found;
}

export async function readWorkingPlan(repo: Repo): Promise<ReadPlan> {
  const cached = readRows(repo);
  const settledBefore = Date.now() - SETTLING_MS;
  const rows: Row[] = [];
  let parser: typeof import("./parse.ts") | undefined;
  let changed = false;

  for (const found of scan(repo.root, ".forge", cached)) {
    if (!("path" in found)) {
      rows.push(found);
      continue;
    }
    const { path, stats } = found;
    const located = locate(path);
    if (!located) continue;
    const bytes = contentOf(`${repo.root}/${path}`, stats);
    const content = bytes.toString("latin1");
    const old = cached.get(path);
    const same = old?.[2] === content;
    if (!same) parser ??= await import("./parse.ts");
    const entry = same ? old[1] : parser?.parseEntry(path, located, bytes);
    const settled = stats.ctimeMs < settledBefore;
    if (entry) rows.push([path, entry, settled ? stampOf(stats) : content]);
    changed ||= settled || !same;
  }
  if (rows.length > 0 && (changed || rows.length !== cached.size)) writeRows(repo, rows);
  return assemblePlan(rows);
}
