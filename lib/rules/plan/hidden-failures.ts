// The places in a shell text where a program can fail and the shell would forget it.
import type { AndOr, ParsedScript, Pipeline, Statement, SyntaxNode, While } from "unbash";

export type Hiding =
  /** Another statement, or the loop's next turn, overwrites the status of this one. */
  | { kind: "statement"; node: Statement["command"]; endsLine: boolean }
  /** A pipe has the status of its last program. If it `isHandled`, the text says what to do when that one fails. */
  | { kind: "pipe"; node: Pipeline; isHandled: boolean; isInBackground: boolean };

interface Scope {
  text: string;
  /** Every node of the text. */
  nodes: readonly SyntaxNode[];
  isInLoop: boolean;
  isInBackground: boolean;
  /** `set +e` says that the statements after it may fail, and so does a `;` in a command of one line. */
  mayFail: boolean;
}

const STATUS = /\$\{?(\?|PIPESTATUS)/;
const LOOPS = new Set(["For", "ArithmeticFor", "While", "Select"]);

/** The parser works out much of a node only when asked, and `toJSON` asks for all of it. */
function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const fields = (node as { toJSON?(): object }).toJSON?.() ?? node;
  return Object.values(fields)
    .flat()
    .filter((field) => typeof field === "object" && field !== null);
}

export const nodesIn = (node: SyntaxNode): SyntaxNode[] => [node, ...childrenOf(node).flatMap(nodesIn)];

export const isPipe = (node: SyntaxNode): boolean => node.type === "Pipeline" && node.commands.length > 1;

/** A simple command's name and arguments, without its variables and redirections. Any other node has none. */
export function wordsOf(node: SyntaxNode | undefined): string {
  if (node?.type !== "Command") return "";
  return [node.name?.value, ...node.args.map(({ text }) => text)].join(" ");
}

const isNegated = ({ prefixes }: Pipeline) => prefixes.filter(({ type }) => type === "Negation").length % 2 === 1;

/** The text on which a node bases a verdict. Printing a status is no verdict. */
function decidedOn(node: SyntaxNode, { text }: Scope): string {
  if (node.type === "Case") return node.word.text;
  const decides = /^(Test|Arithmetic)Command$/.test(node.type) || /^(test|\[|exit|return) /.test(wordsOf(node));
  return decides ? text.slice(node.pos, node.end) : "";
}

function firstToRun(node: SyntaxNode): SyntaxNode {
  const isContainer = /^(Statement|AndOr|Pipeline|If|CompoundList|BraceGroup|Subshell)$/.test(node.type);
  const first = isContainer && childrenOf(node).find(({ type }) => type !== "Negation");
  return first ? firstToRun(first) : node;
}

/** Whether the statement decides on the status before it, or keeps that in a variable on which a later one decides. */
function judgesStatus(statement: Statement, scope: Scope): boolean {
  const first = firstToRun(statement);
  if (STATUS.test(decidedOn(first, scope))) return true;
  if (first.type !== "Command") return false;
  const keeper = [...first.prefix, ...first.args].find((part) => part.type === "Assignment" && STATUS.test(part.text));
  if (keeper?.type !== "Assignment") return false;
  const variable = new RegExp(`\\b${keeper.name}\\b`);
  return scope.nodes.some((node) => variable.test(decidedOn(node, scope)));
}

/** `a && break` is an `if`. But outside a loop, `a && exit 0` could as well be a check with a message after it. */
function isCondition(command: Statement["command"], { isInLoop }: Scope): boolean {
  if (command.type !== "AndOr") return false;
  const jump = isInLoop ? /^(break|continue|exit|return)( |$)/ : /^(exit|return) [1-9]/;
  return jump.test(wordsOf(command.commands.at(-1)));
}

function inStatement(statement: Statement, next: Statement | undefined, scope: Scope): Hiding[] {
  const { command, background } = statement;
  if (background) {
    const isAwaited = scope.nodes.some((node) => /^wait( |$)/.test(wordsOf(node)));
    return isAwaited ? hidingIn(command, { ...scope, isInBackground: true }) : [];
  }
  const endsLine = scope.text.slice(command.end, next?.pos ?? command.end).includes("\n");
  const isMeant = scope.mayFail || isCondition(command, scope) || (next && judgesStatus(next, scope));
  const inner = hidingIn(command, scope);
  return isMeant ? inner : [{ kind: "statement", node: command, endsLine }, ...inner];
}

/** The status of the last statement is that of the list, and so is not lost unless the list `repeats`. */
function inList(statements: readonly Statement[], scope: Scope, repeats = false): Hiding[] {
  let { mayFail } = scope;
  return statements.flatMap((statement, index) => {
    const sign = /^set (?:.* )?([+-])(?:[a-z]*e|o errexit)/.exec(wordsOf(statement.command))?.[1];
    if (sign) mayFail = sign === "+";
    const next = statements[index + 1];
    const found = inStatement(statement, next, { ...scope, mayFail });
    const isLost = next !== undefined || repeats;
    return found.filter(({ kind, node }) => isLost || kind !== "statement" || node !== statement.command);
  });
}

function inAndOr({ commands, operators }: AndOr, scope: Scope): Hiding[] {
  return commands.flatMap((command, index) => {
    if (operators[index] !== "||") return hidingIn(command, scope);
    const isWaived = /^(true|:)$/.test(wordsOf(commands[index + 1]));
    if (isWaived) return [];
    const isHandled = command.type === "Pipeline" && !isNegated(command);
    return withHandled(hidingIn(command, scope), isHandled ? command : undefined);
  });
}

const withHandled = (found: Hiding[], pipe: SyntaxNode | undefined): Hiding[] =>
  found.map((one) => (one.kind === "pipe" && one.node === pipe ? { ...one, isHandled: true } : one));

/** The pipe that a loop asks again for as long as it fails. */
function polledBy({ kind, clause }: While): Pipeline | undefined {
  const last = clause.commands.at(-1)?.command;
  return last?.type === "Pipeline" && isNegated(last) === (kind === "while") ? last : undefined;
}

function inLoop(loop: SyntaxNode, scope: Scope): Hiding[] {
  const body = "body" in loop ? loop.body : undefined;
  const found = childrenOf(loop).flatMap((child) =>
    child.type === "CompoundList" && child === body
      ? inList(child.commands, { ...scope, isInLoop: true }, true)
      : hidingIn(child, scope),
  );
  return withHandled(found, loop.type === "While" ? polledBy(loop) : undefined);
}

function hidingIn(node: SyntaxNode, scope: Scope): Hiding[] {
  if (node.type === "Script" || node.type === "CompoundList") return inList(node.commands, scope);
  if (node.type === "AndOr") return inAndOr(node, scope);
  if (LOOPS.has(node.type)) return inLoop(node, scope);
  const inner = childrenOf(node).flatMap((child) => hidingIn(child, scope));
  if (node.type !== "Pipeline" || !isPipe(node)) return inner;
  return [{ kind: "pipe", node, isHandled: false, isInBackground: scope.isInBackground }, ...inner];
}

/** Each place comes before those that lie inside it. */
export function hiddenFailures(script: ParsedScript, text: string): Hiding[] {
  const mayFail = !text.trim().includes("\n");
  return hidingIn(script, { text, nodes: nodesIn(script), isInLoop: false, isInBackground: false, mayFail });
}
