// The queue and the report for a pull request, on GitHub and GitLab alike.

import type { ReceiptFile, RunFile } from "../rules/generated/formats.ts";
import type { QueueChange } from "../rules/queue/queue-change.ts";
import { dollars, fenced, oneLine, plain } from "../rules/text.ts";
import { spoken } from "../rules/time.ts";
import { blocks, lines } from "./layout.ts";
import { highlightsOf } from "./proof.ts";
import { roundName } from "./queue.ts";
import type { Parked, Queue } from "./queue-entries.ts";
import { costText, endingText, totalsText } from "./report.ts";

const ENTITIES: Record<string, string> = { "<": "&lt;", ">": "&gt;", "&": "&amp;" };

/**
 * One line that stays text. Hosts find mentions, references and links after they have rendered, where a backslash is
 * gone, so an invisible word joiner breaks those.
 */
export function text(typed: string, max = 600): string {
  return oneLine(typed, max)
    .replace(/[@#!%~&$](?=[\w"])|:(?=\/\/|[a-z_+-]+:)|\bwww(?=\.)|\bGH(?=-\d)/gi, "$&\u2060")
    .replace(/[\\`*_[\]|~$#{}]|^[-+=/]|(?<=^\d+)[.)]/g, "\\$&")
    .replace(/[<>&]/g, (character) => ENTITIES[character] ?? "");
}

const list = (heading: string, items: readonly string[]) =>
  items.length > 0 && blocks(heading, lines(items.map((item) => `- ${item}`)));
const grid = (head: readonly string[], rows: readonly (readonly string[])[]) =>
  rows.length > 0 && lines([head, head.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`));
const code = (command: string) => (command.includes("`") ? text(command) : `\`${oneLine(command, 4000)}\``);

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
    park.output && fenced(plain(park.output), "text"),
    lines(
      options.map(
        ({ id, text: what, command }) =>
          `- **${text(id)}**${id === recommended ? " (recommended)" : ""}: ${text(what)} ${code(command)}`,
      ),
    ),
    answerFile(park),
  );
}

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
    parked.map(parkedMarkdown),
    list(
      "### Waiting",
      waiting.map(
        ({ id, kind, reason, route }) =>
          `${code(id)} (${kind}): ${text(reason, kind === "sign-off" || kind === "decision" ? 20_000 : 600)} ${code(route)}`,
      ),
    ),
    list(
      "### Missed goals",
      missed_goals.map(
        ({ wave, goal, reason, routes }) =>
          `Wave ${wave}: ${text(goal)}. ${text(reason)} ${routes.map(code).join(" or ")}`,
      ),
    ),
    list(
      "### Blocked until the plan changes",
      stranded.map(({ card, reason, route }) => `${code(card)}: ${text(reason)} ${code(route)}`),
    ),
  );
  return blocks(change && changeMarkdown(change), "## What needs a person", body || "Nothing.");
}

export function reportMarkdown(report: RunFile, queue: Queue, receipts: readonly ReceiptFile[]): string {
  const { run, mode, seconds, cards, warnings, suggestions } = report;
  const ending = endingText(report);
  return blocks(
    `## Run ${code(run)} (${mode})`,
    text(`${totalsText(report)}. ${spoken(seconds)}, ${costText(report)}.`),
    ending && `> ${text(ending)}`,
    list(
      "### Worth a look",
      receipts.flatMap((receipt) => highlightsOf(receipt).map((one) => `${code(receipt.card)}: ${text(one.text)}`)),
    ),
    grid(
      ["Card", "State", "Cost", "Note"],
      cards.map(({ id, state, usd, note }) => [code(id), state, usd > 0 ? text(dollars(usd)) : "", text(note)]),
    ),
    list(
      "### Why they were passed",
      receipts.map(({ card, decision }) => `${code(card)}: ${text(decision.reason)}`),
    ),
    list(
      "### Warnings",
      warnings.map((warning) => text(warning)),
    ),
    list(
      "### Suggestions",
      suggestions.map((suggestion) => text(suggestion)),
    ),
    queueMarkdown(queue),
  );
}
