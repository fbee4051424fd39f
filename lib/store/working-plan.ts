// The plan as it stands in the checkout, so that a hand edit shows at once.
import { closeSync, openSync, readdirSync, readSync, type Stats, statSync } from "node:fs";
import { basename } from "node:path";
import { LIMITS } from "../rules/limits.ts";
import { unlessMissing } from "../system/files.ts";
import { localPath, type Repo } from "../system/repo.ts";
import { readCache, writeCache } from "./cache.ts";
import { type Entry, locate, PLAN_FOLDERS } from "./layout.ts";
import { assemblePlan, type ReadPlan } from "./plan.ts";

/**
 * A file changed this recently could change again without its times showing it: some file systems count in steps of
 * two seconds. Until it is older, its content is kept and compared.
 */
const SETTLING_MS = 2500;

type Row = [
  path: string,
  entry: Entry,
  inode: number,
  size: number,
  changedMs: number,
  modifiedMs: number,
  unsettled?: string,
];

function pathsIn(root: string, folder: string, deep: boolean): string[] {
  const found = unlessMissing(() => readdirSync(`${root}/${folder}`, { withFileTypes: true })) ?? [];
  return found.flatMap((item) =>
    !item.isDirectory() ? `${folder}/${item.name}` : deep ? pathsIn(root, `${folder}/${item.name}`, true) : [],
  );
}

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

export async function readWorkingPlan(repo: Repo): Promise<ReadPlan> {
  const cacheFile = localPath(repo, "cache", `plan-${basename(repo.gitDir)}.json`);
  const cached = new Map<string, Row>();
  for (const row of readCache<Row[]>(cacheFile) ?? []) cached.set(row[0], row);
  const settledBefore = Date.now() - SETTLING_MS;
  const folders = [...Object.keys(PLAN_FOLDERS), "features"].map((name) => pathsIn(repo.root, `.forge/${name}`, true));
  const rows: Row[] = [];
  let parser: typeof import("./parse.ts") | undefined;
  let changed = false;

  for (const path of pathsIn(repo.root, ".forge", false).concat(...folders)) {
    const old = cached.get(path);
    const located = old?.[1] ?? locate(path);
    const file = `${repo.root}/${path}`;
    const stats = located && statSync(file, { throwIfNoEntry: false });
    if (!stats) continue;
    const { ino, size, ctimeMs, mtimeMs } = stats;
    if (old && old[6] === undefined && old[2] === ino && old[3] === size && old[4] === ctimeMs && old[5] === mtimeMs) {
      rows.push(old);
      continue;
    }
    const bytes = contentOf(file, stats);
    const content = bytes.toString("latin1");
    const same = old?.[6] === content;
    if (!same) parser ??= await import("./parse.ts");
    const entry = same ? old[1] : parser?.parseEntry(path, { kind: located.kind, id: located.id }, bytes);
    const settled = ctimeMs < settledBefore;
    if (entry)
      rows.push(
        settled ? [path, entry, ino, size, ctimeMs, mtimeMs] : [path, entry, ino, size, ctimeMs, mtimeMs, content],
      );
    changed ||= settled || !same;
  }
  if (rows.length > 0 && (changed || rows.length !== cached.size)) writeCache(cacheFile, rows);
  return assemblePlan(rows);
}
