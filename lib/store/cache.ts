import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { localPath, type Repo } from "../git/repo.ts";
import { buildId } from "../os/build.ts";
import { writeWhole } from "../os/files.ts";
import { jsonWithout } from "../rules/text.ts";

type CacheName = "summary" | "queue" | "records" | "receipts" | "committed-plan";

/** What one command does not use, the next may. Every command reads `summary`, so that one stays small. */
const SPARE_ENTRIES: Record<CacheName, number> = {
  summary: 0,
  queue: 20,
  records: 2000,
  receipts: 2000,
  "committed-plan": 2000,
};

/** Values that follow from their keys alone. A cache that is missing, damaged or from another build is empty. */
class Cache {
  readonly #file: string;
  readonly #values: Map<string, unknown>;
  readonly #used = new Set<string>();
  readonly #spare: number;
  #changed = false;

  constructor(repo: Repo, name: CacheName) {
    this.#spare = SPARE_ENTRIES[name];
    this.#file = localPath(repo, "cache", `${name}-${basename(repo.gitDir)}.json`);
    this.#values = new Map(readCache<[string, unknown][]>(this.#file));
  }

  get<Value>(key: string): Value | undefined {
    this.#used.add(key);
    return this.#values.get(key) as Value | undefined;
  }

  set<Value>(key: string, value: Value): Value {
    this.#used.add(key);
    this.#values.set(key, value);
    this.#changed = true;
    return value;
  }

  /** Keeps what this process has used and the newest of the rest, so that the file does not grow with history. */
  save(): void {
    if (!this.#changed) return;
    const unused = [...this.#values.keys()].filter((key) => !this.#used.has(key));
    const dropped = new Set(unused.slice(0, Math.max(unused.length - this.#spare, 0)));
    writeCache(
      this.#file,
      [...this.#values].filter(([key]) => !dropped.has(key)),
    );
    this.#changed = false;
  }
}

export function readCache<Value>(file: string): Value | undefined {
  try {
    const stored: { build: string; value: Value } = JSON.parse(readFileSync(file, "latin1"));
    return stored?.build === buildId() ? stored.value : undefined;
  } catch {
    return undefined;
  }
}

export function writeCache(file: string, value: unknown): void {
  try {
    // As pure ASCII, which is read back several times faster than UTF-8.
    writeWhole(file, jsonWithout(/[\u0080-\uffff]/g, { build: buildId(), value }));
  } catch {
    // A read-only repository or a full disk only makes the next call slower.
  }
}

const caches = new Map<string, Cache>();

/** For what is read from git. `summary` holds all that a reader needs while no ref moves. The others are opened when one has. */
export function objectCache(repo: Repo, name: CacheName): Cache {
  const key = `${name} ${repo.gitDir}`;
  const cache = caches.get(key) ?? new Cache(repo, name);
  caches.set(key, cache);
  return cache;
}

/** Every command calls this as it ends. */
export function saveCaches(): void {
  for (const cache of caches.values()) cache.save();
}
