// Step eight: one commit of change plus receipt.

import { nameOf, programFor } from "../agents/roster.ts";
import { makeCommit } from "../git/commits.ts";
import type { FileChange } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import { editTree } from "../git/trees.ts";
import { wholeMessage } from "../messages/commit.ts";
import { timestamp } from "../os/clock.ts";
import type { Config, ReceiptFile } from "../rules/generated/formats.ts";
import { changeDigest } from "../rules/plan/fingerprint.ts";
import type { Trail } from "../rules/review/failure.ts";
import { failureExcerpt } from "../rules/review/failure-output.ts";
import type { Card } from "../rules/state/facts.ts";
import type { CardView } from "../rules/state/state.ts";
import { plain, tail } from "../rules/text.ts";
import { receiptPath } from "../store/layout.ts";
import { toYaml } from "../store/records.ts";
import type { Attempt } from "./attempt.ts";
import type { Judgment } from "./judgment.ts";
import type { Decided } from "./rounds.ts";

export function trailOf({ card, history, progress, session }: Attempt): Trail {
  const { lessons, tally } = progress;
  const rounds = [
    ...history.rounds,
    ...progress.rounds.map((round) => ({ ...round, detail: failureExcerpt(round.detail, 2000) })),
  ];
  const { run } = session.journal.totals;
  return {
    version: 1,
    card: card.id,
    follows: history.follows,
    at: timestamp(),
    run,
    attempt: history.attempt,
    fingerprint: card.fingerprint,
    lessons,
    rounds,
    tally,
  };
}

/** The card's terms, so that the receipt can be judged after the card has been edited. */
export function termsOf({ card, wave }: CardView, parent: string, built_on: string[], changes: readonly FileChange[]) {
  const { title, kind, allow, forbid, verify } = card;
  return {
    title,
    wave: wave ?? 1,
    kind,
    allow,
    forbid,
    verify,
    parent,
    built_on,
    files: changes.map(({ path }) => path),
    change: changeDigest(changes),
  };
}

export function receiptFor(
  attempt: Attempt,
  { changes, checks, criteria, proof, unchanged }: Judgment,
  decision: Decided,
): ReceiptFile {
  const { view, worktree, progress, history, runner, byHand } = attempt;
  const name = (role: "engineer" | "reviewer" | "manager") =>
    progress.by?.[role]?.join(", then ") ?? nameOf(programFor(runner.config, role));
  const by = { engineer: byHand ? "human" : name("engineer"), reviewer: name("reviewer"), manager: name("manager") };
  return runner.secrets.clean({
    ...trailOf(attempt),
    ...termsOf(view, worktree.start, progress.builtOn, changes),
    by: (unchanged && view.stale?.by) || by,
    retried: history.retried,
    checks: checks.map((check) => ({ ...check, output: tail(plain(check.output), 2000) })),
    criteria,
    decision,
    isolation: runner.isolation.is === "sandbox" ? "sandbox" : "none",
    proof,
  });
}

export async function commitWithReceipt(
  repo: Repo,
  config: Config,
  card: Card,
  tree: string,
  receipt: ReceiptFile,
  { parent = receipt.parent, message }: { parent?: string; message?: string } = {},
): Promise<string> {
  const whole = await editTree(repo, tree, [[receiptPath(card.id), toYaml("receipt", receipt)]]);
  return makeCommit(repo, whole, [parent], wholeMessage(config, card, message));
}
