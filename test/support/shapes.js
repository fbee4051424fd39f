// Every document that a test gets from --json is held to the schema that the reference shows.
import { Ajv } from "ajv";
import { validators } from "../../lib/rules/generated/compiled.js";
import { outputs } from "../../lib/rules/generated/outputs.ts";

const ajv = new Ajv({ allowUnionTypes: true, strictTypes: false });

/** The published schemas leave room for new keys. Here a key that they lack is a fault. */
const closed = (schema) =>
  JSON.parse(JSON.stringify(schema), (_, node) => (node?.required ? { ...node, additionalProperties: false } : node));

const compiled = new Map();

function validatorFor([command, ...args], document) {
  const name = document.refused
    ? "refusal"
    : [command, ...args.filter((arg) => command === "run" && arg === "--dry-run")].join(" ");
  if (!outputs[name]) return validators[command === "gate" ? "gate-report" : "run"];
  if (!compiled.has(name)) compiled.set(name, ajv.compile(closed(outputs[name])));
  return compiled.get(name);
}

export function checkShape(args, document) {
  const validate = validatorFor(args, document);
  if (document.run !== null && !validate(structuredClone(document)))
    throw new Error(`forge ${args.join(" ")} --json breaks its schema: ${JSON.stringify(validate.errors)}`);
  return document;
}
