import { openRepo } from "../../system/repo.ts";
import { refuseInsideRun } from "../../workspace/base.ts";
import { breakClaim } from "../../workspace/claims.ts";
import { breakRunLock } from "../../workspace/lock.ts";
import { remoteOf } from "../../workspace/world.ts";
import { command } from "../command.ts";
import { sharedWorldHere } from "../here.ts";
import { print } from "../output.ts";

export default command({
  description: "Break the lock of a dead run, or a stale claim",
  args: { card: { type: "string", description: "Release this card's stale claim on the team's remote" } },
  async run({ card }) {
    const repo = await openRepo(process.cwd());
    refuseInsideRun(repo, "unlock");
    if (card === undefined) return print(breakRunLock(repo));
    const world = await sharedWorldHere();
    await breakClaim(world, remoteOf(world.state.facts.plan), card);
    print(`Released the claim on ${card}.`);
  },
});
