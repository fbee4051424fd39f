// What each role is shown of a card.

import type { Request } from "../agents/adapter.ts";
import { bullets, type Sections } from "../agents/prompt.ts";
import type { FileChange } from "../git/objects.ts";
import { blocks } from "../messages/layout.ts";
import type { Check, Proof } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import type { Scope } from "../rules/plan/scope.ts";
import { criteriaOf, evidenceLines } from "../rules/review/citations.ts";
import { failureExcerpt } from "../rules/review/failure-output.ts";
import { familiesOf, findingText, serious } from "../rules/review/rounds.ts";
import type { Card } from "../rules/state/facts.ts";
import { isReply } from "../rules/state/history.ts";
import { fenced, listed } from "../rules/text.ts";
import type { Attempt } from "./attempt.ts";
import type { Judgment } from "./judgment.ts";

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

const STATUS_WORDS: Record<string, string> = { A: "added", D: "deleted" };

const fileList = (changes: readonly FileChange[]) =>
  bullets([
    ...changes.slice(0, 200).map(({ path, status }) => `${path} (${STATUS_WORDS[status] ?? "changed"})`),
    ...(changes.length > 200 ? [`and ${changes.length - 200} more`] : []),
  ]);

/** `changes` are what the worktree already holds of the card's work. */
export function engineerBrief(attempt: Attempt, changes: readonly FileChange[]) {
  const { lessons, feedback } = attempt.progress;
  const round = {
    "What you have changed so far (it is staged: see it with git diff HEAD)": fileList(changes),
    [`What to put right in round ${roundNumber(attempt)}`]: feedback,
  };
  const news = {
    "Go on with your card": "Your charter and the card still hold. End with the same kind of output as before.",
    "Lessons and replies": bullets(lessons),
    ...round,
  };
  return { ...brief(attempt, lessons, round), background: attempt.background, news };
}

/** The commands share this many characters. The rest of a long output is in a file, which its last line names. */
const OUTPUT_ROOM = 4000;

function outputs(checks: readonly Check[]): string {
  const room = Math.max(OUTPUT_ROOM / checks.length, 1600);
  return blocks(
    checks.map(({ command, output }) => `## ${command}\n\n${fenced(failureExcerpt(output, room) || "(no output)")}`),
  );
}

function proofText({ verify }: Card, { fails_before, old_tests, broken_by = [] }: Proof): string {
  const before = fails_before
    ? "fails_before: true. The verify commands fail without the change's code."
    : "fails_before: false. The verify commands pass without the change's code too, so they prove nothing about it. That is right for a refactoring. Otherwise judge the criteria from the code.";
  const old = {
    untouched: "No existing test was changed, and nor was the way in which tests are run.",
    hold: "Tests or their settings were changed, and the old ones still pass on the new code.",
    broken: `With ${listed(broken_by, 30)} as before the change, the tests FAIL on the new code. For each of these files, find the acceptance criterion that calls for its change. If there is none, that is a serious finding.`,
  };
  return bullets([...(verify.length > 0 ? [before] : []), `old_tests: ${old_tests}. ${old[old_tests]}`]);
}

export type ChangeToReview = {
  tree: string;
  patch: string;
  checks: readonly Check[];
  proof?: Proof;
  oldFailure?: Check;
};

/** Neither the engineer's words nor the scope verdict, and so of the lessons only a person's replies. */
export function reviewerBrief(attempt: Attempt, { patch, checks, proof, oldFailure }: ChangeToReview) {
  const { progress, history, background } = attempt;
  const findings = [...history.rounds, ...progress.rounds].flatMap((round) => serious(round.findings));
  const families = new Map(findings.map((finding) => [familiesOf({ findings: [finding] })[0], finding.text]));
  const material = {
    "Families of earlier findings": bullets([...families].map(([family, text]) => `${family}: ${text}`)),
    "The diff": fenced(patch, "diff"),
    "Output of the commands": outputs(checks),
    "Whether the checks check": proof && proofText(attempt.card, proof),
    "How the old tests fail": oldFailure && fenced(failureExcerpt(oldFailure.output, 2500)),
  };
  return { ...brief(attempt, progress.lessons.filter(isReply), material), background };
}

/** The manager of a card that is all green gets the evidence in place of the diff, which it can read in the worktree. */
export function managerBrief(attempt: Attempt, judgment: Judgment, decision_id: string) {
  const { round, changes, patch, criteria, proof } = judgment;
  const verdict = round.outcome === "passed" ? ("pass" as const) : ("fail" as const);
  const rounds = [...attempt.progress.rounds, round];
  const { fields, material } = brief(attempt, attempt.progress.lessons, {
    "The rounds": blocks(rounds.map((one) => `## Round ${one.round}: ${one.outcome}\n\n${fenced(one.detail)}`)),
    "The reviewer's findings": bullets(round.findings.map(findingText)),
    "The reviewer's evidence": bullets(evidenceLines(criteria)),
    "Whether the checks check": proof && proofText(attempt.card, proof),
    "The changed files (see them with git diff HEAD)": fileList(changes),
    "The diff": verdict === "fail" ? fenced(patch, "diff") : undefined,
    "Your decision": `decision_id: ${decision_id}\nverdict: ${verdict}`,
  });
  return { material, fields: { ...fields, decision_id, verdict } };
}
