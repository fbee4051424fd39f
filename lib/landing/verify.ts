// The one verification, behind a wave's end, forge land, the hooks and CI.

import { codeTree } from "../git/trees.ts";
import { count } from "../rules/amounts.ts";
import type { Check, Config } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import {
  type Condition,
  commandsOf,
  conditionsOf,
  type Verification,
  verificationOf,
  type WaveEvidence,
} from "../rules/review/conditions.ts";
import type { Say } from "../rules/text.ts";
import { checkInCleanRoom } from "../worktrees/clean-room.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { failedOf } from "../worktrees/commands.ts";
import type { Judged } from "./judged.ts";

export interface VerifyOptions {
  say: Say;
  abort?: AbortSignal;
  /** Reuse no result. */
  fresh?: boolean;
  /** Take a landing record's word for a code tree that it names. For post-merge, which cannot block. */
  trusting?: boolean;
  /** Settings that count in place of those that the judged commits bring. */
  settings?: Partial<Config>;
  /** If it is given, no other command runs. */
  knownCommands?: ReadonlySet<string>;
  /** A landing record in these commits may be anybody's, so the `verify` of the older waves runs too. */
  doubting?: boolean;
  onFailure?(check: Check): void;
}

/** `cases` come oldest first. Commands run for each unsigned one and for the newest signed one, and `test` on the tip. */
export async function verifyEvidence(
  runner: CommandRunner,
  cases: readonly WaveEvidence[],
  tip: Judged,
  { say, fresh, trusting, settings, knownCommands, doubting, onFailure }: VerifyOptions,
): Promise<Verification> {
  // A card that a person committed vouches for no wave, so each kind has its newest.
  const newest = [true, false].map((landed) =>
    cases.findLast(({ signedBy, tested }) => signedBy && (tested !== undefined) === landed),
  );
  const { config, waves } = tip.state.facts.plan;

  function run(terms: Pick<WaveEvidence, "config" | "commit" | "checkpoint" | "receipts">): Promise<Check[]> {
    const own = { ...terms.config, ...settings };
    const groups = commandsOf({ ...terms, config: own }).map((group) =>
      group.filter((command) => knownCommands?.has(command) ?? true),
    );
    return checkInCleanRoom({ ...runner, config: own, landedWith: terms.config.sandbox }, terms.commit, groups, {
      fresh,
    });
  }

  async function checksOf(one: WaveEvidence): Promise<Check[] | string> {
    if (one.faults.clean?.length) return [];
    const isOlder = one.signedBy !== undefined && !newest.includes(one);
    if (isOlder && !doubting) return "it was tested when it landed";
    const [tree, tipTree] = await Promise.all([codeTree(runner.repo, one.commit), codeTree(runner.repo, tip.commit)]);
    const trusted = trusting && tree === one.tested;
    if (trusted && tree === tipTree) return "this is the code tree that it was tested on";
    say(`Verifying wave ${one.wave} (${count(unique(commandsOf(one).flat()).length, "command")})`);
    const due = isOlder
      ? { ...one, config: { ...one.config, test: undefined, smoke: undefined }, checkpoint: undefined }
      : one;
    const checks = trusted ? [] : await run(due);
    const isGreen = checks.every(({ ok }) => ok);
    if (isGreen ? isOlder || (tree === tipTree && one.config.test === config.test) : tree === tipTree) return checks;
    const onTip = { config, commit: tip.commit };
    if (isGreen) return [...checks, ...(await run({ ...onTip, receipts: [] }))];
    // A later commit may have mended or reverted what a rebase broke. Then the tip has to pass for all that it still holds.
    const receipts = one.receipts.filter(({ card }) => tip.records.landed.has(card));
    return run({ ...onTip, receipts, checkpoint: one.checkpoint && waves.get(one.wave)?.checkpoint });
  }

  const conditions: Condition[] = [];
  for (const one of cases) {
    const checks = await checksOf(one);
    conditions.push(...conditionsOf(one, checks));
    if (typeof checks !== "string") for (const check of failedOf(checks)) onFailure?.(check);
  }
  return verificationOf(conditions);
}
