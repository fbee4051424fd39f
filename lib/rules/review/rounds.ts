// When a review goes on, and what becomes of a card when it does not.
import { count } from "../amounts.ts";
import type { Config, Finding, ManagerOutput, Round } from "../generated/formats.ts";
import { unique } from "../lists.ts";
import { CAUSES, type Cause } from "../sets.ts";
import { oneLine, slug } from "../text.ts";
import { failureLine } from "./failure-output.ts";
import type { ParkFacts } from "./park-form.ts";

export const serious = (findings: readonly Finding[]): Finding[] =>
  findings.filter(({ severity }) => severity === "serious");

export const findingText = ({ severity, family, text }: Finding): string => `${severity} (${family}): ${text}`;

export const familiesOf = ({ findings }: Pick<Round, "findings">): string[] =>
  unique(serious(findings).map(({ family }) => slug(family) || family));

/** How an attempt ended without a pass. `signature` is what the breaker compares, beside the cause. */
export interface Failure extends ParkFacts {
  signature?: string;
  /** A new attempt would meet the same wall. */
  final?: boolean;
  /** It failed on top of another card's fault, and so goes on from its work once that card is out. */
  isOnCulprit?: boolean;
}

/** Failing output without what differs from run to run. */
export const outputSignature = (output: string): string =>
  oneLine(
    output
      .replace(/^\[forge: The whole output.*/gm, "")
      .slice(-2000)
      .replace(/\d+/g, "0"),
    2000,
  );

export type AfterRound = { next: "round" | "extra-round" } | { next: "end"; failure: Failure };

export function summarise(round: Round): string {
  const [what = "", ...output] = round.detail.split("\n");
  if (round.outcome === "checks" && output.length > 0) return oneLine(`${what} ${failureLine(output.join("\n"))}`, 350);
  return oneLine(
    serious(round.findings)
      .map(({ family, text }) => `${family}: ${text}`)
      .join("; ") || round.detail,
    300,
  );
}

/** How a round's detail begins when it has passed, and the manager has sent it back. */
export const BY_MANAGER = "The manager:";

export const isLost = ({ outcome, detail }: Round): boolean => outcome !== "passed" || detail.startsWith(BY_MANAGER);

export const lostRoundText = (round: Round): string =>
  `round ${round.round} (${round.outcome === "passed" ? "manager" : round.outcome}): ${summarise(round)}`;

/** `rounds` are those of this attempt; the last one failed. */
export function decideAfterRound(
  rounds: readonly Round[],
  review: Config["review"],
  granted = review.rounds,
): AfterRound {
  const [last, before] = rounds.toReversed();
  if (!last) return { next: "round" };
  const seen = (family: string) => rounds.filter((round) => familiesOf(round).includes(family)).length;
  const family = familiesOf(last).find((name) => seen(name) >= review.family_limit);
  if (family !== undefined) {
    const reason = `The finding "${family}" came back in ${count(seen(family), "round")}.`;
    return { next: "end", failure: { cause: "recurring-finding", reason, signature: family, final: true } };
  }
  if (rounds.length < granted) return { next: "round" };
  const converging =
    last.reviewed &&
    before?.reviewed &&
    last.outcome !== "passed" &&
    serious(last.findings).length < serious(before.findings).length;
  if (converging && rounds.length < review.max_rounds) return { next: "extra-round" };
  // A round that passed ends here only because the manager sent it back.
  const cause: Cause = last.outcome === "passed" ? "escalated" : last.outcome;
  const signature =
    familiesOf(last).sort().join() || last.paths?.join() || outputSignature(last.detail.replace(/^.*\n(?=\s*\S)/, ""));
  return {
    next: "end",
    failure: {
      cause,
      station: "implementation",
      reason: `After ${count(rounds.length, "round")}: ${summarise(last)}`,
      signature,
    },
  };
}

/** The cause stays what ended the rounds, unless the manager holds back a pass or names another station. */
export function withManager(ended: Failure | undefined, manager: ManagerOutput): Failure {
  const escalates = manager.decision === "escalate";
  const choices = escalates ? manager.options : [];
  const station = (escalates && manager.station) || undefined;
  if (ended && (station ?? CAUSES[ended.cause]) === CAUSES[ended.cause]) return { ...ended, choices };
  return {
    cause: "escalated",
    station,
    reason: manager.reason,
    choices,
    signature: ended?.signature ?? manager.reason,
    final: ended?.final,
  };
}

/** Only a fault in the code can be cured by writing the code again, and only once. */
export function mayRetry({ cause, station = CAUSES[cause], final }: Failure, retried: boolean): boolean {
  return station === "implementation" && !final && !retried;
}

/** The path of another open card that the last two rounds both touched. */
export function neighbourConflict(rounds: readonly Round[], ownerOf: (path: string) => string | undefined) {
  const [last, before] = rounds.toReversed();
  const owned = (round: Round | undefined) =>
    (round?.paths ?? []).flatMap((path) => {
      const owner = ownerOf(path);
      return owner ? [{ path, owner }] : [];
    });
  return owned(before).length > 0 ? owned(last)[0] : undefined;
}

/** How a round's detail begins when its engineer has left a conflict as it was. */
export const UNRESOLVED = "Conflict markers are still in";
