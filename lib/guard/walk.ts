// Walks the syntax of a command line. Every command counts, whichever branch would run.

import {
  type AndOr,
  type Assignment,
  type Command,
  type For,
  forEachChild,
  type If,
  parse,
  type Redirection,
  type SyntaxNode,
} from "unbash";
import { type Arg, forbidden, mayBeCommand, setOf, unresolved, writes } from "./actions.ts";
import { runWords, withVariables } from "./command.ts";
import { Failures } from "./failures.ts";
import { MOST_STEPS, type Shell, type Source } from "./shell-state.ts";
import { type Assigned, hidesSubscript, SUBSCRIPT } from "./variables.ts";
import { argsOf, type Value, valueOfArg, valueOfList, valueOfWord } from "./words.ts";

const SUBSTITUTIONS = setOf("CommandExpansion ProcessSubstitution Coproc");
const LOOPS = setOf("For While ArithmeticFor Select");
const READS_SUBSCRIPTS = setOf("TestBinary TestUnary ArithmeticWord For");
const DEEPEST_SCRIPT = 12;
/** A substitution inside another is five nodes deeper. */
const DEEPEST_NODE = 200;

/** In a script that is put together at run time, what is filled in counts as one more word that is not known. */
export function walkSource(shell: Shell, source: Source): void {
  const isFunction = "type" in source;
  const what = isFunction ? "A function that is called this often" : "A script that is put together at run time";
  if (shell.depth > DEEPEST_SCRIPT || (isFunction ? shell.steps > MOST_STEPS : source.kind === "glob")) {
    shell.add([unresolved(what)]);
    return;
  }
  if (!isFunction && source.kind !== "static") shell.add([mayBeCommand(what)]);
  shell.within("depth", shell.depth + 1, () => visit(shell, isFunction ? source : parse(scriptOf(source))));
}

const scriptOf = ({ text, kind }: Arg) => (kind === "unknown" ? text.replace(/^"(.*)"$/s, "$1") : text);

/** A trap runs at some later point, and a function that the line does not call may be called by the next line. */
export function walkLeftovers(shell: Shell): void {
  const later = (source: Source) =>
    shell.apart(() => shell.variables.unsure(() => shell.walk(source)), { isSure: false });
  // Either kind can add more of both.
  for (;;) {
    const trap = shell.traps.shift();
    const uncalled = trap ? undefined : shell.functions.find(({ isCalled }) => !isCalled);
    if (uncalled) uncalled.isCalled = true;
    const source = trap ?? uncalled?.body;
    if (!source) return;
    if (shell.steps > MOST_STEPS) {
      shell.add([unresolved("A trap or a function in a line this long")]);
      return;
    }
    later(source);
  }
}

function visit(shell: Shell, node: SyntaxNode): void {
  if (shell.nesting > DEEPEST_NODE) shell.add([unresolved("A command that is nested this deeply")]);
  else shell.within("nesting", shell.nesting + 1, () => visitNode(shell, node));
}

function visitNode(shell: Shell, node: SyntaxNode): void {
  shell.steps += 1;
  inspect(shell, node);
  if (shell.given && LOOPS.has(node.type) && runs(node, /^(shift|set)$/)) shell.given = undefined;
  const children = () => forEachChild(node, (child) => visit(shell, child));
  if (node.type === "Command") visitCommand(shell, node);
  else if (node.type === "Function") shell.functions.push({ name: node.name.value, body: node.body });
  else if (node.type === "AndOr") visitChain(shell, node);
  else if (node.type === "For") visitLoop(shell, node);
  else if (node.type === "If") visitBranches(shell, node);
  else if (node.type === "Pipeline" && node.commands.length > 1) visitPipe(shell, node.commands);
  else if (node.type === "Redirected") redirected(shell, node.redirects, children);
  else if (SUBSTITUTIONS.has(node.type)) shell.within("isCaptured", true, () => shell.apart(children));
  else if (node.type === "Subshell" || (node.type === "Statement" && node.background)) shell.apart(children);
  else if (node.type === "CaseItem" || LOOPS.has(node.type)) shell.perhaps(children);
  else children();
  if (node.type === "Statement") shell.failures.settle(shell.failures.stopsOnError && node.command.type === "Command");
}

/** Whether a command of that name stands anywhere in the node. */
function runs(node: SyntaxNode, name: RegExp): boolean {
  let isFound = node.type === "Command" && name.test(node.name?.value ?? "");
  forEachChild(node, (child) => {
    isFound ||= runs(child, name);
  });
  return isFound;
}

/** What a node does by itself, apart from its children. */
function inspect(shell: Shell, node: SyntaxNode): void {
  if (node.type === "Word") shell.spelt.push(node.value);
  if (node.type === "Script" && node.errors?.length)
    shell.add([
      forbidden(
        `The line does not parse (${node.errors[0]?.message})`,
        "Correct its syntax. `bash -n <path>` checks a script.",
      ),
    ]);
  if ("script" in node && !node.script) shell.add([unresolved("A substitution that is nested this deeply")]);
  if (node.type === "Transform" && node.operand.value === "P") shell.add([unresolved("A prompt expansion")]);
  if (node.type === "Select") shell.assign({ name: node.name.value, value: {} }, node);
  if (node.type === "ParameterExpansion" && node.operation?.type === "Default" && node.operation.operator.endsWith("="))
    shell.assign({ name: node.parameter, value: {} }, node);
  if (READS_SUBSCRIPTS.has(node.type))
    forEachChild(node, (child) => {
      if ((child.type === "Word" || child.type === "SingleQuoted") && hidesSubscript(child.value))
        shell.add([unresolved(SUBSCRIPT)]);
    });
  if (node.type === "Redirect" && node.target && node.operator.includes(">")) {
    const isDescriptor = node.operator === ">&" && /^(\d+|-)$/.test(node.target.value);
    if (!isDescriptor) shell.add(writes(argsOf(node.target, shell), shell.folders.cwd));
  }
}

