// git, as an allow-list: what is not named here is forbidden, aliases included.
import { resolve } from "node:path";
import { type Action, type Arg, type Folder, forbidden, setOf, unresolved } from "./actions.ts";
import { optionOutside, type Parsed, parseOptions } from "./options.ts";

const NONE = setOf("");
const READS = setOf(
  "status diff log show blame annotate grep shortlog describe rev-parse rev-list ls-files ls-tree ls-remote cat-file merge-base name-rev for-each-ref show-ref show-branch diff-tree diff-files diff-index range-diff cherry whatchanged check-ignore check-attr check-ref-format count-objects var version help",
);
/** Options that make a reading command write a file or run a program. git also takes them abbreviated. */
const UNSAFE = ["--output", "--ext-diff", "--open-files-in-pager", "--upload-pack", "--exec", "--web"];
const READ_VALUES = setOf("-e -S -G -L -n --grep --author --since --until");
const GLOBALS = setOf(
  "-C -c -P -h -v --no-pager --no-optional-locks --literal-pathspecs --no-replace-objects --version --help",
);
const HARMLESS_SETTING = /^(color\.[\w.]+=\w*|core\.quotepath=\w*|core\.pager=(cat)?)$/i;
const LISTING_VALUES = setOf("--contains --no-contains --merged --no-merged --points-at --sort --format");
const LISTING = new Set([
  ...LISTING_VALUES,
  ...setOf(
    "-a -r -v -l -n -i --all --remotes --verbose --list --show-current --color --no-color --column --no-column --ignore-case",
  ),
]);
const CONFIG_READS = setOf("--get --get-all --get-regexp --list -l");
const CONFIG_OPTIONS = new Set([
  ...CONFIG_READS,
  ...setOf("--local --global --system --show-origin --show-scope --name-only --bool --int -z"),
]);

const firstIs =
  (...verbs: string[]) =>
  ({ operands }: Parsed) =>
    verbs.includes(operands[0]?.text ?? "");
const lists = (parsed: Parsed) =>
  !optionOutside(parsed, LISTING) &&
  (parsed.operands.length === 0 || parsed.options.has("--list") || parsed.options.has("-l"));

/** Commands that read in some forms only. */
const SOMETIMES_READS = new Map<string, (parsed: Parsed) => boolean>([
  ["branch", lists],
  ["tag", (parsed) => lists(parsed) && !parsed.options.has("-a")],
  ["remote", firstIs("", "show", "get-url")],
  ["stash", ({ operands }) => ["list", "show"].includes(operands[0]?.text ?? "")],
  ["worktree", firstIs("list")],
  ["submodule", firstIs("", "status")],
  ["notes", firstIs("", "list", "show")],
  ["reflog", ({ operands }) => !["expire", "delete", "drop", "write"].includes(operands[0]?.text ?? "")],
  ["symbolic-ref", (parsed) => parsed.operands.length === 1 && !optionOutside(parsed, setOf("-q --quiet --short"))],
  // Only a leading option reads: `git config a.b c --get` sets a value.
  [
    "config",
    (parsed) =>
      !optionOutside(parsed, CONFIG_OPTIONS) &&
      ([...parsed.options.keys()].some((name) => CONFIG_READS.has(name)) ||
        (parsed.operands.length === 1 && parsed.operands[0]?.text !== "edit") ||
        firstIs("get")(parsed)),
  ],
]);

const STAGING_OPTIONS = new Map([
  ["add", setOf("-v -n -N --verbose --dry-run --intent-to-add")],
  ["mv", setOf("-v -n -k --verbose --dry-run")],
  ["rm", setOf("-r -q -n --cached --quiet --dry-run --ignore-unmatch")],
]);

const READ_INSTEAD =
  "Read with git status, diff, log or show, and stage with git add <path>. A person or forge does the rest.";
const INSTEAD = new Map([
  ["commit", "Leave the changes uncommitted: a person or forge commits them."],
  [
    "checkout",
    "To undo a file's changes: git show HEAD:<path> > <path>. Outside a run, change branch with git switch.",
  ],
  ["restore", "To undo a file's changes: git show HEAD:<path> > <path>"],
  ["stash", "Compare with git diff, or read the old version with git show HEAD:<path>."],
]);
const PUSH_INSTEAD = "Outside a run, only this is allowed: git push [-u] <remote> <the current feature branch>";

function reading(name: string, { options, operands }: Parsed): Action {
  const unsafe = [...options.keys()].find(
    (option) =>
      UNSAFE.some((full) => option.length > 3 && full.startsWith(option)) ||
      (name === "grep" && option === "-O") ||
      (name === "ls-remote" && option === "-u"),
  );
  if (unsafe) return forbidden(`git ${name} ${unsafe} writes a file or runs a program`, `Run git ${name} without it.`);
  if (name === "ls-remote" && operands.some(({ text, kind }) => kind !== "static" || text.includes("::")))
    return unresolved("A remote helper");
  return { is: "git", class: "read", why: `git ${name} only reads` };
}

