// gh, as an allow-list: it may read, and open a pull request.
import { type Action, type Arg, forbidden, reads, setOf, unresolved } from "./actions.ts";
import { hasOption, optionOutside, optionValue, parseOptions } from "./options.ts";

const READING_VERBS = setOf("view list ls status diff checks watch download check get item-list field-list");
/** gh's own commands, which no alias or extension can stand in for. */
export const GH_TOPICS = setOf(
  "pr issue run workflow release repo label auth api gist cache ruleset secret variable project extension alias config",
);
const API_VALUES =
  "-X --method -f --raw-field -F --field -H --header -q --jq -t --template -p --preview --cache --hostname";
const API_OPTIONS = setOf(`${API_VALUES} --paginate --slurp -i --include --silent`);

/** Fields make a request a POST, unless its method is named. A GraphQL query is a POST that only reads. */
function apiActions(args: readonly Arg[]): Action[] {
  const parsed = parseOptions(args, setOf(API_VALUES));
  const isQuery =
    parsed.operands[0]?.text === "graphql" &&
    args.some(({ text }) => /^query=\s*(query\b|\{)/.test(text)) &&
    !args.some(({ text }) => /\bmutation\b/.test(text));
  const methods = ["-X", "--method"].flatMap((name) => optionValue(parsed, name)?.text.toUpperCase() ?? []);
  const hasFields = hasOption(parsed, "-f --raw-field -F --field");
  const gets = methods.length > 0 ? methods.every((method) => method === "GET") : !hasFields;
  const overrides = args.some(({ text }) => /method-override/i.test(text));
  if (!(isQuery || gets) || overrides || optionOutside(parsed, API_OPTIONS))
    return [forbidden("This form of gh api can change something", "Only read, as in `gh api -X GET <endpoint>`.")];
  const harmful = /\b(POST|PUT|PATCH|DELETE|mutation)\b|--input|(-f|-F|field) *\w+=/;
  const doubts: Action[] =
    parsed.unknown && !isQuery && !hasFields ? [{ is: "doubt", what: parsed.unknown.text, harmful }] : [];
  return [reads("gh api"), ...doubts];
}

export function ghActions(args: readonly Arg[], inRun: boolean): Action[] {
  if (args[0]?.text === "api") return apiActions(args.slice(1));
  const words = parseOptions(args, setOf("-R --repo")).operands.slice(0, 2);
  if (words.some(({ kind }) => kind !== "static")) return [unresolved("A gh command made from a variable")];
  const [topic = "", verb = ""] = words.map(({ text }) => text);
  const name = `gh ${topic} ${verb}`.trim();
  const showsToken =
    (topic === "auth" || topic === "config") &&
    args.some(({ text, kind }) => kind !== "static" || /token|^-\w*t/.test(text));
  const asksForHelp = args.length === words.length + 1 && args.at(-1)?.text === "--help";
  const isReading =
    ["", "status", "search", "version", "help"].includes(topic) ||
    (GH_TOPICS.has(topic) && (asksForHelp || (topic !== "api" && READING_VERBS.has(verb))));
  // An unknown option before the verb could take the verb as its value, and leave the next word to be the real one.
  const early = args
    .slice(0, args.indexOf(words.at(-1) as Arg))
    .some(({ text }) => text.startsWith("-") && !/^(-R|--repo)/.test(text));
  if (isReading && !showsToken && !(early && topic)) return [reads(name)];
  if (name === "gh pr create" && !early) return [{ is: "git", class: "propose", why: "it opens a pull request" }];
  if (name === "gh pr checkout" && !early && !hasOption(parseOptions(args, setOf("-b")), "-f --force"))
    return [
      { is: "git", class: "stage", why: "gh pr checkout changes no history", personOnly: true },
      { is: "switch", branch: undefined },
    ];
  const rest = inRun ? "" : ", and open a pull request with `gh pr create`. Give the person the command for the rest";
  return [
    forbidden(
      `${name} is not among the gh commands that an agent may run`,
      `Read with \`gh pr view\` or \`gh api <endpoint>\`${rest}.`,
    ),
  ];
}
