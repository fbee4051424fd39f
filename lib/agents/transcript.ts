// Reading what agents print.

import { count } from "../rules/amounts.ts";
import { failureLine } from "../rules/review/failure-output.ts";
import { oneLine, slug, tail } from "../rules/text.ts";
import type { Reply, Transcript } from "./adapter.ts";

export const asQuestion = (text: string): Reply => ({
  is: "question",
  topic: slug(text, 40) || "question",
  text: tail(text.trim(), 2000),
});

/** Prose in place of output is an attempt to ask if it holds a question, and malformed if not. */
export function fromProse(text: string): Reply {
  const asks = !/^\s*(\{|\[|```)/.test(text) && /\?[*_"')]*(\s|$)/.test(text);
  return asks
    ? asQuestion(text)
    : { is: "malformed", detail: `It printed no JSON output: ${oneLine(text, 200) || "(nothing)"}` };
}

/** The provider is busy. That passes, so it is waited out like a usage limit. */
export const OVERLOAD = /\b(503|529)\b|overloaded|at capacity|high demand/i;

/** For a program that gives its trouble only in prose. */
export function troubleIn(message: string): Reply {
  const detail = oneLine(message);
  const isLimit = /\b429\b|(usage|rate).limit/i.test(message) || OVERLOAD.test(message);
  const isLogin =
    /\b401\b|unauthorized|authentication|(invalid|incorrect)( api)? key|(log|sign) in again|not logged in|missing environment variable/i.test(
      message,
    );
  if (isLogin || /billing|insufficient.quota|quota exceeded\. check/i.test(message)) return { is: "login", detail };
  return { is: isLimit || /quota/i.test(message) ? "limit" : "environment", detail };
}

export const crashed = ({ status, stdout, stderr }: Transcript): Reply => ({
  is: "environment",
  detail: `It exited with status ${status}: ${failureLine(stderr.trim() || stdout.trim(), 280)}`,
});

const SHOWN_LINES = 8;

/** The beginning of what a tool gave back, set in under its call. */
export function resultLines(text: string): string[] {
  const all = text.trimEnd().split("\n").filter(Boolean);
  const more = all.length > SHOWN_LINES ? [`[${count(all.length - SHOWN_LINES, "more line")}]`] : [];
  return [...all.slice(0, SHOWN_LINES).map((line) => oneLine(line, 200)), ...more].map((line) => `    ${line}`);
}

/** Whole lines only, since the last may still be growing. */
export const printedLines = (text: string): string[] => text.split("\n").slice(0, -1);
