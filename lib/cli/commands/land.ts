import { landWave } from "../../actions/land.ts";
import { refuseForgeBranch } from "../../actions/plan.ts";
import { personName } from "../../git/commits.ts";
import { baseOf } from "../../git/repo.ts";
import { unpublishedSettingChanges } from "../../landing/destination.ts";
import { blocks } from "../../messages/layout.ts";
import { verificationText } from "../../messages/report.ts";
import { remoteAhead } from "../../project/elsewhere.ts";
import type { Project } from "../../project/project.ts";
import type { Check } from "../../rules/generated/formats.ts";
import { refuse } from "../../rules/refusal.ts";
import { failureText } from "../../rules/review/failure-output.ts";
import { isJudgingSetting } from "../../rules/review/settings.ts";
import { EXIT } from "../../rules/sets.ts";
import { isOver } from "../../rules/state/checkpoint.ts";
import { cardIn, waveIn } from "../../rules/state/find.ts";
import type { WaveView } from "../../rules/state/state.ts";
import { NIGHT_BRANCH } from "../../store/layout.ts";
import { isPublishBranch } from "../../store/publish.ts";
import { openCommandRunner } from "../../worktrees/command-runner.ts";
import { writerFor } from "../../write/write.ts";
import { command, commaSeparated, waveNumber } from "../command.ts";
import { personsProjectHere } from "../here.ts";
import { interruption } from "../interrupt.ts";
import { print, say, warn } from "../output.ts";

const hasWorkToLand = ({ state, cards }: WaveView) =>
  state === "staged" || state === "landed" || cards.some(({ receipt }) => receipt);

/** Nobody has looked at such a wave yet, so it stays off the publish branches, and nothing in it is accepted. */
async function refuseUnlessReviewable({ repo, plan }: Project, accepted: readonly string[]): Promise<void> {
  if (accepted.length > 0) refuse("Only a person can accept something.", "Land it yourself, without --for-review.");
  if (!plan.config.pull_requests && (await isPublishBranch(repo, plan.config.publish, baseOf(repo))))
    refuse(`--for-review does not land on ${repo.branch}.`, `Make a branch first: git switch -c ${NIGHT_BRANCH}1`);
}

export default command({
  description: "Verify a wave, sign it off, and move base",
  args: {
    wave: { type: "positional", required: false, description: "The wave's number" },
    all: { type: "boolean", description: "Every wave that has passed work, in order, up to the first red one" },
    accept: {
      type: "string",
      description: "Overridden cards that you accept, and changed settings: test, protect or publish",
    },
    fresh: { type: "boolean", description: "Reuse no earlier result" },
    "for-review": {
      type: "boolean",
      description: "Sign nothing as you: the merge of this branch's pull request is the sign-off",
    },
  },
  async run(args, { all }) {
    const project = await personsProjectHere("land");
    const { repo, plan, state } = project;
    refuseForgeBranch(repo);
    if (Boolean(args.all) === (args.wave !== undefined)) refuse("Name a wave, or give --all.", "forge land 1");
    const accepted = commaSeparated(all("accept")).map((word) =>
      isJudgingSetting(word) ? word : cardIn(state, word).id,
    );
    if (args["for-review"]) await refuseUnlessReviewable(project, accepted);
    const named = args.wave === undefined ? state.waves.filter(hasWorkToLand) : [waveIn(state, waveNumber(args.wave))];
    const waves = named.filter((view) => !isOver(view));
    if (waves.length === 0)
      return print(args.all ? "No wave is waiting to land." : `Wave ${named[0]?.wave} has landed already.`);

    const ahead = remoteAhead(project).catch(() => undefined);
    const runner = await openCommandRunner(repo, plan.config, warn, interruption());
    for (const change of await unpublishedSettingChanges(project))
      warn(`${change} CI holds them to the old value too, unless you land with --accept and the setting's name.`);
    const by = args["for-review"] ? "pull_request" : await personName(repo);
    const signOff = { by, accepted, fresh: args.fresh, withPlan: true, say };
    for (const { wave } of waves) {
      const failed: Check[] = [];
      const { green, conditions } = await landWave(writerFor(repo, say), runner, wave, {
        ...signOff,
        onFailure: (check) => failed.push(check),
      });
      if (green) continue;
      const failures = verificationText(
        { green, conditions: conditions.filter(({ name }) => name !== "signed") },
        true,
      );
      const outputs = failed
        .slice(0, 3)
        .filter(({ output }) => output.trim().includes("\n"))
        .map(failureText);
      print(blocks(failures, outputs, "It has not landed. See what leads on: forge queue"));
      return EXIT.red;
    }
    const behind = await ahead;
    if (behind)
      warn(
        `${repo.branch} is behind ${behind}, so pull before you push: git pull --rebase ${behind.replace("/", " ")}`,
      );
    const isForPullRequest = plan.config.pull_requests || args["for-review"];
    print(isForPullRequest ? `To publish: forge pr, or git push -u origin ${repo.branch}` : "To publish: git push");
    return EXIT.fine;
  },
});
