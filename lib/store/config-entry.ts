// Adding one entry to another program's YAML or JSON config, and taking it out. Every other byte stays as it is.

import { isDeepStrictEqual } from "node:util";
import { isMap, isNode, isScalar, isSeq, type Node, parseDocument, type YAMLMap, type YAMLSeq } from "yaml";
import type { Setting } from "../ecosystems/ecosystem.ts";
import { peek } from "../os/files.ts";

type Collection = YAMLMap | YAMLSeq;

/** Where formatters usually wrap. The config is itself a file that they check. */
const WIDTHS = [80, 100, 120];

const isJson = (text: string) => /^\s*(\/[/*]|\{)/.test(text);

/** JSON is YAML, once its comments and tabs are blanks. Every position stays the same. */
function asYaml(text: string): string {
  if (!isJson(text)) return text;
  const blanked = (found: string) => (found.startsWith('"') ? found : found.replace(/[^\n]/g, " "));
  return text.replace(/"(?:\\.|[^"\\])*"|\/\/.*|\/\*[\s\S]*?\*\/|[\t\ufeff]/g, blanked);
}

/** Nothing, if the text cannot be read. */
function settingsIn(text: string): object | undefined {
  const document = parseDocument(asYaml(text));
  const settings = document.errors.length > 0 ? undefined : peek(() => document.toJS() ?? {});
  return typeof settings === "object" ? settings : undefined;
}

const valueAt = (settings: unknown, key: readonly string[]): unknown =>
  key.reduce((value, name) => (value as Record<string, unknown> | undefined)?.[name], settings);

/** The root, and then the value of each part of the key, as far as the text has them. */
function nodesAlong(text: string, key: readonly string[]): Node[] {
  const document = parseDocument(asYaml(text));
  const values = key.map((_, index) => document.getIn(key.slice(0, index + 1), true));
  return [document.contents, ...values].filter(isNode);
}

const startOf = (node: unknown): number => (isNode(node) ? (node.range?.[0] ?? 0) : 0);
const endOf = (node: unknown): number => (isNode(node) ? (node.range?.[1] ?? 0) : 0);
const lineStart = (text: string, at: number) => text.slice(0, at).lastIndexOf("\n") + 1;
const nextLine = (text: string, at: number) => text.indexOf("\n", at) + 1 || text.length;
const indentAt = (text: string, at: number) => /^[ \t]*/.exec(text.slice(lineStart(text, at)))?.[0] ?? "";
const spliced = (text: string, from: number, to: number, by = "") => text.slice(0, from) + by + text.slice(to);

function withLines(text: string, at: number, lines: string): string {
  const isAtLineStart = at === lineStart(text, at);
  return spliced(text, at, at, isAtLineStart ? `${lines}\n` : `\n${lines}`);
}

/** Where each item begins and ends. An item of a map is its key and its value. */
const spansOf = (collection: Collection): [number, number][] =>
  isMap(collection)
    ? collection.items.map(({ key, value }) => [startOf(key), endOf(value)])
    : collection.items.map((item) => [startOf(item), endOf(item)]);

/** The new item comes first, because there it parts no other item from its comment or its comma. */
function withItemInBrackets(text: string, collection: Collection, item: string): string {
  const inside = startOf(collection) + 1;
  const [first] = spansOf(collection)[0] ?? [];
  if (first === undefined) return spliced(text, inside, inside, isMap(collection) ? ` ${item} ` : item);
  if (lineStart(text, first) < inside) return spliced(text, first, first, `${item}, `);
  return spliced(text, inside, inside, `\n${indentAt(text, first)}${item},`);
}

function asJson([name, ...rest]: readonly string[], entry: string): string {
  return `"${name}": ${rest.length > 0 ? `{ ${asJson(rest, entry)} }` : `["${entry}"]`}`;
}

function asBlock({ key, form, entry }: Setting): string {
  const values = { list: `\n  - ${entry}`, lines: ` |\n  ${entry}`, pattern: ` ${entry}` };
  return `${key.join(".")}:${values[form]}`;
}

/** Flags such as `(?x)` have to stay at the start of a pattern. An alternative after them leaves the rest its meaning. */
const BEFORE_PATTERN = /^(["']|[|>].*\n\s*)?(\(\?[a-z]+\))?/;

function inserted(text: string, setting: Setting): string | undefined {
  const { key, form, entry } = setting;
  const nodes = nodesAlong(text, key);
  const node = nodes.at(-1);
  if (nodes.length <= key.length) {
    if (isMap(node) && node.flow) return withItemInBrackets(text, node, asJson(key.slice(nodes.length - 1), entry));
    return withLines(text, text.length, asBlock(setting));
  }
  if (isSeq(node) && node.flow) return withItemInBrackets(text, node, `"${entry}"`);
  if (isSeq(node)) {
    const afterLast = nextLine(text, endOf(node.items.at(-1)) - 1);
    return withLines(text, afterLast, `${indentAt(text, startOf(node))}- ${entry}`);
  }
  if (!isScalar(node) || typeof node.value !== "string") return undefined;
  if (form === "pattern") {
    const at = startOf(node) + (BEFORE_PATTERN.exec(text.slice(startOf(node)))?.[0].length ?? 0);
    return spliced(text, at, at, `${entry}|`);
  }
  if (form !== "lines" || node.type !== "BLOCK_LITERAL") return undefined;
  const firstLine = nextLine(text, startOf(node));
  return withLines(text, firstLine, indentAt(text, firstLine) + entry);
}

/** The settings without one key. What that leaves empty goes too. */
function apartFrom(settings: unknown, [name, ...rest]: readonly string[]): object | undefined {
  if (name === undefined) return undefined;
  const entries = Object.entries(settings ?? {})
    .map(([key, value]) => [key, key === name ? apartFrom(value, rest) : value])
    .filter(([, value]) => value !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** An anchor, for one, can carry a change to a second place. */
function differsOnlyAt(key: readonly string[], before: string, after: string): boolean {
  const [old, now] = [settingsIn(before), settingsIn(after)];
  return old !== undefined && now !== undefined && isDeepStrictEqual(apartFrom(old, key), apartFrom(now, key));
}

function overfillsALine(before: string, after: string): boolean {
  const over = (text: string, width: number) =>
    text.split(/\r?\n/).filter((line) => line.replaceAll("\t", "  ").length > width).length;
  return WIDTHS.some((width) => over(after, width) > over(before, width));
}

/** In any spelling, so that a person's own entry counts. */
export const NAMES_FORGE = /\.\]?forge\b/;

export const hasEntry = (text: string, { key }: Setting): boolean =>
  NAMES_FORGE.test(String(valueAt(settingsIn(text), key) ?? ""));

/** Nothing, if the entry cannot be added safely. */
export function withEntry(text: string, setting: Setting): string | undefined {
  if (hasEntry(text, setting)) return text;
  const hasKey = valueAt(settingsIn(text), setting.key) !== undefined;
  if (!hasKey && setting.unsafeIf?.test(text.replace(/^\ufeff/, ""))) return undefined;
  const after = inserted(text, setting);
  if (after === undefined || overfillsALine(text, after)) return undefined;
  return hasEntry(after, setting) && differsOnlyAt(setting.key, text, after) ? after : undefined;
}

function withoutItem(text: string, collection: Collection, index: number): string {
  const spans = spansOf(collection);
  const [start, end] = spans[index] ?? [0, 0];
  if (!collection.flow) return spliced(text, lineStart(text, start), nextLine(text, end - 1));
  if (spans.length === 1) return spliced(text, startOf(collection) + 1, endOf(collection) - 1);
  const comma = /^\s*, ?/.exec(text.slice(end))?.[0];
  if (comma === undefined) return spliced(text, spans[index - 1]?.[1] ?? start, end);
  const beginsLine = text.slice(lineStart(text, start), start).trim() === "";
  return spliced(text, beginsLine ? lineStart(text, start) - 1 : start, end + comma.length);
}

/** Takes out the key, and each key above it that holds nothing else. */
function withoutKey(text: string, key: readonly string[]): string {
  const parent = nodesAlong(text, key).at(-2);
  if (!isMap(parent)) return text;
  if (parent.items.length === 1 && key.length > 1) return withoutKey(text, key.slice(0, -1));
  const index = parent.items.findIndex((pair) => String(pair.key) === key.at(-1));
  return withoutItem(text, parent, index);
}

function removed(text: string, { key, form, entry }: Setting): string {
  const value = valueAt(settingsIn(text), key);
  if (String(value).trim() === entry) return withoutKey(text, key);
  const node = nodesAlong(text, key).at(-1);
  if (isSeq(node) && Array.isArray(value) && value.includes(entry))
    return withoutItem(text, node, value.indexOf(entry));
  if (typeof value !== "string") return text;
  const source = text.slice(startOf(node), endOf(node));
  const lines = source.split("\n").filter((line) => line.trim() !== entry);
  const rest = form === "pattern" ? source.replace(`${entry}|`, "") : lines.join("\n");
  return spliced(text, startOf(node), endOf(node), rest);
}

export function withoutEntry(text: string, setting: Setting): string {
  const after = removed(text, setting);
  return differsOnlyAt(setting.key, text, after) ? after : text;
}
