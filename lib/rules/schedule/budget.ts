import type { Config } from "../generated/formats.ts";
import { sum } from "../lists.ts";
import { budgetSpent, HAIR } from "./breaker.ts";
import type { RunTotals } from "./run-totals.ts";

// A budget is a ceiling. These say how many cards may run under it, and what one call may spend.

type Budget = Config["budget"];

/** An engineer, a reviewer and a manager. */
const CALLS_OF_A_CARD = 3;

/** How many cards may run at once, the `running` ones included. One always may, with all that is left. */
export function cardsCovered(
  totals: RunTotals,
  budget: Budget,
  running: readonly string[],
  agents: { keepToCaps: boolean; usdPerCard: number },
): number {
  const { spend, cards, dearestCallUsd } = totals;
  const covered = (left: number, each: number, usedBy: (id: string) => number) => {
    const setAside = sum(running.map((id) => Math.max(each - usedBy(id), 0)));
    return each > 0
      ? running.length + Math.max(Math.floor((left - setAside) / each + HAIR), 0)
      : Number.POSITIVE_INFINITY;
  };
  const {
    run_usd,
    run_calls = Number.POSITIVE_INFINITY,
    card_usd = Math.max(agents.usdPerCard, CALLS_OF_A_CARD * dearestCallUsd),
  } = budget;
  const byCalls = covered(run_calls - spend.calls, CALLS_OF_A_CARD, (id) => cards.get(id)?.calls ?? 0);
  const byUsd =
    run_usd === undefined || agents.keepToCaps
      ? byCalls
      : covered(run_usd - spend.usd, card_usd, (id) => cards.get(id)?.usd ?? 0);
  return Math.max(Math.min(byCalls, byUsd), 1);
}

export type Allowance =
  | { is: "spent"; reason: string }
  /** The calls that are under way may use up the rest. */
  | { is: "wait" }
  /** `usd` is the call's share of the dollars that are left. */
  | { is: "granted"; usd?: number };

/** `reserved` has, for each call that is under way, the most that it is expected to cost. */
export function allowanceFor(
  { spend }: RunTotals,
  budget: Budget,
  reserved: readonly number[],
  parallel: number,
): Allowance {
  const { run_usd, run_calls } = budget;
  const reason = budgetSpent(
    { ...spend, calls: spend.calls + reserved.length, silentCalls: 0, awakeMs: 0 },
    { run_usd, run_calls },
  );
  if (reason) return { is: "spent", reason };
  if (run_usd === undefined) return { is: "granted" };
  const free = run_usd - spend.usd - sum(reserved);
  return free > HAIR ? { is: "granted", usd: free / Math.max(parallel - reserved.length, 1) } : { is: "wait" };
}
