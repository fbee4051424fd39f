// docs/reference.md, made from the commands and the schemas.
import { COMMANDS, GROUPS } from "../../lib/cli/commands.ts";
import { schemas } from "../../lib/rules/generated/compiled.js";
import { outputs } from "../../lib/rules/generated/outputs.ts";

const cell = (text = "") => text.replaceAll("|", "\\|").replace(/(?<!`[^`\s]*)<(\w+)>/g, "`<$1>`");
const table = (head, rows) =>
  rows.length === 0 ? [] : [[head, head.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n")];

async function commandPage(name) {
  const { description, args, rest } = await COMMANDS.get(name)();
  const entries = Object.entries(args);
  const places = entries
    .filter(([, { type }]) => type === "positional")
    .map(([key, { required }]) => (required ? ` <${key}>` : ` [${key}]`));
  const rows = entries.map(([key, { type, valueHint = "…", options, description: about }]) => {
    const flag = type === "boolean" ? `--${key}` : `--${key} ${options?.join("\\|") ?? valueHint}`;
    const typed = type === "positional" ? key : flag;
    return [`\`${typed}\``, cell(about)];
  });
  return [
    `### \`forge ${name}${places.join("")}${rest ? "…" : ""}\``,
    `${cell(description)}.`,
    ...table(["Argument", "Meaning"], rows),
  ];
}

function keysOf({ properties = {}, required = [] }, prefix = "") {
  return Object.entries(properties).flatMap(([key, schema]) => {
    if ((prefix === "agents." && key !== "default") || prefix.endsWith(".fallback.")) return [];
    const inner = schema.items?.properties
      ? keysOf(schema.items, `${prefix}${key}[].`)
      : keysOf(schema, `${prefix}${key}.`);
    const scalar = schema.properties ? "" : (schema.type ?? String(schema.const));
    const kind = schema.enum?.join(", ") ?? (schema.items ? "list" : scalar);
    const preset = "default" in schema && !schema.properties ? `\`${JSON.stringify(schema.default)}\`` : "";
    const usual = required.includes(key) ? "required" : preset;
    return [[`\`${prefix}${key}\``, kind, usual, cell(schema.description)], ...inner];
  });
}

/** A schema in the notation of TypeScript. An object stays on one line if it is short, and has nothing to explain. */
function shapeOf(schema, indent = "") {
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return choices.map((choice) => shapeOf(choice, indent)).join(" | ");
  if (schema.enum) return schema.enum.map((word) => JSON.stringify(word)).join(" | ");
  if ("const" in schema) return JSON.stringify(schema.const);
  const [type, ...others] = [schema.type].flat().map((name) => (name === "integer" ? "number" : name));
  const orElse = others.map((other) => ` | ${other}`).join("");
  const item = schema.items ? shapeOf(schema.items, indent) : "object";
  if (type === "array") return `${/^[^{]* \| /.test(item) ? `(${item})` : item}[]${orElse}`;
  if (!schema.properties) return `${type}${orElse}`;
  const inner = `${indent}  `;
  const keys = Object.entries(schema.properties).map(([key, value]) => ({
    text: `${key}${schema.required?.includes(key) ? "" : "?"}: ${shapeOf(value, inner)}`,
    note: value.description,
  }));
  const line = `{ ${keys.map(({ text }) => text).join(", ")} }`;
  if (line.length + indent.length < 100 && keys.every(({ note }) => !note)) return line + orElse;
  const rows = keys.map(({ text, note }) => `${inner}${text}`.replace(/$/m, note ? ` // ${note}` : ""));
  return `{\n${rows.join("\n")}\n${indent}}${orElse}`;
}

function jsonShapes() {
  const { refusal, ...commands } = outputs;
  const shapes = [
    ...Object.entries(commands).map(([name, schema]) => [`\`${name}\``, schema]),
    ["`gate`", schemas["gate-report"]],
    [
      "`run`, `do`, `work`, `collect` and `report`",
      schemas.run,
      "Before the first run, `report` prints `{ run: null }`.",
    ],
    ["A refusal, from any command", refusal],
  ];
  return shapes.flatMap(([heading, schema, ...notes]) => [
    `### ${heading}`,
    `\`\`\`ts\n${shapeOf(schema)}\n\`\`\``,
    ...notes,
  ]);
}

const BY_HAND = {
  config: "config.yaml",
  card: "cards/<id>.yaml",
  wave: "waves/<n>.yaml",
  defaults: "defaults.yaml",
  answer: "answers/<name>.yaml",
  decision: "decisions/<id>.yaml",
  feature: "features/<name>/feature.yaml",
  review: "features/<name>/design.md",
};
const BY_FORGE = ["receipt", "parked", "retry", "merge", "landing", "audit", "wait", "run"];

export async function reference() {
  const commands = [];
  for (const group of Object.values(GROUPS))
    for (const name of Object.keys(group)) commands.push(...(await commandPage(name)));
  const about = (name) => schemas[name].description.replace(/^\.forge\S+ (.)/, (_, first) => first.toUpperCase());
  const files = Object.entries(BY_HAND).flatMap(([name, file]) => [
    `### \`${file}\``,
    about(name),
    ...table(["Key", "Type", "Default", "Meaning"], keysOf(schemas[name])),
  ]);
  const records = table(
    ["Schema", "File"],
    BY_FORGE.map((name) => [
      `[${name}](../schemas/${name}.json)`,
      schemas[name].description.replace(/^(\.forge\S+):/, "`$1`:"),
    ]),
  );
  const parts = [
    "# Reference",
    "This page is generated from the code. It lists the [commands](#commands), the [files](#files), and the [JSON](#json) that commands print.",
    "## Commands",
    "`forge -C <folder> <command>` runs as if started in that folder. ",
    "Exit codes: **0** fine; **1** a red verdict, or a run that parked a card or found a wave red; **2** refused; **3** a run stopped, which outranks 1; **70** a fault in forge; **130** a command other than a run was interrupted.",
    ...commands,
    "## Files",
    ...files,
    "### What forge writes",
    ...records,
    "## JSON",
    "With `--json`, stdout holds one document and nothing else. A key with `?` may be absent, and later versions may add keys. The schemas are [output](../schemas/output.json), [run](../schemas/run.json) and [gate-report](../schemas/gate-report.json).",
    ...jsonShapes(),
  ];
  return `${parts.join("\n\n")}\n`;
}
