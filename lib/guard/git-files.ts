// The git commands that change named files, or their entries in the index, and no history.

import { relative, resolve } from "node:path";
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
import { patchWrites } from "./patches.ts";
import { type Place, rootOf } from "./place.ts";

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
function isVague(arg: Arg, { cwd }: Place): boolean {
  const root = cwd && rootOf(cwd);
  const fromRoot = (path: string) => (root ? relative(root, resolve(cwd, path)) : path);
  return pathsOf(arg)?.some((path) => /^[:-]/.test(path) || /^[./]*$|^(\.+\/)*[^/]*[*?]/.test(fromRoot(path))) ?? true;
}

function refusalOf(name: string, parsed: Parsed, paths: readonly Arg[], place: Place): GitAction | undefined {
  const option = optionOutside(parsed, OPTIONS.get(name) ?? NONE);
  const vague = paths.find((path) => isVague(path, place));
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
export function stagingActions(name: string, args: readonly Arg[], place: Place): Action[] {
  const parsed = parseOptions(args, NONE);
  const refusal = refusalOf(name, parsed, parsed.operands, place);
  if (refusal) return [refusal];
  return [
    stages(`git ${name} stages the paths that it names`),
    ...writes(parsed.operands, place.cwd, name === "add" ? "stage" : "write"),
  ];
}

/** `git restore`, and `git checkout` of files. In a person's own checkout, what they overwrite may be the only copy. */
export function restoreActions(name: string, parsed: Parsed, paths: readonly Arg[], place: Place): Action[] {
  const { cwd, inRun } = place;
  const onlyUnstages = hasOption(parsed, "-S --staged") && !hasOption(parsed, "-W --worktree");
  if (!inRun && !onlyUnstages)
    return [
      forbidden(
        `git ${name} can discard the person's changes`,
        "To put back a file that only you have changed: `git show HEAD:<path> > <path>`",
      ),
    ];
  const refusal = refusalOf(name, parsed, paths, place);
  if (refusal) return [refusal];
  return [
    stages(`git ${name} puts back the paths that it names`),
    ...writes(paths, cwd, onlyUnstages ? "stage" : "write"),
  ];
}

/** In a run, git keeps a patch that cannot be read here inside the worktree. */
export function applyActions(args: readonly Arg[], place: Place, line: string): Action[] {
  const parsed = parseOptions(args, setOf("-p --whitespace"));
  const refusal = refusalOf("apply", parsed, [staticArg("patch")], place);
  if (refusal) return [refusal];
  const patched = patchWrites(parsed.operands, place, line);
  if (!place.inRun && patched.length === 0)
    return [
      forbidden(
        "It cannot be told which files this patch changes",
        "Save it first, as in `git diff > /tmp/patch`, and apply that file in the next call.",
      ),
    ];
  return [stages("git apply changes the files that its patch names"), ...patched];
}
