import { existsSync } from "node:fs";
import { join } from "node:path";
import { lines } from "../../messages/layout.ts";
import { queueOf } from "../../messages/queue-entries.ts";
import { cardProblems, dueCards } from "../../preflight/cards.ts";
import { count } from "../../rules/amounts.ts";
import { hintsOf } from "../../rules/plan/hints.ts";
import { alertsOf } from "../../rules/queue/open-items.ts";
import { refuseAny } from "../../rules/refusal.ts";
import { command, json } from "../command.ts";
import { projectHere } from "../here.ts";
import { show } from "../output.ts";

export default command({
  description: "Validate the plan, and give hints",
  args: { json },
  async run(args) {
    const project = await projectHere();
    const { repo, state } = project;
    refuseAny(await cardProblems(project, dueCards(state), false));
    const hints = [...queueOf(alertsOf(state)).alerts, ...hintsOf(state, (path) => existsSync(join(repo.root, path)))];
    show(args.json, { valid: true, cards: state.cards.size, waves: state.waves.length, hints }, () =>
      lines(
        `✓ The plan is valid: ${count(state.cards.size, "card")} in ${count(state.waves.length, "wave")}.`,
        hints.map((hint) => `! ${hint}`),
      ),
    );
  },
});
