// Why no engineer could make a card pass, whatever it wrote.

import { anyEcosystem, SCRIPT_FILES } from "../../ecosystems/all.ts";
import type { Step } from "../../ecosystems/ecosystem.ts";
import type { Problem } from "../refusal.ts";
import { installCure } from "../review/missing-tools.ts";
import { isInterpreter, isTestFile } from "../review/test-files.ts";
import type { Card } from "../state/facts.ts";
import { listed, oneLine } from "../text.ts";
import { isDependency } from "./manifests.ts";
import { isClosed, matchesAny, PROTECT_CURE } from "./scope.ts";
import { onlyMentions, ownSteps, type ReadFile, stepsOf, syntaxFault } from "./steps.ts";

export interface Ground {
  protect: readonly string[];
  /** Of the cards' entries under `allow` and the files that they run, those in which git ignores everything. */
  ignored: ReadonlySet<string>;
  submodules: readonly string[];
  /** What any open card may change. */
  planned: readonly string[];
  read: ReadFile;
  exists(path: string): boolean;
  setup?: string;
  /** The variable CI is set. */
  isInCi: boolean;
  /** Without it, programs are not looked for, as on a machine that only checks the plan. */
  isInstalled?(program: string): boolean;
}

type Fault = Pick<Problem, "problem" | "cure">;

/** Whether git ignores all that the entry names, and no card may change that. */
export function isLostToGit(entry: string, { ignored, planned }: Ground): boolean {
  if (!ignored.has(entry) || isDependency(entry)) return false;
  const names = entry.split("/");
  const ignoreFiles = names.map((_, depth) => [...names.slice(0, depth), ".gitignore"].join("/"));
  const usable = planned.filter((other) => !ignored.has(other));
  return !ignoreFiles.some((file) => matchesAny(file, usable));
}

function pathFaults({ allow, forbid }: Pick<Card, "allow" | "forbid">, ground: Ground): Fault[] {
  const { protect, submodules } = ground;
  const lost = allow.filter((entry) => isLostToGit(entry, ground));
  if (lost.length > 0)
    return [
      {
        problem: `git ignores ${listed(lost)}, so what this card writes there would never be committed.`,
        cure: "If that is meant, take it off allow: an engineer may write ignored files anyway. If not, change .gitignore, or allow that too.",
      },
    ];

  const isProtected = (entry: string) => isClosed(entry, { protect, forbid: [] });
  const isInSubmodule = (entry: string) => submodules.some((path) => entry.startsWith(`${path}/`));
  if (allow.length === 0 || !allow.every((entry) => isClosed(entry, { protect, forbid }) || isInSubmodule(entry)))
    return [];
  const only = `This card may change only ${listed(allow)}`;
  if (allow.every((entry) => isClosed(entry, { protect: [], forbid: [] })))
    return [{ problem: `${only}, which belongs to forge or git.`, cure: "Make that change yourself." }];
  if (allow.some(isProtected)) return [{ problem: `${only}, which is protected.`, cure: PROTECT_CURE }];
  if (allow.some(isInSubmodule))
    return [
      { problem: `${only}, which is in a submodule.`, cure: "Make it a card of the submodule's own repository." },
    ];
  return [{ problem: `${only}, which it also forbids.`, cure: "Correct allow or forbid." }];
}

/** Some runners do not watch when they are told that they run in CI, and any command ends under a time limit. */
export function watchingStep(command: string, { read, isInCi }: Pick<Ground, "read" | "isInCi">): Step | undefined {
  const steps = stepsOf(command, read);
  if (steps.some(({ words }) => words[0] === "timeout")) return undefined;
  const saysCi = isInCi || steps.some(({ text }) => /\bCI=(true|1)\b/.test(text));
  const certain = steps.filter((step) => !step.isConditional && !onlyMentions(step));
  const textOf = ({ words }: Step) =>
    [...words.map((word) => word.replace(/\s/g, "_")), ...(saysCi ? ["CI=true"] : [])].join(" ");
  return certain.find((step) => anyEcosystem("watches", textOf(step)));
}

/** A program that forge does not know is given an option that usually has it watch. */
export const mayWatch = (command: string, read: ReadFile): boolean =>
  stepsOf(command, read).some(
    ({ text, isConditional }) =>
      !isConditional && / --watch(All)?( |$)/.test(text) && !/watch(All)?[= ]false|--no-watch|--run\b/.test(text),
  );

