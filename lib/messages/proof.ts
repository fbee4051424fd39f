import type { ReceiptFile } from "../rules/generated/formats.ts";
import { listed } from "../rules/text.ts";

// What a person should know of a card's proof before they sign it off.

export function proofWarnings({ card, kind, proof }: Pick<ReceiptFile, "card" | "kind" | "proof">): string[] {
  const passedBefore = proof?.fails_before === false && kind !== "red";
  return [
    ...(passedBefore
      ? [`The verify of ${card} passed before its change too, so it proves nothing about that change.`]
      : []),
    ...(proof?.old_tests === "broken"
      ? [`${card} breaks old tests, and has changed ${listed(proof.broken_by ?? [], 30)} so that they pass.`]
      : []),
  ];
}

/** The same for a whole wave, in as few words as name every card and file. */
export function waveProofText(receipts: readonly ReceiptFile[]): string[] {
  const passedBefore = receipts
    .filter(({ proof, kind }) => proof?.fails_before === false && kind !== "red")
    .map(({ card }) => card);
  const broken = receipts.filter(({ proof }) => proof?.old_tests === "broken");
  return [
    ...broken.flatMap((receipt) => proofWarnings(receipt).slice(-1)),
    ...(passedBefore.length > 0 ? [`The verify of ${passedBefore.join(", ")} passed before the change too.`] : []),
  ];
}
