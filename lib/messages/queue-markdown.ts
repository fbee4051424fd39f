// The queue in Markdown, for a job's summary and for a pull request's comment.

import type { QueueChange } from "../rules/queue/queue-change.ts";
import { fenced, plain } from "../rules/text.ts";
import { blocks, lines } from "./layout.ts";
import { code, fitted, inert, list, text } from "./markdown.ts";
import { roundName } from "./queue.ts";
import type { Parked, Queue, Wait } from "./queue-entries.ts";

const grid = (head: readonly string[], rows: readonly (readonly string[])[]) =>
  rows.length > 0 && lines([head, head.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`));

/** An answer as a comment gives it. Any other command stays one for a terminal. */
const asComment = (command: string) => command.replace(/^forge answer (?!.*(&&|\|\||--end-agent|override))/, "/$&");

function answerFile({ card, options, follows, service }: Parked): string | false {
  // The first option is always one of the record's own, which a file can choose by its letter.
  const { answer, id } = options[0] ?? {};
  const content = lines(
    "version: 1",
    `to: ${card}`,
    `answer: ${answer}`,
    answer !== "abandon" && `option: ${id}`,
    `follows: [${follows.join(", ")}]`,
  );
  return (
    !service &&
    blocks(
      `<details><summary>Or answer in this pull request</summary>`,
      `Add ${code(`.forge/answers/${follows[0]?.slice(0, 90)}-reply.yaml`)}. An optional ${code("why:")} goes to the next engineer.`,
      fenced(content, "yaml"),
      "</details>",
    )
  );
}

function parkedMarkdown(park: Parked): string {
  const { card, title, wave, station, cause, reason, rounds, options, recommended, blocks: held } = park;
  return blocks(
    `### ${code(card)}: ${text(title)}`,
    `Wave ${wave}, parked at **${station}** (${cause}). ${text(reason)}`,
    held.length > 0 && `It blocks ${held.map(code).join(", ")}.`,
    grid(
      ["Round", "Outcome", "Findings"],
      rounds.map((round) => [
        roundName(round, rounds),
        round.outcome,
        round.findings.map((finding) => text(finding, 300)).join("<br>"),
      ]),
    ),
    park.output && fenced(inert(plain(park.output)), "text"),
    lines(
      options.map(
        ({ id, text: what, command }) =>
          `- **${text(id)}**${id === recommended ? " (recommended)" : ""}: ${text(what)} ${code(command)}`,
      ),
    ),
  );
}

const waitLine = ({ id, kind, reason, route }: Wait, room: number) =>
  `${code(id)} (${kind}): ${text(reason, room)} ${code(route)}`;

const strandedLine = ({ card, reason, route }: Queue["stranded"][number]) =>
  `${code(card)}: ${text(reason)} ${code(route)}`;

function changeMarkdown(change: QueueChange): string {
  const row = (verb: string, cards: QueueChange["lands"]) =>
    list(
      `**${verb}**`,
      cards.map(({ card, title, state }) => `${code(card)}: ${text(title)} (${state})`),
    );
  return blocks(
    "## This change",
    blocks(row("Parks", change.parks), row("Resolves", change.resolves), row("Lands", change.lands)) ||
      "It parks, resolves and lands no card.",
  );
}

export function queueMarkdown(
  { alerts, alert_routes, parked, waiting, missed_goals, stranded }: Queue,
  change?: QueueChange,
): string {
  const body = blocks(
    alerts.map((alert, index) => `> ${text(alert)} ${code(alert_routes[index] ?? "")}`),
    parked.map((park) => blocks(parkedMarkdown(park), answerFile(park))),
    list(
      "### Waiting",
      waiting.map((wait) => waitLine(wait, wait.kind === "sign-off" || wait.kind === "decision" ? 20_000 : 600)),
    ),
    list(
      "### Missed goals",
      missed_goals.map(
        ({ wave, goal, reason, routes }) =>
          `Wave ${wave}: ${text(goal)}. ${text(reason)} ${routes.map(code).join(" or ")}`,
      ),
    ),
    list("### Blocked until the plan changes", stranded.map(strandedLine)),
  );
  return blocks(change && changeMarkdown(change), "## What needs a person", body || "Nothing.");
}

const parkedLine = ({ card, title, station, reason, route }: Parked) =>
  `${code(card)} (${text(title, 80)}) is parked at ${station}: ${text(reason, 200)} ${code(route)}`;

/** One line for each entry. */
export const attentionLines = ({ alerts, alert_routes, parked, waiting, missed_goals, stranded }: Queue): string[] => [
  ...alerts.map((alert, index) => `${text(alert)} ${code(alert_routes[index] ?? "")}`),
  ...parked.map(parkedLine),
  ...waiting.map((wait) => waitLine(wait, 2000)),
  ...missed_goals.map(
    ({ wave, goal, reason, routes }) =>
      `Wave ${wave} misses a goal: ${text(goal)}. ${text(reason)} ${routes.map(code).join(" or ")}`,
  ),
  ...stranded.map(strandedLine),
];

const HOW_TO_ANSWER =
  "To answer, post a command that begins with a slash as a comment. Add `--why` and a note for the card's engineer. It counts at the next `forge pr --sync`.";

/** It has at most `room` characters. */
export function queueComment(queue: Queue, room: number): string {
  const routed = <Entry extends { route: string }>(entry: Entry) => ({ ...entry, route: asComment(entry.route) });
  const parked = queue.parked.map((park) => ({
    ...routed(park),
    options: park.options.map((option) => ({ ...option, command: asComment(option.command) })),
  }));
  const others = attentionLines({
    ...queue,
    parked: [],
    waiting: queue.waiting.map(routed),
    stranded: queue.stranded.map(routed),
    missed_goals: queue.missed_goals.map((goal) => ({ ...goal, routes: goal.routes.map(asComment) })),
  });
  const forms = [
    ...others.map((line) => [`- ${line}`]),
    ...parked.map((park) => [parkedMarkdown(park), `- ${parkedLine(park)}`]),
  ];
  const body = fitted(forms, room - 400, "\n\n");
  return blocks("## The queue", body || "Nothing needs a person.", body && HOW_TO_ANSWER);
}
