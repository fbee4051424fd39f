import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Repo } from "../git/repo.ts";
import { untrackedFiles } from "../git/status.ts";
import { readText, writeWhole } from "../os/files.ts";
import type { Config } from "../rules/generated/formats.ts";
import { isDependency } from "../rules/plan/lock-files.ts";
import type { Span } from "../rules/secrets/disguises.ts";
import { finderOf, withoutSpans } from "../rules/secrets/disguises.ts";
import type { Secret } from "../rules/secrets/values.ts";
import { secretsOfFile, secretsOfVariable } from "../rules/secrets/values.ts";
import { parsed } from "../rules/text.ts";

// The one place that cleans what forge stores, commits, shows or sends, whoever wrote it.

export interface Secrets {
  /** Where the text holds a value of this machine's secret variables, or of the `copy` files. */
  findKnown(text: string): Span[];
  /** Where it holds something in the shape of a token or a key. */
  findPatterns(text: string): Span[];
  /** A text, or any JSON value, with the name of each secret in its place. */
  clean<Value>(value: Value): Value;
}

/** A larger file is data, and not settings. */
const LARGEST_SETTINGS_BYTES = 64 * 1024;

/** The fields of records that forge compares or looks up. They hold ids, and the plan's own words. */
const IDENTIFIERS = new Set(
  `card follows fingerprint change parent built_on work receipt receipts tree green_with culprits needs id to run adopts
  allow forbid verify files paths command commands args stamp failing at from started ended cause station outcome state mode kind
  answer role severity feature decision_id status verdict`.split(/\s+/),
);

async function copiedSecrets(repo: Repo, entries: readonly string[]): Promise<Secret[]> {
  const paths = await untrackedFiles(repo, entries);
  return paths.flatMap((path) => {
    const file = join(repo.root, path);
    const stats = isDependency(path) ? undefined : statSync(file);
    const text = stats?.isFile() && stats.size <= LARGEST_SETTINGS_BYTES ? readFileSync(file, "utf8") : "";
    return text.includes("\0") ? [] : secretsOfFile(path, text);
  });
}

async function load(repo: Repo, copy: readonly string[]): Promise<Secrets> {
  const [{ findPatterns }, copied] = await Promise.all([import("./patterns.ts"), copiedSecrets(repo, copy)]);
  const variables = Object.entries(process.env).flatMap(([name, value = ""]) => secretsOfVariable({ name, value }));
  const findKnown = finderOf([...variables, ...copied]);
  const find = (text: string) => [...findKnown(text), ...findPatterns(text)];

  function clean<Value>(value: Value): Value {
    if (typeof value === "string") return withoutSpans(value, find(value)) as Value;
    const texts: string[] = [];
    const json = JSON.stringify(value, (_, item) => {
      if (typeof item === "string") texts.push(item);
      return item;
    });
    // One look at all the texts together is enough for nearly every record.
    if (find(texts.join("\n")).length === 0) return value;
    return JSON.parse(json, (key, item) => {
      if (IDENTIFIERS.has(key)) return item;
      const cleanText = (inner: unknown) => (typeof inner === "string" ? clean(inner) : inner);
      // A list is cleaned as a whole, since only then is its key known.
      if (Array.isArray(item)) return item.map(cleanText);
      return /^\d+$/.test(key) ? item : cleanText(item);
    });
  }

  return { findKnown, findPatterns, clean };
}

const loaded = new Map<string, Promise<Secrets>>();

export function readSecrets(repo: Repo, { copy }: Pick<Config, "copy">): Promise<Secrets> {
  const key = JSON.stringify([repo.root, copy]);
  const secrets = loaded.get(key) ?? load(repo, copy);
  loaded.set(key, secrets);
  return secrets;
}

/** Cleans a log in place. A line of JSON stays one. */
export function cleanLog(secrets: Secrets, file: string): void {
  const text = readText(file) ?? "";
  if (secrets.clean(text) === text) return;
  const cleanLine = (line: string) =>
    line.replace(/"(?:[^"\\]|\\.)*"/g, (literal) => JSON.stringify(secrets.clean(parsed<string>(literal) ?? "")));
  const isJson = text.startsWith("{");
  writeWhole(file, isJson ? text.split("\n").map(cleanLine).join("\n") : secrets.clean(text));
}
