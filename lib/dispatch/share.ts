// Keeping a team's remote and this clone in step, before and after a command.
import { oneLine } from "../rules/text.ts";
import { stagingBranch } from "../store/layout.ts";
import { namesIn } from "../system/files.ts";
import { branchRef } from "../system/refs.ts";
import { localPath } from "../system/repo.ts";
import type { Say } from "../workspace/base.ts";
import { readBenches } from "../workspace/bench.ts";
import { handOver } from "../workspace/claims.ts";
import { pushRefs, recordsRefspecs, spentRefspecs, syncTeam } from "../workspace/team.ts";
import { rereadWorld, type World } from "../workspace/world.ts";

/** Also hands over any card that a crash or a lost connection left claimed by this clone. */
export async function withTeamFacts(world: World, say: Say): Promise<World> {
  const { repo, state } = world;
  const { plan } = state.facts;
  const remote = plan.config.team?.remote;
  if (!remote) return world;
  const busy = new Set(readBenches(repo).flatMap(({ card, holder }) => (holder === "person" ? card : [])));
  for (const card of namesIn(localPath(repo, "claims")).filter((name) => !name.startsWith(".") && !busy.has(name))) {
    const trouble = await handOver(world, remote, card, true);
    if (trouble) say(trouble);
  }
  await syncTeam(repo, remote);
  return rereadWorld(repo, plan);
}

/** Pushes the outbox's records. The collector also pushes staging, and clears away what has landed. */
export async function shareWithTeam(world: World, say: Say, collects = false): Promise<void> {
  const { repo, refs, state } = world;
  const remote = state.facts.plan.config.team?.remote;
  if (!remote) return;
  const staging = state.waves.flatMap(({ wave }) => {
    const ref = branchRef(stagingBranch(wave));
    return refs.has(ref)
      ? `+${ref}:${ref}`
      : refs.has(`refs/remotes/${remote}/${stagingBranch(wave)}`)
        ? `:${ref}`
        : [];
  });
  const refspecs = [
    ...(await recordsRefspecs(world)),
    ...(collects ? [...staging, ...(await spentRefspecs(world, remote))] : []),
  ];
  const { ok = true, error = "" } = refspecs.length > 0 ? await pushRefs(repo, remote, refspecs) : {};
  if (!ok) say(`The push to ${remote} failed, so the team does not see this yet: ${oneLine(error)}`);
}
