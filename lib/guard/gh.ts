import { type Action, type Arg, forbidden, setOf, unresolved } from "./actions.ts";
import { parseOptions } from "./options.ts";

const READING_VERBS = setOf("view list status diff checks watch");
export const GH_TOPICS = setOf("pr issue run workflow release repo label auth api");

export function ghActions(args: readonly Arg[]): Action[] {
  const { operands } = parseOptions(args, setOf("-R --repo"));
  const words = operands.slice(0, 2);
  if (words.some(({ kind }) => kind !== "static")) return [unresolved("A gh command made from a variable")];
  const [topic = "", verb = ""] = words.map(({ text }) => text);
  const name = `gh ${topic} ${verb}`.trim();
  const showsToken =
    topic === "auth" && args.some(({ text, kind }) => kind !== "static" || /^(--show-token|-\w*t)/.test(text));
  const reads =
    ["", "status", "search", "version", "help"].includes(topic) ||
    (GH_TOPICS.has(topic) && topic !== "api" && READING_VERBS.has(verb));
  // An unknown option before the verb could take the verb as its value, and leave the next word to be the real one.
  const early = args
    .slice(0, args.indexOf(words.at(-1) as Arg))
    .some(({ text }) => text.startsWith("-") && !/^(-R|--repo)/.test(text));
  if (reads && !showsToken && !(early && topic)) return [{ is: "git", class: "read", why: `${name} only reads` }];
  if (name === "gh pr create" && !early) return [{ is: "git", class: "propose", why: "it opens a pull request" }];
  return [
    forbidden(
      `${name} is not among the gh commands that an agent may run`,
      "Read with gh pr view, list, diff or checks. Outside a run, gh pr create is allowed too.",
    ),
  ];
}
