// The usual shapes of tokens and keys, from secretlint's rules. The rules are called directly, because secretlint's
// own runner obeys comments in the text, with which an agent could silence it.

import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import type { Span } from "../rules/secrets/disguises.ts";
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
    /-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(?:(?:\s|\\[nr]|[+>|-] ?)*(?:[\w+/=]{16,}|[\w-]+: .*))+(?:[\s\S]{0,40}?-----END [A-Z ]*-----)?/g,
  stripe: /\b[rs]k_live_\w{20,}/g,
  google: /\bAIza[\w-]{35}\b/g,
};

/** A password for a database on one's own machine is part of many a README and test. */
const isLocalAddress = (found: string) =>
  hasPlaceholderPassword(found) || /@(localhost|127\.0\.0\.1|\[::1\]|[\w.-]*example\.\w+)\b/.test(found);

export function findPatterns(text: string): Span[] {
  const spans: Span[] = [];
  const add = (kind: string, start: number, end: number) => {
    // Some rules report only the beginning of a token.
    const rest = /^[\w+/=-]*/.exec(text.slice(end, end + 200))?.[0] ?? "";
    if (!isLocalAddress(text.slice(start, end))) spans.push({ name: `${kind} secret`, start, end: end + rest.length });
  };
  for (const scanner of SCANNERS) {
    const kind = scanner.meta.id.replace(/.*-rule-/, "");
    const context = {
      createTranslator: () => () => "",
      report: ({ range }: { range: [number, number] }) => add(kind, ...range),
    };
    scanner
      .create(context, { enableIDScanRule: true })
      .file?.({ content: text, filePath: "", ext: "", contentType: "text" });
  }
  for (const [kind, pattern] of Object.entries(FURTHER))
    for (const { 0: found, index } of text.matchAll(pattern)) add(kind, index, index + found.length);
  return spans;
}
