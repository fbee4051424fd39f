// Where an agent that only reads is consulted.
import { readHouseRules } from "../agents/prompt.ts";
import { NO_TALLY } from "../rules/history.ts";
import { atFreshBench } from "../workspace/shop.ts";
import type { Desk } from "./consult.ts";
import type { Session } from "./session.ts";

/** A desk in a worktree of `commit`, for an agent that only reads. */
export function atDesk<Result>(
  session: Session,
  commit: string,
  subject: string,
  use: (desk: Desk) => Promise<Result>,
): Promise<Result> {
  const shop = { ...session.shop, config: { ...session.shop.config, setup: undefined, copy: [] } };
  return atFreshBench(shop, commit, async (bench) => {
    bench.progress = { key: "", builtOn: [], rounds: [], lessons: [], tally: { ...NO_TALLY }, calls: {}, paid: [] };
    return use({
      session,
      shop,
      bench,
      progress: bench.progress,
      subject,
      rules: await readHouseRules(shop.repo, commit),
    });
  });
}
