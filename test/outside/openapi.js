// GitHub's published description of its API, as a check on the test's host and on what forge asks of it.
import { createRequire } from "node:module";
import Ajv from "ajv";

const require = createRequire(new URL("programs/", import.meta.url));
const { paths, components } = require("@octokit/openapi/generated/api.github.com.json");

const followed = (node) =>
  node?.$ref
    ? followed(
        node.$ref
          .split("/")
          .slice(2)
          .reduce((at, key) => at[key], components),
      )
    : node;

/** The description marks nodes as `nullable` that have no type, which the validator does not take. */
const schemas = JSON.parse(JSON.stringify(components.schemas), (_, node) => {
  if (node?.nullable !== true) return node;
  const { nullable: __, ...rest } = node;
  return { anyOf: [{ type: "null" }, rest] };
});
const ajv = new Ajv({
  strict: false,
  validateFormats: false,
  validateSchema: false,
  inlineRefs: false,
  code: { optimize: false },
});
for (const [name, schema] of Object.entries(schemas)) ajv.addSchema(named(schema), name);

function named(schema) {
  return JSON.parse(JSON.stringify(schema).replaceAll("#/components/schemas/", ""));
}

function operationOf(route) {
  const [method, path] = route.split(" ");
  return paths[path][method.toLowerCase()];
}

const replySchemaOf = (route) => {
  const { responses } = operationOf(route);
  return followed(responses[200] ?? responses[201]).content["application/json"].schema;
};

const validators = new Map();

function faultsOf(name, schema, value) {
  if (!validators.has(name)) validators.set(name, ajv.compile(named(schema)));
  const validate = validators.get(name);
  return validate(value) ? [] : [`${name}: ${ajv.errorsText(validate.errors)}`];
}

export function faultsOfRequest(route, query, body) {
  const { parameters, requestBody } = operationOf(route);
  const known = parameters.map(followed);
  const isKnown = ([name, value]) =>
    known.some((one) => one.name === name && (one.schema.enum?.includes(value) ?? true));
  const unknown = Object.entries(query).filter((entry) => !isKnown(entry));
  const schema = requestBody?.content["application/json"].schema;
  return [
    ...unknown.map((entry) => `${route} takes no ${entry.join("=")}`),
    ...(schema ? faultsOf(`The body of ${route}`, { ...schema, additionalProperties: false }, body) : []),
  ];
}

export const faultsOfReply = (route, value) => faultsOf(`The reply to ${route}`, replySchemaOf(route), value);

/** The given fields, and a blank for each other one that is required. A field that the description lacks throws. */
function filled(node, given) {
  const { type, properties = {}, required = [], items, nullable, enum: words, oneOf, anyOf, allOf } = followed(node);
  if (given === null || (given === undefined && nullable)) return null;
  if (!type) return filled((oneOf ?? anyOf ?? allOf)[0], given);
  if (type === "array") return (given ?? []).map((item) => filled(items, item));
  if (type !== "object") return given ?? words?.[0] ?? { string: "", boolean: false }[type] ?? 0;
  const names = [...required, ...Object.keys(given ?? {}).filter((name) => given[name] !== undefined)];
  return Object.fromEntries(names.map((name) => [name, filled(properties[name], given?.[name])]));
}

export const filledReply = (route, given) => filled(replySchemaOf(route), given);
