// Step nine: a card enters staging only after it has passed there.
import { changesBetween, codeChanges } from "../git/objects.ts";
import type { Project } from "../project/project.ts";
import { unique } from "../rules/lists.ts";
import { verifyCommandsOf } from "../rules/review/conditions.ts";
import { type Failure, outputSignature } from "../rules/review/rounds.ts";
import type { Passed } from "../rules/state/facts.ts";
import { stagingOf, unitOf } from "../rules/state/stack.ts";
import { listed, oneLine, tail } from "../rules/text.ts";
import { type Conflict, replayOnBase } from "../staging/replay.ts";
import type { Checker } from "../worktrees/checker.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import type { Say } from "../write/base.ts";
import { setStaging } from "../write/branches.ts";

export interface Rejected {
  receipt: Passed;
  failure: Failure;
}

export const rejectedBy = ({ receipt, paths }: Conflict): Rejected => ({
  receipt,
  failure: {
    cause: "integration",
    reason: `It conflicts with the work that came before it, in ${listed(paths)}.`,
    signature: paths.join(),
  },
});

/** Staging stays as it was unless all passes. */
export async function stageCard(
  runner: CommandRunner,
  project: Project,
  id: string,
  checker: Checker,
  say: Say,
): Promise<Rejected | undefined> {
  const { repo, state } = project;
  const wave = state.cards.get(id)?.wave ?? 0;
  const unit = unitOf(state, id);
  const last = unit.at(-1);
  if (!last) throw new Error(`${id} has no receipt to stage`);
  const { tip, conflicts } = await replayOnBase(project, unique([...stagingOf(state, wave), ...unit]));
  if (conflicts[0]) return rejectedBy(conflicts[0]);

  const differs = codeChanges(await changesBetween(repo, last.commit, tip)).length > 0;
  const commands = unique([differs ? verifyCommandsOf(unit) : [], runner.config.smoke ?? []].flat());
  const failed = (await checker.run(runner, tip, commands)).find(({ ok }) => !ok);
  if (failed) {
    const reason = `On staging, ${failed.command} fails: ${oneLine(tail(failed.output, 250))}`;
    return {
      receipt: last,
      failure: { cause: "integration", reason, signature: outputSignature(failed.output) || failed.command },
    };
  }
  const note = await setStaging(repo, project.refs, wave, tip);
  if (note) say(note);
  return undefined;
}
