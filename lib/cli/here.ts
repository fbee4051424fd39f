// The repository that a command was called in.
import { hasJournal } from "../git/move-journal.ts";
import type { Repo } from "../git/repo.ts";
import { openRepo } from "../git/repo.ts";
import { isInside } from "../os/files.ts";
import { type Project, readProject, rereadProject } from "../project/project.ts";
import { readWorktrees, refuseInsideRun } from "../project/worktree-notes.ts";
import { messageOf } from "../rules/refusal.ts";
import { say, warn } from "./output.ts";

/** A person who has run `forge start` may be in the card's worktree, and means the checkout that it was made from. */
export async function repoHere(): Promise<Repo> {
  const repo = await openRepo(process.cwd());
  const isLinked = repo.gitDir !== repo.common;
  const origin = isLinked && readWorktrees(repo).find(({ root }) => root === repo.root)?.origin;
  return origin ? openRepo(origin) : repo;
}

/** The files of an interrupted move would pass for the person's own, so it is put right before anything is read. */
export async function projectHere(): Promise<Project> {
  const repo = await repoHere();
  if (hasJournal(repo)) {
    const { recoverMove, writerFor } = await import("../write/write.ts");
    await recoverMove(writerFor(repo, say));
  }
  return readProject(repo);
}

/** For a command that speaks for a person, and may commit to base. */
export async function personsProjectHere(command: string): Promise<Project> {
  const repo = await repoHere();
  refuseInsideRun(repo, command);
  // The command may remove the worktree that it was called in, which it would not do under a process that is still there.
  if (!isInside(repo.root, process.cwd())) process.chdir(repo.root);
  return sharedProjectHere();
}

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
  return rereadProject(project);
}
