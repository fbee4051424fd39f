import { once } from "node:events";
import type { Readable } from "node:stream";
import { LIMITS } from "../rules/limits.ts";
import { spoken } from "../rules/time.ts";
import type { Child } from "./child.ts";
import { type ChildOptions, startChild } from "./child.ts";
import { awakeMs, pause } from "./clock.ts";

export interface CommandOptions extends Omit<ChildOptions, "stdio"> {
  timeoutMs: number;
  input?: string;
  abort?: AbortSignal;
  /** A command whose last words match this, and which then stays silent, is ended. */
  saysWaiting?: RegExp;
}

const LAST_WORDS = 600;
const SILENCE_MS = 20_000;

export const ENDED_IN_WATCH_MODE = "[Ended, since it is in watch mode and waits for changes]";
export const ENDED_AT_TIMEOUT = "timeouts.command]";

export interface CommandResult {
  ok: boolean;
  status: number;
  timedOut: boolean;
  ms: number;
  output: string;
}

/** Keeps the start and the end of any amount of output. */
class Excerpt {
  readonly #half = LIMITS.checkOutputBytes / 2;
  readonly #start = Buffer.allocUnsafe(this.#half);
  readonly #end = Buffer.allocUnsafe(this.#half);
  #size = 0;

  add(chunk: Buffer): void {
    let at = this.#size < this.#half ? chunk.copy(this.#start, this.#size) : 0;
    while (at < chunk.length) at += chunk.copy(this.#end, (this.#size + at) % this.#half, at);
    this.#size += chunk.length;
  }

  toString(): string {
    const left = this.#size - 2 * this.#half;
    if (left <= 0) return Buffer.concat([this.#start, this.#end], this.#size).toString();
    const seam = this.#size % this.#half;
    return `${this.#start}\n[${left} bytes left out]\n${Buffer.concat([this.#end.subarray(seam), this.#end.subarray(0, seam)])}`;
  }
}

export async function runCommand(argv: readonly string[], options: CommandOptions): Promise<CommandResult> {
  options.abort?.throwIfAborted();
  const stdin = options.input === undefined ? "ignore" : "pipe";
  return resultOf(startChild(argv, { ...options, stdio: [stdin, "pipe", "pipe"] }), options);
}

/** Waits for a child whose output goes to pipes. */
export async function resultOf(
  child: Child,
  { timeoutMs, input, abort, saysWaiting }: Pick<CommandOptions, "timeoutMs" | "input" | "abort" | "saysWaiting">,
  streams: Readable[] = [child.process.stdout, child.process.stderr].filter((stream) => stream !== null),
): Promise<CommandResult> {
  const excerpt = new Excerpt();
  let last = { chunk: Buffer.alloc(0) as Buffer, atMs: awakeMs() };
  function take(chunk: Buffer): void {
    excerpt.add(chunk);
    last = { chunk: Buffer.concat([last.chunk, chunk.subarray(-LAST_WORDS)]).subarray(-LAST_WORDS), atMs: awakeMs() };
  }

  const drained = Promise.all(streams.map((stream) => once(stream.on("data", take), "close")));
  child.process.stdin?.on("error", () => {}).end(input);

  const startMs = awakeMs();
  const deadline = startMs + timeoutMs;
  let timedOut = false;
  let isWaiting = false;
  const watchdog = setInterval(() => {
    isWaiting = awakeMs() > last.atMs + SILENCE_MS && Boolean(saysWaiting?.test(String(last.chunk)));
    timedOut = isWaiting || awakeMs() > deadline;
    if (!timedOut && !abort?.aborted) return;
    clearInterval(watchdog);
    void child.end();
  }, 100);
  const status = await child.exited;
  clearInterval(watchdog);
  // A process that escaped the sweep can hold the pipes open for ever.
  await pause(1000, drained);
  for (const stream of streams) stream.destroy();
  abort?.throwIfAborted();
  const ending = isWaiting ? ENDED_IN_WATCH_MODE : `[Ended after ${spoken(timeoutMs / 1000)}: ${ENDED_AT_TIMEOUT}`;
  const note = timedOut ? `\n${ending}` : "";
  return { ok: status === 0 && !timedOut, status, timedOut, ms: awakeMs() - startMs, output: `${excerpt}${note}` };
}
