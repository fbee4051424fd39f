// The git commands that change named files, or their entries in the index, and no history.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import {
  type Action,
  type Arg,
  forbidden,
  type GitAction,
  NONE,
  pathsOf,
  setOf,
  staticArg,
  writes,
} from "./actions.ts";
import { hasOption, optionOutside, type Parsed, parseOptions } from "./options.ts";
import { type Place, statAt } from "./place.ts";

const OPTIONS = new Map([
  ["add", setOf("-v -n -N -A -u --verbose --dry-run --intent-to-add --all --update")],
  ["mv", setOf("-v -n -k --verbose --dry-run")],
  ["rm", setOf("-r -q -n --cached --quiet --dry-run --ignore-unmatch")],
  ["restore", setOf("-s -S -W -q --source --staged --worktree --quiet --ours --theirs")],
  ["checkout", setOf("-q --quiet --ours --theirs")],
  [
    "apply",
    setOf(
      "-v -R -3 -p -0 -1 --verbose --reverse --3way --index --recount --whitespace --ignore-whitespace --unidiff-zero --reject",
    ),
  ],
]);

const FORMS: Record<string, string> = {
  mv: "git mv <path> <path>",
  checkout: "git restore <path>",
  apply: "git apply <patch>",
};

/** A pattern counts as named if it stays in a folder that it names. */
function isVague(arg: Arg): boolean {
  return pathsOf(arg)?.some((path) => /^[./]*$|^[:-]|^(\.+\/)*[^/]*[*?]/.test(path)) ?? true;
}

function refusalOf(name: string, parsed: Parsed, paths: readonly Arg[]): GitAction | undefined {
  const option = optionOutside(parsed, OPTIONS.get(name) ?? NONE);
  const vague = paths.find(isVague);
  if (!option && !vague && paths.length > 0) return undefined;
  const typed = [`git ${name}`, option ?? vague?.text ?? [...parsed.options.keys()]].flat().join(" ");
  const form = FORMS[name] ?? `git ${name} <path>`;
  return forbidden(
    option ? `${typed} is not among the forms that an agent may use` : `${typed} does not name its files`,
    `Name each file or folder, with no further option: \`${form}\``,
  );
}

const stages = (why: string): GitAction => ({ is: "git", class: "stage", why });

/** `git add`, `git mv` and `git rm`. */
export function stagingActions(name: string, args: readonly Arg[], { cwd }: Place): Action[] {
  const parsed = parseOptions(args, NONE);
  const refusal = refusalOf(name, parsed, parsed.operands);
  if (refusal) return [refusal];
  return [
    stages(`git ${name} stages the paths that it names`),
    ...writes(parsed.operands, cwd, name === "add" ? "stage" : "write"),
  ];
}

/** `git restore`, and `git checkout` of files. In a person's own checkout, what they overwrite may be the only copy. */
export function restoreActions(name: string, parsed: Parsed, paths: readonly Arg[], { cwd, inRun }: Place): Action[] {
  const onlyUnstages = hasOption(parsed, "-S --staged") && !hasOption(parsed, "-W --worktree");
  if (!inRun && !onlyUnstages)
    return [
      forbidden(
        `git ${name} can discard the person's changes`,
        "To put back a file that only you have changed: `git show HEAD:<path> > <path>`",
      ),
    ];
  const refusal = refusalOf(name, parsed, paths);
  if (refusal) return [refusal];
  return [
    stages(`git ${name} puts back the paths that it names`),
    ...writes(paths, cwd, onlyUnstages ? "stage" : "write"),
  ];
}

const LARGEST_PATCH_BYTES = 4 * 1024 * 1024;
const PATCHED = /^(?:(?:---|\+\+\+) (?:[^/\s]+\/)?|(?:rename|copy) (?:from|to) )([^\t\r\n]+)/gm;

/** The files that a patch names. Of a hunk's own lines, only those that look like a header are taken for one. */
function patchedFiles(patch: string): Arg[] {
  const headers = patch.match(/^--- .*\r?\n\+\+\+ .*|^(rename|copy) (from|to) .*/gm) ?? [];
  const paths = [...headers.join("\n").matchAll(PATCHED)].map(([, path = ""]) => path);
  return paths.filter((path) => path !== "/dev/null").map(staticArg);
}

/**
 * `line` is the whole command line, which holds the patch if that is a here-document. A patch that the line makes in
 * another way cannot be read here. In a run, git keeps that inside the worktree, and the scope verifier judges it.
 */
export function applyActions(args: readonly Arg[], { cwd, inRun }: Place, line: string): Action[] {
  const parsed = parseOptions(args, setOf("-p --whitespace"));
  const refusal = refusalOf("apply", parsed, [staticArg("patch")]);
  if (refusal) return [refusal];
  const isReadable = (path: string) => {
    const stats = statAt(cwd, path);
    return stats?.isFile() && stats.size <= LARGEST_PATCH_BYTES;
  };
  const redirected = [...line.matchAll(/(?:(?<!<)<|\bcat) *([\w./-]+)/g)].map(([, path = ""]) => path);
  const files = [...parsed.operands.flatMap((arg) => pathsOf(arg) ?? []), ...redirected].filter(isReadable);
  const patches = [line, ...files.map((file) => readFileSync(resolve(cwd ?? "/", file), "utf8"))];
  const patched = patches.flatMap(patchedFiles);
  if (!inRun && patched.length === 0)
    return [
      forbidden(
        "It cannot be told which files this patch changes",
        "Save it first, as in `git diff > /tmp/patch`, and apply that file in the next call.",
      ),
    ];
  return [stages("git apply changes the files that its patch names"), ...writes(patched, cwd)];
}
