// Records that are not yet committed. Every reader includes them. Each branch has its own outbox, so that switching
// branches cannot put a record on the wrong one.
import { join } from "node:path";
import { localPath, type Repo } from "../git/repo.ts";
import { namesIn, readText } from "../os/files.ts";
import { objectCache } from "./cache.ts";
import type { ReadFile } from "./committed.ts";
import { type Entry, locate } from "./layout.ts";

export interface Pending {
  /** Where it will be committed, and where it is now. */
  path: string;
  file: string;
  text: string;
  branch: string;
}

export const outboxOf = (repo: Repo, branch: string): string => localPath(repo, "outbox", encodeURIComponent(branch));

const texts = new Map<string, string | undefined>();

/** Only a run's record is ever written again, so a long run reads each of the others once. */
function textOf(file: string, folder: string): string | undefined {
  if (folder === "runs" || texts.get(file) === undefined) texts.set(file, readText(file));
  return texts.get(file);
}

/** What all the outboxes hold. */
export function readOutboxes(repo: Repo): Pending[] {
  return namesIn(localPath(repo, "outbox")).flatMap((name) => {
    const branch = decodeURIComponent(name);
    const outbox = outboxOf(repo, branch);
    return namesIn(outbox).flatMap((folder) =>
      namesIn(join(outbox, folder)).flatMap((record) => {
        const file = `${outbox}/${folder}/${record}`;
        const text = record.endsWith(".yaml") ? textOf(file, folder) : undefined;
        return text === undefined ? [] : [{ path: `.forge/${folder}/${record}`, file, text, branch }];
      }),
    );
  });
}

/** Base's records, and those of any branch that has since been renamed or deleted. */
export const pendingFor = (repo: Repo, all: readonly Pending[], exists: (branch: string) => boolean): Pending[] =>
  all.filter(({ branch }) => branch === repo.branch || !exists(branch));

export const pendingEdits = (pending: readonly Pending[]) => pending.map(({ path, text }) => [path, text] as const);

export async function parsePending(repo: Repo, pending: readonly Pending[]): Promise<ReadFile[]> {
  const cache = objectCache(repo, "summary");
  const files: ReadFile[] = [];
  for (const { path, text } of pending) {
    const located = locate(path);
    if (!located) continue;
    const key = `${path}\n${text}`;
    const entry =
      cache.get<Entry>(key) ??
      cache.set(key, (await import("./parse.ts")).parseEntry(path, located, Buffer.from(text)));
    files.push([path, entry, ""]);
  }
  return files;
}
