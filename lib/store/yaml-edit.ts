// Changing one field of a file that a person wrote, and not one byte besides.
import { statSync } from "node:fs";
import { isMap, isNode, isScalar, parseDocument, stringify } from "yaml";
import { readText, unlessMissing, writeWhole } from "../os/files.ts";
import type { Fields } from "../rules/effects.ts";
import { splitFrontMatter } from "./parse.ts";
import { decode } from "./yaml-document.ts";

type Value = string | number | boolean | readonly string[];

const inline = (value: Value) =>
  typeof value === "string" && value.includes("\n")
    ? JSON.stringify(value)
    : stringify(value, { lineWidth: 0, collectionStyle: "flow", flowCollectionPadding: false }).trimEnd();

/** Sets a top-level key, or removes it for `undefined`. */
export function withField(text: string, key: string, value: Value | undefined): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const document = parseDocument(text, { schema: "failsafe", uniqueKeys: false });
  const map = document.contents;
  if (isMap(map) && map.flow) {
    if (value === undefined) map.delete(key);
    else document.set(key, typeof value === "object" ? document.createNode(value) : String(value));
    return document.toString({ lineWidth: 0 }).replaceAll("\n", newline);
  }
  const pairs = isMap(map) ? map.items : [];
  const pair = pairs.find((item) => isScalar(item.key) && item.key.value === key);
  const line = value === undefined ? "" : `${inline(key)}: ${inline(value)}`;
  if (pair && isNode(pair.key)) {
    const start = pair.key.range[0];
    const end = start + text.slice(start, pair.value?.range[1] ?? pair.key.range[1] + 1).trimEnd().length;
    return text.slice(0, start) + line + (line ? text.slice(end) : text.slice(end).replace(/^.*\r?\n?/, ""));
  }
  if (!line) return text;
  // Between two keys, so that a missing final newline or a closing `...` stays as it is.
  const before = (pairs[1] ?? pairs[0])?.key;
  if (!isNode(before)) return `${text}${text === "" || text.endsWith("\n") ? "" : newline}${line}${newline}`;
  const head = text.slice(0, before.range[0]);
  const indent = / *$/.exec(head)?.[0] ?? "";
  // A comment stays with the key below it.
  const at = pairs[1] ? head.replace(/(?<=\n)([ \t]*(#.*)?\r?\n)* *$/, "").length : head.length - indent.length;
  return `${text.slice(0, at)}${indent}${line}${newline}${text.slice(at)}`;
}

const withFields = (text: string, fields: Fields) =>
  Object.entries(fields).reduce((edited, [key, value]) => withField(edited, key, value), text);

/** A page's keys are in its front matter. */
function pageWithFields(page: string, fields: Fields): string {
  const { matter, body } = splitFrontMatter(decode(Buffer.from(page)));
  const keys = matter.replace(/^\s*#.*\n/gm, "").trimStart();
  return `---\n${withFields(keys, fields)}---\n${body}`;
}

export function setFields(file: string, fields: Fields): void {
  const before = readText(file) ?? "";
  const text = file.endsWith(".md") ? pageWithFields(before, fields) : withFields(before, fields);
  writeWhole(file, text, { mode: unlessMissing(() => statSync(file).mode) });
}
