// .forge/ as a commit holds it.

import { readObjects } from "../git/cat-file.ts";
import { gitList } from "../git/git.ts";
import { listFiles, parseChanges, RAW } from "../git/objects.ts";
import { isAncestor } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import type { Formats, ReceiptFile } from "../rules/generated/formats.ts";
import { refuseAny } from "../rules/refusal.ts";
import type { Landing, Records } from "../rules/state/facts.ts";
import { objectCache } from "./cache.ts";
import { type Entry, folderOf, isRecord, type Kind, type Located, locate, receiptPath } from "./layout.ts";
import { assemblePlan, type ReadPlan } from "./plan.ts";

type File = readonly [path: string, oid: string];
export type ReadFile = readonly [path: string, entry: Entry, oid: string];

function cacheName({ kind }: Located) {
  if (kind === "receipt" || kind === "run") return "receipts";
  return isRecord(kind) || kind === "answer" ? "records" : "committed-plan";
}

/** Parses those of the files that are `wanted`. A blob is parsed once, whatever commits hold it. */
export async function readFiles(
  repo: Repo,
  files: readonly File[],
  wanted: (located: Located) => boolean,
): Promise<ReadFile[]> {
  const cacheFor = (located: Located) => objectCache(repo, cacheName(located));
  const chosen = files.flatMap(([path, oid]) => {
    const located = locate(path);
    return located && wanted(located)
      ? [{ path, oid, located, entry: cacheFor(located).get<Entry>(`${oid} ${path}`) }]
      : [];
  });
  const missing = chosen.filter(({ entry }) => !entry);
  if (missing.length > 0) {
    const [objects, { parseEntry }] = await Promise.all([
      readObjects(
        repo,
        missing.map(({ oid }) => oid),
      ),
      import("./parse.ts"),
    ]);
    missing.forEach((file, index) => {
      file.entry = parseEntry(file.path, file.located, objects[index]?.bytes ?? Buffer.alloc(0));
      if (objects[index]) cacheFor(file.located).set(`${file.oid} ${file.path}`, file.entry);
    });
  }
  return chosen.flatMap(({ path, entry, oid }) => (entry ? [[path, entry, oid] as const] : []));
}

export async function readCommittedPlan(repo: Repo, commit: string): Promise<ReadPlan> {
  return assemblePlan(await readFiles(repo, await listFiles(repo, commit, [".forge"]), ({ kind }) => !isRecord(kind)));
}

/** Some records count even after their files are deleted: reverting a whole wave takes its landing with it. */
async function erasedFiles(repo: Repo, commit: string): Promise<File[]> {
  const cache = objectCache(repo, "records");
  const known = cache.get<{ commit: string; files: File[] }>("erased");
  if (known?.commit === commit) return known.files;
  const earlier = known && (await isAncestor(repo, known.commit, commit)) ? known : undefined;
  const range = earlier ? [commit, `^${earlier.commit}`] : [commit];
  const args = [
    "log",
    "--format=",
    "--no-show-signature",
    "--full-history",
    "--diff-filter=D",
    ...RAW,
    ...range,
    "--",
    ".forge/landings",
    ".forge/waits",
    ".forge/receipts",
  ];
  const deleted = parseChanges(await gitList(repo, args)).map(({ path, oldOid }): File => [path, oldOid]);
  return cache.set("erased", { commit, files: [...deleted, ...(earlier?.files ?? [])] }).files;
}

export function valuesOf<Name extends Kind & keyof Formats>(
  files: readonly ReadFile[],
  kind: Name,
): (Formats[Name] & { id: string })[] {
  return files.flatMap(([, entry, oid]) => {
    if (entry.kind !== kind) return [];
    refuseAny(entry.problems ?? []);
    const value = entry.value as Formats[Name];
    if (kind !== "receipt") return [{ id: entry.id, ...value }];
    // A receipt under another card's name vouches for no terms of that card.
    const isMisnamed = (entry.value as ReceiptFile).card !== entry.id;
    return [{ id: oid, ...value, ...(isMisnamed && { card: entry.id, fingerprint: "" }) }];
  });
}

/** The records that are parsed for every command. Receipts and run reports are read when they are asked for. */
export function recordsIn(files: readonly ReadFile[]) {
  const waits = files.filter(([, { kind }]) => kind === "wait");
  return {
    landings: valuesOf(files, "landing"),
    parks: valuesOf(files, "parked"),
    retries: valuesOf(files, "retry"),
    merges: valuesOf(files, "merge"),
    audits: valuesOf(files, "audit"),
    answers: valuesOf(
      files.filter(([, { problems }]) => !problems),
      "answer",
    ),
    waits: valuesOf(waits, "wait").map((wait, index) => ({ ...wait, name: waits[index]?.[1].id ?? "" })),
  };
}

