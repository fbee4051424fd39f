import { command, json } from "../command.ts";
import { projectHere } from "../here.ts";
import { refuseWithoutTeam, runAndReport } from "../run-command.ts";

export default command({
  description: "Fetch the team's passed cards, stage and verify them, and push staging",
  args: { json },
  run: async (args) =>
    runAndReport(
      refuseWithoutTeam(await projectHere()),
      { mode: "autonomy", duties: { forTeam: true, merges: true, works: false, closes: true } },
      args.json,
    ),
});
