import { blocks, lines, mark, section, table } from "../../messages/layout.ts";
import { readReadiness } from "../../project/runs.ts";
import { count, dollars } from "../../rules/amounts.ts";
import { noTouchLine } from "../../rules/services/readiness.ts";
import { spoken } from "../../rules/time.ts";
import { command, json } from "../command.ts";
import { projectHere } from "../here.ts";
import { show } from "../output.ts";

const counts = (tally: Record<string, number>) =>
  Object.entries(tally)
    .map(([name, n]) => `${name} ${n}`)
    .join(", ") || "none";

export default command({
  description: "Show how far this repository has earned autonomy",
  args: { json },
  async run(args) {
    const readiness = await readReadiness(await projectHere());
    const {
      level,
      conditions,
      lacks,
      escalations,
      extra_rounds,
      usd_per_card,
      cards_of_unknown_cost,
      seconds_per_card,
    } = readiness;
    show(args.json, { version: 1, ...readiness }, () =>
      blocks(
        section(
          `Level L${level}`,
          table(conditions.map(({ level: of, name, ok, figure }) => [`${mark(ok)} L${of}`, name, figure])),
        ),
        section(`L${level + 1} lacks`, lacks),
        lines(
          table([
            ["No touch", noTouchLine(readiness)],
            ["Escalations by cause", counts(escalations.by_cause)],
            ["Escalations by station", counts(escalations.by_station)],
            ["Extra rounds granted", String(extra_rounds)],
            [
              "Cost per card",
              `${usd_per_card === null ? "unknown" : dollars(usd_per_card)}${cards_of_unknown_cost > 0 ? ` (without ${count(cards_of_unknown_cost, "card")} of unknown cost)` : ""}`,
            ],
            ["Time per card", seconds_per_card === null ? "unknown" : spoken(seconds_per_card)],
          ]),
        ),
      ),
    );
  },
});
