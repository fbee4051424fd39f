import { landWave } from "../../actions/land.ts";
import { personName } from "../../git/commits.ts";
import { waveIn } from "../../landing/verify-wave.ts";
import { verificationText } from "../../messages/report.ts";
import { readProject } from "../../project/project.ts";
import { refuse } from "../../rules/refusal.ts";
import { EXIT } from "../../rules/sets.ts";
import { isOver } from "../../rules/state/checkpoint.ts";
import { cardIn } from "../../rules/state/find.ts";
import { openCommandRunner } from "../../worktrees/command-runner.ts";
import { planCommit } from "../../write/base.ts";
import { command, commaSeparated, waveNumber } from "../command.ts";
import { interruption } from "../interrupt.ts";
import { print, say } from "../output.ts";
import { asWriter } from "../writer.ts";

export default command({
  description: "Verify a wave, sign it off, and move base",
  args: {
    wave: { type: "positional", required: false, description: "The wave's number" },
    all: { type: "boolean", description: "Every wave that has passed work, in order, up to the first red one" },
    accept: { type: "string", description: "Overridden cards that you accept, separated by commas" },
    fresh: { type: "boolean", description: "Reuse no earlier result" },
  },
  run: (args, all) =>
    asWriter("land", async (start) => {
      const { repo, state } = start;
      if (Boolean(args.all) === (args.wave !== undefined)) refuse("Name a wave, or give --all.", "forge land 1");
      const accepted = commaSeparated(all("accept")).map((id) => cardIn(state, id).id);
      const named =
        args.wave === undefined
          ? state.waves.filter(
              ({ cards, state: is }) => is === "staged" || is === "landed" || cards.some(({ receipt }) => receipt),
            )
          : [waveIn(state, waveNumber(args.wave))];
      const waves = named.filter((view) => !isOver(view));
      if (waves.length === 0)
        return print(args.all ? "No wave is waiting to land." : `Wave ${named[0]?.wave} has landed already.`);
      const runner = await openCommandRunner(repo, state.facts.plan.config, interruption());
      const signOff = { by: await personName(repo), accepted, fresh: args.fresh, say };
      for (const { wave } of waves) {
        const project = await readProject(repo);
        const verification = await landWave(runner, project, wave, await planCommit(project), signOff);
        if (verification.green) continue;
        print(
          `${verificationText({ ...verification, conditions: verification.conditions.filter(({ name }) => name !== "signed") }, true)}\nIt has not landed.`,
        );
        return EXIT.red;
      }
      print(`To publish: git push${state.facts.plan.config.pull_requests ? ` -u origin ${repo.branch}` : ""}`);
      return EXIT.fine;
    }),
});
