// The edits that have a project's formatters and linters skip .forge/.

import { join } from "node:path";
import { LINTERS } from "../ecosystems/all.ts";
import type { Setting, Skip } from "../ecosystems/ecosystem.ts";
import { fileOf, IGNORE_LINE, readLintersToTell } from "../project/linters.ts";
import { withEntry, withoutEntry } from "../store/config-entry.ts";
import { blockAtEnd, type Edit, keepingCrlf, starterFile } from "./edits.ts";

function settingEdit(root: string, setting: Setting): Edit {
  return {
    file: join(root, fileOf(root, setting)),
    add: (text = setting.starter ?? "") => withEntry(text, setting) ?? text,
    remove(text) {
      const rest = withoutEntry(text, setting);
      return rest !== text && rest === setting.starter ? undefined : rest;
    },
  };
}

function editsFor(root: string, skip: Skip): Edit[] {
  switch (skip.kind) {
    case "own-file":
      return [starterFile(join(root, skip.file), `${skip.text}\n`)];
    case "ignore-file":
      return [blockAtEnd(join(root, skip.file), IGNORE_LINE)];
    case "setting":
      return [keepingCrlf(settingEdit(root, skip))];
    case "by-hand":
      return [];
    default:
      throw new Error(`Unhandled way to skip: ${skip satisfies never}`);
  }
}

export async function linterEdits(root: string): Promise<Edit[]> {
  const linters = await readLintersToTell(root);
  return linters.flatMap(({ skip, byHand }) => (byHand ? [] : editsFor(root, skip)));
}

/** For taking them back, since the project may have dropped a tool after init. */
export const everyLinterEdit = (root: string): Edit[] => LINTERS.flatMap(({ skip }) => editsFor(root, skip));
