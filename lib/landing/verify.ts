// The one verification, behind a wave's end, forge land, the hooks and CI.
import { codeTree } from "../git/trees.ts";
import type { Check } from "../rules/generated/formats.ts";
import {
  type Condition,
  commandsOf,
  conditionsOf,
  type Verification,
  verificationOf,
  type WaveEvidence,
} from "../rules/review/conditions.ts";
import type { Say } from "../rules/text.ts";
import { count } from "../rules/text.ts";
import { checkTree, failedOf } from "../worktrees/checker.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import type { Judged } from "./evidence.ts";

export interface VerifyOptions {
  say: Say;
  abort?: AbortSignal;
  /** Reuse no result. */
  fresh?: boolean;
  /** Take a landing record's word for a code tree that it names. For post-merge, which cannot block. */
  trusting?: boolean;
  onFailure?(check: Check): void;
}

/** `cases` come oldest first. Commands run for each unsigned one and for the newest signed one, and `test` on the tip. */
export async function verifyEvidence(
  runner: CommandRunner,
  cases: readonly WaveEvidence[],
  tip: Judged,
  { say, fresh, trusting, onFailure }: VerifyOptions,
): Promise<Verification> {
  // A card that a person committed vouches for no wave, so each kind has its newest.
  const newest = [true, false].map((landed) =>
    cases.findLast(({ signedBy, tested }) => signedBy && (tested !== undefined) === landed),
  );
  const { config, waves } = tip.state.facts.plan;
  const run = (terms: Pick<WaveEvidence, "config" | "commit">, commands: string[]) =>
    checkTree({ ...runner, config: terms.config }, terms.commit, commands, { fresh });

  async function checksOf(one: WaveEvidence): Promise<Check[] | string> {
    if (one.faults.clean?.length) return [];
    if (one.signedBy && !newest.includes(one)) return "it was tested when it landed";
    const [tree, tipTree] = await Promise.all([codeTree(runner.repo, one.commit), codeTree(runner.repo, tip.commit)]);
    const trusted = trusting && tree === one.tested;
    if (trusted && tree === tipTree) return "this is the code tree that it was tested on";
    const commands = commandsOf(one);
    say(`Verifying wave ${one.wave} (${count(commands.length, "command")})`);
    const checks = trusted ? [] : await run(one, commands);
    if (tree === tipTree) return checks;
    // A later commit may have mended or reverted what a rebase broke. Then the tip has to pass for all that it still holds.
    const receipts = one.receipts.filter(({ card }) => tip.records.landed.has(card));
    const checkpoint = one.checkpoint && waves.get(one.wave)?.checkpoint;
    const again = checks.some(({ ok }) => !ok);
    const onTip = await run(
      { config, commit: tip.commit },
      again ? commandsOf({ ...one, config, receipts, checkpoint }) : [config.test ?? []].flat(),
    );
    return again ? onTip : [...checks, ...onTip];
  }

  const conditions: Condition[] = [];
  for (const one of cases) {
    const checks = await checksOf(one);
    conditions.push(...conditionsOf(one, checks));
    if (typeof checks !== "string") for (const check of failedOf(checks)) onFailure?.(check);
  }
  return verificationOf(conditions);
}
