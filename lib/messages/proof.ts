import type { ReceiptFile } from "../rules/generated/formats.ts";
import { listed, oneLine } from "../rules/text.ts";

// What a person should know of a card before they sign it off.

type Proven = Pick<ReceiptFile, "card" | "kind" | "verify" | "proof">;

const passedBefore = ({ kind, verify, proof }: Proven) =>
  proof?.fails_before === false && kind !== "red" && verify.length > 0;

const brokenText = ({ card, proof }: Proven) =>
  proof?.old_tests === "broken"
    ? [`${card} breaks old tests, and has changed ${listed(proof.broken_by ?? [], 30)} so that they pass.`]
    : [];

/** Names every card whose `verify` passed before, and every file behind a broken old test. */
export function proofWarnings(receipts: readonly Proven[]): string[] {
  const vague = receipts.filter(passedBefore).map(({ card }) => card);
  return [
    ...receipts.flatMap(brokenText),
    ...(vague.length > 0
      ? [`The verify of ${vague.join(", ")} passed before the change too, so it proves nothing about that change.`]
      : []),
  ];
}

export interface Highlight {
  kind: "override" | "old-tests" | "passed-before" | "flaky" | "finding";
  text: string;
}

/** What a reviewer wants to know first, the gravest first. */
export function highlightsOf(receipt: ReceiptFile): Highlight[] {
  const { override, proof, checks, rounds } = receipt;
  const minor = rounds.findLast(({ reviewed }) => reviewed)?.findings ?? [];
  const all: [Highlight["kind"], string | false | undefined][] = [
    ["override", override && `${override.by} overrode its checks and its review: ${oneLine(override.why)}`],
    [
      "old-tests",
      proof?.old_tests === "broken" &&
        `Old tests are broken: they fail with ${listed(proof.broken_by ?? [], 30)} as before.`,
    ],
    ["passed-before", passedBefore(receipt) && "Its verify passed before the change too."],
    ...checks.map(({ flaky, command }): (typeof all)[number] => [
      "flaky",
      flaky && `${oneLine(command)} is flaky: it failed, and then passed.`,
    ]),
    ...minor.map(({ severity, family, text }): (typeof all)[number] => [
      "finding",
      `A ${severity} finding (${oneLine(family, 60)}): ${oneLine(text, 600)}`,
    ]),
  ];
  return all.flatMap(([kind, text]) => (text ? { kind, text } : []));
}

/** The highlights, and then why the card was passed. */
export const verdictLines = (receipt: ReceiptFile): string[] => [
  ...highlightsOf(receipt).map(({ text }) => `! ${text}`),
  ...(receipt.override ? [] : [`The manager: ${oneLine(receipt.decision.reason, 600)}`]),
];
