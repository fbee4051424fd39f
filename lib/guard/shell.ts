// Walks a parsed command line, and lists what it would do. Every command counts, whichever branch would run.
import { resolve } from "node:path";
import { type Command, forEachChild, parse, type Redirection, type SyntaxNode } from "unbash";
import { LIMITS } from "../rules/limits.ts";
import { type Action, type Arg, type Folder, forbidden, programOf, setOf, staticArg, unresolved } from "./actions.ts";
import { GH_TOPICS, ghActions } from "./gh.ts";
import { CHANGING_COMMANDS, gitActions } from "./git.ts";
import { hidesSubscript, REDIRECTING, variableActions } from "./variables.ts";
import { argOf, type Known } from "./words.ts";
import { innerOf } from "./wrappers.ts";
import { writesOf } from "./writers.ts";

/** Programs that never run their arguments. */
const DATA_ONLY = setOf(
  "echo printf grep egrep fgrep rg ag cat ls man which type whereis head tail wc sort uniq cut tr diff test [ mkdir touch rm cp mv cd jq sed awk true false :",
);
/** Builtins that take variables' names as arguments. */
const SETS_VARIABLES = setOf("export declare typeset local readonly unset read let mapfile readarray getopts");
const OWN_FOLDER = setOf("Subshell CommandExpansion ProcessSubstitution");
const DEEPEST = 12;

export interface Surroundings {
  cwd: string;
  known: Known;
  isFolder(path: string): boolean;
}

class Walk {
  readonly actions: Action[] = [];
  redirected: string | undefined;
  #cwd: Folder;
  #depth = 0;
  readonly #known: Record<string, string | undefined>;
  readonly #around: Surroundings;

  constructor(around: Surroundings) {
    this.#around = around;
    this.#cwd = around.cwd;
    this.#known = { ...around.known };
  }

