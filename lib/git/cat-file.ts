// Reading objects through one `git cat-file` that stays for a moment. Starting a process is most of what a read costs.
import type { Socket } from "node:net";
import { GitError, type Place, startGit } from "./git.ts";

export interface GitObject {
  oid: string;
  type: string;
  bytes: Buffer;
}

const IDLE_MS = 1000;

const readers = new Map<string, Reader>();

class Reader {
  readonly #child: ReturnType<typeof startGit>;
  readonly #waiting: { resolve(object?: GitObject): void; reject(error: Error): void }[] = [];
  readonly #idle: NodeJS.Timeout;
  #chunks: Buffer[] = [];
  /** How many more bytes the object that is being read needs. */
  #lacking = 0;

  constructor(place: Place) {
    const child = startGit(place, ["cat-file", "--batch"], { input: "" });
    const retire = () => readers.get(place.root) === this && readers.delete(place.root);
    let error = "";
    const fail = (cause?: unknown) => {
      retire();
      for (const { reject } of this.#waiting.splice(0)) reject(new GitError(`git cat-file failed: ${error || cause}`));
    };
    child.stdout?.on("data", (chunk) => this.#take(chunk));
    child.stderr?.on("data", (chunk) => {
      error += chunk;
    });
    child.on("error", fail).on("close", fail);
    this.#child = child;
    this.#idle = setTimeout(() => this.#waiting.length === 0 && retire() && child.stdin?.end(), IDLE_MS).unref();
  }

  /** An idle reader does not keep forge from exiting. */
  #hold(how: "ref" | "unref"): void {
    const { stdin, stdout, stderr } = this.#child;
    for (const handle of [this.#child, ...([stdin, stdout, stderr] as Socket[])]) handle[how]();
    this.#idle.refresh();
  }

  #take(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#lacking -= chunk.length;
    if (this.#lacking > 0) return;
    let rest = Buffer.concat(this.#chunks);
    for (let end = rest.indexOf(10); end >= 0; end = rest.indexOf(10)) {
      const [, oid, type, size] = /^([0-9a-f]{40}) (\w+) (\d+)$/.exec(rest.toString("latin1", 0, end)) ?? [];
      const length = end + 1 + (size ? Number(size) + 1 : 0);
      this.#lacking = length - rest.length;
      if (this.#lacking > 0) break;
      this.#waiting
        .shift()
        ?.resolve(oid && type ? { oid, type, bytes: rest.subarray(end + 1, length - 1) } : undefined);
      rest = rest.subarray(length);
    }
    this.#chunks = [rest];
    if (this.#waiting.length === 0) this.#hold("unref");
  }

  read(names: readonly string[]): Promise<(GitObject | undefined)[]> {
    this.#hold("ref");
    this.#child.stdin?.write(names.map((name) => `${name.replace(/[\r\n\0]/g, "?")}\n`).join(""));
    return Promise.all(
      names.map(() => new Promise<GitObject | undefined>((resolve, reject) => this.#waiting.push({ resolve, reject }))),
    );
  }
}

/** Any number of objects, such as `<commit>:<path>`. One that does not exist is undefined. */
export async function readObjects(place: Place, names: readonly string[]): Promise<(GitObject | undefined)[]> {
  if (names.length === 0) return [];
  const reader = readers.get(place.root) ?? new Reader(place);
  readers.set(place.root, reader);
  return reader.read(names);
}
