// The repository that a command was called in.
import { messageOf } from "../rules/refusal.ts";
import { openRepo } from "../system/repo.ts";
import { readWorld, rereadWorld, type World } from "../workspace/world.ts";
import { warn } from "./output.ts";

export const worldHere = async (): Promise<World> => readWorld(await openRepo(process.cwd()));

/** With a team, claims and records are fetched first. Offline, the last known ones count. */
export async function sharedWorldHere(): Promise<World> {
  const world = await worldHere();
  const { plan } = world.state.facts;
  if (!plan.config.team) return world;
  const [{ syncTeam }, { unpulled }] = [
    await import("../workspace/team.ts"),
    await import("../workspace/elsewhere.ts"),
  ];
  await syncTeam(world.repo, plan.config.team.remote).catch((error) =>
    warn(`${messageOf(error)} This shows what was last fetched.`),
  );
  for (const { name } of await unpulled(world))
    warn(`The plan or its records have changed on ${name}. Pull to see that.`);
  return rereadWorld(world.repo, plan);
}
