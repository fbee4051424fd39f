import { lines } from "../../messages/layout.ts";
import { template } from "../../os/build.ts";
import { wordsFor } from "../../rules/queue/card-items.ts";
import { openItems } from "../../rules/queue/open-items.ts";
import type { CallContext } from "../command.ts";
import { command, oneOf } from "../command.ts";
import { projectHere } from "../here.ts";
import { printAsIs } from "../output.ts";

const SHELLS = ["bash", "zsh", "fish"];

async function valuesFor(name: string, [first]: readonly string[]): Promise<readonly string[]> {
  const fixed: Record<string, string[]> = {
    run: ["auto", "autonomy"],
    completion: SHELLS,
    import: ["github", "gitlab", "beads", "backlog", "taskmaster", "speckit"],
  };
  if (fixed[name]) return first ? [] : fixed[name];
  const state = await projectHere().then(
    (project) => project.state,
    () => undefined,
  );
  if (!state) return [];
  const cards = (...states: string[]) =>
    [...state.cards.values()].filter((view) => states.length === 0 || states.includes(view.state)).map(({ id }) => id);
  const waits = openItems(state).filter(({ id, words }) => words.length > 0 && !state.cards.has(id));
  const waves = state.waves.filter((view) => view.state !== "landed").map(({ wave }) => String(wave));
  const card = state.cards.get(first ?? "");
  const words = card ? wordsFor(card) : (waits.find(({ id }) => id === first)?.words ?? []);
  const byCommand: Record<string, readonly string[]> = {
    ...Object.fromEntries(["start", "gate", "work"].map((one) => [one, cards("ready")])),
    ...{
      show: cards(),
      diff: cards(),
      logs: cards(),
      finish: cards("running"),
      merge: cards("passed"),
      land: waves,
      verify: waves,
    },
    answer: first ? words : [...cards("parked", "passed", "staged"), ...waits.map(({ id }) => id)],
    conduct: first ? ["auto", "autonomy"] : state.facts.plan.features.map((feature) => feature.name),
  };
  return byCommand[name] ?? [];
}

/** The last word is the one being typed. */
async function candidates(
  commands: CallContext["commands"],
  [name = "", ...rest]: readonly string[],
): Promise<readonly string[]> {
  const typed = rest.at(-1);
  const found = await commands.get(name)?.();
  if (typed === undefined || !found) return typed === undefined ? [...commands.keys()] : [];
  if (typed.startsWith("-"))
    return Object.entries(found.args).flatMap(([flag, { type }]) => (type === "positional" ? [] : `--${flag}`));
  return valuesFor(
    name,
    rest.slice(0, -1).filter((word) => !word.startsWith("-")),
  );
}

export default command({
  description: "Print the completion script for bash, zsh or fish",
  args: {
    shell: { type: "positional", required: false, description: "bash, zsh or fish" },
    words: { type: "boolean", description: "For the scripts: list what can follow the words after --" },
  },
  rest: true,
  async run(args, { commands }) {
    if (!args.words) return printAsIs(template("completion", oneOf(args.shell ?? "", SHELLS, "The shell")).trimEnd());
    printAsIs(lines((await candidates(commands, args._)).filter((word) => word.startsWith(args._.at(-1) ?? ""))));
  },
});
