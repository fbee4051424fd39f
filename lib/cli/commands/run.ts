import { refuseUnlessStartable } from "../../messages/card.ts";
import { lines, section, table } from "../../messages/layout.ts";
import { count } from "../../rules/amounts.ts";
import { missingCostControls } from "../../rules/plan/hints.ts";
import { refuse } from "../../rules/refusal.ts";
import type { HoldUp } from "../../rules/schedule/forecast.ts";
import { forecast } from "../../rules/schedule/forecast.ts";
import { cardIn, waveIn } from "../../rules/state/find.ts";
import { listed } from "../../rules/text.ts";
import { command, json, oneOf, waveNumber } from "../command.ts";
import { projectHere } from "../here.ts";
import { show, warn } from "../output.ts";
import { atTerminal } from "../progress.ts";
import { runAndReport } from "../run-command.ts";

function holdUpText(holdUp: HoldUp): string {
  switch (holdUp.kind) {
    case "file":
      return `${count(holdUp.cards.length, "card")} name ${holdUp.path}, so they run one after another: ${listed(holdUp.cards, 5)}`;
    case "barrier":
      return `The end of wave ${holdUp.wave} is a barrier, and leaves ${count(holdUp.idle, "slot")} idle. If only order matters, use one wave and needs.`;
    case "chain":
      return `${count(holdUp.cards.length, "card")} need each other in a chain: ${listed(holdUp.cards, 5)}`;
  }
}

export default command({
  description: "Work through the plan: asking, or unattended with auto or autonomy",
  args: {
    mode: {
      type: "positional",
      required: false,
      description: "auto leaves merging to you; autonomy stages the cards that pass",
    },
    "dry-run": { type: "boolean", description: "Print the schedule, and change nothing" },
    "red-base": { type: "boolean", description: "Start although test, smoke or the pre-commit hook fails on base" },
    wave: { type: "string", description: "Only this wave" },
    card: { type: "string", description: "Only this card" },
    json,
  },
  async run(args) {
    const mode = args.mode === undefined ? "interactive" : oneOf(args.mode, ["auto", "autonomy"], "The mode");
    const project = await projectHere();
    const { state } = project;
    const card = args.card === undefined ? undefined : cardIn(state, args.card);
    const only = {
      wave: args.wave === undefined ? (card?.wave ?? undefined) : waveIn(state, waveNumber(args.wave)).wave,
      card: card?.id,
    };
    if (args["dry-run"]) {
      const { turns, stop, cut, holdUps } = forecast(state, only);
      const hold_ups = holdUps.map(holdUpText);
      const missing = missingCostControls(state.facts.plan.config);
      if (missing) warn(missing);
      const rows = table(turns.map(({ wave, cards }, index) => [`${index + 1}.`, `wave ${wave}`, cards.join(", ")]));
      return show(args.json, { mode, dry_run: true, schedule: turns, stop, cut, hold_ups }, () =>
        lines(
          rows.length > 0
            ? "If every card passes, they start in this order. Cards on one line run at the same time."
            : "No card can start.",
          rows,
          cut && "… and more",
          stop && `Then it stops: ${stop.reason}`,
          section("What holds the night up", hold_ups.slice(0, 10)),
        ),
      );
    }
    if (mode === "interactive" && !atTerminal())
      refuse("forge run asks questions, and there is no terminal.", "Run it unattended: forge run auto");
    // A passed card can still be merged, and a running one may be an agent that this run takes over.
    if (card && card.state !== "passed" && card.state !== "running") refuseUnlessStartable(state, card.id);
    return runAndReport(
      project,
      { mode, duties: { merges: mode !== "auto", works: true, closes: true, only, redBase: args["red-base"] } },
      args.json,
    );
  },
});
