// git, as an allow-list: what no rule allows is forbidden, aliases included.
import {
  type Action,
  type Arg,
  type Folder,
  forbidden,
  mayBeCommand,
  maySplit,
  NONE,
  pathsOf,
  reads,
  setOf,
  staticArg,
  unresolved,
  writes,
} from "./actions.ts";
import { checkoutActions, fetchActions, gitSwitchActions, pushActions } from "./git-branches.ts";
import { applyActions, restoreActions, stagingActions } from "./git-files.ts";
import { readActions } from "./git-reads.ts";
import { hasOption, optionOutside, parseOptions } from "./options.ts";
import { folderAt, type Place, rootOf } from "./place.ts";

const GLOBALS = setOf(
  "-C -c -P -h -v --no-pager --no-optional-locks --literal-pathspecs --no-replace-objects --version --help",
);
/** These only change how something is shown, or whose name a commit bears. */
const HARMLESS_SETTING =
  /^((color|log|blame|status|grep|advice|column)\.[\w.]+|core\.(quotepath|abbrev|whitespace)|diff\.(renames|algorithm|noprefix|context|colormoved)|user\.(name|email)|init\.defaultbranch|safe\.directory)=|^(core\.pager|pager\.\w+)=(cat|false)?$/i;

/** What one line knows beyond the place that a command runs in. */
export interface Line {
  text: string;
  /** The folders that it has made outside of any repository, and those in which it has then made one. */
  madeFolders: Set<string>;
  madeRepositories: Set<string>;
}

const TRY_OLD_CODE =
  'To try something on the old code, unpack that beside your work: `old=$(mktemp -d); git archive HEAD | tar -x -C "$old"`. To read one old file: `git show HEAD:<path>`.';

function insteadOf(name: string, inRun: boolean): string {
  if (name === "stash" || name === "worktree")
    return `${TRY_OLD_CODE}${inRun ? " forge itself checks that your tests fail without your change." : ""}`;
  if (name === "init" || name === "clone")
    return `Make it in a new folder outside any repository, with every word written out and no option but --depth, --branch or --bare: \`git ${name === "clone" ? "clone <url>" : name} "$(mktemp -d)"\`.`;
  if (name === "commit")
    return `Leave your changes uncommitted, and check them with \`git diff HEAD\`. ${inRun ? "forge" : "The person"} commits them.`;
  if (name === "clean")
    return "List the untracked files with `git status --short`, and remove those that you made with rm.";
  if (inRun)
    return "Read with `git diff` or `git log`, and put a file back with `git restore <path>`. forge does the rest.";
  if (name === "branch")
    return "Make a branch with `git switch -c <branch>`. Give the person the command for the rest.";
  return "Read with `git diff` or `git log`, stage with `git add <path>`, and unstage with `git restore --staged <path>`. Give the person the command for the rest.";
}

/** What a repository that the line has just made, to try something out, may have done to it. None of these leaves it. */
const LOCAL_COMMANDS = setOf(
  "add mv rm commit checkout switch restore reset branch tag merge stash cherry-pick revert clean apply",
);

function isLocal(name: string, args: readonly Arg[]): boolean {
  return LOCAL_COMMANDS.has(name) || (name === "config" && /^(user\.|commit\.gpgsign$)/i.test(args[0]?.text ?? ""));
}

const inScratch = (name: string): Action => ({
  is: "git",
  class: "read",
  why: `git ${name} works on a repository that this line has made`,
});

const CREATION_VALUES = "-b --branch --initial-branch --depth --filter --shallow-since -o --origin --object-format";
/** None of these runs a program, or writes outside the new folder. */
const CREATION_OPTIONS = setOf(
  `${CREATION_VALUES} -q --quiet -v --verbose --progress --bare --mirror --single-branch --no-tags -n --no-checkout --sparse --no-hardlinks`,
);

