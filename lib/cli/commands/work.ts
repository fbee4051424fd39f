import { cardIn } from "../../rules/find.ts";
import { command, json } from "../command.ts";
import { worldHere } from "../here.ts";
import { refuseWithoutTeam, runAndReport } from "../run-command.ts";

export default command({
  description: "Claim one card on the team's remote, do it, and push the result",
  args: {
    id: { type: "positional", required: false, description: "The card; the first that can be claimed unless given" },
    json,
  },
  async run(args) {
    const world = refuseWithoutTeam(await worldHere());
    const only = { card: args.id && cardIn(world.state, args.id).id };
    return runAndReport(
      world,
      { mode: "auto", duties: { forTeam: true, merges: false, works: true, closes: false, single: true, only } },
      args.json,
    );
  },
});
