import { heads } from "./chain.ts";
import type { Answer, Audit, Facts } from "./facts.ts";
import { sameSet } from "./lists.ts";
import { byText } from "./text.ts";

/** `due` is an automatic checkpoint that has not run on these receipts; `waiting`, a manual one without an answer. */
export type CheckpointState = "none" | "passed" | "due" | "waiting" | "failed";

export const waveId = (wave: number): string => `wave-${wave}`;

export const answersTo = ({ plan, records }: Pick<Facts, "plan" | "records">, id: string): Answer[] => [
  ...new Map(
    [...records.answers, ...plan.answers].filter(({ to }) => to === id).map((answer) => [answer.id, answer]),
  ).values(),
];

export const auditsOf = ({ records }: Pick<Facts, "records">, wave: number, receipts: readonly string[]): Audit[] =>
  records.audits.filter((audit) => audit.wave === wave && sameSet(audit.receipts, receipts));

/** A checkpoint's result holds for the exact receipts that it judged. */
export function checkpointState(
  facts: Pick<Facts, "plan" | "records">,
  wave: number,
  receipts: readonly string[],
): CheckpointState {
  const checkpoint = facts.plan.waves.get(wave)?.checkpoint;
  if (!checkpoint) return "none";
  if (checkpoint.run) {
    const results = auditsOf(facts, wave, receipts).filter((audit) => audit.checkpoint?.command === checkpoint.run);
    return results.some((audit) => audit.checkpoint?.ok) ? "passed" : results.length > 0 ? "failed" : "due";
  }
  const verdicts = heads(
    answersTo(facts, waveId(wave)).filter(
      ({ answer, follows }) =>
        ["pass", "fail"].includes(answer) &&
        sameSet(
          follows.filter((id) => /^[0-9a-f]{40}$/.test(id)),
          receipts,
        ),
    ),
  );
  return verdicts.length === 0 ? "waiting" : verdicts.every(({ answer }) => answer === "pass") ? "passed" : "failed";
}

/** Why the wave was red when a run last verified these receipts, or "". It informs the queue, and decides nothing. */
export function redAtEnd(facts: Pick<Facts, "records">, wave: number, receipts: readonly string[]): string {
  return (
    auditsOf(facts, wave, receipts)
      .sort((a, b) => byText(a.at, b.at))
      .findLast(({ red }) => red !== undefined)?.red ?? ""
  );
}
