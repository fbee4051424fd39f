import { heads } from "./chain.ts";
import type { Answer, Audit, Facts } from "./facts.ts";
import { byText } from "./text.ts";

/** `due` is an automatic checkpoint that has not run on these receipts; `waiting`, a manual one without an answer. */
export type CheckpointState = "none" | "passed" | "due" | "waiting" | "failed";

/** Later waves cannot start. */
export const holdsBack = ({ checkpoint }: { checkpoint: CheckpointState }): boolean =>
  checkpoint !== "none" && checkpoint !== "passed";

export const waveId = (wave: number): string => `wave-${wave}`;

export const answersTo = ({ plan, records }: Pick<Facts, "plan" | "records">, id: string): Answer[] => [
  ...new Map(
    [...records.answers, ...plan.answers].filter(({ to }) => to === id).map((answer) => [answer.id, answer]),
  ).values(),
];

export interface Candidate {
  wave: number;
  /** What its checkpoint and its audit judge: the ids of its receipts, and of the unlanded ones of earlier waves. */
  candidate: string[];
}

/** A result holds for the exact receipts that it judged. Those of earlier waves may have landed since. */
function holdsFor({ records }: Pick<Facts, "records">, { candidate }: Candidate, judged: readonly string[]): boolean {
  const rest = new Set(judged);
  if (!candidate.every((id) => rest.delete(id))) return false;
  for (const id of rest.size > 0 ? records.landed.values() : []) rest.delete(id);
  return rest.size === 0;
}

export const auditsOf = (facts: Pick<Facts, "records">, view: Candidate): Audit[] =>
  facts.records.audits.filter((audit) => audit.wave === view.wave && holdsFor(facts, view, audit.receipts));

export function checkpointState(facts: Pick<Facts, "plan" | "records">, view: Candidate): CheckpointState {
  const { wave } = view;
  const checkpoint = facts.plan.waves.get(wave)?.checkpoint;
  if (!checkpoint) return "none";
  if (checkpoint.run) {
    const results = auditsOf(facts, view).filter((audit) => audit.checkpoint?.command === checkpoint.run);
    return results.some((audit) => audit.checkpoint?.ok) ? "passed" : results.length > 0 ? "failed" : "due";
  }
  const verdicts = heads(
    answersTo(facts, waveId(wave)).filter(
      ({ answer, follows }) =>
        ["pass", "fail"].includes(answer) &&
        holdsFor(
          facts,
          view,
          follows.filter((id) => /^[0-9a-f]{40}$/.test(id)),
        ),
    ),
  );
  return verdicts.length === 0 ? "waiting" : verdicts.every(({ answer }) => answer === "pass") ? "passed" : "failed";
}

/** Why the wave was red when a run last verified these receipts, or "". It informs the queue, and decides nothing. */
export function redAtEnd(facts: Pick<Facts, "records">, view: Candidate): string {
  return (
    auditsOf(facts, view)
      .sort((a, b) => byText(a.at, b.at))
      .findLast(({ red }) => red !== undefined)?.red ?? ""
  );
}
