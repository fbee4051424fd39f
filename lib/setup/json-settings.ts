// Editing another program's JSON settings, with their indentation kept.

import { join } from "node:path";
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

export function jsonEdit(root: string, path: string, { sign, change }: Part): Edit {
  function rewrite(text: string, isWanted: boolean): string {
    try {
      const changed = change(JSON.parse(text.trim() || "{}"), isWanted);
      return `${JSON.stringify(changed, null, /^[ \t]+/m.exec(text)?.[0] ?? 2)}\n`;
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
