// ajv's errors in a person's words.
import type { ErrorObject, SchemaObject } from "ajv";
import { schemas, validators } from "../rules/generated/compiled.js";
import type { Formats } from "../rules/generated/formats.ts";
import { suggest } from "../rules/nearest.ts";
import type { Problem } from "../rules/refusal.ts";
import { listed, oneLine } from "../rules/text.ts";

const TYPES: Record<string, string> = {
  integer: "a whole number",
  number: "a number such as 12.5",
  boolean: "true or false",
  string: "text",
  object: "keys with values",
  array: "a list",
};

const IN_FEWER_PATHS = "Name folders or globs, such as src/api or src/**/*.ts, in place of single files.";
const IN_SMALLER_CARDS = "Join those that belong together, or split the card.";

/** How to shorten a list, by its key. */
const SHORTER_LIST: Record<string, string> = {
  allow: IN_FEWER_PATHS,
  forbid: IN_FEWER_PATHS,
  copy: IN_FEWER_PATHS,
  tests: IN_FEWER_PATHS,
  protect: IN_FEWER_PATHS,
  allow_secrets: IN_FEWER_PATHS,
  read: "Name the folders that hold them.",
  write: "Name the folders that hold them.",
  hosts: 'Write "*.example.com" for every name under one.',
  publish: 'Write a pattern such as "release/*" for branches that are named alike.',
  needs: "Name only what it builds on directly. What those need comes with them.",
  acceptance: IN_SMALLER_CARDS,
  must_not_break: IN_SMALLER_CARDS,
  verify: "Put the commands in a script, and name that.",
  args: "Put the arguments in a script, and name that under run.",
  goals: "Join those that belong together, or split the wave.",
};

/** One error, with what a sentence about it needs. */
interface Fault {
  field: string[];
  /** The field as a person would name it, such as `sandbox.ports[2]`. */
  label: string;
  value: unknown;
  /** The start of the value, for quoting. */
  shown: string;
  params: ErrorObject["params"];
  /** The part of the schema that describes the field. */
  schema: SchemaObject;
  /** For a card, the other way to deal with what it lacks. */
  orDraft: string;
}

type Sentences = Pick<Problem, "problem" | "cure">;

const figure = (amount: unknown) => Number(amount).toLocaleString("en-US");
const lengthOf = (value: unknown) => figure((value as string | unknown[]).length);
const keysOf = (value: unknown) => Object.keys(value ?? {});

function cureForPattern(pattern: string): string {
  if (pattern.includes("smh")) return "Write a number and s, m or h, such as 90m.";
  return pattern.includes("{40}") ? "Write a full git object id." : "Use lower-case letters, digits and dashes.";
}

function rangeOf({ minimum, maximum, exclusiveMinimum }: SchemaObject): string {
  if (exclusiveMinimum !== undefined) return `above ${exclusiveMinimum}`;
  if (maximum === undefined) return `of ${minimum} or more`;
  return minimum === undefined ? `of ${maximum} or less` : `from ${minimum} to ${maximum}`;
}

const outOfRange =
  (bound: string) =>
  ({ label, shown, params, schema }: Fault): Sentences => ({
    problem: `${label} is ${shown}, and ${bound} ${params.limit}.`,
    cure: `Write a ${schema.type === "integer" ? "whole " : ""}number ${rangeOf(schema)}. ${schema.description ?? ""}`,
  });

function missingKey({ field, params: { missingProperty: key }, schema, orDraft }: Fault): Sentences {
  const path = [...field, key].join(".");
  if (path === "version") return { problem: "version is missing.", cure: "Add the line: version: 1" };
  const about = schema.properties?.[key]?.description ?? "";
  return { problem: `${path} is missing.`, cure: `Add it. ${about}${key === "title" ? "" : orDraft}` };
}