/** The folder that git makes when it is given none: `host:team/tool.git` becomes `tool`, or `tool.git` if it is bare. */
function impliedFolder(source: string, isBare: boolean): string {
  const path = source.replace(/(\/+\.git)?\/*$/, "");
  const name = (path.split(/[/:]/).at(-1) ?? "").replace(/\.(git|bundle)$/, "");
  return isBare ? `${name}.git` : name;
}

/** `git init` and `git clone`, of a new folder that is in no repository. */
function creationActions(name: string, args: readonly Arg[], { cwd }: Place, line: Line, isCwdSure: boolean) {
  const parsed = parseOptions(args, setOf(CREATION_VALUES));
  const isPlain =
    parsed.operands.every(({ kind, text }) => kind === "static" && !text.includes("::")) &&
    !optionOutside(parsed, CREATION_OPTIONS);
  const [first, second] = parsed.operands.map(({ text }) => text);
  const named = name === "init" ? (second ?? first ?? ".") : second;
  const target = named ?? impliedFolder(first ?? "", hasOption(parsed, "--bare --mirror"));
  const folder = folderAt(cwd, [target]);
  const isSure = target.startsWith("/") || isCwdSure;
  if (!isPlain || !folder || !isSure) return undefined;

  const isNew = rootOf(folder) === undefined;
  // An earlier clone may have the implied name. git leaves that one alone, and it does not become this line's own.
  const isRepeated = named === undefined && cwd !== undefined && rootOf(cwd) === undefined;
  if (!isNew && !isRepeated) return undefined;
  if (isNew) line.madeRepositories.add(folder);
  if (name === "init") line.madeFolders.add(folder);
  return [inScratch(name), ...writes([staticArg(folder)], cwd, "mkdir")];
}

function commandActions(name: string, args: readonly Arg[], place: Place, line: Line): Action[] | undefined {
  switch (name) {
    case "add":
    case "mv":
    case "rm":
      return stagingActions(name, args, place);
    case "restore": {
      const parsed = parseOptions(args, setOf("-s --source"));
      return restoreActions(name, parsed, parsed.operands, place);
    }
    case "apply":
      return applyActions(args, place, line.text);
    case "checkout":
      return checkoutActions(args, place);
    case "switch":
      return gitSwitchActions(args);
    case "fetch":
      return fetchActions(args);
    case "push":
      return pushActions(args, place);

    default:
      return undefined;
  }
}

/** `isCwdSure` is false where the line may or may not have changed to that folder. */
export function gitActions(args: readonly Arg[], start: Place, line: Line, isCwdSure: boolean): Action[] {
  let cwd: Folder = start.cwd;
  let isSure = isCwdSure;
  let rest = [...args];
  // Each -C and -c counts, so they are taken one at a time.
  while (rest[0]?.text.startsWith("-")) {
    const [option, value] = rest;
    if (option?.kind !== "static" || !GLOBALS.has(option.text))
      return [
        forbidden(
          `git ${option?.text} can point git elsewhere or make it run a program`,
          "Leave that out. For another folder: `git -C <path> status`",
        ),
      ];
    if (option.text === "-c" && !(value?.kind === "static" && HARMLESS_SETTING.test(value.text)))
      return [
        forbidden(
          "git -c can make any command run a program",
          "Use the command's own options, as in `git --no-pager diff --color=never`.",
        ),
      ];
    if (option.text === "-C" && value) {
      if ((value.kind === "glob" || maySplit(value)) && !value.likely) return [unresolved("An unquoted folder")];
      cwd = folderAt(cwd, pathsOf(value));
      isSure = value.kind === "static" && (isSure || value.text.startsWith("/"));
    }
    rest = rest.slice(option.text === "-c" || option.text === "-C" ? 2 : 1);
  }
  const [command, ...tail] = rest;
  if (!command) return [reads("git")];
  if (command.kind !== "static") return [unresolved(`git ${command.text}`)];
  const name = command.text;
  const doubts = args
    .slice(0, -rest.length)
    .filter(maySplit)
    .map(({ text }) => mayBeCommand(text));
  if (isSure && cwd && line.madeRepositories.has(cwd) && isLocal(name, tail)) return [inScratch(name)];
  const place = { ...start, cwd };
  const actions =
    name === "init" || name === "clone"
      ? creationActions(name, tail, place, line, isSure)
      : (readActions(name, tail) ?? commandActions(name, tail, place, line));
  const why = `git ${[name, ...parseOptions(tail, NONE).options.keys()].slice(0, 2).join(" ")} is not among the git commands that an agent may run`;
  return [...(actions ?? [forbidden(why, insteadOf(name, start.inRun))]), ...doubts];
}
