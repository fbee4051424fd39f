import { openRepo } from "../../git/repo.ts";
import { unpublishedSettingChanges } from "../../landing/destination.ts";
import { readNewWork } from "../../landing/new-work.ts";
import { verifyRange } from "../../landing/verify-range.ts";
import { verifyWave } from "../../landing/verify-wave.ts";
import { verificationText } from "../../messages/report.ts";
import { refuse } from "../../rules/refusal.ts";
import { mayPublish, verificationOf } from "../../rules/review/conditions.ts";
import { EXIT } from "../../rules/sets.ts";
import { openCommandRunner } from "../../worktrees/command-runner.ts";
import { planCommit } from "../../worktrees/plan-changes.ts";
import { command, commaSeparated, json, waveNumber } from "../command.ts";
import { sharedProjectHere } from "../here.ts";
import { interruption } from "../interrupt.ts";
import { say, show, warn } from "../output.ts";
import { parseRange } from "../range.ts";

export default command({
  description: "Verify a wave, or every wave that a range of commits brings",
  args: {
    wave: { type: "positional", required: false, description: "The wave's number" },
    range: { type: "string", valueHint: "A..B", description: "Judge these commits as pre-push would; for CI" },
    fresh: { type: "boolean", description: "Reuse no earlier result" },
    accept: { type: "string", description: "Overridden cards to count as accepted" },
    json,
  },
  async run(args, { all }) {
    const options = { say, fresh: args.fresh, abort: interruption() };
    if (args.range !== undefined && args.wave === undefined) {
      const repo = await openRepo(process.cwd());
      const range = await parseRange(repo, args.range);
      const work = await readNewWork(repo, range);
      const verification = work ? await verifyRange(repo, range, work, "review", options) : verificationOf([]);
      show(args.json, verification, () => verificationText(verification) || "These commits bring no card work.");
      return mayPublish(verification) ? EXIT.fine : EXIT.red;
    }
    if (args.wave === undefined || args.range !== undefined)
      refuse("Name a wave, or give a range.", "forge verify 1, or: forge verify --range origin/main..HEAD");
    const wave = waveNumber(args.wave);
    const project = await sharedProjectHere();
    const runner = await openCommandRunner(project.repo, project.state.facts.plan.config, warn, options.abort);
    const { verification } = await verifyWave(runner, project, wave, (await planCommit(project, true)).commit, {
      ...options,
      accepted: commaSeparated(all("accept")),
    });
    const changed_settings = await unpublishedSettingChanges(project);
    const verdict = { ...verification, ...(changed_settings.length > 0 && { changed_settings }) };
    show(args.json, verdict, () => verificationText(verdict));
    return verification.green ? EXIT.fine : EXIT.red;
  },
});
