// One file's bytes to an entry. This brings in the YAML parser and the validators, so readers load it only on a
// cache miss.

import { schemas } from "../rules/generated/compiled.js";
import type { AgentConfig, CardFile, Config, Formats } from "../rules/generated/formats.ts";
import { LIMITS } from "../rules/limits.ts";
import { parseListedHost } from "../rules/network.ts";
import { digest, fingerprint } from "../rules/plan/fingerprint.ts";
import { globFault, normalGlob } from "../rules/plan/glob-syntax.ts";
import { lacksOf } from "../rules/plan/lacks.ts";
import { messageOf, type Problem, Refusal, refuseAny } from "../rules/refusal.ts";
import type { Card } from "../rules/state/facts.ts";
import { oneLine, slug } from "../rules/text.ts";
import { toMs } from "../rules/time.ts";
import { type Entry, isRecord, type Located } from "./layout.ts";
import { schemaProblems } from "./schema-problems.ts";
import { lineOfField, readByHand } from "./yaml-by-hand.ts";
import { decode, parseYaml } from "./yaml-document.ts";

interface Content<Value = unknown> {
  value: Value;
  ambiguities?: Problem[];
}

/** `finish` completes a value that has passed its schema, and returns the problems that a schema cannot express. */
function byHand<Name extends keyof Formats>(
  name: Name,
  text: string,
  finish: (value: Formats[Name]) => Problem[] = () => [],
): Content<Formats[Name]> {
  const document = parseYaml(text, "failsafe");
  const { value, problems, ambiguities } = readByHand(document, text, schemas[name]);
  const invalid = schemaProblems(name, value);
  // A misspelt key is one problem, not also a missing one.
  const fresh = invalid.filter(
    ({ problem }) =>
      !problems.some(({ cure }) => cure === `Did you mean ${/(\w+) is (missing|empty)/.exec(problem)?.[1]}?`),
  );
  const found = invalid.length > 0 ? fresh : finish(value as Formats[Name]);
  const located = found.map(({ field = [], ...problem }) => ({ ...problem, line: lineOfField(document, text, field) }));
  refuseAny([...problems, ...located]);
  return { value: value as Formats[Name], ambiguities };
}

function normaliseGlobs<Key extends string>(value: Record<Key, string[]>, ...keys: Key[]): Problem[] {
  return keys.flatMap((key) => {
    value[key] = value[key].map(normalGlob);
    return value[key].flatMap((glob, index) => {
      const fault = globFault(glob);
      return fault ? [{ ...fault, field: [key, index] }] : [];
    });
  });
}

function finishCard(card: CardFile): Problem[] {
  card.title = oneLine(card.title, 1000);
  const problems = normaliseGlobs(card, "allow", "forbid");
  if (card.draft || !lacksOf(card).includes("verify")) return problems;
  const cure = 'Add a command that fails until the card is done. Or mark the card "draft: true".';
  return [...problems, { field: ["verify"], problem: "verify is missing.", cure }];
}

function agentProblems({ use, run }: AgentConfig, field: string[]): Problem[] {
  const lacksCommand = ["acp", "command", "plain"].includes(use) && !run;
  return lacksCommand
    ? [
        {
          field,
          problem: `${use === "acp" ? "An" : "A"} ${use} agent needs a command.`,
          cure: "Add: run: <the command>",
        },
      ]
    : [];
}

function hostProblems({ hosts = [] }: Config["sandbox"]): Problem[] {
  const cure = 'Write a name such as api.example.com, "*.example.com" for every name under one, or an IP address.';
  return hosts.flatMap((entry, index) =>
    parseListedHost(entry)
      ? []
      : { field: ["sandbox", "hosts", index], problem: `"${oneLine(entry, 60)}" is no host.`, cure },
  );
}

