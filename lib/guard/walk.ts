// Walks the syntax of a command line. Every command counts, whichever branch would run.

import {
  type AndOr,
  type Assignment,
  type Command,
  type For,
  forEachChild,
  parse,
  type Redirection,
  type SyntaxNode,
} from "unbash";
import { type Arg, forbidden, mayBeCommand, pathsOf, setOf, unresolved, writes } from "./actions.ts";
import { runWords, withVariables } from "./command.ts";
import { MOST_STEPS, type Shell } from "./shell-state.ts";
import { type Assigned, hidesSubscript, SUBSCRIPT } from "./variables.ts";
import { argsOf, type Value, valueOfWord } from "./words.ts";

const OWN_SHELL = setOf("Subshell CommandExpansion ProcessSubstitution Coproc");
const MAY_NOT_RUN = setOf("If Elif CaseItem While ArithmeticFor Select Function");
const READS_SUBSCRIPTS = setOf("TestBinary TestUnary ArithmeticWord For");
const DEEPEST_SCRIPT = 12;

/** In a script that is put together at run time, what is filled in counts as one more word that is not known. */
export function walkScript(shell: Shell, { text, kind }: Arg): void {
  if (shell.depth > DEEPEST_SCRIPT || kind === "glob") {
    shell.add([unresolved("A script that is put together at run time")]);
    return;
  }
  if (kind !== "static") shell.add([mayBeCommand("A script that is put together at run time")]);
  shell.depth += 1;
  visit(shell, parse(kind === "unknown" ? text.replace(/^"(.*)"$/s, "$1") : text));
  shell.depth -= 1;
}

function visit(shell: Shell, node: SyntaxNode): void {
  shell.steps += 1;
  inspect(shell, node);
  const children = () => forEachChild(node, (child) => visit(shell, child));
  if (node.type === "Command") visitCommand(shell, node);
  else if (node.type === "AndOr") visitChain(shell, node);
  else if (node.type === "For") visitLoop(shell, node);
  else if (node.type === "Pipeline" && node.commands.length > 1) visitPipe(shell, node.commands);
  else if (node.type === "Redirected") shell.reading(inputOf(shell, node.redirects), children);
  else if (OWN_SHELL.has(node.type) || (node.type === "Statement" && node.background)) shell.apart(children);
  else if (node.type === "If" || node.type === "Elif")
    forEachChild(node, (child) => shell.perhaps(() => visit(shell, child)));
  else if (MAY_NOT_RUN.has(node.type)) shell.perhaps(children);
  else children();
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
  const runs: SyntaxNode[][] = [];
  for (const [at, command] of rest.entries()) {
    if (operators[at] === "&&" && operators[at - 1] === "&&") runs.at(-1)?.push(command);
    else runs.push([command]);
  }
  for (const run of runs)
    shell.perhaps(() => {
      for (const command of run) visit(shell, command);
    });
}

function visitPipe(shell: Shell, commands: readonly SyntaxNode[]): void {
  let input = shell.input;
  for (const command of commands) {
    shell.apart(() => shell.reading(input, () => visit(shell, command)));
    input = shell.outputOf(command, input);
  }
}

/** The body is judged once for each value. */
function visitLoop(shell: Shell, node: For): void {
  const { name, wordlist, body } = node;
  for (const word of wordlist ?? []) visit(shell, word);
  const args = wordlist?.flatMap((word) => argsOf(word, shell)) ?? [];
  const values = args.map((arg): Value => (arg.kind === "static" ? { exact: arg.text } : { likely: pathsOf(arg) }));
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
  const lists = value.elements.flatMap((word) => argsOf(word, shell)).map(pathsOf);
  return { name, value: { likely: lists.every((list) => list !== undefined) ? lists.flat() : undefined } };
}

function inputOf(shell: Shell, redirects: readonly Redirection[]): Value {
  const last = redirects.findLast(({ operator }) => operator.startsWith("<"));
  if (!last) return shell.input;
  const [part] = last.type === "Redirect" ? (last.target?.parts ?? []) : [];
  return part?.type === "ProcessSubstitution" && part.script ? shell.output(part.script) : {};
}

function visitCommand(shell: Shell, node: Command): void {
  const { name, prefix, args, redirects } = node;
  const words = shell.wordsOf(node);
  const own: Assigned[] = [];
  forEachChild(node, (child) => {
    visit(shell, child);
    if (child.type !== "Assignment") return;
    if (name && prefix.includes(child)) own.push(assignedBy(shell, child));
    else shell.assign(assignedBy(shell, child), child);
  });
  // With an option, as in `declare -u`, the value may end up as another.
  if (words.some(({ text }) => text.startsWith("-")))
    for (const arg of args) if (arg.type === "Assignment") shell.assign({ name: arg.name, value: {} }, node);
  shell.reading(inputOf(shell, redirects), () => withVariables(shell, own, node, () => runWords(shell, words, node)));
}
