// What a tool call would do, as far as it can be told without running it.

export const CLASSES = ["read", "stage", "propose", "forbidden"] as const;
export type Class = (typeof CLASSES)[number];

/** One argument. `text` is exact only when `kind` is `static`; otherwise it is the word as written, unquoted. */
export interface Arg {
  text: string;
  /**
   * `glob`: file names that match `text`. `tail`: one word whose start is known. `revision`: what a git command that
   * prints revisions returns. `unknown`: any words at all.
   */
  kind: "static" | "glob" | "tail" | "revision" | "unknown";
}

export const staticArg = (text: string): Arg => ({ text, kind: "static" });

/** `undefined` after a `cd` that cannot be followed. */
export type Folder = string | undefined;

export type Action =
  | { is: "git"; class: Class; why: string; instead?: string; personOnly?: boolean }
  | { is: "push"; branch: string | undefined; cwd: Folder }
  | { is: "switch"; branch: string | undefined }
  | { is: "write"; how: "write" | "remove" | "mkdir" | "stage"; path: Arg; cwd: Folder }
  | { is: "program"; words: Arg[] }
  | { is: "question"; text: string };

export const forbidden = (why: string, instead: string): Action => ({ is: "git", class: "forbidden", why, instead });

export const unresolved = (what: string): Action =>
  forbidden(
    `${what} could hide a git command, and cannot be resolved without running it`,
    "Write the command out in full.",
  );

export const programOf = ({ text }: Arg): string =>
  (text.split("/").at(-1) ?? "").toLowerCase().replace(/\.(exe|cmd)$/, "");

export const setOf = (words: string): ReadonlySet<string> => new Set(words.split(" "));
