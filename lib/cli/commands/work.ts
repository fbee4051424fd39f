import { cardIn } from "../../rules/state/find.ts";
import { command, json } from "../command.ts";
import { projectHere } from "../here.ts";
import { refuseWithoutTeam, runAndReport } from "../run-command.ts";

export default command({
  description: "Claim one card on the team's remote, do it, and push the result",
  args: {
    id: { type: "positional", required: false, description: "The card; the first that can be claimed unless given" },
    json,
  },
  async run(args) {
    const project = refuseWithoutTeam(await projectHere());
    const only = { card: args.id && cardIn(project.state, args.id).id };
    return runAndReport(
      project,
      { mode: "auto", duties: { forTeam: true, merges: false, works: true, closes: false, single: true, only } },
      args.json,
    );
  },
});
