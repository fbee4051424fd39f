// The repository that a command was called in.
import { openRepo } from "../git/repo.ts";
import { type Project, readProject, rereadProject } from "../project/project.ts";
import { messageOf } from "../rules/refusal.ts";
import { warn } from "./output.ts";

export const projectHere = async (): Promise<Project> => readProject(await openRepo(process.cwd()));

/** With a team, claims and records are fetched first. Offline, the last known ones count. */
export async function sharedProjectHere(): Promise<Project> {
  const project = await projectHere();
  const { plan } = project.state.facts;
  if (!plan.config.team) return project;
  const [{ syncTeam }, { unpulled }] = [await import("../team/remote.ts"), await import("../project/elsewhere.ts")];
  await syncTeam(project.repo, plan.config.team.remote).catch((error) =>
    warn(`${messageOf(error)} This shows what was last fetched.`),
  );
  for (const { name } of await unpulled(project))
    warn(`The plan or its records have changed on ${name}. Pull to see that.`);
  return rereadProject(project.repo, plan);
}
