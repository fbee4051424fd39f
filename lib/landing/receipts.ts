import { readObjects } from "../git/cat-file.ts";
import type { FileChange } from "../git/objects.ts";
import { changesBetween, codeChanges } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import { EMPTY_TREE } from "../git/trees.ts";
import { unique } from "../rules/lists.ts";
import { changeDigest } from "../rules/plan/fingerprint.ts";
import { outOfScope } from "../rules/plan/scope.ts";
import type { Card, Receipt } from "../rules/state/facts.ts";
import { receiptPath } from "../store/layout.ts";
import type { Logged } from "./history.ts";
import type { Judged } from "./judged.ts";
import { idsOf } from "./new-work.ts";

// A receipt counts only for the card and the change that it describes.

/** What the receipt says of its card's commands is not taken on trust. */
export function withTermsOf(card: Card | undefined, receipt: Receipt): Receipt {
  if (!card || card.draft) return receipt;
  const kind = card.fingerprint === receipt.fingerprint ? card.kind : receipt.kind;
  return { ...receipt, kind, verify: unique([...receipt.verify, ...card.verify]) };
}

/** By card, the newest commit that added its receipt. */
function commitsAdding(commits: readonly Logged[]): Map<string, Logged> {
  const added = (commit: Logged) =>
    idsOf(
      commit.changes.filter(({ status }) => status === "A"),
      "receipt",
    );
  return new Map(commits.toReversed().flatMap((commit) => added(commit).map((card) => [card, commit] as const)));
}

/** The receipts that the commit holds, and those that one of its landings has signed. */
export function knownReceipts({ records }: Judged): Set<string> {
  const signed = records.landings.flatMap((landing) => landing.receipts.map(({ receipt }) => receipt));
  return new Set([...signed, ...records.landed.values()]);
}

/** A card that was reverted and done again has two receipts. The commit of the one says nothing about the other. */
export function withoutOtherPasses(commits: readonly Logged[], receipts: readonly Receipt[], tip: Judged) {
  const known = knownReceipts(tip);
  const held = new Map(receipts.map(({ card, id }) => [receiptPath(card), id]));
  const isOtherPass = ({ path, oid }: FileChange) => known.has(oid) && (held.get(path) ?? oid) !== oid;
  return commits.filter(({ changes }) => !changes.some(isOtherPass));
}

/**
 * Whether the commit is the card's own. A squash of several cards, or of a card with its landing, can hold a person's
 * work too. With no landing beside it, only its message tells a person's own commit from the squash of their whole branch.
 */
function isOwnCommit({ card, solo }: Receipt, { changes, message }: Logged): boolean {
  const added = changes.filter(({ status }) => status === "A");
  if (idsOf(added, "receipt").length > 1 || idsOf(added, "landing").length > 0) return false;
  return !solo || (message.includes(`\nForge-Card: ${card}`) && !/^\* /m.test(message));
}

/** A change looks different on other code. But where its files were as at its start, it has to be the very same. */
async function wasTweaked(repo: Repo, { parent, change, files }: Receipt, commit: Logged): Promise<boolean> {
  if (changeDigest(codeChanges(commit.changes)) === change || !(await readObjects(repo, [parent]))[0]) return false;
  const between = await changesBetween(repo, parent, commit.parents[0] ?? EMPTY_TREE);
  return !between.some(({ path }) => files.includes(path));
}

/** What is wrong with the commits of these receipts, as far as `commits` shows them. */
export async function changeFaults(
  repo: Repo,
  receipts: readonly Receipt[],
  commits: readonly Logged[],
  protect: readonly string[],
): Promise<string[]> {
  const adding = commitsAdding(commits);
  const faults: string[] = [];
  for (const receipt of receipts) {
    const { card, solo, files, parent } = receipt;
    const found = adding.get(card);
    const commit = found && isOwnCommit(receipt, found) ? found : undefined;
    for (const path of unique([...files, ...codeChanges(commit?.changes ?? []).map((change) => change.path)])) {
      const why = outOfScope(path, { ...receipt, protect });
      if (why) faults.push(`${card} changes ${path}, which ${why}`);
    }
    if (!commit || !(await wasTweaked(repo, receipt, commit))) continue;
    const undo = `undo its commit with git reset ${(commit.parents[0] ?? parent).slice(0, 8)}, and run forge gate ${card} --recheck`;
    faults.push(
      `${card} was changed after it passed: ${solo ? undo : "restore its commit, and make your edit in one of your own"}`,
    );
  }
  return faults;
}

/**
 * Receipts that were made for another card. A card may have been edited since it landed, so other terms alone prove
 * nothing. They do if they are another card's terms, or if none of the change that the receipt describes came with it.
 */
export function borrowedReceipts(
  receipts: readonly Receipt[],
  cards: ReadonlyMap<string, Card>,
  { records }: Judged,
  commits: readonly Logged[],
): string[] {
  const suspects = receipts.filter(({ card, fingerprint }) => cards.get(card)?.fingerprint !== fingerprint);
  if (suspects.length === 0) return [];
  const others = [...records.landings.flatMap((landing) => landing.receipts), ...records.unsigned];
  const adding = commitsAdding(commits);
  return suspects.flatMap(({ card, fingerprint, files }) => {
    const isOthers =
      cards.has(card) && others.some((other) => other.fingerprint === fingerprint && other.card !== card);
    const lacksChange = files.length > 0 && adding.get(card)?.changes.every(({ path }) => !files.includes(path));
    return isOthers || lacksChange || fingerprint === ""
      ? `the receipt of ${card} was not made for this card and its change`
      : [];
  });
}