function staging(name: string, parsed: Parsed, cwd: Folder): Action[] {
  const option = optionOutside(parsed, STAGING_OPTIONS.get(name) ?? NONE);
  const vague = parsed.operands.find(({ text, kind }) => kind !== "static" || /^[./]*$|^:|[*?]/.test(text));
  if (option || vague || parsed.operands.length === 0) {
    return [
      forbidden(
        `git ${name} ${option ?? vague?.text ?? ""} does not name its files`.replace("  ", " "),
        `Name each file: git ${name} <path>…`,
      ),
    ];
  }
  const how = name === "add" ? "stage" : "write";
  return [
    { is: "git", class: "stage", why: `git ${name} stages the paths that it names` },
    ...parsed.operands.map((path): Action => ({ is: "write", how, path, cwd })),
  ];
}

const isName = ({ text, kind }: Arg) => kind === "static" && /^\w[\w./-]*$|^-$/.test(text);

function push(args: readonly Arg[], cwd: Folder): Action[] {
  const parsed = parseOptions(args, NONE);
  const [remote, branch, ...more] = parsed.operands;
  const option = optionOutside(parsed, setOf("-u -q -v --set-upstream --quiet --verbose"));
  if (option || more.length > 0 || !parsed.operands.every(isName) || remote?.text.includes("/")) {
    return [
      forbidden(
        `git push ${option ?? parsed.operands.map(({ text }) => text).join(" ")} is not a plain push of one branch`,
        PUSH_INSTEAD,
      ),
    ];
  }
  return [
    { is: "git", class: "propose", why: "it pushes a feature branch" },
    { is: "push", branch: branch?.text === "HEAD" ? undefined : branch?.text, cwd },
  ];
}

function moving(name: "fetch" | "switch", args: readonly Arg[]): Action[] {
  const parsed = parseOptions(args, setOf("-c --create --depth"));
  const allowed =
    name === "fetch"
      ? "--all --prune -p --tags -t --no-tags -q --quiet -v --verbose --depth --unshallow --dry-run"
      : "-c --create -q --quiet -d --detach -t --track --no-track";
  const option = optionOutside(parsed, setOf(allowed));
  if (option || parsed.unknown || !parsed.operands.every(isName)) {
    return [
      forbidden(
        `This form of git ${name} can overwrite a branch or a file`,
        `Use git ${name} with plain names and without ${option ?? "a refspec"}.`,
      ),
    ];
  }
  const target = parsed.options.get("-c") ?? parsed.options.get("--create") ?? parsed.operands[0];
  const action: Action = { is: "git", class: "stage", why: `git ${name} changes no history`, personOnly: true };
  return name === "switch" ? [action, { is: "switch", branch: target?.text }] : [action];
}

export function gitActions(args: readonly Arg[], startIn: Folder): Action[] {
  let cwd = startIn;
  let rest = [...args];
  // Each -C and -c counts, so they are taken one at a time.
  while (rest[0]?.text.startsWith("-")) {
    const [option, value] = rest;
    if (option?.kind !== "static" || !GLOBALS.has(option.text))
      return [
        forbidden(
          `git ${option?.text} can point git elsewhere or make it run a program`,
          "Run git without it; -C <folder> is allowed.",
        ),
      ];
    if (option.text === "-c" && !(value?.kind === "static" && HARMLESS_SETTING.test(value.text)))
      return [forbidden("git -c can make any command run a program", "Run git without -c.")];
    if (option.text === "-C") {
      if (value?.kind === "glob" || (value?.kind === "unknown" && !value.text.startsWith('"')))
        return [unresolved("An unquoted folder")];
      cwd = value?.kind === "static" && cwd ? resolve(cwd, value.text) : undefined;
    }
    rest = rest.slice(option.text === "-c" || option.text === "-C" ? 2 : 1);
  }
  const [command, ...tail] = rest;
  if (!command) return [{ is: "git", class: "read", why: "git prints its usage or version" }];
  if (command.kind !== "static") return [unresolved(`git ${command.text}`)];
  const name = command.text;
  if (name === "push") return push(tail, cwd);
  if (name === "fetch" || name === "switch") return moving(name, tail);
  if (STAGING_OPTIONS.has(name)) return staging(name, parseOptions(tail, NONE), cwd);

  const sometimes = SOMETIMES_READS.get(name);
  // A value is skipped only where the option surely takes one: -n does in log, and does not in grep.
  const valued = sometimes ? LISTING_VALUES : name === "log" ? READ_VALUES : name === "grep" ? setOf("-e") : NONE;
  const parsed = parseOptions(tail, valued, name === "config");
  const exact =
    !sometimes || parsed.operands.every(({ kind }, index) => kind === "static" || (index > 0 && name !== "config"));
  if (!READS.has(name) && !(exact && sometimes?.(parsed) && !(name === "stash" && tail[0]?.text.startsWith("-")))) {
    return [
      forbidden(
        `git ${name} is not among the git commands that an agent may run${sometimes ? " in this form" : ""}`,
        INSTEAD.get(name) ?? READ_INSTEAD,
      ),
    ];
  }
  if (parsed.unknown)
    return [
      forbidden(
        `${parsed.unknown.text} could be any option of git ${name}`,
        "Write the value out, or put paths after --.",
      ),
    ];
  return [reading(name, parsed)];
}

/** Used to spot git among the arguments of a program that forge does not know. */
export const CHANGING_COMMANDS = setOf(
  "add am apply branch checkout cherry-pick clean commit commit-tree config filter-branch gc merge mv pull push rebase remote reset restore revert rm send-pack stash switch tag update-ref worktree -c -C",
);
