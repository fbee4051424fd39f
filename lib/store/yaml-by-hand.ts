// Reads a file that a person typed. The schema, not YAML's guess, says what each value is: `007`, `no` and
// `- Returns: 404` are text wherever text is expected.

import type { SchemaObject } from "ajv";
import type { Scalar } from "yaml";
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type Node, type YAMLMap } from "yaml";
import { LIMITS } from "../rules/limits.ts";
import { suggest } from "../rules/nearest.ts";
import { type Problem, Refusal } from "../rules/refusal.ts";
import { oneLine } from "../rules/text.ts";
import { lineAt, QUOTE_IT } from "./yaml-document.ts";

const BOOLEANS: Record<string, boolean> = { true: true, yes: true, on: true, false: false, no: false, off: false };
const MOST_PROBLEMS = 50;

function typed(text: string, schema: SchemaObject): unknown {
  const word = text.trim();
  if (schema.type === "boolean") return BOOLEANS[word.toLowerCase()] ?? word;
  const numeric = schema.type === "integer" || schema.type === "number" || typeof schema.const === "number";
  if (numeric) return /^[+-]?(\d+\.?\d*|\.\d+)$/.test(word) ? Number(word) : word;
  return schema.enum ? word.toLowerCase() : word;
}

const COMMAND_KEYS = ["verify", "test", "smoke", "setup", "run", "notify"];
/** Lists whose items hold no line break, with what else may stand between two items that were typed as one value. */
const SEPARATORS: Record<string, RegExp> = {
  ...Object.fromEntries(
    ["allow", "forbid", "protect", "copy", "tests", "allow_secrets", "read", "write", "deny"].map((key) => [key, /\n/]),
  ),
  ...Object.fromEntries(["publish", "needs", "env", "hosts"].map((key) => [key, /(?:\s|,(?![^{]*\}))+/])),
};
/** Formatters wrap a long value at about 80 columns. */
const WRAPPED_FROM = 70;

/** The lines of a value that YAML joins with spaces, grouped again where a break only continues the line before. */
function joinedLines({ type, range }: Scalar, text: string): string[] {
  if (!range || (type !== "PLAIN" && type !== "BLOCK_FOLDED")) return [];
  const lineStart = text.lastIndexOf("\n", range[0] - 1) + 1;
  const typed = text.slice(lineStart, range[1]).trimEnd().split("\n");
  const values = [text.slice(range[0], range[1]).split("\n", 1)[0] ?? "", ...typed.slice(1)].map((line) => line.trim());
  const first = type === "PLAIN" ? 0 : 1;
  const program = values[first]?.split(" ")[0];
  const joined: string[] = [];
  for (let at = first; at < values.length; at++) {
    const [line = "", before = ""] = [values[at], values[at - 1]];
    const [word = ""] = line.split(" ");
    const isWrapped = (typed[at - 1]?.length ?? 0) + word.length >= WRAPPED_FROM && word !== program;
    const continues = at > first && (isWrapped || /(&&|\|\||[|;\\])$/.test(before) || /^(-|&&|\|)/.test(line));
    joined.push(continues ? `${joined.pop()} ${line}` : line);
  }
  return joined.filter(Boolean);
}

