import { roundName } from "../messages/queue.ts";
import type { Parked, Queue, Wait } from "../messages/queue-entries.ts";
import { asTyped } from "../os/invocation.ts";
import { unique } from "../rules/lists.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { wordsFor } from "../rules/queue/card-items.ts";
import { allIds } from "../rules/state/chain.ts";
import { judgedIds, waveId } from "../rules/state/checkpoint.ts";
import type { CardView, State, WaveView } from "../rules/state/state.ts";
import { listed, oneLine } from "../rules/text.ts";
import type { Action, Entry } from "./data.ts";

// The queue, as the page shows it and acts on it.

/** Changes whenever the card gains a record, is edited, or changes its state. */
export const cardStamp = ({ state, links, card, wave }: CardView): string =>
  `${state} ${wave} ${card.fingerprint} ${allIds(links).length}`;

export const waveStamp = (view: WaveView): string => digest([view.state, judgedIds(view)], 8);

const LABELS: Record<string, string> = { merge: "Merge", land: "Land", unblock: "Go on" };

/** A route can be clicked if it is one plain call of answer, merge or land. What follows `||` is for when that fails. */
function actionFor(route: string): Action | undefined {
  const [, call] = /^forge ((?:answer|merge|land) [\w ,./@-]+?)( \|\| .*)?$/.exec(route) ?? [];
  const args = call?.split(" ");
  if (!args) return undefined;
  const word = (args[0] === "answer" ? args[2] : args[0]) ?? "";
  const label = LABELS[word] ?? word.charAt(0).toUpperCase() + word.slice(1);
  const need = word === "reject" ? "required" : "optional";
  const note = args[0] === "answer" ? need : undefined;
  return { label: args.includes("--accept") ? "Accept the overrides, and land" : label, args, note };
}

const optionFor = (command: string, text?: string, recommended?: boolean) => ({
  command: asTyped(command),
  text,
  recommended,
  action: actionFor(command),
});

function parkedEntry({ card, title, cause, station, reason, rounds, output, options, recommended, blocks }: Parked) {
  const findings = rounds.flatMap((round) =>
    round.findings.map((finding) => `${roundName(round, rounds)}: ${oneLine(finding, 240)}`),
  );
  return {
    id: card,
    kind: "parked",
    title,
    reason: `${reason} (${station}, ${cause})${blocks.length > 0 ? ` It blocks ${listed(blocks)}.` : ""}`,
    details: output ? [] : findings,
    output,
    options: options.map((option) => optionFor(option.command, option.text, option.id === recommended)),
  };
}

function waitEntry({ id, kind, reason, route, words }: Wait) {
  const others = words.filter((word) => word !== "raise").map((word) => `forge answer ${id} ${word}`);
  const [first = "", ...details] = reason.split("\n");
  return {
    id,
    kind,
    title: "",
    reason: first,
    details,
    options: unique([route, ...others]).map((command) => optionFor(command)),
  };
}

export function entriesOf({ cards, waves }: State, queue: Queue): Entry[] {
  const simple = (id: string, kind: string, reason: string, routes: readonly string[]) => {
    return { id, kind, title: "", reason, details: [], options: routes.map((route) => optionFor(route)) };
  };
  const entries = [
    ...queue.alerts.map((alert, index) => simple(`alert-${index}`, "alert", alert, [queue.alert_routes[index] ?? ""])),
    ...queue.parked.map(parkedEntry),
    ...queue.waiting.map(waitEntry),
    ...queue.missed_goals.map(({ id, goal, reason, routes }) =>
      simple(id, "missed goal", `${goal}: ${reason}`, routes),
    ),
    ...queue.stranded.map(({ card, reason, route }) => simple(card, "blocked", reason, [route])),
  ];
  return entries.map((entry) => {
    const card = cards.get(entry.id);
    const wave = waves.find((view) => waveId(view.wave) === entry.id.split(".")[0]);
    const stamp = (card && cardStamp(card)) ?? (wave && waveStamp(wave)) ?? digest(entry, 8);
    return { ...entry, stamp, card: card?.id, wave: wave?.wave };
  });
}

/** What can be done with a card wherever it is shown. An override needs a terminal. */
export function cardActions(view: CardView): Action[] {
  const { id, state } = view;
  if (state === "done" || state === "running" || state === "draft") return [];
  const words = wordsFor(view).filter((word) => word !== "override" && (word !== "redo" || view.links.length > 0));
  const answers = words
    .filter((word) => word !== "abandon" || state !== "abandoned")
    .flatMap((word) => {
      const action = actionFor(`forge answer ${id} ${word}`);
      return action ? { ...action, note: word === "revise" ? ("required" as const) : action.note } : [];
    });
  return [...(state === "passed" ? [{ label: "Merge", args: ["merge", id] }] : []), ...answers];
}
