// What each role is shown of a card.
import type { Request } from "../agents/adapter.ts";
import { bullets, type Sections } from "../agents/prompt.ts";
import type { Check, Round } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import type { Scope } from "../rules/plan/scope.ts";
import { criteriaOf } from "../rules/review/citations.ts";
import { familiesOf } from "../rules/review/rounds.ts";
import type { Card } from "../rules/state/facts.ts";
import { isReply } from "../rules/state/history.ts";
import { fenced } from "../rules/text.ts";
import type { Attempt } from "./attempt.ts";

const KINDS = {
  change: undefined,
  red: "This is a test-first card. It writes tests only, and its verify commands must FAIL, for the reason that the behaviour is missing.",
  green: "Failing tests for this card have been written already. It makes them pass, and may not change them.",
};

export function cardSections(card: Card, scope: Scope): Sections {
  return {
    [`The card: ${card.id}`]: unique([card.title, card.goal, KINDS[card.kind], card.notes])
      .filter(Boolean)
      .join("\n\n"),
    "Acceptance criteria": bullets(criteriaOf(card.acceptance).map(({ id, text }) => `${id}: ${text}`)),
    "Must not break": bullets(card.must_not_break),
    "Allowed paths": bullets(scope.allow),
    "Paths that are never allowed": bullets([...scope.forbid, ...scope.protect]),
    "Verify commands": bullets(card.verify),
  };
}

/** A passed card that came back goes on counting in the attempt that it passed in. */
export function roundNumber({ progress, history }: Attempt): number {
  const earlier = history.rounds.filter(({ attempt }) => attempt === history.attempt);
  return earlier.length + progress.rounds.length + 1;
}

function brief(attempt: Attempt, lessons: string[], more: Sections): { fields: Partial<Request>; material: Sections } {
  const { file: _file, fingerprint: _fingerprint, ...card } = attempt.card;
  return {
    fields: {
      card: { ...card, goal: card.goal ?? card.title },
      attempt: attempt.history.attempt,
      round: roundNumber(attempt),
      criteria: criteriaOf(card.acceptance),
      lessons,
    },
    material: {
      ...cardSections(attempt.card, attempt.scope),
      "Lessons and replies from earlier attempts": bullets(lessons),
      ...more,
    },
  };
}

export function engineerBrief(attempt: Attempt) {
  const { lessons, feedback } = attempt.progress;
  return brief(attempt, lessons, { [`What to put right in round ${roundNumber(attempt)}`]: feedback });
}

const outputs = (checks: readonly Check[]) =>
  checks.map(({ command, output }) => `## ${command}\n\n${fenced(output || "(no output)")}`).join("\n\n");

/** Neither the engineer's words nor the scope verdict, and so of the lessons only a person's replies. */
export function reviewerBrief(attempt: Attempt, patch: string, checks: readonly Check[]) {
  const { progress, history } = attempt;
  const families = new Map(
    [...history.rounds, ...progress.rounds].flatMap((round) =>
      familiesOf(round).map(
        (family) =>
          [family, round.findings.find((finding) => familiesOf({ findings: [finding] })[0] === family)?.text] as const,
      ),
    ),
  );
  return brief(attempt, progress.lessons.filter(isReply), {
    "Families of earlier findings": bullets([...families].map(([family, text]) => `${family}: ${text}`)),
    "The diff": fenced(patch, "diff"),
    "Output of the commands": outputs(checks),
  });
}

export function managerBrief(
  attempt: Attempt,
  rounds: readonly Round[],
  patch: string,
  decision_id: string,
  verdict: "pass" | "fail",
) {
  const { fields, material } = brief(attempt, attempt.progress.lessons, {
    "The rounds": rounds
      .map(({ round, outcome, detail }) => `## Round ${round}: ${outcome}\n\n${fenced(detail)}`)
      .join("\n\n"),
    "The diff": fenced(patch, "diff"),
    "Your decision": `decision_id: ${decision_id}\nverdict: ${verdict}`,
  });
  return { material, fields: { ...fields, decision_id, verdict } };
}
