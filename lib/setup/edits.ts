// Changes to files that are not forge's, each with its way back.
import { realpathSync, rmdirSync, rmSync, statSync } from "node:fs";
import { dirname, relative } from "node:path";
import { localPath, type Repo } from "../git/repo.ts";
import { isInside, namesIn, readJson, readText, unlessMissing, writeWhole } from "../os/files.ts";

export interface Edit {
  file: string;
  executable?: boolean;
  /** The file with forge's part in it, whether or not it had one. */
  add(text: string | undefined): string;
  /** The file without forge's part, or nothing if no more is left. */
  remove(text: string): string | undefined;
}

/** A file that is forge's alone. */
export const ownFile = (file: string, text: string, executable = false): Edit => ({
  file,
  executable,
  add: () => text,
  remove: () => undefined,
});

/** A file that forge writes once and people then edit. One that they have changed stays. */
export const starterFile = (file: string, text: string): Edit => ({
  file,
  add: (old) => old ?? text,
  remove: (now) => (now === text ? undefined : now),
});

/** A block between two marker lines. `at` says where in a file without one it goes. */
export function markedBlock(
  file: string,
  [open, close]: [string, string],
  body: string,
  at: (text: string) => number,
  empty = "",
): Edit {
  const block = `${open}\n${body.replace(/\n$/, "")}\n${close}\n`;
  const replaced = (text: string, by: string) => {
    const end = text.indexOf(close);
    // A comment of the person's own, further up, may begin with the same words.
    const start = text.lastIndexOf(open, end);
    return start < 0 || end < 0
      ? undefined
      : text.slice(0, start) + by + text.slice(end + close.length).replace(/^\r?\n/, "");
  };
  return {
    file,
    add(text = empty) {
      const head = text.slice(0, at(text));
      return (
        replaced(text, block) ??
        `${head}${head === "" || head.endsWith("\n") ? "" : "\n"}${block}${text.slice(head.length)}`
      );
    },
    remove(text) {
      const rest = replaced(text, "");
      return rest === empty ? undefined : (rest ?? text);
    },
  };
}

/** A file whose lines all end as on Windows stays so. */
export function keepingCrlf(edit: Edit): Edit {
  const isCrlf = (text: string) => text.includes("\r\n") && !/(?<!\r)\n/.test(text);
  const toLf = (text: string) => text.replaceAll("\r\n", "\n");
  return {
    ...edit,
    add: (text) => (text && isCrlf(text) ? edit.add(toLf(text)).replaceAll("\n", "\r\n") : edit.add(text)),
    remove: (text) => (isCrlf(text) ? edit.remove(toLf(text))?.replaceAll("\n", "\r\n") : edit.remove(text)),
  };
}

/** For an ignore file, in which later lines win. */
export const blockAtEnd = (file: string, body: string): Edit =>
  keepingCrlf(markedBlock(file, ["# forge", "# /forge"], body, (text) => text.length));

/** By file: its text before and after `init`. A file that is still as `init` left it is put back byte for byte. */
type Undo = Record<string, { before: string | null; after: string }>;

const undoFile = (repo: Repo) => localPath(repo, "installed.json");

function write(file: string, text: string, executable = false): void {
  const real = unlessMissing(() => realpathSync(file)) ?? file;
  writeWhole(real, text, { mode: unlessMissing(() => statSync(real).mode) ?? (executable ? 0o755 : undefined) });
}

/** Works out every file before it writes one, so that a file which cannot be edited changes nothing. Returns those that changed. */
export function applyEdits(repo: Repo, edits: readonly Edit[], beforeWriting: () => void = () => {}): string[] {
  const undo = readJson<Undo>(undoFile(repo)) ?? {};
  for (const edit of edits) edit.add(readText(edit.file));
  beforeWriting();
  const changed = edits.filter(({ file, add, executable }) => {
    const before = readText(file);
    const after = add(before);
    if (after === before) return false;
    const earlier = undo[file];
    if (earlier && earlier.after === before) earlier.after = after;
    else if (!earlier || before === undefined) undo[file] = { before: before ?? null, after };
    write(file, after, executable);
    return true;
  });
  writeWhole(undoFile(repo), JSON.stringify(undo));
  return changed.map(({ file }) => relative(repo.root, file));
}

export function removeEdits(repo: Repo, edits: readonly Edit[]): string[] {
  const undo = readJson<Undo>(undoFile(repo)) ?? {};
  const changed = edits.filter(({ file, remove }) => {
    const now = readText(file);
    if (now === undefined) return false;
    const known = undo[file];
    const text =
      known?.after === now && (known.before === null || remove(known.before) === known.before)
        ? (known.before ?? undefined)
        : remove(now);
    if (text === now) return false;
    if (text !== undefined) write(file, text);
    else rmSync(file);
    for (
      let folder = dirname(file);
      folder.startsWith(`${repo.root}/`) && !isInside(repo.common, folder) && namesIn(folder).length === 0;
      folder = dirname(folder)
    )
      rmdirSync(folder);
    return true;
  });
  rmSync(undoFile(repo), { force: true });
  return changed.map(({ file }) => relative(repo.root, file));
}
