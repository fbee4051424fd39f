// Syntax colours for a stretch of code, line by line.
import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import css from "highlight.js/lib/languages/css";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import json from "highlight.js/lib/languages/json";
import markdown from "highlight.js/lib/languages/markdown";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight } from "lowlight";

const lowlight = createLowlight({
  bash,
  c,
  css,
  go,
  ini,
  java,
  json,
  markdown,
  python,
  ruby,
  rust,
  sql,
  typescript,
  xml,
  yaml,
});
lowlight.registerAlias({
  typescript: ["js", "jsx", "mjs", "cjs"],
  c: ["cc", "cpp", "hpp"],
  java: ["kt", "cs"],
  xml: ["vue"],
});

/** Colouring more than this at once would hold the page up. */
const LARGEST = 60_000;

export interface Token {
  text: string;
  kind?: string;
}

type Node = ReturnType<typeof lowlight.highlight>["children"][number];

function tokensOf(node: Node, kind?: string): Token[] {
  if (node.type === "text") return [{ text: node.value, kind }];
  return node.type === "element"
    ? node.children.flatMap((child) => tokensOf(child, [node.properties.className].flat().join(" ")))
    : [];
}

/** The lines are coloured together, since a comment or a string can span several. */
export function highlighted(path: string, lines: readonly string[]): Token[][] {
  const language = path.slice(path.lastIndexOf(".") + 1);
  const code = lines.join("\n");
  if (!lowlight.registered(language) || code.length > LARGEST) return lines.map((text) => [{ text }]);
  const rows: Token[][] = [[]];
  for (const { text, kind } of lowlight.highlight(language, code).children.flatMap((node) => tokensOf(node))) {
    const [first = "", ...rest] = text.split("\n");
    rows.at(-1)?.push({ text: first, kind });
    rows.push(...rest.map((part) => [{ text: part, kind }]));
  }
  return rows;
}