  #add(actions: readonly Action[]): void {
    for (const action of actions) this.actions.push(action);
  }

  script({ text, kind }: Arg): void {
    if (kind !== "static" || this.#depth > DEEPEST) {
      this.#add([unresolved("A script that is put together at run time")]);
      return;
    }
    this.#depth += 1;
    this.#visit(parse(text));
    this.#depth -= 1;
  }

  #visit(node: SyntaxNode): void {
    const cwd = this.#cwd;
    if (node.type === "Script" && node.errors?.length)
      this.#add([forbidden(`The line does not parse (${node.errors[0]?.message})`, "Correct its syntax.")]);
    if ("script" in node && !node.script) this.#add([unresolved("A substitution that is nested this deeply")]);
    if (node.type === "Transform" && node.operand.value === "P") this.#add([unresolved("A prompt expansion")]);
    if (node.type === "Assignment") {
      const value = node.value.type === "Word" ? argOf(node.value, this.#known) : undefined;
      this.#variable(node.name, value?.kind === "static" && !node.append ? value.text : undefined);
    }
    if (node.type === "For" || node.type === "Select") this.#variable(node.name.value, undefined);
    if (
      node.type === "ParameterExpansion" &&
      node.operation?.type === "Default" &&
      node.operation.operator.endsWith("=")
    )
      this.#variable(node.parameter, undefined);
    if (
      (node.type === "TestBinary" ||
        node.type === "TestUnary" ||
        node.type === "ArithmeticWord" ||
        node.type === "For") &&
      this.#quotesSubscript(node)
    ) {
      this.#add([unresolved("A command inside an array subscript")]);
    }
    if (
      node.type === "Redirect" &&
      node.target &&
      node.operator.includes(">") &&
      !(node.operator === ">&" && /^(\d+|-)$/.test(node.target.value))
    ) {
      this.#add([{ is: "write", how: "write", path: argOf(node.target, this.#known), cwd }]);
    }
    forEachChild(node, (child) => this.#visit(child));
    if (node.type === "Command") this.#command(node);
    if (OWN_FOLDER.has(node.type) || (node.type === "Pipeline" && node.commands.length > 1)) this.#cwd = cwd;
  }

  #quotesSubscript(node: SyntaxNode): boolean {
    let found = false;
    forEachChild(node, (child) => {
      found ||= (child.type === "Word" || child.type === "SingleQuoted") && hidesSubscript(child.value);
    });
    return found;
  }

  #variable(name: string, value: string | undefined): void {
    this.#add(variableActions(name, value));
    this.#known[name] = undefined;
    if (REDIRECTING.test(name)) this.redirected = name;
  }

  #command({ name, args, redirects }: Command): void {
    if (!name) return;
    const words = [name, ...args].map(
      (word): Arg => (word.type === "Word" ? argOf(word, this.#known) : staticArg(`${word.name}=`)),
    );
    this.#run(words, redirects, args.filter((arg) => arg.type === "Assignment").length);
  }

  #run(words: readonly Arg[], redirects: readonly Redirection[], assignments = 0): void {
    const [name, ...args] = words;
    if (!name) return;
    // "$dir/tool" is one word, and its last part names the program.
    const named =
      name.kind === "static" || ((name.kind === "tail" || name.text.startsWith('"')) && /\/[\w.-]+"?$/.test(name.text));
    if (!named) {
      this.#add([unresolved(`The program ${name.text}`)]);
      return;
    }
    const program = programOf({ ...name, text: name.text.replace(/"$/, "") });
    if (program === "git" || program === "hub") {
      this.#add(gitActions(args, this.#cwd));
      return;
    }
    if (program.startsWith("git-")) {
      this.#add(gitActions([staticArg(program.slice(4)), ...args], this.#cwd));
      return;
    }
    if (program === "gh") {
      this.#add(ghActions(args));
      return;
    }
    if (program === "cd" || program === "pushd" || program === "popd") {
      this.#changeFolder(args);
      return;
    }
    if (SETS_VARIABLES.has(program) || (program === "printf" && args[0]?.text.startsWith("-v"))) {
      this.#names(program, args, assignments);
      return;
    }
    if (
      (program === "test" || program === "[") &&
      args.some(({ text, kind }) => kind === "static" && hidesSubscript(text))
    )
      this.#add([unresolved("A command inside an array subscript")]);

    const inner = innerOf(program, args);
    for (const part of inner ?? []) {
      if (part.is === "variable") this.#variable(part.name, part.value);
      else if (part.is === "unknown") this.#add([unresolved(part.what)]);
      else if (part.is === "command" && part.moved) this.#inFolder(undefined, () => this.#run(part.words, redirects));
      else if (part.is === "command") this.#run(part.words, redirects);
      else if (program === "eval" && part.is === "script") this.script(part.source);
      else this.#inFolder(this.#cwd, () => this.script(part.is === "script" ? part.source : this.#input(redirects)));
    }
    if (inner) return;
    const cwd = this.#cwd;
    this.#add(
      writesOf(program, args, cwd, ({ text }) => cwd !== undefined && this.#around.isFolder(resolve(cwd, text))),
    );
    if (!DATA_ONLY.has(program)) this.#unknownProgram(words);
  }

  /** Any program may be a wrapper that forge does not know, such as `strace` or `uv run`. */
  #unknownProgram(words: readonly Arg[]): void {
    this.#add([{ is: "program", words: [...words] }]);
    const at = words.findIndex((word, index) => {
      const [program, next = ""] = [programOf(word), words[index + 1]?.text];
      if (index === 0) return false;
      return program === "git"
        ? CHANGING_COMMANDS.has(next) || words[index + 1]?.kind === "unknown"
        : program === "gh"
          ? GH_TOPICS.has(next)
          : /^(ba|z|da)?sh$/.test(program) && /^-\w*c$/.test(next);
    });
    if (at > 0) this.#run(words.slice(at), []);
  }

  #inFolder(folder: Folder, work: () => void): void {
    const cwd = this.#cwd;
    this.#cwd = folder;
    work();
    this.#cwd = cwd;
  }

  #changeFolder(args: readonly Arg[]): void {
    const target = args.find(({ text }) => !/^-[LP-]$/.test(text));
    const followable =
      target?.kind === "static" && target.text !== "-" && (this.#cwd !== undefined || target.text.startsWith("/"));
    this.#cwd = followable ? resolve(this.#cwd ?? "/", target.text) : undefined;
  }

  /** Assignments among the arguments have been visited as such, and come here as `NAME=`. */
  #names(program: string, args: readonly Arg[], assignments: number): void {
    const names =
      program === "printf" ? args.slice(0, 2).map((arg) => ({ ...arg, text: arg.text.replace(/^-v/, "") })) : args;
    for (const { text, kind } of names) {
      if (assignments > 0 && /^\w+=$/.test(text)) continue;
      const [name = "", ...value] = text.split("=");
      const aliasing = /^-\w*n/.test(text) && ["declare", "typeset", "local"].includes(program);
      if (aliasing || (kind !== "static" && !(kind === "tail" && /^\w+=/.test(text))))
        this.#add([unresolved(`${program} ${text}`)]);
      else this.#variable(name, kind === "static" && value.length > 0 ? value.join("=") : undefined);
    }
  }

  /** The script that a shell would read from a here-document or here-string. */
  #input(redirects: readonly Redirection[]): Arg {
    const last = redirects.findLast(({ operator }) => operator.startsWith("<"));
    if (last?.descriptor) return { text: "", kind: "unknown" };
    if (last?.type === "HereString" && last.target) return argOf(last.target, this.#known);
    const literal = last?.type === "HereDoc" && (last.delimiter?.quoted || !/[$`\\]/.test(last.body.text));
    return literal ? staticArg(last.body.text) : { text: "", kind: "unknown" };
  }
}

/** The parser would take seconds to give up on such a line. */
function isTooDeep(line: string): boolean {
  let depth = 0;
  for (const [bracket] of line.matchAll(/[(){}]/g)) {
    depth = "({".includes(bracket) ? depth + 1 : Math.max(depth - 1, 0);
    if (depth > LIMITS.commandDepth) return true;
  }
  return false;
}

export function shellActions(line: string, around: Surroundings): Action[] {
  if (line.length > LIMITS.commandLength)
    return [
      forbidden(
        `The command is longer than ${LIMITS.commandLength} characters`,
        "Write long text to a file with the file tools.",
      ),
    ];
  if (isTooDeep(line))
    return [
      forbidden(
        `The command nests more than ${LIMITS.commandDepth} brackets`,
        "Write long text to a file with the file tools.",
      ),
    ];
  const walk = new Walk(around);
  walk.script(staticArg(line));
  const { actions, redirected } = walk;
  if (redirected && actions.some(({ is }) => is === "git"))
    actions.push(
      forbidden(
        `${redirected} chooses git's program or settings`,
        `Run git in a command that leaves ${redirected} alone.`,
      ),
    );
  return actions;
}