export function watchFault(command: string, step?: Step): Fault {
  const behind = !step || step.text === command ? "" : `, which runs ${oneLine(step.text, 80)},`;
  return {
    problem: `${oneLine(command, 80)}${behind} is in watch mode: it waits for changes, and never ends.`,
    cure: "Name a command that runs the tests once, such as one without the option to watch.",
  };
}

const BUILTINS =
  /^(cd|test|\[|true|false|:|\.|source|export|set|unset|echo|printf|exit|exec|eval|command|type|read|trap|wait|umask|ulimit|kill|pwd|alias|hash|local|readonly|shift|getopts|times|return|break|continue|builtin|declare|shopt|pushd|popd|let)$/;

/** The step that is sure to run, and to run with the PATH and the files that are there now. */
function firstStepOf(command: string): Step | undefined {
  const bare = command.replace(/^((?!PATH=)\w+=[\w./-]* )+/, "");
  const isPlain = /^[\w./-]+( |$)/.test(bare) && !/\|\||[;\n]|\| /.test(command);
  const [first] = isPlain ? ownSteps(command) : [];
  const [program = ""] = first?.words ?? [];
  return bare.startsWith(program) && !BUILTINS.test(program) ? first : undefined;
}

/** The script or the test files that the command is sure to need. Among other options, a word could mean anything. */
export function filesRunBy(command: string): string[] {
  const { words: [program = "", ...args] = [], text = "" } = firstStepOf(command) ?? {};
  const options = args.filter((word) => word.startsWith("-"));
  const isRunner = anyEcosystem("runsTests", text) && !SCRIPT_FILES.some(({ runner }) => runner.test(program));
  const areHarmless = options.every((word) => /^(--test|-[mqvx])$/.test(word));
  const tests =
    isRunner && areHarmless ? args.filter((word) => /^(\.\/)?(tests?|spec|src|lib)\/.*\.\w+(::|$)/.test(word)) : [];
  const script = isInterpreter(program) ? args.slice(0, 1) : [program].filter((word) => word.includes("/"));
  return [...script, ...tests]
    .map((path) => path.replace(/^\.\/|::.*/g, ""))
    .filter((path) => /^\w[\w./-]*[./][\w-]+$/.test(path));
}

function programFault(command: string, ground: Ground): Fault | undefined {
  const { isInstalled, exists, planned, ignored, setup } = ground;
  const [program] = firstStepOf(command)?.words ?? [];
  if (program && !program.includes("/") && isInstalled && !isInstalled(program))
    return { problem: `${program} is not installed.`, cure: installCure(program) };
  const mayBeMade = (path: string) =>
    planned.includes(path) ||
    matchesAny(path, planned) ||
    ignored.has(path) ||
    isDependency(path) ||
    (setup !== undefined && !isTestFile(path, {}));
  const missing = filesRunBy(command).find((path) => !exists(path) && !mayBeMade(path));
  if (!missing) return undefined;
  return {
    problem: `${missing} does not exist, and no card may write it.`,
    cure: "Correct the command, or allow that file.",
  };
}

/** A command that `isFirst` cannot count on an earlier one to install or build what it runs. */
export function commandFault(command: string, ground: Ground, isFirst: boolean): Fault | undefined {
  const { planned, read } = ground;
  const syntax = syntaxFault(command);
  if (syntax) return { problem: `The shell cannot read ${oneLine(command, 80)}: ${syntax}.`, cure: "Correct it." };
  const watching = watchingStep(command, ground);
  const mayBeMended = () => watching?.isInner && SCRIPT_FILES.some(({ file }) => matchesAny(file, planned));
  if (watching && !mayBeMended()) return watchFault(command, watching);

  for (const { file, lacks } of SCRIPT_FILES) {
    const script = lacks?.(firstStepOf(command)?.text ?? "", read(file));
    if (script && !matchesAny(file, planned))
      return { problem: `${file} has no script "${script}".`, cure: `Correct the command, or allow ${file}.` };
  }
  return isFirst ? programFault(command, ground) : undefined;
}

export function hopelessProblems(card: Card, ground: Ground): Problem[] {
  const { file } = card;
  const ofCommands = card.verify.flatMap((command, index) => {
    const fault = commandFault(command, ground, index === 0);
    return fault ? { ...fault, file, field: ["verify", index] } : [];
  });
  return [...pathFaults(card, ground).map((fault) => ({ ...fault, file, field: ["allow"] })), ...ofCommands];
}