/** By ajv's keyword. A test fails if a schema uses one that is not here. */
export const SENTENCES: Record<string, (fault: Fault) => Sentences> = {
  required: missingKey,
  // A list that was left out has been filled in as an empty one.
  minItems: ({ label, schema, orDraft }) => ({
    problem: `${label} is missing.`,
    cure: `Add it. ${schema.description ?? ""}${orDraft}`,
  }),
  maxItems: ({ field, label, value, params }) => ({
    problem: `${label} has ${lengthOf(value)} entries, and the limit is ${figure(params.limit)}.`,
    cure: SHORTER_LIST[field.at(-1) ?? ""] ?? "Keep only those that are needed.",
  }),
  minLength: ({ label, schema, orDraft }) => ({
    problem: `${label} is empty.`,
    cure: `Fill it in. ${schema.description ?? ""}${orDraft}`,
  }),
  maxLength: ({ label, value, params, schema }) => ({
    problem: `${label} has ${lengthOf(value)} characters, and the limit is ${figure(params.limit)}.`,
    cure: `Use a shorter ${schema.pattern ? "name" : "text"}. ${schema.description ?? ""}`,
  }),
  minimum: outOfRange("the least is"),
  exclusiveMinimum: outOfRange("has to be more than"),
  maximum: outOfRange("the limit is"),
  minProperties: ({ label, value, params, schema }) => ({
    problem: `${label} has ${keysOf(value).length} keys, and needs ${params.limit}.`,
    cure: `Add one of: ${keysOf(schema.properties).join(", ")}.`,
  }),
  maxProperties: ({ label, value, params }) => ({
    problem: `${label} has ${keysOf(value).length} keys, and the limit is ${params.limit}.`,
    cure: `Keep only ${params.limit} of: ${listed(keysOf(value))}.`,
  }),
  additionalProperties: ({ label, params: { additionalProperty: key }, schema }) => ({
    problem: `${label} has the unknown key "${oneLine(key, 60)}".`,
    cure: suggest(key, keysOf(schema.properties), `The keys here are: ${keysOf(schema.properties).join(", ")}.`),
  }),
  type: ({ label, shown, params }) => ({
    problem: `${label} is ${shown}.`,
    cure: `Write ${TYPES[[params.type].flat()[0]] ?? params.type}.`,
  }),
  anyOf: ({ label, shown, schema }) => ({
    problem: `${label} is ${shown}, which is none of the forms that it can have.`,
    cure: `Write ${schema.anyOf.map(({ type }: SchemaObject) => TYPES[type] ?? type).join(", or ")}.`,
  }),
  enum: ({ label, shown, value, params }) => ({
    problem: `${label} is ${shown}.`,
    cure: `${suggest(String(value), params.allowedValues.filter(Boolean), "")} Use one of: ${params.allowedValues.join(", ")}.`,
  }),
  const: ({ label, shown, params }) => ({
    problem: `${label} is ${shown}, and this forge reads ${params.allowedValue}.`,
    cure: "If a newer forge wrote the file, upgrade forge-harness.",
  }),
  pattern: ({ label, shown, params }) => ({ problem: `${label} is ${shown}.`, cure: cureForPattern(params.pattern) }),
};

/** Where a field has several forms, its keys are those of the first. */
function childOf(schema: SchemaObject, key: string): SchemaObject {
  const form: SchemaObject = schema.anyOf?.[0] ?? schema;
  return form.properties?.[key] ?? form.items ?? (form.additionalProperties || {});
}

function explain(name: keyof Formats, data: unknown, { instancePath, keyword, params }: ErrorObject): Problem {
  const sentencesFor = SENTENCES[keyword];
  if (!sentencesFor) throw new Error(`The schema keyword ${keyword} has no sentence.`);
  const field = instancePath.split("/").slice(1);
  const label =
    field.length > 0 ? field.join(".").replace(/\.(\d+)(?=\.|$)/g, (_, index) => `[${Number(index) + 1}]`) : "The file";
  const value = field.reduce((parent, key) => (parent as Record<string, unknown> | undefined)?.[key], data);
  const shown = oneLine(JSON.stringify(value) ?? "", 60);
  const schema = field.reduce(childOf, schemas[name]);
  const orDraft = name === "card" ? ' Or mark the card "draft: true".' : "";
  const { problem, cure } = sentencesFor({ field, label, value, shown, params, schema, orDraft });
  return { field, problem, cure: cure.trim() };
}

/** `if` repeats the errors of its `then`, and `anyOf` stands for those of its forms. */
const isRepeated = ({ keyword, schemaPath }: ErrorObject) => keyword === "if" || /\/anyOf\/\d/.test(schemaPath);

/** Also fills in the schema's defaults. */
export function schemaProblems(name: keyof Formats, data: unknown): Problem[] {
  const validate = validators[name];
  if (validate(data)) return [];
  const problems = (validate.errors ?? [])
    .filter((error) => !isRepeated(error))
    .slice(0, 50)
    .map((error) => explain(name, data, error));
  return problems.filter(({ problem }, index) => problems.findIndex((other) => other.problem === problem) === index);
}
