import { inOrder, sameSet } from "../lists.ts";
import { digest } from "../plan/fingerprint.ts";
import type { WaveState } from "../sets.ts";
import { byText } from "../text.ts";
import { heads } from "./chain.ts";
import type { Answer, Audit, Facts } from "./facts.ts";

/** `due` is an automatic checkpoint that has not run on these receipts; `waiting`, a manual one without an answer. */
export type CheckpointState = "none" | "passed" | "due" | "waiting" | "failed";

/** Later waves cannot start. */
export const holdsBack = ({ checkpoint }: { checkpoint: CheckpointState }): boolean =>
  checkpoint !== "none" && checkpoint !== "passed";

/** Cards that people committed one by one have landed, but their wave can still have its checkpoint before it. */
export const isOver = (view: { state: WaveState; checkpoint: CheckpointState }): boolean =>
  view.state === "landed" && !holdsBack(view);

export const waveId = (wave: number): string => `wave-${wave}`;

export const answersTo = ({ plan, records }: Pick<Facts, "plan" | "records">, id: string): Answer[] => [
  ...new Map(
    [...records.answers, ...plan.answers].filter(({ to }) => to === id).map((answer) => [answer.id, answer]),
  ).values(),
];

export interface Candidate {
  wave: number;
  /** Ids of its valid receipts, landed or not. */
  receipts: string[];
  /** The last wave before it that has any. */
  below?: Candidate;
}

const digests = new WeakMap<Candidate, string>();

function digestOf(view: Candidate): string {
  const { order } = inOrder([view], ({ below }) => (below && !digests.has(below) ? [below] : []));
  for (const one of order) if (!digests.has(one)) digests.set(one, digest(judgedIds(one).toSorted(), 40));
  return digests.get(view) ?? "";
}

/** What a checkpoint's or an audit's result holds for: the wave's receipts, and one hash for those of all earlier waves. */
export const judgedIds = ({ receipts, below }: Candidate): string[] =>
  below ? [...receipts, digestOf(below)] : receipts;

export const auditsOf = ({ records }: Pick<Facts, "records">, view: Candidate): Audit[] =>
  records.audits.filter((audit) => audit.wave === view.wave && sameSet(audit.receipts, judgedIds(view)));

export function checkpointState(facts: Pick<Facts, "plan" | "records">, view: Candidate): CheckpointState {
  const { wave } = view;
  const checkpoint = facts.plan.waves.get(wave)?.checkpoint;
  if (!checkpoint) return "none";
  if (checkpoint.run) {
    const results = auditsOf(facts, view).filter((audit) => audit.checkpoint?.command === checkpoint.run);
    if (results.length === 0) return "due";
    return results.some((audit) => audit.checkpoint?.ok) ? "passed" : "failed";
  }
  const verdicts = heads(
    answersTo(facts, waveId(wave)).filter(
      ({ answer, follows }) =>
        ["pass", "fail"].includes(answer) &&
        sameSet(
          judgedIds(view),
          follows.filter((id) => /^[0-9a-f]{40}$/.test(id)),
        ),
    ),
  );
  if (verdicts.length === 0) return "waiting";
  return verdicts.every(({ answer }) => answer === "pass") ? "passed" : "failed";
}

/** The verifications of the wave's present receipts, oldest first. They inform the queue, and decide nothing. */
export const verdictsOf = (facts: Pick<Facts, "records">, view: Candidate): Audit[] =>
  auditsOf(facts, view)
    .filter(({ red }) => red !== undefined)
    .sort((a, b) => byText(a.at, b.at));

/** Commands have failed, and no card was found at fault. */
export const isUnowned = ({ failing = [], culprits = [] }: Pick<Audit, "failing" | "culprits">): boolean =>
  failing.length > 0 && culprits.length === 0;
