// ajv's errors in a person's words.
import type { ErrorObject } from "ajv";
import { schemas, validators } from "../rules/generated/compiled.js";
import type { Formats } from "../rules/generated/formats.ts";
import { suggest } from "../rules/nearest.ts";
import type { Problem } from "../rules/refusal.ts";
import { oneLine } from "../rules/text.ts";

const TYPES: Record<string, string> = {
  integer: "a whole number",
  number: "a number such as 12.5",
  boolean: "true or false",
  string: "text",
  object: "keys with values",
  array: "a list",
};

function cureForPattern(pattern: string): string {
  if (pattern.includes("smh")) return "Write a number and s, m or h, such as 90m.";
  return pattern.includes("{40}") ? "Write a full git object id." : "Use lower-case letters, digits and dashes.";
}

function explain(name: keyof Formats, data: unknown, { instancePath, keyword, params, message }: ErrorObject): Problem {
  const field = instancePath.split("/").slice(1);
  const label =
    field.length > 0 ? field.join(".").replace(/\.(\d+)(?=\.|$)/g, (_, index) => `[${Number(index) + 1}]`) : "The file";
  const value = field.reduce((parent, key) => (parent as Record<string, unknown> | undefined)?.[key], data);
  const shown = oneLine(JSON.stringify(value) ?? "", 60);
  const about = (path: string[]) =>
    path.reduce((schema, key) => schema?.properties?.[key] ?? schema?.items, schemas[name])?.description ?? "";
  const orDraft = name === "card" ? ' Or mark the card "draft: true".' : "";
  switch (keyword) {
    case "required": {
      const path = [...field, params.missingProperty];
      if (path.join() === "version") return { field, problem: "version is missing.", cure: "Add the line: version: 1" };
      return {
        field,
        problem: `${path.join(".")} is missing.`,
        cure: `Add it. ${about(path)}${params.missingProperty === "title" ? "" : orDraft}`,
      };
    }
    // A list that was left out has been filled in as an empty one.
    case "minItems":
      return { field, problem: `${label} is missing.`, cure: `Add it. ${about(field)}${orDraft}` };
    case "minLength":
      return { field, problem: `${label} is empty.`, cure: `Fill it in. ${about(field)}${orDraft}` };
    case "type":
      return {
        field,
        problem: `${label} is ${shown}.`,
        cure: `Write ${TYPES[[params.type].flat()[0]] ?? params.type}.`,
      };
    case "enum":
      return {
        field,
        problem: `${label} is ${shown}.`,
        cure: `${suggest(String(value), params.allowedValues.filter(Boolean), "")} Use one of: ${params.allowedValues.join(", ")}.`.trim(),
      };
    case "const":
      return {
        field,
        problem: `${label} is ${shown}, and this forge reads ${params.allowedValue}.`,
        cure: "If a newer forge wrote the file, upgrade forge-harness.",
      };
    case "pattern":
      return { field, problem: `${label} is ${shown}.`, cure: cureForPattern(params.pattern) };
    default:
      return {
        field,
        problem: `${label} ${message}${params.additionalProperty ? ` (${params.additionalProperty})` : ""}.`,
        cure: about(field) || "Correct it.",
      };
  }
}

/** Also fills in the schema's defaults. */
export function schemaProblems(name: keyof Formats, data: unknown): Problem[] {
  const validate = validators[name];
  if (validate(data)) return [];
  const problems = (validate.errors ?? [])
    .filter(({ keyword }) => keyword !== "if")
    .slice(0, 50)
    .map((error) => explain(name, data, error));
  return problems.filter(({ problem }, index) => problems.findIndex((other) => other.problem === problem) === index);
}