/** What grows with every card is kept as text, which is read back far faster than ten thousand small objects. */
type Stored = Omit<Records, "landed" | "landings"> & {
  /** `card/receipt/card/receipt…` */
  landed: string;
  landings: (Omit<Landing, "receipts"> & { receipts: string })[];
};

function unpack({ landed, landings, ...rest }: Stored): Records {
  const words = landed.split("/");
  const receipts = new Map<string, string>();
  for (let at = 1; at < words.length; at += 2) receipts.set(words[at - 1] ?? "", words[at] ?? "");
  return {
    ...rest,
    landed: receipts,
    landings: landings.map((landing) => ({
      ...landing,
      get receipts() {
        return JSON.parse(landing.receipts);
      },
    })),
  };
}

async function readStored(repo: Repo, commit: string): Promise<Stored> {
  const [files, erased] = await Promise.all([listFiles(repo, commit, [".forge"]), erasedFiles(repo, commit)]);
  const landed = files.flatMap(([path, oid]): [string, string][] => {
    const located = locate(path);
    return located?.kind === "receipt" ? [[located.id, oid]] : [];
  });
  const settled = new Set(landed.map(([card]) => card));
  const present = await readFiles(repo, files, ({ kind, id }) => {
    // A merge record's name is its card's id, a dash and eight digits. A landed card's merge decides nothing.
    if (kind === "merge") return !settled.has(id.slice(0, -9));
    return kind === "answer" || (isRecord(kind) && kind !== "receipt" && kind !== "run");
  });
  const paths = new Set(files.map(([path]) => path));
  const gone = (
    await readFiles(
      repo,
      erased.filter(([path]) => !paths.has(path)),
      () => true,
    )
  ).filter(([, { problems }]) => !problems);
  const records = recordsIn([...present, ...new Map(gone.map((file) => [file[0], file])).values()]);
  const signed = records.landings.flatMap(({ receipts, wave }) =>
    receipts.map(({ receipt: id, card, follows = [], fingerprint }) => ({ id, card, follows, fingerprint, wave })),
  );
  const signedIds = new Set(signed.map(({ id }) => id));
  const signedAs = new Map(signed.map(({ id, card }) => [id, receiptPath(card)]));
  const signedCards = new Set(signed.map(({ card }) => card));
  const unknown = await readFiles(
    repo,
    files.filter(([path, oid]) => signedAs.get(oid) !== path),
    ({ kind }) => kind === "receipt",
  );
  // A signed receipt that a formatter has since rewritten is not new work. One that follows it, after a revert, is.
  const unsigned = valuesOf(unknown, "receipt").filter(
    ({ card, follows }) => !signedCards.has(card) || follows.some((id) => signedIds.has(id)),
  );
  // A landed card's parks and retries decide nothing any more. Those who want its history ask `readAll`.
  for (const { card } of unsigned) settled.delete(card);
  return {
    ...records,
    parks: records.parks.filter(({ card }) => !settled.has(card)),
    retries: records.retries.filter(({ card }) => !settled.has(card)),
    landings: records.landings.map((landing) => ({ ...landing, receipts: JSON.stringify(landing.receipts) })),
    landed: landed.flat().join("/"),
    reverted: [...signed, ...valuesOf(gone, "receipt").filter(({ solo }) => solo)].filter(
      ({ card }) => !settled.has(card),
    ),
    unsigned,
    markers: present.flatMap(([, { kind, id }]) => (kind === "marker" ? [id] : [])),
  };
}

const lastRead = new WeakMap<Repo, { commit: string | undefined; records: Records }>();

export async function readCommittedRecords(repo: Repo, commit: string | undefined): Promise<Records> {
  const last = lastRead.get(repo);
  if (last && last.commit === commit) return last.records;
  const records = commit
    ? unpack(await summary(repo, commit))
    : { ...recordsIn([]), landed: new Map(), unsigned: [], reverted: [], markers: [] };
  lastRead.set(repo, { commit, records });
  return records;
}

async function summary(repo: Repo, commit: string): Promise<Stored> {
  const cache = objectCache(repo, "summary");
  return cache.get<Stored>(commit) ?? cache.set(commit, await readStored(repo, commit));
}

/** Every record of one kind in a commit. */
export async function readAll<Name extends "receipt" | "run" | "parked" | "retry">(
  repo: Repo,
  commit: string | undefined,
  kind: Name,
  ids?: readonly string[],
) {
  const files = commit ? await listFiles(repo, commit, [folderOf(kind)]) : [];
  const wanted = ids && new Set(ids);
  return valuesOf(
    await readFiles(repo, files, (located) => located.kind === kind && (wanted?.has(located.id) ?? true)),
    kind,
  );
}
