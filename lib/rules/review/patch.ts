import { parsed } from "../text.ts";

// A patch, taken apart into its files.

export interface FileDiff {
  path: string;
  /** Its name before, if it was renamed. */
  from?: string;
  status: "added" | "deleted" | "changed" | "renamed";
  added: number;
  removed: number;
  binary: boolean;
  /** Its hunks, without the header. */
  hunks: string;
}

/** git puts a name with unusual characters in quotes, much as JSON does. */
const unquoted = (name: string) => (name.startsWith('"') ? (parsed<string>(name) ?? name.slice(1, -1)) : name);

function fileOf(part: string): FileDiff {
  const at = part.indexOf("\n@@ ");
  const [header, hunks] = at < 0 ? [part, ""] : [part.slice(0, at), part.slice(at + 1)];
  const field = (name: string) => new RegExp(`^${name} (.*)`, "m").exec(header)?.[1];
  const [from, to] = [field("rename from"), field("rename to")];
  // Unless it is a rename, the first line names the same path twice.
  const twice = field("diff --git") ?? "";
  const path = to ? unquoted(to) : unquoted(twice.slice(0, twice.length >> 1)).slice("a/".length);
  let status: FileDiff["status"] = to ? "renamed" : "changed";
  if (field("new file")) status = "added";
  if (field("deleted file")) status = "deleted";
  return {
    path,
    from: from && unquoted(from),
    status,
    added: hunks.match(/^\+/gm)?.length ?? 0,
    removed: hunks.match(/^-/gm)?.length ?? 0,
    binary: field("Binary files") !== undefined,
    hunks,
  };
}

export const filesOfPatch = (patch: string): FileDiff[] =>
  patch
    .split(/(?<=^|\n)(?=diff --git )/)
    .filter((part) => part.startsWith("diff --git "))
    .map(fileOf);
