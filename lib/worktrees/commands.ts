import { closeSync } from "node:fs";
import { join } from "node:path";
import { withoutNoise } from "../ecosystems/all.ts";
import type { Repo } from "../git/repo.ts";
import { localPath } from "../git/repo.ts";
import { lines } from "../messages/layout.ts";
import { timestamp } from "../os/clock.ts";
import type { CommandResult } from "../os/command.ts";
import { ENDED_AT_TIMEOUT, ENDED_IN_WATCH_MODE, resultOf } from "../os/command.ts";
import { writeWhole } from "../os/files.ts";
import { openPipe } from "../os/pipe.ts";
import { logFolder } from "../project/journal.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { boxOf, noteWorktree } from "../project/worktree-notes.ts";
import type { Check } from "../rules/generated/formats.ts";
import { argvFor } from "../rules/plan/commands.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { failureExcerpt, wholeOutputNote } from "../rules/review/failure-output.ts";
import { SAYS_WATCHING } from "../rules/review/missing-tools.ts";
import { listed, oneLine } from "../rules/text.ts";
import { toMs } from "../rules/time.ts";
import { explainDenials } from "../sandbox/denials.ts";
import { randomCode } from "../store/records.ts";
import type { CommandRunner } from "./command-runner.ts";
import { exec } from "./exec.ts";
import type { Grant } from "./grant.ts";
import { quartersOf } from "./grant.ts";
import { noteDuration } from "./passes.ts";
import { restoreTracked } from "./snapshot.ts";

// Running the project's own commands in a worktree.

/** Output that is longer than this is shown in part, and so is kept in a file as well. */
const SHOWN_WHOLE = 1500;

/** Agents may read this folder. */
export const outputFolder = (repo: Repo): string => localPath(repo, "logs", "output");

function keepWhole(repo: Repo, output: string): string {
  const name = `${digest(output, 12)}.log`;
  writeWhole(join(outputFolder(repo), name), output);
  return wholeOutputNote(name);
}

/** What `forge logs` shows of a command that ran for a card. It has no result while the command runs. */
export interface CommandLog {
  name: string;
  /** It is no command, but something that forge itself has found. */
  isNote?: boolean;
  at: string;
  result?: { ok: boolean; output: string };
}

function logFileOf({ repo, variables: { FORGE_RUN, FORGE_CARD } }: CommandRunner): string | undefined {
  return FORGE_RUN && FORGE_CARD && join(logFolder(repo, FORGE_RUN), FORGE_CARD, `command-${randomCode()}.json`);
}

function beginCommandLog(runner: CommandRunner, { name }: Grant): (result: CommandResult) => void {
  const file = logFileOf(runner);
  if (!file) return () => {};
  const begun: CommandLog = { name: runner.occasion ? `${name} (${runner.occasion})` : name, at: timestamp() };
  writeWhole(file, JSON.stringify(begun));
  return ({ ok, output }) =>
    writeWhole(file, JSON.stringify({ ...begun, result: { ok, output: failureExcerpt(output, 6000) } }));
}

export function noteInCardLog(runner: CommandRunner, name: string, text: string): void {
  const file = logFileOf(runner);
  const note: CommandLog = {
    name,
    isNote: true,
    at: timestamp(),
    result: { ok: true, output: runner.secrets.clean(text) },
  };
  if (file) writeWhole(file, JSON.stringify(note));
}

export async function runIn(
  runner: CommandRunner,
  worktree: Worktree,
  argv: readonly string[],
  grant: Grant,
): Promise<CommandResult> {
  const { repo, config, abort, secrets } = runner;
  abort?.throwIfAborted();
  const log = beginCommandLog(runner, grant);
  const { output: pipe, writeEnd } = openPipe(join(boxOf(worktree), "output"));
  const { child, withheld } = await exec(runner, worktree, argv, grant, {
    stdio: ["ignore", writeEnd, writeEnd],
    onStart: (started) => noteWorktree(repo, worktree, { child: started }),
  }).finally(() => closeSync(writeEnd));
  const result = await resultOf(
    child,
    { timeoutMs: toMs(config.timeouts.command), abort, saysWaiting: grant.mayWatch ? /^/ : SAYS_WATCHING },
    [pipe],
  );
  if (withheld.unlisted.length > 0) runner.noteUnlisted?.(runner.variables.FORGE_CARD ?? grant.name, withheld.unlisted);
  const advice = result.ok ? [] : secrets.clean(explainDenials(withheld, argv.at(-1) ?? "", result.output));
  // These paths are this machine's, and would make the same failure look different on each card.
  const output = secrets
    .clean(withoutNoise(result.output))
    .replaceAll(join(quartersOf(worktree, grant.as), "home"), "~")
    .replaceAll(worktree.root, ".");
  const notes = [...advice, ...(output.length > SHOWN_WHOLE && !runner.isTrial ? [keepWhole(repo, output)] : [])];
  const told = { ...result, output: notes.length > 0 ? lines(output.trimEnd(), notes) : output };
  log(told);
  return told;
}

export const asCheck = (command: string, { ok, output, status }: CommandResult): Check => ({
  command,
  ok,
  flaky: false,
  output: ok || output.trim() ? output : `exit status ${status}, and no output`,
});

/** One command that has run. `changed` has the tracked files that it wrote over, if that is why it has failed. */
export interface Ran {
  check: Check;
  result: CommandResult & { changed?: string[] };
}

/** A command that changes tracked files has judged some other tree than the one that would land. */
export async function runCheck(runner: CommandRunner, worktree: Worktree, command: string): Promise<Ran> {
  let result: Ran["result"] = await runIn(runner, worktree, argvFor(command), {
    name: oneLine(command, 200),
    as: "check",
    mayWatch: runner.suspectedWatchers?.includes(command),
  });
  const { changed } = await restoreTracked(runner.repo, worktree);
  if (result.ok && changed.length > 0) {
    const error = `error: it changed ${listed(changed)}, so its pass is none for the code as it is. Make that change part of the work, or have the command only check.`;
    result = { ...result, ok: false, output: lines(error, result.output), changed };
  }
  return { check: asCheck(command, result), result };
}

/** How a group of commands has gone. It ends at its first failure, which may be that of `setup`. */
export interface Tried {
  checks: Check[];
  failed?: Check;
  /** The tracked files that the failed command has written over. */
  rewritten?: string[];
}

export const failedAtOnce = (failed: Check): Tried => ({ checks: [failed], failed });

/** Runs the commands in turn, and each may leave new files for the next. */
export async function runGroup(runner: CommandRunner, worktree: Worktree, group: readonly string[]): Promise<Tried> {
  const checks: Check[] = [];
  for (const command of group) {
    const { check, result } = await runCheck(runner, worktree, command);
    checks.push(check);
    if (!check.ok) return { checks, failed: check, rewritten: result.changed };
    noteDuration(runner.repo, command, result.ms);
  }
  return { checks };
}

/** A command that has used up its time is not given as much again. */
export const isWorthRepeating = ({ output }: Check): boolean =>
  !output.includes(ENDED_AT_TIMEOUT) && !output.includes(ENDED_IN_WATCH_MODE);

/** The second try's checks, with the one marked that has failed only the first time. */
export const withFlaky = (second: Tried, first: Check): Tried => ({
  ...second,
  checks: second.checks.map((check) => ({ ...check, flaky: check.ok && check.command === first.command })),
});

export const failedOf = (checks: readonly Check[]): Check[] => checks.filter(({ ok }) => !ok);
