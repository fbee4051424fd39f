import { posix } from "node:path";
import { SCRIPT_FILES } from "../ecosystems/all.ts";
import { scratchCommit } from "../git/commits.ts";
import type { FileChange } from "../git/objects.ts";
import { changesBetween, readTexts } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import type { Edit } from "../git/trees.ts";
import { asEdit, editTree } from "../git/trees.ts";
import type { Check, Proof } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import {
  canSilenceOthers,
  filesExecutedBy,
  isRunnerSetting,
  isTestFile,
  restorerOf,
} from "../rules/review/test-files.ts";
import { failureInPool } from "../worktrees/checks.ts";
import { type CommandRunner, sharesLoopback } from "../worktrees/command-runner.ts";
import { failedOf } from "../worktrees/commands.ts";
import type { Attempt } from "./attempt.ts";

// Proof that the checks check: whether `verify` fails without the card's code, and whether the tests as they were still
// pass with it. Both are facts for the reviewer and the person, and no verdict: a refactoring rightly passes before, and
// a changed requirement rightly breaks an old test.

type Undo = readonly [path: string, edit: Edit];

const MOST_TRIED_ALONE = 8;
/** A script that runs itself with further options would never end. */
const MOST_SCRIPTS = 500;

async function failureOn(
  { runner, worktree }: Attempt,
  base: string,
  edits: readonly Undo[],
  commands: readonly string[],
  once?: boolean,
): Promise<Check | undefined> {
  const commit = await scratchCommit(runner.repo, await editTree(runner.repo, base, edits), [worktree.start]);
  return failureInPool({ ...runner, occasion: "for the proof, on other code" }, commit, [commands], once);
}

/** The command at the card's start, with the package scripts and shell scripts that it runs, and the files that all these execute. */
async function reachOf(repo: Repo, start: string, command: string): Promise<{ texts: string[]; files: string[] }> {
  const texts = new Set([command]);
  const folders = new Set(["."]);
  const files = new Set<string>();
  // A set's loop reaches what is added to it.
  for (const text of texts) {
    for (const [, folder = ""] of text.matchAll(/\b(?:cd|-C|--prefix|--dir) +["']?([\w./-]+)/g)) folders.add(folder);
    const inFolders = (name: string) => [...folders].map((folder) => posix.join(folder, name));
    for (const { file, behind } of SCRIPT_FILES.filter(({ runner }) => runner.test(text)))
      for (const scripts of await readTexts(repo, start, inFolders(file)))
        for (const script of behind(text, scripts ?? "")) if (texts.size < MOST_SCRIPTS) texts.add(script);
    const executed = filesExecutedBy(text)
      .flatMap(inFolders)
      .filter((file) => !file.startsWith(".."));
    for (const file of executed) files.add(file);
    for (const script of await readTexts(
      repo,
      start,
      executed.filter((file) => /(^|\/)[^./]+$|\.(ba)?sh$/.test(file)),
    ))
      texts.add(script ?? "");
  }
  return { texts: [...texts], files: [...files] };
}

/** What would put back each change to existing tests, or to how tests are run. */
async function undoingOfTests({ runner, worktree }: Attempt, tree: string, commands: readonly string[]) {
  const { repo, config } = runner;
  const backwards = await changesBetween(repo, tree, worktree.start);
  const reaches = await Promise.all(commands.map((command) => reachOf(repo, worktree.start, command)));
  const scripts = reaches.map(({ files }) => files);
  const undos: Undo[] = [];
  const additions: Undo[] = [];
  for (const change of backwards) {
    const { path } = change;
    const isNew = change.status === "D";
    const isTest = isTestFile(path, config);
    const restore = restorerOf(path);
    const [now = ""] = (isNew && isTest) || restore ? await readTexts(repo, tree, [path]) : [];
    if (restore && !isTest) {
      const [before = ""] = await readTexts(repo, worktree.start, [path]);
      const restored =
        now === ""
          ? asEdit(change)[1]
          : restore(
              before,
              now,
              reaches.flatMap(({ texts }) => texts),
            );
      if (restored !== undefined) undos.push([path, restored]);
    } else if (isNew && isTest)
      (isRunnerSetting(path) || canSilenceOthers(now) ? undos : additions).push(asEdit(change));
    else if (!isNew && (isTest || scripts.flat().includes(path))) undos.push(asEdit(change));
  }
  const isAffected = (command: string, index: number) =>
    undos.some(
      ([path]) =>
        scripts[index]?.includes(path) ||
        SCRIPT_FILES.some(({ file, runner }) => path === file && runner.test(command)),
    );
  return { undos, additions, affected: commands.filter(isAffected) };
}

interface OldTests extends Omit<Proof, "fails_before"> {
  oldFailure?: Check;
  /** `test` fails on the change as it is, too. That is an ordinary failure, and says nothing about old tests. */
  ownFailure?: Check;
}

async function judgeOldTests(attempt: Attempt, tree: string): Promise<OldTests> {
  const { test } = attempt.runner.config;
  const { verify, kind } = attempt.card;
  const { undos, additions, affected } = await undoingOfTests(attempt, tree, unique([test ?? [], verify].flat()));
  if (undos.length === 0) return { old_tests: "untouched" };
  // New tests may need the new helpers and settings, so they go too, unless a command that has to run names them.
  const commands = test ? unique([test, ...affected]) : verify;
  const unnamed = additions.filter(([path]) => !commands.some((command) => command.includes(path)));
  const oldFailure = await failureOn(attempt, tree, [...unnamed, ...undos], commands);
  if (!oldFailure) return { old_tests: "hold" };

  const ownFailure = kind === "change" && test ? await failureOn(attempt, tree, [], [test]) : undefined;
  // Tests that already failed at the card's start are none that it has broken.
  if (ownFailure && (await failureOn(attempt, attempt.worktree.start, [], [ownFailure.command])))
    return { old_tests: "hold" };
  if (ownFailure) return { old_tests: "broken", ownFailure };

  const alone: string[] = [];
  for (const undo of undos.length > 1 && undos.length <= MOST_TRIED_ALONE ? undos : [])
    if (await failureOn(attempt, tree, [...unnamed, undo], commands, true)) alone.push(undo[0]);
  return { old_tests: "broken", broken_by: alone.length > 0 ? alone : undos.map(([path]) => path), oldFailure };
}

/** One card's commands may use a fixed port or one database. Whoever runs one card at a time has as good as said so. */
export const takesTurns = (runner: CommandRunner): boolean => sharesLoopback(runner) || runner.config.parallel === 1;

/** `own` is the card's own run of `verify`, which this may run beside. */
export async function prove(
  attempt: Attempt,
  tree: string,
  changes: readonly FileChange[],
  own: Promise<readonly Check[]>,
) {
  const { runner, worktree, card } = attempt;
  const tests = changes.filter(({ path }) => isTestFile(path, runner.config));
  const before =
    tests.length === changes.length
      ? own.then((checks) => failedOf(checks)[0])
      : failureOn(attempt, worktree.start, tests.map(asEdit), card.verify, true);
  const turn = takesTurns(runner) ? before : Promise.resolve();
  const old = turn.then(() => judgeOldTests(attempt, tree));
  await Promise.allSettled([before, old]);
  const { oldFailure, ownFailure, ...facts } = await old;
  const proof: Proof = { fails_before: (await before) !== undefined, ...facts };
  return { proof, oldFailure, ownFailure };
}
