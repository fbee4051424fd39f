// The git commands that fetch, change the branch, or push it. They are for a person's own agent alone.
import { dirname } from "node:path";
import { type Action, type Arg, forbidden, NONE, setOf } from "./actions.ts";
import { restoreActions } from "./git-files.ts";
import { hasOption, optionOutside, optionValue, parseOptions } from "./options.ts";
import { type Place, statAt } from "./place.ts";

const PUSH_INSTEAD =
  "Push only the feature branch that you are on: `git push -u origin HEAD`. A person pushes the rest.";

const forbiddenForm = (why: string, instead: string): Action[] => [{ ...forbidden(why, instead), personOnly: true }];

const isName = ({ text, kind }: Arg) => kind === "static" && /^\w[\w./~^@-]*$|^-$/.test(text);

export function pushActions(args: readonly Arg[], { cwd }: Place): Action[] {
  const parsed = parseOptions(args, NONE);
  const [remote, branch, ...more] = parsed.operands;
  const option = optionOutside(parsed, setOf("-u -q -v -n --set-upstream --quiet --verbose --dry-run"));
  if (option || more.length > 0 || !parsed.operands.every(isName) || remote?.text.includes("/")) {
    const typed = option ?? parsed.operands.map(({ text }) => text).join(" ");
    return forbiddenForm(`git push ${typed} is not a plain push of one branch`, PUSH_INSTEAD);
  }
  return [
    { is: "git", class: "propose", why: "it pushes a feature branch" },
    { is: "push", branch: branch?.text === "HEAD" ? undefined : branch?.text, cwd },
  ];
}

const harmless = (name: string): Action => ({
  is: "git",
  class: "stage",
  why: `git ${name} changes no history`,
  personOnly: true,
});

const FETCH_OPTIONS = setOf(
  "--all --prune -p --tags -t --no-tags -q --quiet -v --verbose --depth --deepen --unshallow --dry-run",
);
/** Without a `+`, this makes a branch for the pull request, or moves that forward. */
const PULL_REQUEST = /^(refs\/)?(pull|merge-requests)\/\d+\/head:(pr|mr|review)[\w/-]*$/;

export function fetchActions(args: readonly Arg[]): Action[] {
  const parsed = parseOptions(args, setOf("--depth --deepen"));
  const isPlain = parsed.operands.every((arg) => isName(arg) || (arg.kind === "static" && PULL_REQUEST.test(arg.text)));
  if (isPlain && !parsed.unknown && !optionOutside(parsed, FETCH_OPTIONS)) return [harmless("fetch")];
  return forbiddenForm(
    "This form of git fetch can overwrite a branch",
    "Fetch by name, and read FETCH_HEAD: `git fetch origin <branch>`",
  );
}

/** `creates` are the options with which the command makes a new branch. */
function switchActions(name: string, args: readonly Arg[], creates: string): Action[] {
  const parsed = parseOptions(args, setOf(creates));
  const created = optionValue(parsed, creates);
  const option = optionOutside(parsed, setOf(`${creates} -q --quiet -d --detach -t --track --no-track`));
  if (option || parsed.unknown || !parsed.operands.every(isName))
    return forbiddenForm(
      `This form of git ${name} can overwrite a branch or a file`,
      "Use `git switch <branch>`, or `git switch -c <branch>` for a new one.",
    );
  const target = created ?? parsed.operands[0];
  return [harmless(name), { is: "switch", branch: target?.kind === "static" ? target.text : undefined }];
}

export const gitSwitchActions = (args: readonly Arg[]): Action[] => switchActions("switch", args, "-c --create");

/** `git checkout` changes the branch or puts files back, and only its operands say which. */
export function checkoutActions(args: readonly Arg[], place: Place): Action[] {
  const parsed = parseOptions(args, setOf("-b -B"));
  if (hasOption(parsed, "-b -B")) return switchActions("checkout", args, "-b");
  const isPath = ({ text, kind }: Arg) =>
    kind !== "static" ||
    place.cwd === undefined ||
    statAt(place.cwd, text) !== undefined ||
    /^\.|\/$|[*?:]/.test(text) ||
    (/\.[a-z]\w*$/.test(text) && statAt(place.cwd, dirname(text)) !== undefined);
  const [first, ...rest] = parsed.operands;
  if (args.some(({ text }) => text === "--")) return restoreActions("checkout", parsed, parsed.paths, place);
  if (first && isPath(first)) return restoreActions("checkout", parsed, parsed.operands, place);
  return rest.length > 0 ? restoreActions("checkout", parsed, rest, place) : switchActions("checkout", args, "-b");
}
