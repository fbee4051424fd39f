// Editing another program's JSON settings, in the layout that the project's formatter has given them.

import { join } from "node:path";
import { namesIn, peekFile } from "../os/files.ts";
import { messageOf, Refusal } from "../rules/refusal.ts";
import { lineOfJsonError } from "../store/yaml-document.ts";
import type { Edit } from "./edits.ts";

export type Settings = Record<string, Record<string, unknown> | undefined>;

interface Part {
  /** A text that the file holds only with forge's part in it. */
  sign: string;
  /** The settings with forge's part, or without it. */
  change(settings: Settings, isWanted: boolean): Settings;
}

const indentOf = (text: string) => /^[ \t]+/m.exec(text)?.[0];

/** Formatters disagree about tabs, so a new file follows the JSON files that are there. */
function usualIndent(root: string): string {
  const names = namesIn(root).filter((name) => /^[^.].*\.jsonc?$/.test(name));
  return names.map((name) => indentOf(peekFile(join(root, name)) ?? "")).find(Boolean) ?? "  ";
}

/** `JSON.stringify` gives every item of a list a line, where a formatter leaves a short list on one. */
function withShortListsOf(old: string, text: string): string {
  return text.replace(/\[\n(?:"(?:\\.|[^"\\])*"|[^"[\]{}])*\]/g, (list) => {
    const short = list.replace(/,\n\s*/g, ", ").replace(/\n\s*/g, "");
    return old.includes(short) ? short : list;
  });
}

export function jsonEdit(root: string, path: string, { sign, change }: Part): Edit {
  function rewrite(text: string, isWanted: boolean): string {
    try {
      const changed = change(JSON.parse(text.trim() || "{}"), isWanted);
      const json = JSON.stringify(changed, null, indentOf(text) ?? usualIndent(root));
      return `${withShortListsOf(text, json)}\n`;
    } catch (error) {
      const line = lineOfJsonError(text, error);
      const problem = `These settings cannot be read: ${messageOf(error)}`;
      throw new Refusal({ file: path, line, problem, cure: "Correct them, and run forge init again." });
    }
  }
  return {
    file: join(root, path),
    add: (text = "") => rewrite(text, true),
    remove(text) {
      const rest = text.includes(sign) ? rewrite(text, false) : text;
      return rest !== text && rest === "{}\n" ? undefined : rest;
    },
  };
}

/** The settings with one entry of a section set. A section that is left empty goes. */
export function withEntry(settings: Settings, section: string, name: string, value: unknown): Settings {
  const entries = { ...settings[section], [name]: value };
  return { ...settings, [section]: Object.values(entries).some(Boolean) ? entries : undefined };
}
