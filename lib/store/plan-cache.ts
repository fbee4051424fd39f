// The parsed plan, as it is kept between calls. Reading it back is most of the time of `forge next` on a large plan,
// so a card is stored as a row of values, without its keys.
import { basename } from "node:path";
import { localPath, type Repo } from "../git/repo.ts";
import type { Card } from "../rules/state/facts.ts";
import { readCache, writeCache } from "./cache.ts";
import type { Entry } from "./layout.ts";

export type Stamp = [changedMs: number, modifiedLaterMs: number, inode: number, size: number];

/** While a file's stamp could still hide a change, its content stands in that place. */
export type Row = readonly [path: string, entry: Entry, stamp: Stamp | string];

/** An empty list is stored as 0, and all of them are read back as one. */
const packList = (list: string[]) => (list.length > 0 ? list : 0);
const NONE = Object.freeze([]) as unknown as string[];

function packCard(path: string, card: Card, stamp: Row[2]) {
  const {
    id,
    file: _,
    title,
    wave,
    kind,
    priority,
    draft,
    fingerprint,
    needs,
    acceptance,
    must_not_break,
    allow,
    forbid,
    verify,
    ...rare
  } = card;
  const lists = [
    packList(needs),
    packList(acceptance),
    packList(must_not_break),
    packList(allow),
    packList(forbid),
    packList(verify),
  ] as const;
  return [
    path,
    stamp,
    id,
    title,
    wave ?? 0,
    kind,
    priority,
    draft,
    fingerprint,
    ...lists,
    Object.keys(rare).length > 0 ? rare : 0,
  ] as const;
}

type Packed = ReturnType<typeof packCard>;

/** By index, because destructuring ten thousand rows costs as much as parsing them. */
function unpackCard(row: Packed): Row {
  const card: Card = {
    id: row[2],
    file: row[0],
    title: row[3],
    wave: row[4] || undefined,
    kind: row[5],
    priority: row[6],
    draft: row[7],
    fingerprint: row[8],
    needs: row[9] || NONE,
    acceptance: row[10] || NONE,
    must_not_break: row[11] || NONE,
    allow: row[12] || NONE,
    forbid: row[13] || NONE,
    verify: row[14] || NONE,
  };
  return [row[0], { kind: "card", id: card.id, value: row[15] ? Object.assign(card, row[15]) : card }, row[1]];
}

const fileOf = (repo: Repo) => localPath(repo, "cache", `plan-${basename(repo.gitDir)}.json`);

export function readRows(repo: Repo): Map<string, Row> {
  const rows = new Map<string, Row>();
  for (const row of readCache<(Row | Packed)[]>(fileOf(repo)) ?? [])
    rows.set(row[0], row.length === 3 ? row : unpackCard(row));
  return rows;
}

const isSoundCard = ({ kind, value, ambiguities }: Entry) => kind === "card" && value && !ambiguities;

export function writeRows(repo: Repo, rows: readonly Row[]): void {
  writeCache(
    fileOf(repo),
    rows.map((row) => (isSoundCard(row[1]) ? packCard(row[0], row[1].value as Card, row[2]) : row)),
  );
}
