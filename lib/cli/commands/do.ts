import { refuseUnlessStartable, termsText } from "../../messages/card.ts";
import { blocks } from "../../messages/layout.ts";
import { planOneCard } from "../../planner/one-card.ts";
import { withPlanner } from "../../planner/planning-session.ts";
import { CARD_ROLES, preflight, refusePeopleIn } from "../../preflight/preflight.ts";
import { liveRun } from "../../project/lock.ts";
import { readProject } from "../../project/project.ts";
import { refuse } from "../../rules/refusal.ts";
import { cardIn } from "../../rules/state/find.ts";
import { shellQuote } from "../../rules/text.ts";
import { command, json } from "../command.ts";
import { personsProjectHere } from "../here.ts";
import { print, say } from "../output.ts";
import { withProgress } from "../progress.ts";
import { runAndReport } from "../run-command.ts";

export default command({
  description: "Have the planner write one card from a sentence, and run it",
  args: { sentence: { type: "positional", required: true, description: "What is to be done" }, json },
  rest: true,
  async run(args) {
    const sentence = args._.join(" ").trim() || refuse("The sentence is empty.", 'forge do "Add a --quiet flag"');
    const project = await personsProjectHere("do");
    if (liveRun(project.repo))
      refuse("A run is under way.", `Add a card for it to take up: forge add ${shellQuote(sentence)}`);
    const roles = ["planner", ...CARD_ROLES] as const;
    refusePeopleIn(project, roles);

    const id = await withProgress(async (host, say) => {
      // Whatever would keep the card from running has to refuse before the planner is paid.
      await preflight(project, roles, { attended: false, abort: host.abort, baseline: true, expectsWork: true, say });
      return withPlanner(project, host, undefined, (planner) => planOneCard(planner, project, sentence));
    });
    const planned = await readProject(project.repo);
    const { card, wave } = cardIn(planned.state, id);
    (args.json ? say : print)(`${blocks(`${id}: ${card.title}\n${card.file}`, ...termsText(card))}\n`);
    refuseUnlessStartable(planned.state, id);
    const duties = { merges: true, works: true, closes: true, only: { card: id, wave: wave ?? undefined } };
    return runAndReport(planned, { mode: "autonomy", duties }, args.json);
  },
});
