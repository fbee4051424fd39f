// From bytes to a YAML document, or to problems that a person can act on.

import { isUtf8 } from "node:buffer";
import { Composer, type CST, type Document, Lexer, Parser, type YAMLError } from "yaml";
import { LIMITS } from "../rules/limits.ts";
import { messageOf, type Problem, Refusal } from "../rules/refusal.ts";

export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split("\n").length;

export const lineOfJsonError = (text: string, error: unknown): number =>
  lineAt(text, Number(/position (\d+)/.exec(messageOf(error))?.[1] ?? 0));

export function decode(bytes: Uint8Array): string {
  const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
  const bad = text.search(isUtf8(bytes) ? /\0/ : /[\0\ufffd]/);
  if (bad >= 0)
    throw new Refusal({ line: lineAt(text, bad), problem: "This is not UTF-8 text.", cure: "Save the file as UTF-8." });
  return text;
}

export const QUOTE_IT = "Put the whole value in single quotes, and write any ' inside it twice.";

function explain(error: YAMLError, text: string): Problem {
  const line = lineAt(text, error.pos[0]);
  const source = text.split("\n")[line - 1] ?? "";
  if (error.code === "TAB_AS_INDENT" || /^ *\t/.test(source))
    return { line, problem: "This line is indented with a tab.", cure: "Indent with spaces." };
  if (error.code === "BLOCK_AS_IMPLICIT_KEY" && /: .*:( |$)/.test(source)) {
    return { line, problem: 'The value holds ": ", which YAML reads as a second key.', cure: QUOTE_IT };
  }
  if (/[:,[-]\s*\*/.test(source))
    return { line, problem: "A value starts with *, which YAML reads as an alias.", cure: 'Put it in quotes: "*.ts"' };
  const layout = /indent|column|single line|map values/i.test(error.message);
  return {
    line,
    problem: `${error.message.split("\n")[0]}.`,
    cure: layout
      ? 'Write "key: value", with a space after the colon, and line up the keys and the dashes.'
      : `Close every quote and bracket. If the value is text: ${QUOTE_IT.toLowerCase()}`,
  };
}

/** What a merge or a paste leaves behind, and the parser would blame on something else. */
const LEAVINGS = [
  [
    /^(<{7}|>{7}|={7}$)/m,
    "The file holds merge conflict markers.",
    "Keep one side of the conflict, and delete the marker lines.",
  ],
  [/^```/m, "The file holds a Markdown code fence.", "Delete the lines of backticks."],
  [
    /^([\w-]+:|-)?\u00a0|^ +(-|\w+:)\u00a0/m,
    "This line has a no-break space where YAML needs an ordinary one.",
    "Type that space again.",
  ],
] as const;

/** With the `failsafe` schema every scalar stays the text that was typed. */
export function parseYaml(text: string, schema: "failsafe" | "core"): Document.Parsed {
  for (const [pattern, problem, cure] of LEAVINGS) {
    const at = text.search(pattern);
    if (at >= 0) throw new Refusal({ line: lineAt(text, at), problem, cure });
  }
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    if (parser.stack.length > LIMITS.yamlDepth) {
      throw new Refusal({
        line: lineAt(text, parser.offset),
        problem: `It is nested more than ${LIMITS.yamlDepth} levels deep.`,
        cure: "Check the brackets and the indentation.",
      });
    }
  }
  // The reader finds duplicate keys itself: the library's check takes quadratic time.
  const [document, ...more] = new Composer({ schema, uniqueKeys: false, keepSourceTokens: true }).compose(
    [...tokens, ...parser.end()],
    true,
    text.length,
  );
  const second = more.find(({ contents }) => contents && contents.range[1] > contents.range[0]);
  if (!document || second) {
    throw new Refusal({
      line: lineAt(text, second?.range[0] ?? 0),
      problem: "The file holds a second YAML document.",
      cure: "Remove the --- line, or move what follows it to a file of its own.",
    });
  }
  // Later errors are mostly echoes of the first, unless they stand on a line of their own kind.
  const problems = document.errors.slice(0, 20).map((error) => explain(error, text));
  const distinct = problems.filter(
    ({ line, cure }, index) => index === 0 || (line !== problems[index - 1]?.line && cure === QUOTE_IT),
  );
  if (distinct.length > 0) throw new Refusal(distinct);
  return document;
}
