// What is known of the shell at one point of a line, and what the line has done so far.

import type { Command, SyntaxNode } from "unbash";
import { type Action, type Arg, type Folder, pathsOf, staticArg } from "./actions.ts";
import type { Line } from "./git.ts";
import { outputOf } from "./outputs.ts";
import { folderAt, type Place } from "./place.ts";
import { type Assigned, actionsUnderGit, type Variables, variableActions } from "./variables.ts";
import { argsOf, type Lookup, type Value } from "./words.ts";

/** Loops are followed value by value only for as long as the walk has taken fewer steps than this. */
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

export class Shell implements Lookup {
  readonly actions: Action[] = [];
  /** Every word of the line without its quotes, for the doubts. */
  readonly spelt: string[] = [];
  /** What speaks against the line's variables, if it runs git or gh anywhere. */
  readonly underGit: Action[] = [];
  readonly start: Place;
  readonly line: Line;
  readonly variables: Variables;
  /** Walks a script that a command of the line runs. */
  readonly walk: (source: Arg) => void;
  folders: Folders;
  /** What the command that is being visited reads. */
  input: Value = {};
  depth = 0;
  steps = 0;
  #outputDepth = 0;

  constructor(text: string, start: Place, variables: Variables, walk: (shell: Shell, source: Arg) => void) {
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
    return this.variables.get(name) ?? (name === "PWD" ? { exact: this.folders.cwd } : undefined);
  }

  output(node: SyntaxNode): Value {
    if (node.type === "Script")
      return node.commands.length === 1 && node.commands[0] ? this.output(node.commands[0].command) : {};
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
    for (const action of actions) this.actions.push(action);
  }

  /** For what runs in a shell of its own. */
  apart(work: () => void, moved?: Partial<Folders>): void {
    const folders = this.folders;
    this.folders = { ...folders, ...moved };
    this.variables.perhaps(work);
    this.folders = folders;
  }

  /** For what may not run. */
  perhaps(work: () => void): void {
    const { cwd } = this.folders;
    this.variables.perhaps(work);
    if (this.folders.cwd !== cwd) this.folders = { ...this.folders, isSure: false };
  }

  reading(input: Value, work: () => void): void {
    const before = this.input;
    this.input = input;
    work();
    this.input = before;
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
    const { cwd, isSure, earlier } = this.folders;
    const target = args.find(({ text }) => !/^-[LP-]$/.test(text));
    if (program === "popd" || target?.text === "-") {
      this.folders = { cwd: earlier.at(-1), isSure: false, earlier: earlier.slice(0, -1) };
      return;
    }
    const isExact = target?.kind === "static" && (isSure || target.text.startsWith("/"));
    this.folders = { cwd: folderAt(cwd, target && pathsOf(target)), isSure: isExact, earlier: [...earlier, cwd] };
  }
}
