// All that forge prints goes through here, so no text of a person or an agent can steer a terminal.
import { styleText } from "node:util";
import type { Problem } from "../rules/refusal.ts";
import { jsonWithout, plain } from "../rules/text.ts";

const COLOURS = { "✓": "green", "✗": "red", "!": "yellow" } as const;

function write(stream: NodeJS.WriteStream, text: string): void {
  const safe = plain(text);
  const coloured = stream.isTTY && stream.hasColors();
  stream.write(
    `${coloured ? safe.replace(/(?<=^ *)[✓✗!](?= )/gm, (mark) => styleText(COLOURS[mark as keyof typeof COLOURS], mark)) : safe}\n`,
  );
}

/** Results. */
export const print = (text: string): void => write(process.stdout, text);

/** Progress and refusals. */
export const say = (text: string): void => write(process.stderr, text);

export const warn = (text: string): void => say(`! ${text}`);

/** JSON leaves some control characters as they are. */
export function printJson(value: unknown): void {
  process.stdout.write(`${jsonWithout(/[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g, value)}\n`);
}

/** One document for `--json`, or else the text. */
export function show(json: boolean | undefined, value: unknown, text: () => string): void {
  if (json) printJson(value);
  else print(text());
}

export const mark = (ok: boolean): string => (ok ? "✓" : "✗");

export const indent = (text: string, by = 2): string => text.replace(/^(?=.)/gm, " ".repeat(by));

/** Joins the parts that have something to say. */
export const lines = (...parts: (string | false | undefined | null | readonly string[])[]): string =>
  parts
    .flat()
    .filter((part) => typeof part === "string")
    .join("\n");

export const blocks = (...parts: (string | false | undefined | null | readonly string[])[]): string =>
  parts.flat().filter(Boolean).join("\n\n");

export const section = (heading: string, items: readonly string[]): string | false =>
  items.length > 0 &&
  lines(
    heading,
    items.map((item) => indent(item)),
  );

export function table(rows: readonly (readonly string[])[]): string[] {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

export function problemText({ file, line, problem, cure }: Problem): string {
  return lines(
    `✗ ${file ? `${file}${line ? `:${line}` : ""}: ` : ""}${problem.trim()}`,
    cure !== "" && indent(`→ ${cure}`),
  );
}
