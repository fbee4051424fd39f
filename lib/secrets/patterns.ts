// The usual shapes of tokens and keys, from secretlint's rules. The rules are called directly, because secretlint's
// own runner obeys comments in the text, with which an agent could silence it.

import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import type { Span } from "../rules/secrets/disguises.ts";
import { chanceIn, saysItIsAnExample } from "../rules/secrets/placeholders.ts";
import { hasPlaceholderPassword } from "../rules/secrets/values.ts";

/** The part of secretlint's interface for rules that its recommended ones use. */
interface Scanner {
  meta: { id: string };
  create(
    context: { createTranslator(): () => string; report(finding: { range: [number, number] }): void },
    options: object,
  ): { file?(source: { content: string; filePath: string; ext: string; contentType: "text" }): unknown };
}

const SCANNERS = (rules as unknown as Scanner[]).filter(({ meta }) => !meta.id.endsWith("filter-comments"));

/** What those rules lack. A private key counts even when it is cut short, or squeezed into one line. */
const FURTHER = {
  privatekey:
    /-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(?:(?:\s|\\[nr]|[+>|-])*(?:[\w+/=]{16,}|[\w-]+: .*))+(?:[\s\S]{0,40}?-----END [A-Z ]*-----)?/g,
  stripe: /\b[rs]k_live_\w{20,}/g,
  google: /\bAIza[\w-]{35}\b/g,
};

export interface Shape extends Span {
  /** It is more likely an example, as a weak password or a key with dots in it is. A log is cleaned of it, and a change may hold it. */
  isDoubtful: boolean;
}

/** With fewer letters and digits than these that have come by chance, it is a placeholder. */
const LEAST_CHANCE = { password: 6, token: 10, key: 30 };
/** With more than this, a key that is cut short may still give itself away. */
const MOST_CHANCE_IN_AN_EXCERPT = 400;

const PASSWORD = /^[^/]*:\/\/[^/:@\s]*:([^@\s]+)@/d;
/** A password for a database on one's own machine is part of many a README and test. */
const IS_LOCAL = /@(localhost|127\.0\.0\.1|\[::1\]|[\w.-]*example\.\w+)\b/;
const HAS_A_SLOT = /^[<{[$%*]|^(.)\1*$/;
/** Dots, a slot or a row of x stand for the rest of a key. A file is read one character to a byte. */
const LEAVES_OUT = /\.\.\.|…|\xe2\x80\xa6|<[a-z _-]+>|\[[a-z _-]+\]|x{8}/i;
/** A program that puts a URL together has code where the password is. */
const IS_CODE = /["'`]\+|\+["'`]/;

const isNumber = (text: string) => !/[a-z]/i.test(text);

function passwordShape(name: string, found: string, start: number): Shape | undefined {
  const [from = 0, to = 0] = PASSWORD.exec(found)?.indices?.[1] ?? [];
  const password = found.slice(from, to).replace(/%[\da-f]{2}/gi, "%");
  const isDoubtful = chanceIn(password) < LEAST_CHANCE.password || saysItIsAnExample(password) || isNumber(password);
  if (
    hasPlaceholderPassword(found) ||
    IS_LOCAL.test(found) ||
    IS_CODE.test(password) ||
    (isDoubtful && HAS_A_SLOT.test(password))
  )
    return undefined;
  return { name: isDoubtful ? "password" : name, start: start + from, end: start + to, isDoubtful };
}

function keyShape(span: Span, found: string, after: string): Shape | undefined {
  const chance = chanceIn(found.replace(/-----[A-Z ]*-----|\\[nr]|^\s*[\w-]+: .*/gm, " "));
  const isExcerpt = LEAVES_OUT.test(found.includes("-----END") ? found : found + after);
  const isDoubtful = saysItIsAnExample(found) || (isExcerpt && chance < MOST_CHANCE_IN_AN_EXCERPT);
  return chance < LEAST_CHANCE.key ? undefined : { ...span, isDoubtful };
}

/** A token begins with its issuer's mark, and some rules report the name before it too. An account's number is no secret. */
function tokenShape(span: Span, found: string): Shape | undefined {
  const own = found.replace(/^https?:\/\/[^/]*|^.*[=:]|^[a-z]+[_-]/s, "");
  if (chanceIn(own) < LEAST_CHANCE.token || isNumber(own)) return undefined;
  return { ...span, isDoubtful: saysItIsAnExample(own) };
}

function shapeAt(text: string, kind: string, start: number, reportedEnd: number): Shape | undefined {
  // Some rules report only the beginning of a token.
  const after = text.slice(reportedEnd, reportedEnd + 200);
  const span = { name: `${kind} secret`, start, end: reportedEnd + (/^[\w+/=-]*/.exec(after)?.[0].length ?? 0) };
  const found = text.slice(start, span.end);
  if (PASSWORD.test(found)) return passwordShape(span.name, found, start);
  return kind === "privatekey" ? keyShape(span, found, after.slice(0, 40)) : tokenShape(span, found.replace(/=+$/, ""));
}

export function findPatterns(text: string): Shape[] {
  const shapes: (Shape | undefined)[] = [];
  for (const scanner of SCANNERS) {
    const kind = scanner.meta.id.replace(/.*-rule-/, "");
    const context = {
      createTranslator: () => () => "",
      report: ({ range }: { range: [number, number] }) => shapes.push(shapeAt(text, kind, ...range)),
    };
    scanner
      .create(context, { enableIDScanRule: true })
      .file?.({ content: text, filePath: "", ext: "", contentType: "text" });
  }
  for (const [kind, pattern] of Object.entries(FURTHER))
    for (const { 0: found, index } of text.matchAll(pattern))
      shapes.push(shapeAt(text, kind, index, index + found.length));
  return shapes.filter((shape) => shape !== undefined);
}
