import { breakRunLock } from "../../project/lock.ts";
import { remoteOf } from "../../project/project.ts";
import { refuseInsideRun } from "../../project/worktree-notes.ts";
import { breakClaim } from "../../team/claims.ts";
import { command } from "../command.ts";
import { repoHere, sharedProjectHere } from "../here.ts";
import { print } from "../output.ts";

export default command({
  description: "Break the lock of a dead run, or a stale claim",
  args: { card: { type: "string", description: "Release this card's stale claim on the team's remote" } },
  async run({ card }) {
    const repo = await repoHere();
    refuseInsideRun(repo, "unlock");
    if (card === undefined) return print(breakRunLock(repo));
    const project = await sharedProjectHere();
    await breakClaim(project, remoteOf(project.state.facts.plan), card);
    print(`Released the claim on ${card}.`);
  },
});
