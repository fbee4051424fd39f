// A review counts only as far as its quotes can be found.

import type { CriterionVerdict, Evidence, ReviewerOutput } from "../generated/formats.ts";
import { oneLine, plain } from "../text.ts";
import { findingText, serious } from "./rounds.ts";

export interface Criterion {
  id: string;
  text: string;
}

export const criteriaOf = (acceptance: readonly string[]): Criterion[] =>
  acceptance.map((text, index) => ({ id: `AC${index + 1}`, text }));

export interface Sources {
  /** By path: the file's content, and its part of the diff. */
  files: ReadonlyMap<string, readonly string[]>;
  commands: ReadonlyMap<string, string>;
}

const squeezed = (text: string) => plain(text).replace(/\s+/g, "");
const unprefixed = (text: string) => text.replace(/^[ \t]*[+-]/gm, "");

function quotes(source: string, quote: string): boolean {
  const haystacks = [source, unprefixed(source)].map(squeezed);
  return [quote, unprefixed(quote)]
    .map(squeezed)
    .some((needle) => /[^+-]/.test(needle) && haystacks.some((text) => text.includes(needle)));
}

/** The path in `src/a.ts:12`, `./src/a.ts:3-9` or `src/a.ts#L4`. */
export const citedPath = (ref: string): string =>
  ref
    .trim()
    .replace(/^`|`$/g, "")
    .replace(/(:L?\d[\d\s:,L–-]*|#L\d.*)$/, "")
    .replace(/^\.\//, "");

function holds({ kind, ref, quote }: Evidence, sources: Sources): boolean {
  if (kind === "file") return (sources.files.get(citedPath(ref)) ?? []).some((text) => quotes(text, quote));
  const cited = [ref, ref.replace(/^[\s`]*(\$ )?|[\s`]*$/g, "")].map(squeezed);
  return [...sources.commands].some(([command, output]) => cited.includes(squeezed(command)) && quotes(output, quote));
}

export type ReviewResult = { is: "approved" } | { is: "rejected"; detail: string } | { is: "unproven"; detail: string };

export function judgeReview(review: ReviewerOutput, criteria: readonly Criterion[], sources: Sources): ReviewResult {
  const verdictsOn = (id: string) => review.criteria.filter((verdict) => verdict.id === id);
  const unmet = criteria.filter(({ id }) => verdictsOn(id).some(({ met }) => !met));
  if (review.verdict === "reject" || unmet.length > 0 || serious(review.findings).length > 0) {
    const named = review.findings.map(findingText);
    const lines = [...unmet.map(({ id, text }) => `${id} is not met: ${text}`), ...named];
    return { is: "rejected", detail: lines.join("\n") || "The reviewer rejected the change." };
  }
  const unproven = criteria.filter(
    ({ id }) => !verdictsOn(id).some(({ evidence }) => evidence.some((item) => holds(item, sources))),
  );
  if (unproven.length === 0) return { is: "approved" };
  return {
    is: "unproven",
    detail: `No citation could be found for ${unproven.map(({ id, text }) => `${id} (${oneLine(text, 60)})`).join(", ")}.`,
  };
}

/** One line for each quote. */
export const evidenceLines = (criteria: readonly CriterionVerdict[]): string[] =>
  criteria.flatMap(({ id, evidence }) =>
    evidence.map(({ ref, quote }) => `${id} ${oneLine(ref)}: ${oneLine(quote, 200)}`),
  );
