// A person who answers `revise` has turned the work down. It must not pass again as it was.

import { readObjects } from "../git/cat-file.ts";
import type { FileChange } from "../git/objects.ts";
import type { ReceiptFile } from "../rules/generated/formats.ts";
import { changeDigest } from "../rules/plan/fingerprint.ts";
import type { Answer } from "../rules/state/facts.ts";
import { receiptPath } from "../store/layout.ts";
import { parseEntry } from "../store/parse.ts";
import type { Attempt } from "./attempt.ts";
import { seedTree } from "./attempt.ts";

/** The receipt may have left its branch since, but the answer names it by its blob. */
async function revisedReceipt({ runner, card }: Attempt, { follows }: Answer): Promise<ReceiptFile | undefined> {
  const blobs = await readObjects(
    runner.repo,
    follows.filter((id) => /^[0-9a-f]{40}$/.test(id)),
  );
  const read = (bytes: Buffer) => parseEntry(receiptPath(card.id), { kind: "receipt", id: card.id }, bytes).value;
  const receipts = blobs.flatMap((blob) => (blob && (read(blob.bytes) as ReceiptFile | undefined)) ?? []);
  return receipts.sort((a, b) => a.follows.length - b.follows.length).at(-1);
}

export async function isUnrevised(attempt: Attempt, tree: string, changes: readonly FileChange[]): Promise<boolean> {
  const { runner, worktree, history, view, card, byHand } = attempt;
  const receipt = history.revision && !byHand && (await revisedReceipt(attempt, history.revision));
  if (!receipt || receipt.fingerprint !== card.fingerprint) return false;
  if (receipt.change === changeDigest(changes)) return true;
  // Where base has changed the same files since, only the work itself can be compared.
  const goesOnFromIt = view.reason.kind === "answered" && view.reason.word === "revise";
  const seed = goesOnFromIt ? await seedTree(runner.repo, history.seed, worktree.start) : undefined;
  return seed?.tree === tree && seed.conflicts.length === 0;
}
