// What a session is doing, on stderr: one live line for each running card in a terminal, plain lines in a pipe.
import pLimit from "p-limit";
import type { Stamped } from "../rules/schedule/run-totals.ts";
import { oneLine, plain } from "../rules/text.ts";
import { spoken } from "../rules/time.ts";
import type { Asker, Host } from "../session/session.ts";
import { interruption } from "./interrupt.ts";
import { say } from "./output.ts";

function lineOf(event: Stamped): string | undefined {
  if (event.type === "info") return event.text;
  if (event.type === "warning") return `! ${event.text}`;
  if (event.type === "refused") return event.text && `! ${event.text}`;
  if (event.type === "suggestion") return undefined;
  if (event.type === "stop") return `✗ Stopping (${event.stop.kind}): ${event.stop.reason}`;
  if (event.type !== "ended") return undefined;
  const { card, note } = event;
  const lines = {
    passed: `✓ ${card} passed ${note}`,
    staged: `✓ ${card} is staged`,
    retry: `! ${card} gets its one retry: ${note}`,
    returned: `! ${card} goes back to its engineer, with its work: ${note}`,
    parked: `✗ ${card} is parked: ${note}`,
    left: `! ${card} is left as it is: ${note}`,
  };
  return lines[event.outcome];
}

class Display {
  readonly #running = new Map<string, { text: string; sinceMs: number }>();
  readonly #live = process.stderr.isTTY && process.env.TERM !== "dumb";
  #drawn = 0;
  /** Lines that arrive while a person is being asked wait here. */
  #held: string[] | undefined;

  constructor() {
    if (this.#live) setInterval(() => this.#draw(), 1000).unref();
  }

  #erase(): void {
    if (this.#drawn > 0) process.stderr.write(`\x1b[${this.#drawn}A\x1b[J`);
    this.#drawn = 0;
  }

  #draw(): void {
    if (!this.#live || this.#held) return;
    this.#erase();
    const { columns, rows } = process.stderr;
    const shown = [...this.#running].slice(0, (rows || 24) - 1);
    for (const [card, { text, sinceMs }] of shown)
      say(oneLine(`… ${card}: ${text} (${spoken((Date.now() - sinceMs) / 1000)})`, (columns || 80) - 1));
    this.#drawn = shown.length;
  }

  line(text: string): void {
    this.#erase();
    if (this.#held) this.#held.push(text);
    else say(text);
    this.#draw();
  }

  listen(event: Stamped): void {
    if (event.type === "step") {
      this.#running.set(event.card, {
        text: event.text,
        sinceMs: this.#running.get(event.card)?.sinceMs ?? Date.now(),
      });
      if (this.#live) this.#draw();
      else this.line(`  ${event.card}: ${event.text}`);
    }
    if (event.type === "ended") this.#running.delete(event.card);
    const text = lineOf(event);
    if (text) this.line(text);
  }

  clear(): void {
    this.#running.clear();
    this.#erase();
  }

  async aside<Result>(ask: () => Promise<Result>): Promise<Result> {
    this.#erase();
    const held: string[] = [];
    this.#held = held;
    try {
      return await ask();
    } finally {
      this.#held = undefined;
      for (const text of held) this.line(text);
    }
  }
}

export const atTerminal = (): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY);

/** Ctrl-C reaches a prompt as a key, so it is passed on as the signal. */
function askerOn(display: Display, abort: AbortSignal): Asker {
  const turn = pLimit(1);
  const ask = (question: string, options?: readonly string[]) =>
    turn(() =>
      display.aside(async () => {
        abort.throwIfAborted();
        const { consola } = await import("consola");
        const choices = options?.map((label, index) => ({
          label,
          value: String(index),
          hint: index === 0 ? "recommended" : undefined,
        }));
        const answer = await consola.prompt(
          plain(question),
          choices ? { type: "select", options: choices, cancel: "null" } : { type: "text", cancel: "null" },
        );
        if (answer === null) process.emit("SIGINT");
        abort.throwIfAborted();
        return String(answer ?? "");
      }),
    );
  return {
    choose: async (question, options) => Number(await ask(question, options)),
    text: (question) => ask(question),
  };
}

/** Only `asks` gives the session a way to ask. */
export async function withProgress<Result>(
  work: (host: Host, say: (text: string) => void) => Promise<Result>,
  asks = false,
): Promise<Result> {
  const display = new Display();
  const abort = interruption();
  try {
    return await work(
      { abort, listen: (event) => display.listen(event), asker: asks ? askerOn(display, abort) : undefined },
      (text) => display.line(text),
    );
  } finally {
    display.clear();
  }
}
