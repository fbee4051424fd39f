import type { NewRecord } from "../effects.ts";
import { newRecord } from "../effects.ts";
import type { Check, Defaults, ReceiptFile, Returned, Round } from "../generated/formats.ts";
import { sameSet, unique } from "../lists.ts";
import { isClosed, matchesAny, PROTECT_CURE, type Scope } from "../plan/scope.ts";
import { ownSteps } from "../plan/steps.ts";
import type { Problem } from "../refusal.ts";
import { defaultFor } from "../state/chain-status.ts";
import type { History } from "../state/history.ts";
import { returnsOf } from "../state/history.ts";
import type { CardView } from "../state/state.ts";
import { listed, oneLine } from "../text.ts";
import { missingPrograms } from "./missing-tools.ts";
import { parkForm } from "./park-form.ts";
import type { Failure } from "./rounds.ts";
import { mayRetry, UNRESOLVED } from "./rounds.ts";

/** What every record of an attempt carries forward. */
export type Trail = Pick<
  ReceiptFile,
  "version" | "card" | "follows" | "at" | "run" | "attempt" | "fingerprint" | "lessons" | "rounds" | "tally"
>;

/** The third conflict parks a card, and so does the third time that it turns its wave red. */
const MOST_RETURNS = 3;

export interface Failed {
  view: CardView;
  failure: Failure;
  trail: Trail;
  /** The commit that keeps the work. */
  work?: string;
  /** The attempt that failed was the one retry. */
  retried: boolean;
  /** For a passed card that is to go on from its work. */
  returned?: Omit<Returned, "work" | "retried">;
}

export type Destination = "returned" | "retry" | "parked";

export function destinationOf({ view, failure, retried, returned }: Failed): Destination {
  if (!returned) return mayRetry(failure, retried) ? "retry" : "parked";
  // The culprit's own returns are counted, so these come to an end too.
  if (returned.for === "culprit") return "returned";
  const earlier = returnsOf(view).filter((other) => other.for === returned.for);
  return earlier.length + 1 < MOST_RETURNS ? "returned" : "parked";
}

export const reasonOf = ({ reason, cause }: Failure): string => oneLine(reason, 400) || cause;

/** `code` makes the record's name unique. */
export function failureRecord(failed: Failed, destination: Destination, defaults: Defaults, code: string): NewRecord {
  const { view, failure, trail, work, retried, returned } = failed;
  const { cause, question } = failure;
  const id = `${view.id}-${code}`;
  const reason = reasonOf(failure);
  if (destination === "returned" && returned && work)
    return newRecord("retry", id, { ...trail, cause, reason, returned: { ...returned, work, retried } });

  const lesson = question
    ? []
    : [`Attempt ${trail.attempt} failed (${cause}): ${reason}\n${failure.output ?? ""}`.trimEnd()];
  const lessons = unique([...trail.lessons, ...lesson]);
  if (destination === "retry") return newRecord("retry", id, { ...trail, lessons, cause, reason });
  return newRecord("parked", id, {
    ...trail,
    ...parkForm(view.id, failure, trail.rounds),
    lessons,
    needs: view.card.needs,
    wave: view.wave ?? 1,
    seen_default: question && defaultFor(question.topic, defaults),
    work,
  });
}

/** Each round that leaves a conflict unresolved counts as one more conflict. */
export function conflictFailure(rounds: readonly Round[], { conflicts }: History): Failure | undefined {
  const unresolved = rounds.filter(({ detail }) => detail.startsWith(UNRESOLVED));
  const last = rounds.at(-1);
  if (!last || !unresolved.includes(last) || Math.max(conflicts, 1) + unresolved.length < MOST_RETURNS)
    return undefined;
  return {
    cause: "integration",
    reason: `It cannot resolve its conflict. ${last.detail}`,
    signature: last.detail,
    final: true,
  };
}

export const allowSecretsLine = (paths: readonly string[]): string =>
  `allow_secrets: [${paths.map((path) => (/^[\w./-]+$/.test(path) ? path : JSON.stringify(path))).join(", ")}]`;

/** A made-up secret that only a person can allow: at once if no placeholder would do, or else once the engineer has kept it. */
export function secretFailure(
  rounds: readonly Round[],
  needsPerson: boolean,
  allowed: readonly string[],
): Failure | undefined {
  const [last, before] = rounds.toReversed();
  if (last?.outcome !== "secret" || !last.paths) return undefined;
  const isKept = before?.outcome === "secret" && sameSet(before.paths ?? [], last.paths);
  if (!needsPerson && !isKept) return undefined;
  const [, firstPlace] = last.detail.split("\n");
  const line = allowSecretsLine([...allowed, ...last.paths]);
  const reason = `${firstPlace}. If it is made up, add to .forge/config.yaml: ${line}`;
  return { cause: "secret", reason, signature: last.paths.join(), final: true };
}

/** No further round can help, until a person has changed the card or the config. */
export const hopelessFailure = ({ problem, cure }: Pick<Problem, "problem" | "cure">): Failure => ({
  cause: "scope",
  reason: `${problem} ${cure}`,
  signature: problem,
  final: true,
  choices: [
    { answer: "unblock", text: `${cure} Then go on.` },
    { answer: "abandon", text: "Drop the card, so that its wave can land without it." },
  ],
});

/** The card asks for a protected path by name, and its engineer has changed that in two rounds running. */
export function protectedFailure(rounds: readonly Round[], { allow, protect }: Scope): Failure | undefined {
  const named = allow.filter((entry) => isClosed(entry, { protect, forbid: [] }));
  const [last = [], before = []] = rounds
    .toReversed()
    .map(({ outcome, paths = [] }) =>
      outcome === "scope" ? paths.filter((path) => matchesAny(path, named) && matchesAny(path, protect)) : [],
    );
  if (last.length === 0 || before.length === 0) return undefined;
  return hopelessFailure({ problem: `It has to change ${listed(last)}, which is protected.`, cure: PROTECT_CURE });
}

/** The program that `verify` itself names, and that the last two rounds have both found missing. */
export function programMissedTwice(rounds: readonly Round[], verify: readonly string[]): string | undefined {
  const named = verify.flatMap((command) => ownSteps(command)).map(({ words }) => words[0]);
  const [last = [], before = []] = rounds
    .toReversed()
    .map(({ outcome, detail }) => (outcome === "checks" ? missingPrograms(detail) : []));
  return last.find((program) => before.includes(program) && named.includes(program));
}

/** A card that has not mended what it broke for its wave fails at integration, whatever its last round found. */
export function asIntegration(failure: Failure, { mustPass }: History): Failure {
  const isUnmended = mustPass.length > 0 && (failure.cause === "checks" || failure.cause === "no-change");
  return isUnmended ? { ...failure, cause: "integration" } : failure;
}

export const onACulprit = ({ command }: Check): Failure => ({
  cause: "integration",
  reason: `${command} failed on top of work that has gone back to its engineer.`,
  isOnCulprit: true,
});

/** To write the card anew would not give what the person has asked for either. */
export function unrevisedFailure(failure: Failure, { revision }: History): Failure {
  return revision && failure.cause === "no-change" ? { ...failure, final: true } : failure;
}
