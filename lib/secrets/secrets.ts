import type { Repo } from "../git/repo.ts";
import { readText, writeWhole } from "../os/files.ts";
import type { Config } from "../rules/generated/formats.ts";
import type { Span } from "../rules/secrets/disguises.ts";
import { finderOf, withoutSpans } from "../rules/secrets/disguises.ts";
import { parsed } from "../rules/text.ts";
import type { Granted } from "./granted.ts";
import type { Shape } from "./patterns.ts";

// The one place that cleans what forge stores, commits, shows or sends, whoever wrote it.

export interface Secrets extends Pick<Granted, "variables" | "settings"> {
  /** Takes in the logins that agents have been given since it was last called. */
  learnLogins(): void;
  /** Where the text holds one of this machine's secret values. */
  findKnown(text: string): Span[];
  /** Where it holds something in the shape of a token or a key. */
  findPatterns(text: string): Shape[];
  /** A text, or any JSON value, with the name of each secret in its place. */
  clean<Value>(value: Value): Value;
}

/** The fields of records that forge compares or looks up. They hold ids, and the plan's own words. */
const IDENTIFIERS = new Set(
  `card follows fingerprint change parent built_on work receipt receipts tree green_with culprits needs id to run adopts
  allow forbid verify files paths command commands args stamp failing at from started ended cause station outcome state mode kind
  answer role severity feature decision_id status verdict`.split(/\s+/),
);

async function load(repo: Repo, config: Config): Promise<Secrets> {
  const [shapes, { readGranted, readGrantedLogins }] = await Promise.all([
    import("./patterns.ts"),
    import("./granted.ts"),
  ]);
  const { variables, settings, values, published } = await readGranted(repo, config);
  const known = new Map(values.map((secret) => [secret.value, secret]));
  let finder = finderOf([...known.values()]);

  function learnLogins(): void {
    const fresh = readGrantedLogins(repo).filter(({ value }) => !known.has(value));
    for (const secret of fresh) known.set(secret.value, secret);
    if (fresh.length > 0) finder = finderOf([...known.values()]);
  }

  const findKnown = (text: string) => finder(text);
  const findPatterns = (text: string) =>
    shapes.findPatterns(text).filter(({ start, end }) => !published.includes(text.slice(start, end)));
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

  return { variables, settings, learnLogins, findKnown, findPatterns, clean };
}

const loaded = new Map<string, Promise<Secrets>>();

export async function readSecrets(repo: Repo, config: Config): Promise<Secrets> {
  const key = JSON.stringify([repo.root, config.copy, config.sandbox, config.agents]);
  const loading = loaded.get(key) ?? load(repo, config);
  loaded.set(key, loading);
  const secrets = await loading;
  secrets.learnLogins();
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
