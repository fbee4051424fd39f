// What one command does, once its words are known.

import type { Command, Redirection } from "unbash";
import {
  type Arg,
  CHANGING_COMMANDS,
  mayBeCommand,
  maySplit,
  pathsOf,
  programOf,
  setOf,
  staticArg,
  unresolved,
} from "./actions.ts";
import { GH_TOPICS, ghActions } from "./gh.ts";
import { gitActions } from "./git.ts";
import { patchWrites } from "./patches.ts";
import { folderAt, rootOf } from "./place.ts";
import type { Shell } from "./shell-state.ts";
import { type Assigned, actionsUnderGit, hidesSubscript, SUBSCRIPT, variableActions } from "./variables.ts";
import { likelyOf, valueOfWord } from "./words.ts";
import { type Inner, innerOf } from "./wrappers.ts";
import { writesOf } from "./writers.ts";

/** Programs that never run their arguments. */
const DATA_ONLY = setOf(
  "echo printf grep egrep fgrep rg ag cat ls man which type whereis head tail wc sort uniq cut tr diff test [ mkdir touch rm cp mv cd jq sed awk true false :",
);
/** Builtins that take variables' names as arguments. */
const SETS_VARIABLES = setOf("export declare typeset local readonly unset read let mapfile readarray getopts");

/** Programs that take whole commands as arguments. */
const TAKES_COMMANDS = setOf("hyperfine concurrently nodemon watchexec entr");
/** What these run sees other files, though perhaps the same repository. */
const RUNS_ELSEWHERE = setOf("docker docker-compose podman kubectl ssh");

const NAMES_GIT = /(?<![a-z.])(git|hub|gh|forge|publish|commit|push|reset)(?![a-z])/;

/** Runs one command with variables of its own. */
export function withVariables(shell: Shell, variables: readonly Assigned[], node: Command, work: () => void): void {
  const before = shell.actions.length;
  for (const assigned of variables) {
    shell.add(variableActions({ ...assigned, isForOneCommand: true }));
    // A script that the command runs sees this value, and what follows the command sees the old one.
    if (!(assigned.name === "IFS" && node.name?.value === "read")) shell.variables.set(assigned.name, {}, node);
  }
  work();
  const runsGit = shell.actions.slice(before).some(({ is }) => is === "git");
  if (runsGit) shell.add(variables.flatMap(actionsUnderGit));
}

/** The program's name, where at least that can be told. */
function programNamedBy(shell: Shell, name: Arg): string | undefined {
  if (name.kind === "static") return programOf(name);
  // "$dir/tool" is named by its last part, and so are the files of a list.
  const last = /\/([\w.-]+)"?$/.exec(name.text)?.[1];
  if (last === undefined && !name.likely?.length) return undefined;
  if (last === undefined || maySplit(name))
    shell.add([{ is: "doubt", what: `The program ${name.text}`, harmful: NAMES_GIT }]);
  return programOf(staticArg(last ?? name.likely?.[0] ?? ""));
}

export function runWords(shell: Shell, words: readonly Arg[], node: Command): void {
  const [name, ...args] = words;
  if (!name) return;
  // A function's definition may not have run, so the program of that name counts too.
  for (const defined of shell.functions.filter((one) => one.name === name.text)) {
    defined.isCalled = true;
    shell.within("given", args, () => shell.walk(defined.body));
  }
  const program = programNamedBy(shell, name);
  const git = (rest: readonly Arg[]) => gitActions(rest, shell.place, shell.line, shell.folders.isSure);
  if (program === undefined) shell.add([unresolved(`The program ${name.text}`)]);
  else if (program === "git" || program === "hub") shell.add(git(args));
  else if (program.startsWith("git-")) shell.add(git([staticArg(program.slice(4)), ...args]));
  else if (program === "gh") shell.add(ghActions(args, shell.start.inRun));
  else if (program === "cd" || program === "pushd" || program === "popd") shell.changeFolder(program, args);
  else if (program === "set" || program === "shift") changeSettings(shell, program, args);
  else {
    const inner = innerOf(program, args, shell.input, shell.place);
    for (const part of inner ?? []) runInner(shell, program, part, node);
    if (!inner) runProgram(shell, program, words, node);
  }
}

function changeSettings(shell: Shell, program: string, args: readonly Arg[]): void {
  const texts = args.map(({ text }) => text);
  if (program === "shift") {
    const count = Number(texts[0] ?? 1);
    const isKnown = Number.isInteger(count) && !shell.given?.slice(0, count).some(maySplit);
    shell.given = isKnown ? shell.given?.slice(count) : undefined;
    return;
  }
  const errors = texts.findLast((text) => /^[-+][a-z]*e/.test(text));
  if (errors) shell.failures.stopsOnError = errors.startsWith("-");
  if (texts.some((text) => !/^([-+][a-z]+|pipefail)$/.test(text))) shell.given = undefined;
}

