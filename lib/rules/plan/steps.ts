// What a shell text runs: its simple commands, and those of the scripts that they run in turn.

import { posix } from "node:path";
import { type AndOr, type Command, parse } from "unbash";
import { anyEcosystem, SCRIPT_FILES } from "../../ecosystems/all.ts";
import type { Step } from "../../ecosystems/ecosystem.ts";

/** Gives a file by its path from the repository's root. One that is missing is empty. */
export type ReadFile = (path: string) => string;

type Found = { command: Command; isConditional: boolean } | "enter" | "leave";

const BRANCHES = new Set<unknown>(["If", "Case", "While", "For", "Function"]);

/** Takes no look inside a word, where a command is only asked for its output. */
function commandsIn(node: unknown, isConditional = false): Found[] {
  if (typeof node !== "object" || node === null) return [];
  const type = "type" in node ? node.type : undefined;
  if (type === "Word" || ("background" in node && node.background)) return [];
  if (type === "Command") return [{ command: node as Command, isConditional }];
  const branches = BRANCHES.has(type) || (type === "AndOr" && isChoice(node as AndOr));
  const inner = Object.values(node).flatMap((child) => commandsIn(child, isConditional || branches));
  return type === "Subshell" ? ["enter", ...inner, "leave"] : inner;
}

/** `a && b` is a sequence, unless it begins by testing something. */
function isChoice({ commands: [first], operators }: AndOr): boolean {
  const isTest =
    first?.type === "TestCommand" || (first?.type === "Command" && /^(test|\[)$/.test(first.name?.value ?? ""));
  return isTest || operators.includes("||");
}

/** A folder that only the running shell knows counts as the one that it is named from. */
export function folderAfter(folder: string, typed: string): string {
  const known = typed
    .replace(/^\$\{?(GITHUB_WORKSPACE|CI_PROJECT_DIR)\}?/, "/")
    .replace(/^\/(?=\/|$)/, `${"../".repeat(folder.split("/").filter(Boolean).length)}.`);
  return /^[/~-]|\$/.test(known) ? folder : posix.join(folder, known).replace(/^\.\/?$|\/$/, "");
}

/** The options with which a tool is started in another folder. */
const FOLDER_OPTION = /^(-C|--prefix|--dir|--directory|--cwd)(?:=(.*))?$/;

function folderOf(folder: string, words: readonly string[]): string {
  const at = words.findIndex((word) => FOLDER_OPTION.test(word));
  const typed = FOLDER_OPTION.exec(words[at] ?? "")?.[2] ?? words[at + 1];
  return at > 0 && typed ? folderAfter(folder, typed) : folder;
}

/** The commands that the text itself waits for, in their order. */
export function ownSteps(script: string, start = ""): Step[] {
  const outer: string[] = [];
  const steps: Step[] = [];
  let folder = start;
  for (const found of commandsIn(parse(script).commands)) {
    if (found === "enter") outer.push(folder);
    else if (found === "leave") folder = outer.pop() ?? start;
    else if (found.command.name) {
      const { command: node, isConditional } = found;
      const words = [found.command.name.value, ...node.args.map((arg) => (arg.type === "Word" ? arg.value : arg.text))];
      const variables = node.prefix.flatMap((part) => (part.type === "Assignment" ? part.text : []));
      if (/^(cd|pushd)$/.test(words[0] ?? "")) folder = folderAfter(folder, words[1] ?? "~");
      steps.push({ folder: folderOf(folder, words), words, text: [...variables, ...words].join(" "), isConditional });
    }
  }
  return steps;
}

/** The step may name a test runner, and runs none. */
export const onlyMentions = ({ words }: Step): boolean =>
  /^(echo|printf|e?grep|rg|git|cat|sed|awk|jq|rm|test|which|apt(-get)?|brew|sudo)$/.test(words[0] ?? "");

export const syntaxFault = (script: string): string | undefined => parse(script).errors?.[0]?.message;

const SHELL_SCRIPT = /^#!.*\b(ba|da|z)?sh\b/;
const LONGEST_SCRIPT = 64 * 1024;
const MOST_STEPS = 2000;
const DEEPEST = 10;

function scriptsBehind({ folder, words, text }: Step, read: ReadFile): string[] {
  const named = SCRIPT_FILES.filter(({ runner }) => runner.test(text)).flatMap(({ file, behind }) =>
    behind(text, read(posix.join(folder, file))),
  );
  const shell = words.findIndex((word) => /^(ba|da|z)?sh$/.test(word));
  const [first = "", second = ""] = words.slice(shell + 1);
  if (shell >= 0 && first === "-c") return [second];
  const file = shell >= 0 || first.includes("/") ? read(posix.join(folder, first)) : "";
  const isScript = file.length < LONGEST_SCRIPT && (shell >= 0 || SHELL_SCRIPT.test(file));
  // A build tool's wrapper is a script too, and says nothing more than its command does.
  return isScript && !anyEcosystem("runsTests", text) ? [...named, file] : named;
}

/** The step, and after it all that it runs. `seen` ends a script that runs itself. */
export function withStepsBehind(step: Step, read: ReadFile, seen = new Set<string>(), depth = 0): Step[] {
  const key = `${step.folder}\0${step.text}`;
  if (seen.has(key) || seen.size > MOST_STEPS || depth > DEEPEST) return [];
  seen.add(key);
  const inner = scriptsBehind(step, read).flatMap((script) => ownSteps(script, step.folder));
  const marked = inner.map((one) => ({
    ...one,
    isInner: true,
    isConditional: one.isConditional || step.isConditional,
  }));
  return [step, ...marked.flatMap((one) => withStepsBehind(one, read, seen, depth + 1))];
}

export const stepsOf = (script: string, read: ReadFile, folder = ""): Step[] =>
  ownSteps(script, folder).flatMap((step) => withStepsBehind(step, read));
