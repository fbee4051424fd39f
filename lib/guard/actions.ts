// What a tool call would do, as far as it can be told without running it.

export const CLASSES = ["read", "stage", "propose", "forbidden"] as const;
export type Class = (typeof CLASSES)[number];

/** One argument. `text` is exact only when `kind` is `static`; otherwise it is the word as written, unquoted. */
export interface Arg {
  text: string;
  /**
   * `glob`: file names that match `text`. `tail`: one word whose start is known. `unknown`: any words at all, or one
   * word if `text` begins with a quote.
   */
  kind: "static" | "glob" | "tail" | "unknown";
  /**
   * For a word that is not exact: the files that it most likely names, as globs. That is good enough for judging a write,
   * which the sandbox and the scope verifier judge again. It never decides which program or git command runs.
   */
  likely?: string[];
}

export const staticArg = (text: string): Arg => ({ text, kind: "static" });

/** The files that the argument names, as paths or globs, if that can be told. */
export const pathsOf = ({ text, kind, likely }: Arg): string[] | undefined =>
  kind === "static" || kind === "glob" ? [text] : likely;

/** The lists as one, if each of them is known. */
export const allOrNone = (lists: readonly (string[] | undefined)[]): string[] | undefined =>
  lists.every((list) => list !== undefined) ? [...new Set(lists.flat())] : undefined;

export const allPaths = (args: readonly Arg[]): string[] | undefined => allOrNone(args.map(pathsOf));

export const maySplit = ({ text, kind }: Arg): boolean => kind === "unknown" && !text.startsWith('"');

/** `undefined` after a `cd` that cannot be followed. */
export type Folder = string | undefined;

/** With `personOnly`, the command and the advice on it are for a person's own agent, and not for one in a run. */
export type GitAction = { is: "git"; class: Class; why: string; instead?: string; personOnly?: boolean };

export type Write = { is: "write"; how: "write" | "remove" | "mkdir" | "stage"; path: Arg; cwd: Folder };

export type Action =
  | GitAction
  | Write
  | { is: "push"; branch: string | undefined; cwd: Folder }
  | { is: "switch"; branch: string | undefined; mayHaveFailed?: boolean }
  | { is: "program"; words: Arg[] }
  | { is: "question"; text: string }
  /** A word that cannot be resolved counts as harmless, unless the line spells out something that would make it `harmful`. */
  | { is: "doubt"; what: string; harmful: RegExp };

/** A working form in `instead` stands in backticks. */
export const forbidden = (why: string, instead: string): GitAction => ({ is: "git", class: "forbidden", why, instead });

export const reads = (name: string): GitAction => ({ is: "git", class: "read", why: `${name} only reads` });

export const unresolved = (what: string): GitAction =>
  forbidden(
    `${what} could hide a git command, and cannot be resolved without running it`,
    'Print the value first, as in `echo "$value"`, and then write the command out in full.',
  );

export const writes = (paths: readonly Arg[], cwd: Folder, how: Write["how"] = "write"): Write[] =>
  paths.map((path) => ({ is: "write", how, path, cwd }));

export const programOf = ({ text }: Arg): string =>
  (text.split("/").at(-1) ?? "").toLowerCase().replace(/\.(exe|cmd)$/, "");

export const setOf = (words: string): ReadonlySet<string> => new Set(words.split(" "));

export const NONE = setOf("");

/** Used to spot git among the arguments of a program that forge does not know. */
export const CHANGING_COMMANDS = setOf(
  "add am apply branch checkout cherry-pick clean commit commit-tree config filter-branch gc merge mv pull push rebase remote reset restore revert rm send-pack stash switch tag update-ref worktree",
);

const SPELLS_A_CHANGE = new RegExp(
  `^(?=.*\\b(git|hub)\\b)(?=.*\\b(${[...CHANGING_COMMANDS].join("|")})\\b)|\\b(commit|push|reset|gh|forge|publish)\\b`,
  "s",
);

/** For a word that could be a command, or a part of one. */
export const mayBeCommand = (what: string): Action => ({ is: "doubt", what, harmful: SPELLS_A_CHANGE });
