// Arranging text in lines, blocks and tables.
import type { Problem } from "../rules/refusal.ts";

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
