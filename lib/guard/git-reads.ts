// The git commands that only read, and the forms in which others do.
import { type Action, type Arg, forbidden, NONE, reads, setOf, unresolved } from "./actions.ts";
import { hasOption, optionOutside, type Parsed, parseOptions } from "./options.ts";

const READS = setOf(
  [
    "status diff log show blame annotate grep shortlog describe range-diff cherry whatchanged archive version help",
    "rev-parse rev-list ls-files ls-tree ls-remote cat-file merge-base merge-tree name-rev for-each-ref show-ref show-branch",
    "diff-tree diff-files diff-index check-ignore check-attr check-mailmap check-ref-format count-objects var patch-id",
    "fsck verify-commit verify-tag verify-pack hash-object stripspace",
  ].join(" "),
);

/** Options that make a reading command write a file or run a program. git also takes them abbreviated. */
const UNSAFE = ["--output", "--ext-diff", "--open-files-in-pager", "--upload-pack", "--exec", "--web", "--lost-found"];
const UNSAFE_FOR: Record<string, string> = {
  grep: "-O",
  "ls-remote": "-u",
  archive: "-o --remote",
  "hash-object": "-w",
};
const SPELLS_UNSAFE = /--(out(?!put-format)|ext(?!ended|ra)|op|upl|exe|web)|(^|[\s=])-O/;

/** A value is skipped only where the option surely takes one: -n does in log, and does not in grep. */
const VALUES: Record<string, string> = {
  log: "-e -S -G -L -n --grep --author --since --until",
  grep: "-e",
  config: "-f --file",
};
const LISTING_VALUES = "--contains --no-contains --merged --no-merged --points-at --sort --format";
const LISTING = setOf(
  `${LISTING_VALUES} -a -r -v -l -n -i -0 -1 -2 -3 -4 -5 -6 -7 -8 -9 --all --remotes --verbose --list --show-current --color --no-color --column --no-column --ignore-case`,
);
const CONFIG_READS = "--get --get-all --get-regexp --list -l";
const CONFIG_OPTIONS = setOf(
  `${CONFIG_READS} --local --global --system --show-origin --show-scope --name-only --bool --int -z -f --file`,
);

const firstIs =
  (...verbs: string[]) =>
  ({ operands }: Parsed) =>
    verbs.includes(operands[0]?.text ?? "");

const lists = (parsed: Parsed) =>
  !optionOutside(parsed, LISTING) && (parsed.operands.length === 0 || hasOption(parsed, "--list -l"));

/** Only a leading option reads: `git config a.b c --get` sets a value. */
function readsConfig(parsed: Parsed): boolean {
  const [first, second] = parsed.operands;
  const namesOneKey = first?.kind === "static" && first.text !== "edit" && !second;
  return (
    !optionOutside(parsed, CONFIG_OPTIONS) && (hasOption(parsed, CONFIG_READS) || namesOneKey || first?.text === "get")
  );
}

/** Commands that read in some forms only. */
const SOMETIMES_READS = new Map<string, (parsed: Parsed, args: readonly Arg[]) => boolean>([
  ["branch", lists],
  ["tag", (parsed) => lists(parsed) && !parsed.options.has("-a")],
  ["remote", firstIs("", "show", "get-url")],
  ["stash", (_, [first]) => first?.text === "list" || first?.text === "show"],
  ["worktree", firstIs("list")],
  ["sparse-checkout", firstIs("list")],
  ["bisect", firstIs("log")],
  ["lfs", firstIs("ls-files", "status", "env", "version")],
  ["submodule", firstIs("", "status", "summary")],
  ["notes", firstIs("", "list", "show")],
  [
    "reflog",
    (parsed) =>
      (parsed.operands[0]?.kind ?? "static") === "static" && !firstIs("expire", "delete", "drop", "write")(parsed),
  ],
  [
    "symbolic-ref",
    (parsed) => parsed.operands.length === 1 && !parsed.unknown && !optionOutside(parsed, setOf("-q --quiet --short")),
  ],
  ["config", readsConfig],
  ["format-patch", (parsed) => hasOption(parsed, "--stdout")],
  ["clean", (parsed) => hasOption(parsed, "-n --dry-run") && !optionOutside(parsed, setOf("-n --dry-run -d -x -X -f"))],
  ["apply", (parsed) => hasOption(parsed, "--check --stat --numstat") && !optionOutside(parsed, APPLY_READS)],
]);

const APPLY_READS = setOf("--check --stat --numstat --summary -v --verbose -R --reverse --cached -3 --3way -p -0 -1");

/** Nothing, if the command is no read. */
export function readActions(name: string, args: readonly Arg[]): Action[] | undefined {
  if (args.length === 1 && args[0]?.text === "--help") return [reads("git help")];
  const sometimes = SOMETIMES_READS.get(name);
  if (!sometimes && !READS.has(name)) return undefined;
  const valued = name === "branch" || name === "tag" ? LISTING_VALUES : VALUES[name];
  const parsed = parseOptions(args, valued ? setOf(valued) : NONE, name === "config");
  if (sometimes && !sometimes(parsed, args)) return undefined;

  const own = setOf(UNSAFE_FOR[name] ?? "");
  const isUnsafe = (option: string) =>
    own.has(option) || (option.length > 3 && [...UNSAFE, ...own].some((full) => full.startsWith(option)));
  const unsafe = [...parsed.options.keys()].find(isUnsafe);
  if (unsafe)
    return [
      forbidden(
        `git ${name} ${unsafe} writes a file or runs a program`,
        `Leave that out. To keep the output, redirect it: \`git ${name} > /tmp/output\``,
      ),
    ];
  if (
    name === "ls-remote" &&
    parsed.operands[0] &&
    (parsed.operands[0].kind !== "static" || parsed.operands[0].text.includes("::"))
  )
    return [unresolved("A remote helper")];
  const doubts: Action[] = parsed.unknown ? [{ is: "doubt", what: parsed.unknown.text, harmful: SPELLS_UNSAFE }] : [];
  return [reads(`git ${name}`), ...doubts];
}
