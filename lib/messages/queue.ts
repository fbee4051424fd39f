import { listed, oneLine } from "../rules/text.ts";
import { blocks, indent, lines, section } from "./layout.ts";
import type { Parked, Queue } from "./queue-entries.ts";

export const roundName = ({ attempt, round }: Parked["rounds"][number], all: Parked["rounds"]): string =>
  all.some((other) => other.attempt > 1) ? `attempt ${attempt}, round ${round}` : `round ${round}`;

export function parkedText({
  card,
  title,
  wave,
  station,
  cause,
  reason,
  rounds,
  options,
  recommended,
  blocks: held,
  question,
  output,
  run,
}: Parked): string {
  const reply =
    question &&
    `To reply in your own words, add --why "…" to unblock. With --save-default it stands for "${oneLine(question.topic, 60)}" from then on.`;
  const details = lines(
    `Parked at ${station} (${cause}): ${reason}`,
    rounds.flatMap((round) =>
      round.findings.map((finding) => `  ${roundName(round, rounds)}: ${oneLine(finding, 240)}`),
    ),
    output && indent(output, 4),
    run &&
      (station === "breaker" || station === "hung") &&
      `The agents' raw output: .git/forge/logs/${run}/${card.split("/").at(-1)}/`,
    held.length > 0 && `Blocks: ${listed(held)}`,
    options.flatMap(({ id, text, command }) => [
      `${id}. ${text}${id === recommended ? " (recommended)" : ""}`,
      `     ${command}`,
    ]),
    reply,
  );
  return lines(`✗ ${card}: ${title} (wave ${wave})`, indent(details));
}

export const waitsText = (waiting: Queue["waiting"]) =>
  section(
    "Waiting for you",
    waiting.map(({ id, kind, reason, route }) => {
      const [first, ...rest] = (kind === "decision" ? reason.split("\n") : [reason]).map((line) =>
        oneLine(line, kind === "sign-off" ? 20_000 : 900),
      );
      return lines(`${id} (${kind}): ${first}`, indent(lines(rest)), `     ${route}`);
    }),
  );

export function queueText({ alerts, alert_routes, parked, waiting, missed_goals, stranded }: Queue): string {
  return (
    blocks(
      lines(alerts.map((alert, index) => `✗ ${alert}\n       ${alert_routes[index]}`)),
      parked.map(parkedText),
      waitsText(waiting),
      section(
        "Missed goals (untriaged: either the code or the requirement is wrong)",
        missed_goals.map(({ wave, goal, reason, routes }) =>
          lines(
            `Wave ${wave}: ${oneLine(goal)}`,
            `  ${oneLine(reason, 600)}`,
            routes.map((route) => `     ${route}`),
          ),
        ),
      ),
      section(
        "Blocked until the plan changes",
        stranded.map(({ card, reason, route }) => `${card}: ${reason}\n     ${route}`),
      ),
    ) || "Nothing needs you."
  );
}
