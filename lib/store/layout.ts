// What each path under .forge/ is, and what forge's refs are called.
import type { Problem } from "../rules/refusal.ts";

export const CONFIG = ".forge/config.yaml";
/** The source and title of each card ever imported, one to a line, so that a deleted draft does not come back. */
export const IMPORTED = ".forge/imported.txt";
export const cardPath = (id: string): string => `.forge/cards/${id}.yaml`;
export const receiptPath = (id: string): string => `.forge/receipts/${id}.yaml`;
/** In the commit that keeps a parked card's work, so that the work is recognised even after a squash. */
export const markerPath = (id: string): string => `.forge/unfinished/${id}.yaml`;

export const cardBranch = (id: string): string => `forge/card/${id}`;
export const stagingBranch = (wave: number): string => `forge/wave-${wave}`;
export const isForgesBranch = (name: string): boolean => /^forge\/(card\/|wave-\d+$)/.test(name);
/** The tip that forge last gave a staging branch. If the branch is elsewhere, someone else has committed to it. */
export const builtRef = (wave: number): string => `refs/forge/staging/wave-${wave}`;
/** Format version 1 began without merge records. Then only these tips of staging said which cards were merged. */
export const UNRECORDED_MERGES = "refs/forge/built/";
/** Keeps the commit of every landed card, so that a landing which is reset or rebased away loses no work. */
export const LANDED_REF = "refs/forge/landed";
export const NIGHT_BRANCH = "forge/night-";
export const savedRef = (name: string, commit: string): string => `refs/forge/saved/${name}/${commit.slice(0, 12)}`;

export const PLAN_FOLDERS = { cards: "card", waves: "wave", decisions: "decision", answers: "answer" } as const;
export const RECORD_FOLDERS = {
  receipts: "receipt",
  unfinished: "marker",
  parked: "parked",
  retries: "retry",
  merges: "merge",
  landings: "landing",
  audits: "audit",
  waits: "wait",
  runs: "run",
} as const;

export type RecordKind = (typeof RECORD_FOLDERS)[keyof typeof RECORD_FOLDERS];
/** A `page` is any other file of a feature. A `stray` is where it cannot be read, and must not be skipped silently. */
export type Kind =
  | (typeof PLAN_FOLDERS)[keyof typeof PLAN_FOLDERS]
  | RecordKind
  | "config"
  | "defaults"
  | "feature"
  | "design"
  | "page"
  | "stray";

const RECORD_KINDS: ReadonlySet<Kind> = new Set(Object.values(RECORD_FOLDERS));
export const isRecord = (kind: Kind): kind is RecordKind => RECORD_KINDS.has(kind);

const FOLDERS = new Map<string, Kind>(Object.entries({ ...PLAN_FOLDERS, ...RECORD_FOLDERS }));

export const folderOf = (kind: Kind): string => `.forge/${[...FOLDERS].find(([, held]) => held === kind)?.[0]}`;

/** Hidden files, and what editors, merge tools and sync clients leave beside a file. */
export const isLitter = (name: string): boolean =>
  /^[.#]|^~\$|[~#]$|\.(bak|orig|rej|tmp|old|save|sw[a-p])$|_(BACKUP|BASE|LOCAL|REMOTE)_\d+\.|^(thumbs\.db|desktop\.ini)$/i.test(
    name,
  );

export interface Located {
  kind: Kind;
  /** The file's name without its extension; in a feature, the feature's. */
  id: string;
}

/** The name of the stand-ins in a clean room. A check there may run forge itself, which has to skip them. */
export const SAMPLE = "forge.sample";

export function locate(path: string): Located | undefined {
  const [, top = "", second, ...rest] = path.split("/");
  const name = rest.at(-1) ?? second ?? top;
  if (isLitter(name) || name.startsWith(`${SAMPLE}.`)) return undefined;
  const stem = /^(.*)\.ya?ml$/i.exec(name)?.[1];
  if (second === undefined) return stem === "config" || stem === "defaults" ? { kind: stem, id: stem } : undefined;
  if (top === "features" && rest.length > 0) {
    if (rest.length === 1 && stem === "feature") return { kind: "feature", id: second };
    return { kind: rest.length === 1 && name === "design.md" ? "design" : "page", id: second };
  }
  const kind = FOLDERS.get(top);
  if (!kind || /\.md$/i.test(name)) return undefined;
  if (stem !== undefined && rest.length === 0) return { kind, id: stem };
  return isRecord(kind) ? undefined : { kind: "stray", id: name };
}

/** One file, read. `value` has passed its schema. */
export interface Entry extends Located {
  value?: unknown;
  problems?: Problem[];
  /** What can be read in two ways. It is refused where it can still be mended, and history is judged by `value`. */
  ambiguities?: Problem[];
}
