import { readObjects } from "../git/cat-file.ts";
import { scratchCommit } from "../git/commits.ts";
import type { FileChange } from "../git/objects.ts";
import { changesBetween } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import type { Edit } from "../git/trees.ts";
import { asEdit, editTree } from "../git/trees.ts";
import type { Check, Proof } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import type { Scripts } from "../rules/review/test-files.ts";
import {
  canSilenceOthers,
  filesExecutedBy,
  isPartlyAboutTests,
  isRunnerSetting,
  isTestFile,
  scriptsRunBy,
  withOldTestSettings,
} from "../rules/review/test-files.ts";
import { parsed } from "../rules/text.ts";
import { checkTree, failedOf } from "../worktrees/checks.ts";
import type { Attempt } from "./attempt.ts";

// Proof that the checks check: whether `verify` fails without the card's code, and whether the tests as they were still
// pass with it. Both are facts for the reviewer and the person, and no verdict: a refactoring rightly passes before, and
// a changed requirement rightly breaks an old test.

type Undo = readonly [path: string, edit: Edit];

const MOST_TRIED_ALONE = 8;

async function textsAt(repo: Repo, tree: string, paths: readonly string[]): Promise<string[]> {
  const objects = await readObjects(
    repo,
    paths.map((path) => `${tree}:${path}`),
  );
  return objects.map((object) => (object?.type === "blob" ? object.bytes.toString() : ""));
}

async function fails(
  { runner, worktree }: Attempt,
  base: string,
  edits: readonly Undo[],
  commands: readonly string[],
  once?: boolean,
): Promise<boolean> {
  const commit = await scratchCommit(runner.repo, await editTree(runner.repo, base, edits), [worktree.start]);
  return failedOf(await checkTree(runner, commit, commands, { once })).length > 0;
}

/** The files that the command executes at the card's start, directly or through package scripts and shell scripts. */
async function scriptsBehind(repo: Repo, start: string, command: string): Promise<string[]> {
  const [manifest = ""] = await textsAt(repo, start, ["package.json"]);
  const { scripts = {} } = parsed<{ scripts?: Scripts }>(manifest) ?? {};
  const throughScripts = (text: string) =>
    [text, ...scriptsRunBy(text, scripts).map((name) => String(scripts[name] ?? ""))].flatMap(filesExecutedBy);
  const files = new Set(throughScripts(command));
  for (const file of files) {
    const [text = ""] = /(^|\/)[^.]+$|\.(ba)?sh$/.test(file) ? await textsAt(repo, start, [file]) : [];
    for (const inner of throughScripts(text)) files.add(inner);
  }
  return [...files];
}

/** What would put back each change to existing tests, or to how tests are run. */
async function undoingOfTests({ runner, worktree }: Attempt, tree: string, commands: readonly string[]) {
  const { repo, config } = runner;
  const backwards = await changesBetween(repo, tree, worktree.start);
  const scripts = await Promise.all(commands.map((command) => scriptsBehind(repo, worktree.start, command)));
  const undos: Undo[] = [];
  const additions: Undo[] = [];
  for (const change of backwards) {
    const { path } = change;
    const isNew = change.status === "D";
    const isTest = isTestFile(path, config);
    const [now = ""] = (isNew && isTest) || isPartlyAboutTests(path) ? await textsAt(repo, tree, [path]) : [];
    if (isPartlyAboutTests(path) && !isTest) {
      const [before = ""] = await textsAt(repo, worktree.start, [path]);
      const restored = now === "" ? asEdit(change)[1] : withOldTestSettings(path, before, now, commands);
      if (restored !== undefined) undos.push([path, restored]);
    } else if (isNew && isTest)
      (isRunnerSetting(path) || canSilenceOthers(now) ? undos : additions).push(asEdit(change));
    else if (!isNew && (isTest || scripts.flat().includes(path))) undos.push(asEdit(change));
  }
  const isAffected = (command: string, index: number) =>
    undos.some(
      ([path]) => scripts[index]?.includes(path) || (path === "package.json" && /\b(p?npm|yarn|bun)\b/.test(command)),
    );
  return { undos, additions, affected: commands.filter(isAffected) };
}

async function judgeOldTests(attempt: Attempt, tree: string): Promise<Omit<Proof, "fails_before">> {
  const { test } = attempt.runner.config;
  const { verify } = attempt.card;
  const { undos, additions, affected } = await undoingOfTests(attempt, tree, unique([test ?? [], verify].flat()));
  if (undos.length === 0) return { old_tests: "untouched" };
  // New tests may need the new helpers and settings, so they go too, unless a command that has to run names them.
  const commands = test ? unique([test, ...affected]) : verify;
  const unnamed = additions.filter(([path]) => !commands.some((command) => command.includes(path)));
  if (!(await fails(attempt, tree, [...unnamed, ...undos], commands))) return { old_tests: "hold" };

  const alone: string[] = [];
  for (const undo of undos.length > 1 && undos.length <= MOST_TRIED_ALONE ? undos : [])
    if (await fails(attempt, tree, [...unnamed, undo], commands, true)) alone.push(undo[0]);
  return { old_tests: "broken", broken_by: alone.length > 0 ? alone : undos.map(([path]) => path) };
}

/** `own` is the card's own run of `verify`, which this runs beside. There is no proof for a card without `verify`. */
export async function prove(
  attempt: Attempt,
  tree: string,
  changes: readonly FileChange[],
  own: Promise<readonly Check[]>,
): Promise<Proof | undefined> {
  const { runner, worktree, card } = attempt;
  if (card.verify.length === 0) return undefined;
  const tests = changes.filter(({ path }) => isTestFile(path, runner.config));
  const before =
    tests.length === changes.length
      ? own.then((checks) => failedOf(checks).length > 0)
      : fails(attempt, worktree.start, tests.map(asEdit), card.verify, true);
  const old = judgeOldTests(attempt, tree);
  await Promise.allSettled([before, old]);
  return { fails_before: await before, ...(await old) };
}