export function readByHand(
  document: Document.Parsed,
  text: string,
  root: SchemaObject,
): { value: unknown; problems: Problem[] } {
  const problems: Problem[] = [];
  let aliases = 0;
  const complain = (node: unknown, problem: string, cure: string): undefined => {
    problems.push({ line: lineAt(text, (isNode(node) && node.range?.[0]) || 0), problem, cure });
    if (problems.length >= MOST_PROBLEMS) throw new Refusal(problems);
  };
  const source = (node: Node) => text.slice(node.range?.[0], node.range?.[1]).trim();
  const isBlank = (node: unknown, nulls: RegExp) =>
    !node || (isScalar(node) && node.type === "PLAIN" && nulls.test(String(node.value ?? "")));

  function readMap(node: YAMLMap, schema: SchemaObject) {
    const known = Object.keys(schema.properties ?? {});
    const entries = new Map<string, unknown>();
    for (const pair of node.items) {
      const key = isScalar(pair.key) ? String(pair.key.value) : "";
      const child = known.includes(key) ? schema.properties[key] : schema.additionalProperties;
      if (entries.has(key))
        complain(pair.key, `The key "${oneLine(key, 60)}" appears twice.`, "Keep one, or join their values.");
      else if (!child)
        complain(
          pair.key,
          `Unknown key "${oneLine(key, 60)}".`,
          suggest(key, known, `The keys here are: ${known.join(", ")}.`),
        );
      const blank = isBlank(
        pair.value,
        child?.type === "string" && (key === "title" || known.length === 0) ? /^$/ : /^(|~|null)$/i,
      );
      entries.set(key, child && !blank ? readKey(key, pair.value, child) : undefined);
    }
    return Object.fromEntries([...entries].filter(([, value]) => value !== undefined));
  }

  /** Several items that were typed as one value would otherwise become one path or branch that matches nothing. */
  function readKey(key: string, node: unknown, schema: SchemaObject): unknown {
    const scalars = (isSeq(node) ? node.items : [node]).filter(isScalar);
    const joined = scalars.find((scalar) => joinedLines(scalar, text).length > 1);
    if (joined && COMMAND_KEYS.includes(key)) {
      const cure = schema.items ? 'Start each command with "- ", on a line of its own.' : "Join them with &&.";
      complain(
        joined,
        `YAML joins the lines of ${key} into one command.`,
        `${cure} If it is one command, write it on one line.`,
      );
    }
    const value = read(node, schema);
    const separator = schema.items && Object.hasOwn(SEPARATORS, key) ? SEPARATORS[key] : undefined;
    if (!separator || !Array.isArray(value)) return value;
    const items =
      joined && scalars.length === value.length
        ? scalars.flatMap((scalar, index) =>
            joinedLines(scalar, text).length > 1 ? joinedLines(scalar, text) : value[index],
          )
        : value;
    return items.flatMap((item) =>
      typeof item === "string" && item !== ""
        ? item
            .split(separator)
            .map((part) => part.trim())
            .filter(Boolean)
        : [item],
    );
  }

  function read(node: unknown, schema: SchemaObject): unknown {
    if (!isNode(node)) return undefined;
    if (isAlias(node)) {
      if (++aliases > LIMITS.yamlAliases) {
        throw new Refusal({
          line: lineAt(text, node.range?.[0] ?? 0),
          problem: `It uses more than ${LIMITS.yamlAliases} aliases.`,
          cure: "Write the values out.",
        });
      }
      const target = node.resolve(document);
      if (target) return read(target, schema);
      complain(
        node,
        `*${node.source} starts with *, which YAML reads as an alias.`,
        `Put it in quotes: "*${node.source}"`,
      );
      return read(document.createNode("*"), schema);
    }
    if (node.tag && !node.tag.startsWith("tag:yaml.org"))
      complain(node, "The value starts with !, which YAML reads as a tag.", QUOTE_IT);
    if (schema.items)
      return (isSeq(node) ? node.items : [node])
        .filter((item) => !isBlank(item, /^$/) || (isNode(item) && item.comment))
        .map((item) => read(item, schema.items));
    if (schema.type === "object") return isMap(node) ? readMap(node, schema) : source(node);
    if (isScalar(node)) {
      if (
        schema.type === "string" &&
        node.type === "PLAIN" &&
        /^ ?#[^\s#]/.test(text.slice(node.range?.[1], (node.range?.[1] ?? 0) + 3))
      ) {
        complain(
          node,
          "YAML drops everything from the # on as a comment.",
          "Put the value in quotes. If it is a comment, put a space after the #.",
        );
      }
      return typed(String(node.value ?? ""), schema);
    }
    const sentence = node.flow || (isMap(node) && node.items.length === 1 && isScalar(node.items[0]?.value));
    if (schema.type !== "string" || !sentence) return [];
    return source(node).replace(/\s*\n\s*/g, " ");
  }

  return { value: isBlank(document.contents, /^$/) ? {} : read(document.contents, root), problems };
}

/** The line of a field, or of the nearest thing around it that exists. */
export function lineOfField(document: Document.Parsed, text: string, field: readonly (string | number)[]): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range[0] ?? 0;
  for (const step of field) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const at = pair?.key ?? node;
    if (isNode(at)) offset = at.range?.[0] ?? offset;
  }
  return lineAt(text, offset);
}
