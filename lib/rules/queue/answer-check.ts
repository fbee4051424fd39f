// Answers that were written by hand and cannot do what they say. Ignoring one would leave a person sure that they had answered.
import { suggest } from "../nearest.ts";
import type { Problem } from "../refusal.ts";
import { allIds, heads, isCardWord } from "../state/chain.ts";
import type { Answer } from "../state/facts.ts";
import type { CardView, State } from "../state/state.ts";
import { type Wait, waitsOf } from "./waits.ts";

type Fault = [field: keyof Answer, problem: string, cure: string] | undefined;

const wrongWord = (to: string, words: readonly string[]): Fault => [
  "answer",
  `${to} does not take that word.`,
  `Use one of: ${words.join(", ")}`,
];

const unfollowed = (ids: readonly string[]): Fault => [
  "follows",
  "It does not name the record that it answers.",
  `It needs the line: follows: [${ids.join(", ")}]`,
];

function cardFault({ id, to, answer, follows, option }: Answer, { links }: CardView): Fault {
  if (answer === "override")
    return [
      "answer",
      "An override cannot be given in a file.",
      `Delete it, and run in a terminal: forge answer ${to} override --why "…"`,
    ];
  if (!isCardWord(answer)) return wrongWord(to, ["redo", "unblock", "abandon"]);
  if (follows.includes(id) || links.some((link) => follows.includes(link.id) && link.follows.includes(id)))
    return ["follows", "The file has the name of an earlier record of this card.", "Give it a name of its own."];
  if (!heads(links).some((link) => link.id === id)) return undefined;
  const records = links.filter(({ type }) => type !== "answer");
  const known = allIds(links.filter((link) => link.id !== id));
  if (records.length > 0 && !follows.some((one) => known.includes(one)))
    return unfollowed(records.map((link) => link.id));
  const options = records.flatMap((link) =>
    link.type === "park" && follows.includes(link.id) ? link.record.options : [],
  );
  const fitting = options.filter((one) => one.answer === answer).map((one) => one.id);
  return option && options.length > 0 && !fitting.includes(option.toUpperCase())
    ? [
        "option",
        `${option} is not one of its ${answer} options.`,
        `See them with forge show ${to}, once this line is gone.`,
      ]
    : undefined;
}

function waitFault({ id, to, answer, follows }: Answer, wait: Wait, { facts }: State): Fault {
  if (wait.kind === "design-review" || wait.kind === "decision")
    return ["to", `${to} is answered in its own document.`, `Delete this file, and run: ${wait.route}`];
  if (!wait.words.includes(answer)) return wrongWord(to, wait.words);
  // It may answer an earlier wait of the same name. A checkpoint's earlier receipts are not known any more.
  const names = (name: string) => wait.kind === "checkpoint" || facts.records.waits.some((one) => one.name === name);
  return follows.some(names) || wait.follows.every((one) => one === id)
    ? undefined
    : unfollowed(wait.follows.filter((one) => one !== id));
}

/** An answer to something that has since gone is history, unless what it follows shows that its `to` is mistyped. */
function strayFault({ to, answer, follows }: Answer, { cards, facts }: State): Fault {
  const { parks, waits } = facts.records;
  const meant =
    parks.find(({ id }) => follows.includes(id))?.card ?? waits.find(({ name }) => follows.includes(name))?.id;
  if (meant !== undefined && meant !== to) return ["to", `It follows a record of ${meant}.`, `Write: to: ${meant}`];
  return isCardWord(answer) && follows.length === 0
    ? ["to", `There is no card "${to}".`, suggest(to, [...cards.keys()], "Name a card's id.")]
    : undefined;
}

/** `broken` holds the ids of cards whose files could not be read. */
export function answerProblems(state: State, broken: ReadonlySet<string>): Problem[] {
  const { cards, facts } = state;
  const waits = waitsOf(state).filter(({ words }) => words.length > 0);
  const faultOf = (answer: Answer): Fault => {
    const { to } = answer;
    const [view, wait] = [cards.get(to), waits.find(({ id }) => id === to)];
    const resumes = answer.answer === "resume" && facts.plan.features.some(({ name }) => name === to);
    if (answer.by || resumes || broken.has(to) || view?.state === "done") return undefined;
    return view ? cardFault(answer, view) : wait ? waitFault(answer, wait, state) : strayFault(answer, state);
  };
  return facts.plan.answers.flatMap((answer) => {
    const [field, problem = "", cure = ""] = faultOf(answer) ?? [];
    return field ? { file: `.forge/answers/${answer.id}.yaml`, field: [field], problem, cure } : [];
  });
}
