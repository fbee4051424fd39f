import { count, dollars } from "../amounts.ts";
import type { Config, Stop } from "../generated/formats.ts";
import type { Cause } from "../sets.ts";
import { toMs } from "../time.ts";

export interface Spend {
  /** Known dollars. */
  usd: number;
  calls: number;
  unpricedCalls: number;
  /** Calls that succeeded and still named no cost: an agent that never will. */
  silentCalls: number;
  awakeMs: number;
}

/** How each card's turn ended, oldest first. */
export type Outcome = { card: string; parked: false } | { card: string; parked: true; cause: Cause; signature: string };

/** Unknown cost is never zero. */
export const knownCost = ({
  usd,
  calls,
  unpricedCalls,
}: Pick<Spend, "usd" | "calls" | "unpricedCalls">): number | null =>
  calls > 0 && calls === unpricedCalls ? null : Number(usd.toFixed(6));

/** A hair under a limit is the limit: ten calls at 0.1 add up to 0.999…. */
export const HAIR = 1e-9;

export function budgetSpent(spend: Spend, budget: Config["budget"]): string | undefined {
  const { run_usd, run_calls, run_time } = budget;

  if (run_usd !== undefined && spend.usd >= run_usd - HAIR)
    return `The run has spent ${dollars(spend.usd)} of its ${dollars(run_usd)} (budget.run_usd).`;
  if (run_calls !== undefined && spend.calls >= run_calls)
    return `The run has made ${spend.calls} of its ${run_calls} agent calls (budget.run_calls).`;
  if (run_time !== undefined && spend.awakeMs >= toMs(run_time))
    return `The run has used its ${run_time} (budget.run_time).`;
  if (run_usd !== undefined && run_calls === undefined && spend.silentCalls > 0) {
    return "An agent reports no cost, so budget.run_usd cannot be kept. Give it a price, or set budget.run_calls.";
  }
  return undefined;
}

export function failuresTrip(outcomes: readonly Outcome[], breaker: Config["breaker"]): string | undefined {
  const last = outcomes.at(-1);
  if (!last?.parked) return undefined;
  const streak = (same: (outcome: Outcome & { parked: true }) => boolean) =>
    outcomes.slice(outcomes.findLastIndex((outcome) => !outcome.parked || !same(outcome)) + 1).map(({ card }) => card);
  const alike = streak(({ cause, signature }) => cause === last.cause && signature === last.signature);
  if (alike.length >= breaker.same_failure)
    return `${count(alike.length, "card")} in a row parked for the same ${last.cause} failure: ${alike.join(", ")}.`;
  const unrecovered = streak(({ cause }) => cause === "environment");
  if (unrecovered.length >= breaker.recoveries)
    return `Recovery keeps failing: the environment broke for ${unrecovered.join(", ")}.`;
  return undefined;
}

/** With `forge stop` or Ctrl-C, a person throws the breaker by hand. */
export const ENDED_BY_PERSON: Stop = { kind: "breaker", reason: "Ended by a person." };