function finishConfig(config: Config): Problem[] {
  const problems = [...normaliseGlobs(config, "protect", "copy", "allow_secrets"), ...hostProblems(config.sandbox)];
  if (config.tests) problems.push(...normaliseGlobs(config as { tests: string[] }, "tests"));
  for (const [role, agent] of Object.entries(config.agents)) {
    const { fallback } = agent;
    problems.push(...agentProblems(agent, ["agents", role]));
    if (!fallback) continue;
    const field = ["agents", role, "fallback"];
    problems.push(...agentProblems(fallback, field));
    if (agent.use === "human")
      problems.push({
        field,
        problem: "A person has no fallback.",
        cure: "Remove it.",
      });
  }
  for (const [name, duration] of Object.entries(config.timeouts)) {
    if (toMs(duration) === 0)
      problems.push({
        field: ["timeouts", name],
        problem: `timeouts.${name} is zero.`,
        cure: "Give it a length, such as 15m.",
      });
  }
  return problems;
}

/** A page's front matter, and the text below it. The front matter keeps its place, so that line numbers hold. */
export function splitFrontMatter(text: string): { matter: string; body: string } {
  const match = /^---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/.exec(text);
  return { matter: match ? `\n${match[1]}` : "", body: text.slice(match?.[0].length ?? 0) };
}

function checkName({ kind, id }: Located): void {
  const bad = (problem: string, cure: string) => refuseAny([{ line: 1, problem, cure }]);
  if (kind === "stray")
    bad("forge reads only .yaml files that lie directly in this folder.", "Rename the file, or move it.");
  if (kind === "wave" && !/^0*[1-9]\d{0,5}$/.test(id))
    bad("A wave's file is named after its number.", "Rename it, for example to 3.yaml.");
  if (!["card", "decision", "feature", "design", "page"].includes(kind)) return;
  if (kind === "card" && /^wave-\d+$/.test(id)) bad(`"${id}" is the name of a wave.`, "Give the card another name.");
  if (!/^[a-z0-9][a-z0-9-]{0,79}$/.test(id))
    bad(
      `"${id}" cannot be an id: ids are lower-case letters, digits and dashes.`,
      `Rename it to ${slug(id) || "my-card"}, or delete it if it is a stray copy.`,
    );
}

function contentOf(path: string, { kind, id }: Located, bytes: Uint8Array): Content {
  checkName({ kind, id });
  if (kind === "page" || kind === "marker" || kind === "stray") return { value: undefined };
  const limit = isRecord(kind) ? LIMITS.recordBytes : LIMITS.handFileBytes;
  if (bytes.length > limit)
    throw new Refusal({
      line: 1,
      problem: `The file is larger than ${limit / 1024 / 1024} MiB.`,
      cure: "Move long text to a file of its own, and name that.",
    });
  const text = decode(bytes);
  if (isRecord(kind)) return { value: recordOf(kind, text) };
  if (kind === "config") return byHand(kind, text, finishConfig);
  if (kind === "card") {
    const { value: card, ambiguities } = byHand(kind, text, finishCard);
    return { value: { id, ...card, file: path, fingerprint: fingerprint(card) } satisfies Card, ambiguities };
  }
  if (kind !== "design") return byHand(kind, text);
  const { matter, body } = splitFrontMatter(text);
  return { value: { ...byHand("review", matter).value, code: digest(body.trim(), 8) } };
}

function recordOf(kind: keyof Formats, text: string): unknown {
  const cure = "forge wrote this file. Restore it from git, and commit that.";
  let value: unknown;
  try {
    value = parseYaml(text, "core").toJS({ maxAliasCount: LIMITS.yamlAliases });
  } catch (error) {
    throw error instanceof Refusal ? error : new Refusal({ line: 1, problem: messageOf(error), cure });
  }
  refuseAny(
    schemaProblems(kind, value).map(({ field, ...problem }) => ({
      ...problem,
      line: 1,
      ...(field?.join() !== "version" && { cure }),
    })),
  );
  return value;
}

export function parseEntry(path: string, located: Located, bytes: Uint8Array): Entry {
  const inFile = (problems: readonly Problem[]) => problems.map((problem) => ({ ...problem, file: path }));
  try {
    const { value, ambiguities = [] } = contentOf(path, located, bytes);
    return { ...located, value, ...(ambiguities.length > 0 && { ambiguities: inFile(ambiguities) }) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { ...located, problems: inFile(error.problems) };
  }
}

/** The line of a field in a file that parses. */
export function lineIn(bytes: Uint8Array, field: readonly (string | number)[]): number {
  const text = decode(bytes);
  return lineOfField(parseYaml(text, "failsafe"), text, field);
}
