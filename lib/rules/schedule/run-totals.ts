// A run's journal, and what it adds up to. The budget, the breaker and the report all read this sum, so a resumed
// run forgets nothing.

import type { RunFile, Stop } from "../generated/formats.ts";
import type { Destination } from "../network.ts";
import type { Cause, Role } from "../sets.ts";
import type { Outcome, Spend } from "./breaker.ts";

export type RunEvent =
  | { type: "start"; run: string; mode: RunFile["mode"]; budget?: RunFile["budget"] }
  | { type: "step"; card: string; text: string }
  | {
      type: "spent";
      call: string;
      card: string;
      role: Role;
      by?: string;
      usd: number | null;
      succeeded: boolean;
      from: string;
    }
  | { type: "ended"; card: string; outcome: "passed" | "staged" | "retry" | "returned" | "left"; note: string }
  | { type: "ended"; card: string; outcome: "parked"; note: string; cause: Cause; signature: string }
  | { type: "refused"; check: string; text?: string }
  | { type: "unlisted"; subject: string; destinations: readonly Destination[] }
  | { type: "warning" | "suggestion" | "info"; text: string }
  | { type: "prompt" }
  | { type: "stop"; stop: Stop };

export type Stamped = RunEvent & { at: string; awakeMs: number };

export class RunTotals {
  run = "";
  mode: RunFile["mode"] = "auto";
  budget: RunFile["budget"];
  started = "";
  /** The time of the latest event. */
  lastAt = "";
  stop: Stop | null = null;
  prompts = 0;
  readonly spend: Spend = { usd: 0, calls: 0, unpricedCalls: 0, silentCalls: 0, awakeMs: 0 };
  readonly charged = new Set<string>();
  outcomes: Outcome[] = [];
  dearestCallUsd = 0;
  readonly cards = new Map<string, { note: string; usd: number; calls: number }>();
  /** What each running card is doing. */
  readonly steps = new Map<string, string>();
  readonly timeline: RunFile["timeline"] = [];
  readonly refusals = new Set<string>();
  /** What the sandbox has refused, by card, or by the command if that was no card's. */
  readonly unlisted = new Map<string, Destination[]>();
  readonly warnings = new Set<string>();
  readonly suggestions = new Set<string>();

  #card(id: string) {
    const card = this.cards.get(id) ?? { note: "", usd: 0, calls: 0 };
    this.cards.set(id, card);
    return card;
  }

  add(event: Stamped): void {
    this.spend.awakeMs = event.awakeMs;
    this.lastAt = event.at;
    switch (event.type) {
      case "start":
        // A stop is decided anew from the facts: the login may be back, or the budget raised.
        Object.assign(this, {
          run: event.run,
          mode: event.mode,
          budget: event.budget,
          started: this.started || event.at,
          stop: null,
        });
        this.steps.clear();
        return;
      case "step":
        this.steps.set(event.card, event.text);
        this.#card(event.card);
        return;
      case "spent":
        this.charged.add(event.call);
        this.spend.calls += 1;
        this.spend.usd += event.usd ?? 0;
        this.spend.unpricedCalls += Number(event.usd === null);
        this.spend.silentCalls += Number(event.usd === null && event.succeeded);
        this.#card(event.card).usd += event.usd ?? 0;
        this.#card(event.card).calls += 1;
        this.dearestCallUsd = Math.max(this.dearestCallUsd, event.usd ?? 0);
        this.timeline.push({
          card: event.card,
          role: event.role,
          from: event.from,
          to: event.at,
          by: event.by,
          usd: event.usd ?? undefined,
        });
        return;
      case "ended":
        this.steps.delete(event.card);
        this.#card(event.card).note = event.note;
        // A pass that then fails in staging was none, and must not reset the breaker's count.
        if (event.outcome !== "staged")
          this.outcomes = this.outcomes.filter(({ card, parked }) => parked || card !== event.card);
        if (event.outcome === "passed") this.outcomes.push({ card: event.card, parked: false });
        if (event.outcome === "parked")
          this.outcomes.push({ card: event.card, parked: true, cause: event.cause, signature: event.signature });
        return;
      case "refused":
        this.refusals.add(event.check);
        return;
      case "unlisted":
        this.unlisted.set(event.subject, [...(this.unlisted.get(event.subject) ?? []), ...event.destinations]);
        return;
      case "warning":
        this.warnings.add(event.text);
        return;
      case "suggestion":
        this.suggestions.add(event.text);
        return;
      case "prompt":
        this.prompts += 1;
        return;
      case "stop":
        this.stop ??= event.stop;
        return;
      case "info":
        return;
      default:
        throw new Error(`Unhandled event: ${event satisfies never}`);
    }
  }
}
