import { refuseForgeBranch } from "../../actions/plan.ts";
import { undoWave } from "../../actions/undo.ts";
import { blocks, lines } from "../../messages/layout.ts";
import { failureText } from "../../rules/review/failure-output.ts";
import { EXIT } from "../../rules/sets.ts";
import { listed } from "../../rules/text.ts";
import { openCommandRunner } from "../../worktrees/command-runner.ts";
import { writerFor } from "../../write/write.ts";
import { command, waveNumber } from "../command.ts";
import { personsProjectHere } from "../here.ts";
import { interruption } from "../interrupt.ts";
import { print, say, warn } from "../output.ts";

export default command({
  description: "Take a landed wave back, with new commits; its cards are then parked",
  args: { wave: { type: "positional", required: true, description: "The wave's number" } },
  async run(args) {
    const wave = waveNumber(args.wave);
    const { repo, plan } = await personsProjectHere("undo");
    refuseForgeBranch(repo);
    const runner = await openCommandRunner(repo, plan.config, warn, interruption());
    const { cards, failed } = await undoWave(writerFor(repo, say), runner, wave);
    if (failed.length > 0) {
      const cure =
        "Later work relies on it. Undo the later waves first, or write a card that takes the work out: forge add";
      print(
        blocks(
          `✗ Without wave ${wave}, ${repo.branch} would be red, so nothing has changed.`,
          failed.slice(0, 3).map(failureText),
          cure,
        ),
      );
      return EXIT.red;
    }
    print(
      lines(
        `Wave ${wave} is undone, and ${listed(cards)} parked. To do a card again, or to drop it: forge queue`,
        `To publish: ${plan.config.pull_requests ? "forge pr" : "git push"}`,
      ),
    );
    return EXIT.fine;
  },
});
