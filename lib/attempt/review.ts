// Step five: the reviewer, and the check of its citations.

import { programFor } from "../agents/roster.ts";
import { readTexts } from "../git/objects.ts";
import type { Check, ReviewerOutput } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import { citedPath, criteriaOf, judgeReview, type ReviewResult, type Sources } from "../rules/review/citations.ts";
import { shellQuote } from "../rules/text.ts";
import { askAgent } from "../session/ask-agent.ts";
import { askFor, choose, Ended } from "../session/session.ts";
import type { Attempt } from "./attempt.ts";
import type { ChangeToReview } from "./briefs.ts";
import { reviewerBrief } from "./briefs.ts";

export interface Reviewed {
  review: ReviewerOutput;
  result: Exclude<ReviewResult, { is: "unproven" }>;
}

async function sourcesOf(
  { runner, worktree }: Attempt,
  review: ReviewerOutput,
  tree: string,
  patch: string,
  checks: readonly Check[],
): Promise<Sources> {
  const refs = review.criteria.flatMap(({ evidence }) =>
    evidence.filter(({ kind }) => kind === "file").map(({ ref }) => citedPath(ref)),
  );
  const cited = unique(refs).map((ref) => ({ ref, path: ref.replace(`${worktree.root}/`, "") }));
  const texts = await readTexts(
    runner.repo,
    tree,
    cited.map(({ path }) => path),
  );
  const parts = patch.split(/^(?=diff --git )/m);
  const diffOf = (path: string) =>
    parts.filter(
      (part) => part.startsWith(`diff --git a/${path} b/`) || part.split("\n", 1)[0]?.endsWith(` b/${path}`),
    );
  const files = cited.map(
    ({ ref, path }, index) => [ref, [...diffOf(path), runner.secrets.clean(texts[index] ?? "")]] as const,
  );
  return { files: new Map(files), commands: new Map(checks.map(({ command, output }) => [command, output])) };
}

/** A person cites nothing. Where none can be asked, having run the command is their approval. */
async function byPerson({ session, card, worktree }: Attempt): Promise<Reviewed> {
  const question = `Does ${card.id} meet its criteria? Read it with: git -C ${shellQuote(worktree.root)} diff --cached`;
  const met = await choose(session, question, ["Approve", true], ["Reject", false]);
  const criteria = criteriaOf(card.acceptance).map(({ id }) => ({ id, met, evidence: [] }));
  if (met) return { review: { verdict: "approve", criteria, findings: [] }, result: { is: "approved" } };
  const detail = await askFor(session, "What has to change?");
  return { review: { verdict: "reject", criteria, findings: [] }, result: { is: "rejected", detail } };
}

export async function reviewChange(attempt: Attempt, change: ChangeToReview): Promise<Reviewed> {
  const { tree, patch, checks } = change;
  if (!programFor(attempt.runner.config, "reviewer")) return byPerson(attempt);
  const brief = reviewerBrief(attempt, change);
  let unproven = "";
  // An approval that fails only on its citations is not the engineer's fault, so one fresh reviewer gets the same snapshot.
  for (const turn of [1, 2]) {
    const review = await askAgent(attempt, {
      role: "reviewer",
      task: "reviewer",
      purpose: `reviewer ${turn} ${tree}`,
      ...brief,
    });
    const result = judgeReview(
      review,
      criteriaOf(attempt.card.acceptance),
      await sourcesOf(attempt, review, tree, patch, checks),
    );
    if (result.is !== "unproven") return { review, result };
    attempt.session.journal.add({ type: "refused", check: "citations" });
    unproven = result.detail;
  }
  throw new Ended({ cause: "bad-evidence", reason: `Two reviewers approved without proof. ${unproven}` });
}