function runInner(shell: Shell, program: string, part: Inner, node: Command): void {
  if (part.is === "action") shell.add([part.action]);
  else if (part.is === "stdin") shell.apart(() => runInput(shell, node.redirects));
  else if (part.is === "script" && program === "eval") shell.walk(part.source);
  else if (part.is === "script" && program === "trap") shell.traps.push(part.source);
  else if (part.is === "script") runInOtherShell(shell, part.source);
  else if (part.moved) shell.apart(() => runInner(shell, program, { ...part, moved: false }, node), { cwd: undefined });
  else withVariables(shell, part.variables ?? [], node, () => runWords(shell, part.words, node));
}

/** Another shell has only the variables that were exported, so no value is exact there. */
function runInOtherShell(shell: Shell, source: Arg): void {
  shell.apart(() => {
    shell.given = undefined;
    shell.failures.stopsOnError = false;
    shell.variables.unsure(() => shell.walk(source));
  });
}

function runInput(shell: Shell, redirects: readonly Redirection[]): void {
  const last = redirects.findLast(({ operator }) => operator.startsWith("<"));
  const typed = last?.type === "HereString" && last.target ? valueOfWord(last.target, shell).exact : undefined;
  const isLiteral = last?.type === "HereDoc" && (last.delimiter?.quoted || !/[$`\\]/.test(last.body.text));
  const text = isLiteral ? last.body.text : typed;
  if (text === undefined || last?.descriptor) shell.add([unresolved("A script that is read from a stream")]);
  else runInOtherShell(shell, staticArg(text));
}

function runProgram(shell: Shell, program: string, words: readonly Arg[], node: Command): void {
  const args = words.slice(1);
  if (SETS_VARIABLES.has(program) || (program === "printf" && args[0]?.text.startsWith("-v"))) {
    setNames(shell, program, args, node);
    return;
  }
  if (
    (program === "test" || program === "[") &&
    args.some(({ text, kind }) => kind === "static" && hidesSubscript(text))
  )
    shell.add([unresolved(SUBSCRIPT)]);
  const patches = program === "apply_patch" || program === "patch";
  const written = patches
    ? patchWrites(args, shell.place, shell.line.text)
    : writesOf(program, args, shell.folders.cwd);
  shell.add(written);
  for (const { path, cwd } of program === "mkdir" ? written : []) {
    const folder = folderAt(cwd, pathsOf(path));
    if (folder && rootOf(folder) === undefined) shell.line.madeFolders.add(folder);
  }
  if (DATA_ONLY.has(program)) return;

  shell.add([{ is: "program", words: [...words] }]);
  const before = shell.actions.length;
  runArguments(shell, words, node);
  if (RUNS_ELSEWHERE.has(program)) shell.add(shell.actions.splice(before).filter(({ is }) => is !== "write"));
}

/** Any other program may be a wrapper that forge does not know, such as `strace` or a package manager. */
function runArguments(shell: Shell, words: readonly Arg[], node: Command): void {
  const at = words.findIndex((_, index) => index > 0 && startsCommand(words, index));
  if (at > 0) runWords(shell, words.slice(at), node);
  if (words.some((word, index) => index > 0 && programOf(word) === "git" && words[index + 1]?.kind === "unknown"))
    shell.add([mayBeCommand("What follows git")]);
  if (words.some((word) => TAKES_COMMANDS.has(programOf(word))))
    for (const word of words) if (/^\w[^\n]* /.test(word.text)) runInOtherShell(shell, word);
}

/** The arguments that are parsed as assignments are not among these. */
function setNames(shell: Shell, program: string, args: readonly Arg[], node: Command): void {
  const names =
    program === "printf" ? args.slice(0, 2).map((arg) => ({ ...arg, text: arg.text.replace(/^-v/, "") })) : args;
  const read = program === "read" || program === "mapfile" ? { likely: likelyOf(shell.input) } : {};
  for (const { text, kind } of names) {
    const [name = "", ...rest] = text.split("=");
    const makesAlias = /^-\w*n/.test(text) && ["declare", "typeset", "local"].includes(program);
    const isNamed = kind === "static" || (kind === "tail" && /^\w+=/.test(text));
    if (makesAlias) shell.add([unresolved(`${program} ${text}`)]);
    else if (!isNamed)
      shell.add([{ is: "doubt", what: `${program} ${text}`, harmful: /\b(git|gh|forge)\b|GIT_|FORGE_|BASH_/ }]);
    else if (program !== "export" || rest.length > 0)
      shell.assign({ name, value: kind === "static" && rest.length > 0 ? { exact: rest.join("=") } : read }, node);
  }
}

/** Whether git, gh, a shell's script or a file tool begins at this word. */
function startsCommand(words: readonly Arg[], at: number): boolean {
  const program = programOf(words[at] as Arg);
  const [next = "", ...later] = words.slice(at + 1, at + 6).map(({ text }) => text);
  const hasOptions = next.startsWith("-");
  if (program === "git")
    return /^-[cC]$/.test(next) || [next, ...(hasOptions ? later : [])].some((text) => CHANGING_COMMANDS.has(text));
  if (program === "gh") return GH_TOPICS.has(next);
  if (/^(ba|z|da)?sh$/.test(program)) return hasOptions && [next, ...later].some((text) => /^-[a-z]*c$/.test(text));
  return /^(sed|rm|mv|cp|tee)$/.test(program) && /^(run|exec)$/.test(words[at - 1]?.text ?? "");
}
