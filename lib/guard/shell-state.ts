// What is known of the shell at one point of a line, and what the line has done so far.

import { basename } from "node:path";
import type { Command, SyntaxNode } from "unbash";
import { type Action, type Arg, type Folder, maySplit, pathsOf, staticArg } from "./actions.ts";
import { Failures } from "./failures.ts";
import type { Line } from "./git.ts";
import { outputOf } from "./outputs.ts";
import { folderAt, type Place, statAt } from "./place.ts";
import { type Assigned, actionsUnderGit, type Variables, variableActions } from "./variables.ts";
import { argsOf, type Lookup, oneOf, type Value, valueOfArg, valueOfList } from "./words.ts";

/** Loops and functions are followed only for as long as the walk has taken fewer steps than this. */
export const MOST_STEPS = 20_000;
/** What a command prints is followed through this many substitutions. */
const DEEPEST_OUTPUT = 8;

/** The present folder, and those that `cd -` and `popd` lead back to. */
interface Folders {
  cwd: Folder;
  /** It is false once a `cd` may or may not have run. */
  isSure: boolean;
  earlier: readonly Folder[];
}

/** A script that a command of the line runs, or the body of a function that it calls. */
export type Source = Arg | SyntaxNode;

export class Shell implements Lookup {
  readonly actions: Action[] = [];
  /** Every word of the line without its quotes, for the doubts. */
  readonly spelt: string[] = [];
  /** The commands that are spelt out in full and hand nothing on. They give no cause for doubt. */
  readonly unrelated = new Set<string>();
  /** What speaks against the line's variables, if it runs git or gh anywhere. */
  readonly underGit: Action[] = [];
  readonly functions: { name: string; body: SyntaxNode; isCalled?: boolean }[] = [];
  readonly traps: Arg[] = [];

  readonly start: Place;
  readonly line: Line;
  readonly variables: Variables;
  readonly walk: (source: Source) => void;
  failures = new Failures();
  folders: Folders;
  /** What the command that is being visited reads. */
  input: Value = {};
  /** The arguments of the function that is being visited, if they are known. */
  given: readonly Arg[] | undefined;
  /** Whether the line uses what the command that is being visited prints. */
  isCaptured = false;
  /** How many scripts, and how many nodes, the walk is inside of. */
  depth = 0;
  nesting = 0;
  steps = 0;
  #outputDepth = 0;

  constructor(text: string, start: Place, variables: Variables, walk: (shell: Shell, source: Source) => void) {
    this.start = start;
    this.line = { text, madeFolders: new Set(), madeRepositories: new Set() };
    this.variables = variables;
    this.walk = (source) => walk(this, source);
    this.folders = { cwd: start.cwd, isSure: true, earlier: [] };
  }

  get place(): Place {
    return { ...this.start, cwd: this.folders.cwd };
  }

  variable(name: string): Value | undefined {
    if (this.given && (name === "@" || name === "*")) return valueOfList(this.given);
    if (this.given && /^[1-9]$/.test(name)) {
      const isShifted = this.given.slice(0, Number(name) - 1).some(maySplit);
      return isShifted ? {} : valueOfArg(this.given[Number(name) - 1] ?? staticArg(""));
    }
    const own = this.variables.get(name);
    if (own || (name !== "PWD" && name !== "OLDPWD")) return own;
    return { exact: name === "PWD" ? this.folders.cwd : this.folders.earlier.at(-1) };
  }

  output(node: SyntaxNode): Value {
    if (node.type === "Script")
      return node.commands.length === 1 && node.commands[0] ? this.output(node.commands[0].command) : {};
    if (node.type === "AndOr" && !node.operators.includes("&&"))
      return oneOf(node.commands.map((command) => this.output(command)));
    const commands = node.type === "Pipeline" ? node.commands : [node];
    return commands.reduce<Value>((input, command) => this.outputOf(command, input), {});
  }

  outputOf(node: SyntaxNode, input: Value): Value {
    if (node.type !== "Command" || this.#outputDepth > DEEPEST_OUTPUT || ++this.steps > MOST_STEPS) return {};
    this.#outputDepth += 1;
    const words = this.wordsOf(node);
    this.#outputDepth -= 1;
    const value = outputOf(words, input, this.place);
    if (words[0]?.text === "mktemp" && value.exact) this.line.madeFolders.add(value.exact);
    return value;
  }

  add(actions: readonly Action[]): void {
    for (const action of actions) {
      this.actions.push(action);
      if (action.is === "switch") this.failures.ifFailed(() => this.actions.push({ ...action, mayHaveFailed: true }));
    }
  }

  /** Gives one part of the state another value, for as long as the work lasts. */
  within<Key extends keyof Shell>(key: Key, value: this[Key], work: () => void): void {
    const before = this[key];
    this[key] = value;
    work();
    this[key] = before;
  }

  /** For what runs in a shell of its own. */
  apart(work: () => void, moved?: Partial<Folders>): void {
    const { given } = this;
    this.within("folders", { ...this.folders, ...moved }, () =>
      this.failures.apart(() => this.variables.perhaps(work)),
    );
    this.given = given;
  }

  /** For what may not run. */
  perhaps(work: () => void): void {
    const { folders, given } = this;
    this.variables.perhaps(work);
    if (this.folders.cwd !== folders.cwd) this.folders = { ...this.folders, isSure: false };
    if (this.given !== given) this.given = undefined;
  }

  /** `place` is where in the line it happens. */
  assign(assigned: Assigned, place: SyntaxNode): void {
    this.add(variableActions(assigned));
    // A PATH that is only added to still finds the same git, as a rule.
    const addsToPath = place.type === "Assignment" && /^PATH=.*\$\{?PATH\b/.test(place.text);
    if (!addsToPath) this.underGit.push(...actionsUnderGit(assigned));
    this.variables.set(assigned.name, assigned.value, place);
  }

  /** The assignments of `export` and its like are dealt with as assignments, and are no words. */
  wordsOf({ name, args }: Command): Arg[] {
    const declares = /^(export|declare|typeset|local|readonly)$/.test(name?.value ?? "");
    return [name ?? [], args].flat().flatMap((word) => {
      if (word.type === "Word") return argsOf(word, this);
      return declares ? [] : staticArg(word.text);
    });
  }

  changeFolder(program: string, args: readonly Arg[]): void {
    const before = this.folders;
    const { cwd, isSure, earlier } = before;
    const target = args.find(({ text }) => !/^-[LP-]$/.test(text));
    if (program === "popd" || target?.text === "-") {
      this.folders = { cwd: earlier.at(-1), isSure: false, earlier: earlier.slice(0, -1) };
      return;
    }
    const isExact = target?.kind === "static" && (isSure || target.text.startsWith("/"));
    const folder = folderAt(cwd, target && pathsOf(target));
    this.folders = { cwd: folder, isSure: isExact, earlier: [...earlier, cwd] };
    if (folder === undefined || this.line.madeFolders.has(folder) || statAt(folder, ".")) return;
    // The folder is not there yet. If no other word of the line names it, nothing will have made it.
    const mayBeMade = target?.kind !== "static" || this.line.text.split(basename(folder), 3).length !== 2;
    this.failures.ifFailed(() => {
      this.folders = { ...(mayBeMade ? this.folders : before), isSure: false };
    });
  }
}
