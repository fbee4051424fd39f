// Turns the schemas into types and validators, so that ajv never loads at run time.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Ajv } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import { compile } from "json-schema-to-typescript";

const here = import.meta.dirname;
const target = join(here, "../lib/rules/generated");
const read = (file, reviver) => JSON.parse(readFileSync(join(here, file), "utf8"), reviver);
const common = read("common.json");

/** Replaces each $ref by its target: the YAML reader and the agents need a schema in one piece. */
function inlined(file) {
  const own = read(file).definitions;
  const resolve = (key, node) => {
    if (key === "definitions") return undefined;
    if (!node?.$ref) return node;
    const definition = (node.$ref.startsWith("#") ? own : common.definitions)[basename(node.$ref)];
    return JSON.parse(JSON.stringify(definition), resolve);
  };
  return read(file, resolve);
}

/** The shape after reading: a single value has become a list, and defaults are filled in. */
function asRead(schema) {
  const seen = new Map();
  return JSON.parse(JSON.stringify(schema), (key, node) => {
    if (["if", "then", "maxItems", "minItems"].includes(key)) return undefined;
    if (node?.items && Array.isArray(node.type)) node.type = "array";
    if (node?.properties) {
      const filled = Object.keys(node.properties).filter((name) => "default" in node.properties[name]);
      node.required = [...(node.required ?? []), ...filled];
    }
    if (typeof node?.title !== "string") return node;
    // The same object gets one type name, where two copies would be numbered.
    if (!seen.has(node.title)) seen.set(node.title, node);
    return seen.get(node.title);
  });
}

const isFormat = (file) => file.endsWith(".json") && !["common.json", "output.json"].includes(file);
const files = readdirSync(here, { recursive: true }).filter(isFormat);
const schemas = Object.fromEntries(files.sort().map((file) => [basename(file, ".json"), inlined(file)]));
const names = Object.keys(schemas);
const identifier = (name) => name.replaceAll("-", "_");

const ajv = new Ajv({
  allErrors: true,
  useDefaults: true,
  allowUnionTypes: true,
  strictTypes: false,
  // Counting code points needs a run-time helper, and no limit here is that exact.
  unicode: false,
  logger: false,
  code: { source: true, esm: true },
});
for (const name of names) ajv.addSchema(schemas[name], name);

const formats = { title: "Formats", type: "object", additionalProperties: false, required: names, properties: schemas };
mkdirSync(target, { recursive: true });
writeFileSync(join(target, "formats.ts"), await compile(asRead(formats), "Formats", { bannerComment: "" }));
writeFileSync(
  join(target, "compiled.js"),
  `${standalone(ajv, Object.fromEntries(names.map((name) => [identifier(name), name])))}
export const validators = { ${names.map((name) => `"${name}": ${identifier(name)}`).join(", ")} };
export const schemas = ${JSON.stringify(schemas)};
`,
);
// Apart from the rest, because only the MCP server needs these at run time.
writeFileSync(
  join(target, "outputs.ts"),
  `export const outputs = ${JSON.stringify(inlined("output.json").properties)};\n`,
);
writeFileSync(
  join(target, "compiled.d.ts"),
  `import type { SchemaObject, ValidateFunction } from "ajv";
import type { Formats } from "./formats.ts";
export declare const validators: { [Name in keyof Formats]: ValidateFunction<Formats[Name]> };
export declare const schemas: Record<keyof Formats, SchemaObject>;
`,
);
