// Reads a file that a person typed. The schema, not YAML's guess, says what each value is: `007`, `no` and
// `- Returns: 404` are text wherever text is expected.

import type { SchemaObject } from "ajv";
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type Node, type YAMLMap } from "yaml";
import { LIMITS } from "../rules/limits.ts";
import { suggest } from "../rules/nearest.ts";
import { type Problem, Refusal } from "../rules/refusal.ts";
import { oneLine } from "../rules/text.ts";
import { lineAt, QUOTE_IT } from "./yaml-document.ts";
import { markedText, markLineEnds, readItems, type Typed } from "./yaml-items.ts";

const BOOLEANS: Record<string, boolean> = { true: true, yes: true, on: true, false: false, no: false, off: false };
const MOST_PROBLEMS = 50;

function typed(text: string, schema: SchemaObject): unknown {
  const word = text.trim();
  if (schema.type === "boolean") return BOOLEANS[word.toLowerCase()] ?? word;
  const numeric = schema.type === "integer" || schema.type === "number" || typeof schema.const === "number";
  if (numeric) return /^[+-]?(\d+\.?\d*|\.\d+)$/.test(word) ? Number(word) : word;
  return schema.enum ? word.toLowerCase() : word;
}

/** `ambiguities` are about values that can be read in two ways. Unlike `problems`, they leave `value` whole. */
export function readByHand(
  document: Document.Parsed,
  text: string,
  root: SchemaObject,
): { value: unknown; problems: Problem[]; ambiguities: Problem[] } {
  const problems: Problem[] = [];
  const ambiguities: Problem[] = [];
  let aliases = 0;
  const lineOf = (node: unknown) => lineAt(text, (isNode(node) && node.range?.[0]) || 0);
  const complain = (node: unknown, problem: string, cure: string): undefined => {
    problems.push({ line: lineOf(node), problem, cure });
    if (problems.length >= MOST_PROBLEMS) throw new Refusal(problems);
  };
  const source = (node: Node) => text.slice(node.range?.[0], node.range?.[1]).trim();
  const isBlank = (node: unknown, nulls: RegExp) =>
    !node || (isScalar(node) && node.type === "PLAIN" && nulls.test(String(node.value ?? "")));

  const resolved = (node: unknown) => (isAlias(node) ? node.resolve(document) : node);
  const membersOf = (node: unknown) =>
    (isSeq(node) ? node.items : [node]).filter((item) => !isBlank(item, /^$/) || (isNode(item) && item.comment));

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

  /** Several items that were typed as one value would otherwise become one path or command, which checks nothing. */
  function readKey(key: string, node: unknown, schema: SchemaObject): unknown {
    const value = read(node, schema);
    if (typeof value === "string") return itemsOf(key, node, value, "alone").join(" ");
    if (!Array.isArray(value)) return value;
    const target = resolved(node);
    const listed = isSeq(target) && target.flow ? "bracketed" : "dashed";
    const place = isSeq(target) ? listed : "alone";
    const nodes = membersOf(target);
    return value.flatMap((item, index) =>
      typeof item === "string" ? itemsOf(key, nodes[index], item, place) : [item],
    );
  }

  function itemsOf(key: string, node: unknown, value: string, place: Typed["place"]): string[] {
    const target = resolved(node);
    if (!isNode(target)) return [value];
    const marked = isScalar(target) ? markedText(target) : markLineEnds(source(target)).replace(/\s*\n\s*/g, " ");
    const isQuoted = isScalar(target) && (target.type === "QUOTE_SINGLE" || target.type === "QUOTE_DOUBLE");
    const { items, ambiguity } = readItems(key, { text: value, marked, isQuoted, place });
    if (ambiguity && ambiguities.length < MOST_PROBLEMS) ambiguities.push({ line: lineOf(node), ...ambiguity });
    return items;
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
    if (schema.items) return membersOf(node).map((item) => read(item, schema.items));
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

  return { value: isBlank(document.contents, /^$/) ? {} : read(document.contents, root), problems, ambiguities };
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