/** After `&&`, all that stands before it up to the last `||` has run. */
function visitChain(shell: Shell, { commands: [first, ...rest], operators }: AndOr): void {
  if (first) visit(shell, first);
  const groups: { operator?: string; commands: SyntaxNode[] }[] = [];
  for (const [at, command] of rest.entries()) {
    if (operators[at] === "&&" && operators[at - 1] === "&&") groups.at(-1)?.commands.push(command);
    else groups.push({ operator: operators[at], commands: [command] });
  }
  for (const { operator, commands } of groups) {
    const endsLine = commands.every((command) => command.type === "Command" && runs(command, /^exit$/));
    if (operator === "||") shell.failures.settle(endsLine);
    shell.perhaps(() => {
      for (const command of commands) shell.failures.afterSuccess(() => visit(shell, command));
    });
    if (operator === "||") shell.failures.settle(false);
  }
}

/** Each branch starts in the folder that the conditions have left. */
function visitBranches(shell: Shell, node: If): void {
  const ends: Shell["folders"][] = [];
  for (const { clause, then } of [node, ...node.elif]) {
    shell.within("failures", new Failures(), () => shell.perhaps(() => visit(shell, clause)));
    const start = shell.folders;
    shell.perhaps(() => visit(shell, then));
    if (shell.folders.cwd !== start.cwd) ends.push(shell.folders);
    shell.folders = start;
  }
  const last = node.else;
  if (last) shell.perhaps(() => visit(shell, last));
  shell.folders = ends.at(-1) ?? shell.folders;
}

function visitPipe(shell: Shell, commands: readonly SyntaxNode[]): void {
  let input = shell.input;
  for (const command of commands) {
    const work = () => shell.within("input", input, () => shell.apart(() => visit(shell, command)));
    shell.within("isCaptured", shell.isCaptured || command !== commands.at(-1), work);
    input = shell.outputOf(command, input);
  }
}

/** The body is judged once for each value. */
function visitLoop(shell: Shell, node: For): void {
  const { name, wordlist, body } = node;
  for (const word of wordlist ?? []) visit(shell, word);
  const args = wordlist?.flatMap((word) => argsOf(word, shell)) ?? [];
  const values = args.map(valueOfArg);
  for (const value of values.length > 0 ? values : [{}]) {
    const isTooLong = shell.steps > MOST_STEPS;
    shell.perhaps(() => {
      shell.assign({ name: name.value, value: isTooLong ? {} : value }, node);
      visit(shell, body);
    });
    if (isTooLong) return;
  }
}

function assignedBy(shell: Shell, { name, value, append, index }: Assignment): Assigned {
  if (append || index) return { name, value: {} };
  if (value.type === "Word") return { name, value: valueOfWord(value, shell) };
  return { name, value: valueOfList(value.elements.flatMap((word) => argsOf(word, shell))) };
}

function inputOf(shell: Shell, redirects: readonly Redirection[]): Value {
  const last = redirects.findLast(({ operator }) => operator.startsWith("<"));
  if (!last) return shell.input;
  const [part] = last.type === "Redirect" ? (last.target?.parts ?? []) : [];
  return part?.type === "ProcessSubstitution" && part.script ? shell.output(part.script) : {};
}

function redirected(shell: Shell, redirects: readonly Redirection[], work: () => void): void {
  const isCaptured = shell.isCaptured || redirects.some(({ operator }) => operator === ">" || operator === ">>");
  shell.within("input", inputOf(shell, redirects), () => shell.within("isCaptured", isCaptured, work));
}

function visitCommand(shell: Shell, node: Command): void {
  const { name, prefix, args, redirects } = node;
  const firstWord = shell.spelt.length;
  const words = shell.wordsOf(node);
  const own: Assigned[] = [];
  forEachChild(node, (child) => {
    visit(shell, child);
    if (child.type !== "Assignment") return;
    if (name && prefix.includes(child)) own.push(assignedBy(shell, child));
    else shell.assign(assignedBy(shell, child), child);
  });
  // With an option, as in `declare -u`, the value may end up as another.
  if (words.some(({ text }) => /^-(?![rxa]+$)/.test(text)))
    for (const arg of args) if (arg.type === "Assignment") shell.assign({ name: arg.name, value: {} }, node);
  const [wordCount, firstAction] = [shell.spelt.length - firstWord, shell.actions.length];
  const isPlain = shell.depth === 1 && prefix.length === 0 && words.every(({ kind }) => kind === "static");
  redirected(shell, redirects, () => {
    withVariables(shell, own, node, () => runWords(shell, words, node));
    const actions = shell.actions.slice(firstAction);
    const isCall = shell.functions.some((defined) => defined.name === name?.value);
    if (!isPlain || isCall || shell.isCaptured || actions.length === 0 || actions.some(({ is }) => is === "doubt"))
      return;
    shell.spelt.splice(firstWord, wordCount);
    shell.unrelated.add(shell.line.text.slice(node.pos, node.end));
  });
}
