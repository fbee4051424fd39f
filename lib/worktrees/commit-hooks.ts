// Running the hooks of a commit in a worktree, as git would. forge makes the commit itself, later and without them.

import { join } from "node:path";
import { gitList } from "../git/git.ts";
import { lines } from "../messages/layout.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import type { Check } from "../rules/generated/formats.ts";
import { cardBranch } from "../store/layout.ts";
import type { CommandRunner } from "./command-runner.ts";
import { asCheck, runIn } from "./commands.ts";
import { toolsOfHooks, withheldTool } from "./own-tools.ts";
import { privateGitOf } from "./private-git.ts";
import { HOOK_VARIABLES, hooksCommand, sandboxPrelude } from "./project-hooks.ts";
import { placeOf, stagePaths } from "./snapshot.ts";

const EVENTS = ["pre-commit", "prepare-commit-msg", "commit-msg"];

const PRE_COMMIT = "the pre-commit hook";
const COMMIT_MSG = "the commit-msg hook";

export const isCommitHook = ({ command }: Check): boolean => command === PRE_COMMIT || command === COMMIT_MSG;

export const LACKS_ITS_TOOL = "The hook lacks its tool.";

export const hasCommitHooks = (runner: CommandRunner): boolean => EVENTS.some((event) => hooksCommand(runner, event));

async function runHook(runner: CommandRunner, worktree: Worktree, name: string, script: string, args: string[] = []) {
  const { repo, hooks, isolation, variables } = runner;
  const prelude =
    isolation.is === "sandbox" && (await sandboxPrelude(repo, cardBranch(variables.FORGE_CARD ?? "trial")));
  // husky's hook calls the file of the same name one folder up.
  const scripts = hooks.replace(/(?<=\/\.husky)\/_$/, "");
  const events = EVENTS.filter((event) => event.endsWith(name));
  const files = events.flatMap((event) => [join(hooks, event), join(scripts, event)]);
  const tools = toolsOfHooks(runner, files, worktree.root);
  const read = [scripts, ...EVENTS.map((event) => join(hooks, event)), ...tools.shown];
  const argv = ["/bin/sh", "-c", lines(prelude, HOOK_VARIABLES, script), name, ...args];
  const result = await runIn(runner, worktree, argv, { name: `The ${name} hook`, as: "check", read });
  // A hook that has passed without its tool has checked nothing.
  const lack = tools.fault ?? withheldTool(runner, result.output);
  return lack
    ? { ...result, ok: false, output: lines(`error: ${LACKS_ITS_TOOL} ${lack.problem} ${lack.cure}`, result.output) }
    : result;
}

/** Returns the hook's result, and the paths that it has left staged. */
async function preCommitOnce(runner: CommandRunner, worktree: Worktree, command: string) {
  const result = await runHook(runner, worktree, "pre-commit", command);
  const env = runner.isolation.is === "sandbox" ? { GIT_INDEX_FILE: join(privateGitOf(worktree), "index") } : {};
  const listing = ["diff-index", "--cached", "--name-only", "-z", worktree.start];
  const staged = await gitList(placeOf(runner.repo, worktree), listing, { env });
  return { check: asCheck(PRE_COMMIT, result), tree: await stagePaths(runner.repo, worktree, staged) };
}

/** The worktree's index holds `tree`. Returns the tree as the hook has left it, or nothing if there is no hook. */
export async function runPreCommit(runner: CommandRunner, worktree: Worktree, tree: string) {
  const command = hooksCommand(runner, "pre-commit");
  if (!command) return undefined;
  const first = await preCommitOnce(runner, worktree, command);
  // Many hooks mend a file and then fail. A person would stage that, and commit again.
  return first.check.ok || first.tree === tree ? first : preCommitOnce(runner, worktree, command);
}

const END_OF_MESSAGE = "forge: the message ends here";

/** Has the hooks for the message see each of these in turn. Returns the last as they have left it, or their refusal. */
export async function runMessageHooks(
  runner: CommandRunner,
  worktree: Worktree,
  messages: string[],
): Promise<{ message?: string; failed?: Check }> {
  const commands = [
    hooksCommand(runner, "prepare-commit-msg", '"$file" message') ?? [],
    hooksCommand(runner, "commit-msg", '"$file"') ?? [],
  ].flat();
  if (commands.length === 0 || messages.length === 0) return {};
  const script = lines(
    "file=$(git rev-parse --git-path COMMIT_EDITMSG)",
    "for message; do",
    '  printf "%s\\n" "$message" > "$file"',
    `  said=$({ ${commands.join(" && ")}; } 2>&1) || { printf "%s\\nThe message: %s\\n" "$said" "$message"; exit 1; }`,
    "done",
    `git stripspace < "$file" && printf "%s\\n" "${END_OF_MESSAGE}" "$said"`,
  );
  const result = await runHook(runner, worktree, "commit-msg", script, messages);
  if (!result.ok) return { failed: asCheck(COMMIT_MSG, result) };
  return { message: result.output.split(END_OF_MESSAGE)[0]?.trim() };
}
