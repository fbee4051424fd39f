import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { localPath, type Repo } from "../git/repo.ts";
import { buildId } from "../os/build.ts";
import { writeWhole } from "../os/files.ts";
import { jsonWithout } from "../rules/text.ts";

/** Values that follow from their keys alone. A cache that is missing, damaged or from another build is empty. */
class Cache {
  readonly #file: string;
  readonly #values: Map<string, unknown>;
  readonly #used = new Set<string>();
  #changed = false;

  constructor(repo: Repo, name: string) {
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

  /** Keeps only what this process has used, so that the file does not grow with history. */
  save(): void {
    if (this.#changed)
      writeCache(
        this.#file,
        [...this.#values].filter(([key]) => this.#used.has(key)),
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

const caches = new WeakMap<Repo, Map<string, Cache>>();

/** For what is read from git. `summary` holds all that a reader needs while no ref moves; `files` is opened when one has. */
export function objectCache(repo: Repo, name: "files" | "summary" | "queue" = "files"): Cache {
  const open = caches.get(repo) ?? new Map<string, Cache>();
  const cache = open.get(name) ?? new Cache(repo, name);
  caches.set(repo, open.set(name, cache));
  return cache;
}

export function saveCaches(repo: Repo): void {
  for (const cache of caches.get(repo)?.values() ?? []) cache.save();
}
