// Commands other than git that an agent may not run.
import { ofAllEcosystems } from "../ecosystems/all.ts";
import { type Arg, programOf, setOf, staticArg } from "./actions.ts";

export const DEFAULT_DENY = [
  ...ofAllEcosystems("publishing"),
  "docker push",
  "docker --push",
  "podman push",
  "helm push",
];

const PERSON_ONLY = setOf("answer merge land pr undo unlock");
const CHANGING = setOf("init add do clean run stop start finish gate plan conduct import work collect");
/** A launcher takes a package, with its version. */
const toolOf = (word: Arg) => (word.text.startsWith("@changesets/") ? "changeset" : programOf(word).replace(/@.*/, ""));
const isForge = (word: Arg) => /^forge(-harness)?(\.c?js)?$/.test(toolOf(word));

/** A build tool may put a project's path before its task. */
const maySay = (word: Arg, wanted = "") => [word.text.replace(/^:(.*:)?/, ""), ...(word.likely ?? [])].includes(wanted);

/** The words after each mention of a program, since a launcher or an interpreter can stand before it. */
function* argumentsOf(words: readonly Arg[], isProgram: (word: Arg) => boolean): Generator<Arg[]> {
  for (const [at, word] of words.entries()) {
    if (isProgram(word)) yield words.slice(at + 1, at + 50);
  }
}

/** Why the command is denied, if it is. */
export function deniedProgram(words: readonly Arg[], deny: readonly string[], inRun: boolean): string | undefined {
  for (const args of argumentsOf(words, isForge)) {
    const verb = args.find(({ text }, at) => !text.startsWith("-") && args[at - 1]?.text !== "-C");
    if (!verb || args.at(-1)?.text === "--help") continue;
    if (
      verb.kind !== "static" ||
      PERSON_ONLY.has(verb.text) ||
      (verb.text === "init" && args.some(({ text }) => text === "--remove"))
    )
      return `forge ${verb.text} speaks for a person`;
    if (verb.text === "board" && !args.some(({ text }) => /^--(out|help)/.test(text)))
      return "forge board prints a token that speaks for a person; with --out it only writes a page";
    if (inRun && CHANGING.has(verb.text)) return `forge ${verb.text} is not for an agent in a run`;
  }
  for (const entry of deny) {
    const [program = "", ...wanted] = entry.trim().split(/\s+/);
    for (const args of argumentsOf(words, (word) => toolOf(word) === toolOf(staticArg(program)))) {
      const end = args.findIndex(({ text }) => text === "--");
      const own = end < 0 ? args : args.slice(0, end);
      const hidden = own[0] !== undefined && own[0].kind !== "static";
      const left = own.reduce((rest, word) => (maySay(word, rest[0]) ? rest.slice(1) : rest), wanted);
      if (own.some(({ text }) => /^--(dry-run|help)$/.test(text)) && /^(publish|unpublish)$/.test(wanted[0] ?? ""))
        continue;
      if (left.length === 0 || hidden) return `"${entry}" is on this project's deny list`;
    }
  }
  return undefined;
}
