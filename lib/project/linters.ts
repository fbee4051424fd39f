// Which of the project's formatters and linters would check forge's own files.

import { existsSync } from "node:fs";
import { join } from "node:path";
import micromatch from "micromatch";
import { LINTERS } from "../ecosystems/all.ts";
import type { Has, Setting, Skip } from "../ecosystems/ecosystem.ts";
import { gitList } from "../git/git.ts";
import { peekFile } from "../os/files.ts";
import { unique } from "../rules/lists.ts";
import { hasEntry, NAMES_FORGE, withEntry } from "../store/config-entry.ts";

export const IGNORE_LINE = "/.forge/";

/** What it takes for a tool to skip .forge/, and whether init can do that. */
interface Remedy {
  step: string;
  byHand: boolean;
}

/** A tool that is named only in a comment is not in use. */
const withoutComments = (text: string) => text.replace(/^\ufeff/, "").replace(/^[ \t]*(#|\/\/).*/gm, "");

async function readHas(root: string): Promise<Has> {
  // No tool is known by a file that lies deeper, and a large repository has many of those.
  const nearRoot = [":(glob)*", ":(glob)*/*", ":(glob)*/*/*", ":(exclude,glob).forge/*/**"];
  const unignored = ["--cached", "--others", "--exclude-standard"];
  const paths = await gitList({ root }, ["--no-literal-pathspecs", "ls-files", "-z", ...unignored, ...nearRoot]);
  const matches = new Map<string, string[]>();
  return (glob, pattern) => {
    const found = matches.get(glob) ?? micromatch(paths, glob, { dot: true });
    matches.set(glob, found);
    const texts = found.flatMap((path) => peekFile(join(root, path)) ?? []);
    return texts.some((text) => pattern?.test(withoutComments(text)) ?? true);
  };
}

/** The file that the tool reads, or else the one to make. */
export const fileOf = (root: string, { files }: Setting): string =>
  files.find((file) => existsSync(join(root, file))) ?? files[0] ?? "";

function remedyBySetting(root: string, setting: Setting): Remedy | undefined {
  const file = fileOf(root, setting);
  const text = peekFile(join(root, file)) ?? setting.starter;
  if (text !== undefined && hasEntry(text, setting)) return undefined;
  const byHand = text === undefined || withEntry(text, setting) === undefined;
  // The person may have found another way, which forge cannot judge.
  if (byHand && NAMES_FORGE.test(text ?? "")) return undefined;
  const how = setting.form === "pattern" ? "as an alternative to" : "to";
  const step = `Add "${setting.entry}" ${how} "${setting.key.join(".")}" in ${file}`;
  return { step: byHand && setting.otherwise ? `${step}, ${setting.otherwise}` : step, byHand };
}

/** Nothing, if the tool skips .forge/ already. */
function remedyFor(root: string, skip: Skip): Remedy | undefined {
  switch (skip.kind) {
    case "own-file":
      if (existsSync(join(root, skip.file))) return undefined;
      return { step: `Put ${skip.text} in ${skip.file}`, byHand: false };
    case "ignore-file":
      if (NAMES_FORGE.test(peekFile(join(root, skip.file)) ?? "")) return undefined;
      return { step: `Add "${IGNORE_LINE}" to ${skip.file}`, byHand: false };
    case "setting":
      return remedyBySetting(root, skip);
    case "by-hand":
      return { step: skip.step, byHand: true };
    default:
      throw new Error(`Unhandled way to skip: ${skip satisfies never}`);
  }
}

/** The tools that the project uses, and that do not skip .forge/ yet. */
export async function readLintersToTell(root: string) {
  const has = await readHas(root);
  const used = LINTERS.filter(({ isUsed }) => isUsed(has));
  const untold = used.filter(({ toldIn = [] }) => !toldIn.some((glob) => has(glob, NAMES_FORGE)));
  return untold.flatMap(({ name, skip }) => {
    const remedy = remedyFor(root, skip);
    return remedy ? [{ name, skip, ...remedy }] : [];
  });
}

/** One line for each tool that would check forge's files, as the files under `root` are now. */
export async function readLinterCures(root: string): Promise<string[]> {
  const linters = await readLintersToTell(root);
  return unique(
    linters.map(({ name, step, byHand }) => `${name} checks .forge/. ${step}${byHand ? "" : ", or run forge init"}.`),
  );
}
