// The cards that turn their wave red go back to their engineers, each with what it needs to see the failure itself.

import type { Owner, Stack } from "../landing/culprits.ts";
import { blocks } from "../messages/layout.ts";
import type { Check } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import { commandsOf, groupsBehind, projectsGroups } from "../rules/review/conditions.ts";
import { failureExcerpt, failureLine, failureText } from "../rules/review/failure-output.ts";
import { outputSignature } from "../rules/review/rounds.ts";
import type { Passed } from "../rules/state/facts.ts";
import { listed } from "../rules/text.ts";
import type { Session } from "../session/session.ts";
import { checkInCleanRoom } from "../worktrees/clean-room.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { failedOf } from "../worktrees/commands.ts";
import { noteDisagreement } from "../worktrees/pool.ts";
import type { Rejection } from "./outcome.ts";
import { recordRejections } from "./outcome.ts";

const CLEAN_ROOM =
  "a clean room: a fresh checkout of what is committed, with setup run anew, a new home and /tmp, and download caches that no agent has written";
const REPRODUCE = "Your worktree has now been made in the same way, so the command fails there too.";

/** Whether the card's own `verify`, which passed in its worktree, fails in a clean room on that very code. */
async function restedOnLeftovers(runner: CommandRunner, receipt: Passed, failed: readonly Check[]): Promise<boolean> {
  if (!failed.some(({ command }) => receipt.verify.includes(command) || command === runner.config.setup)) return false;
  return (
    failedOf(await checkInCleanRoom(runner, receipt.commit, [receipt.verify], { once: true, isProvisional: true }))
      .length > 0
  );
}

function introOf(wave: number, isOnLeftovers: boolean): string {
  if (isOnLeftovers)
    return `Its pass rested on leftovers, which no commit holds. The same code fails in ${CLEAN_ROOM}. ${REPRODUCE} Make it pass from committed files alone, and weaken no check.`;
  return `It had passed, but with it wave ${wave} fails, and without it the wave is green. That was in ${CLEAN_ROOM}. If the command passed for you before, it may have rested on leftovers. ${REPRODUCE} Mend that, and weaken no check.`;
}

export async function sendBack(
  session: Session,
  { wave, suspects }: Stack,
  { culprits, green, failed }: Extract<Owner, { is: "cards" }>,
): Promise<void> {
  const { runner, journal } = session;
  const { config } = runner;
  const [first] = failed;
  const failing = failed.map(({ command }) => command);
  const rejections: Rejection[] = [];
  for (const receipt of culprits) {
    const isOnLeftovers = await restedOnLeftovers(runner, receipt, failed);
    if (isOnLeftovers) noteDisagreement(runner.repo, config);
    // The `verify` of a card that is left out cannot pass, so it is not asked for.
    const receipts = suspects.filter((other) => other === receipt || green.includes(other));
    const groups = [...projectsGroups(config), ...commandsOf({ config, receipts })];
    const what = isOnLeftovers ? "Its pass rested on leftovers." : `It turns wave ${wave} red.`;
    rejections.push({
      receipt,
      failure: {
        cause: "integration",
        reason: `${what} ${first?.command} fails: ${failureLine(first?.output ?? "")}`,
        signature: outputSignature(first?.output ?? ""),
        output: failureExcerpt(first?.output ?? "", 3000),
      },
      returned: {
        for: "red-wave",
        feedback: blocks(introOf(wave, isOnLeftovers), failed.slice(0, 3).map(failureText)),
        commands: unique(groupsBehind(config, groups, failing).flat()),
        green_with: green.map(({ id }) => id),
      },
    });
  }
  const text = `Wave ${wave} was red because of ${listed(culprits.map(({ card }) => card))}.`;
  journal.add({ type: "warning", text });
  await recordRejections(session, rejections);
}
