// The `/forge answer` lines of a comment.
import { parseArgs } from "node:util";
import type { AnswerRequest } from "../queue/answer-request.ts";
import { refuse } from "../refusal.ts";
import { isForges } from "./marks.ts";

export type Commanded = Pick<AnswerRequest, "to" | "word" | "why" | "option" | "rounds" | "allow" | "usd">;

const USAGE = "Write: /forge answer <id> <word> [--option B] [--why …]";

/** A line counts only where a reader sees it as its author's own words: not quoted, fenced or hidden. */
export function commandLines(body: string): string[] {
  if (isForges(body)) return [];
  const lines: string[] = [];
  let fence: string | undefined;
  for (const line of body.replace(/<!--.*?(-->|$)/gs, "").split(/\r?\n/)) {
    const marker = /^ {0,3}(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
    if (fence) fence = marker?.startsWith(fence) ? undefined : fence;
    else if (marker) fence = marker;
    else if (/^ {0,3}\/forge(\s|$)/.test(line)) lines.push(line.trim());
  }
  return lines;
}

/** An unquoted note goes to the end of its line. A phone may have curled the quotes, and joined two hyphens into a dash. */
function withoutNote(line: string): [rest: string, why?: string] {
  const [, before = line, note] = /^(.*?)\s(?:--|[–—])why[\s=](.*)$/.exec(line) ?? [];
  const [, quoted, after = ""] = /^\s*["“'‘](.*)["”'’]((?:\s+(?:--|[–—])\w.*)?)$/.exec(note ?? "") ?? [];
  return [before + after, quoted ?? note?.trim()];
}

function parseWords(args: string[]) {
  const options = {
    option: { type: "string" },
    rounds: { type: "string" },
    allow: { type: "string", multiple: true },
  } as const;
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch {
    return refuse("A comment takes only --option, --rounds, --allow and --why, each with a value.", USAGE);
  }
}

export function parseCommand(line: string): Commanded {
  const [rest, why] = withoutNote(line);
  const words = (rest.match(/'[^']*'|"[^"]*"|\S+/g) ?? []).map((word) =>
    word.replace(/^(["'])(.*)\1$/, "$2").replace(/^[–—]/, "--"),
  );
  const { values, positionals } = parseWords(words);
  const [, verb, to, word, ...more] = positionals;
  if (verb !== "answer" || !to || !word) refuse("This is no answer.", USAGE);
  if (values.rounds !== undefined && !/^[1-9]\d?$/.test(values.rounds))
    refuse("--rounds takes a number from 1 to 99.", USAGE);
  const usd = word === "raise" ? Number(more.shift()?.replace("$", "")) || undefined : undefined;
  const rounds = values.rounds === undefined ? undefined : Number(values.rounds);
  return { to, word: [word, ...more].join(" "), why, option: values.option, rounds, allow: values.allow, usd };
}
