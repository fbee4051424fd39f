// Keeping a team's remote and this clone in step, before and after a command.
import { branchRef, commitOf, isAncestor } from "../git/refs.ts";
import { localPath } from "../git/repo.ts";
import { namesIn } from "../os/files.ts";
import { type Project, remoteOf, rereadProject } from "../project/project.ts";
import { readWorktrees } from "../project/worktree-notes.ts";
import { refuse } from "../rules/refusal.ts";
import { oneLine } from "../rules/text.ts";
import { stagingBranch } from "../store/layout.ts";
import { handOver } from "../team/claims.ts";
import { pushRefs, recordsRefspecs, spentRefspecs, syncTeam } from "../team/remote.ts";
import { changedPlanFiles, type Say } from "../write/base.ts";

/** A worker or a collector commits nothing to base, so base has to be the team's as it stands. */
export async function refuseUnshared({ repo, base, state }: Project, collects: boolean): Promise<void> {
  if ((await changedPlanFiles(repo)).length > 0)
    refuse("The plan has changes that the team cannot see.", "Commit and push .forge/ first.");
  const name = `${remoteOf(state.facts.plan)}/${repo.branch}`;
  const upstream = collects && (await commitOf(repo, `refs/remotes/${name}`));
  if (upstream && base && !(await isAncestor(repo, upstream, base)))
    refuse(`${repo.branch} is behind ${name}, and its staging would replace a newer one.`, "git pull --rebase");
}

/** Also hands over any card that a crash or a lost connection left claimed by this clone. */
export async function withTeamFacts(project: Project, say: Say): Promise<Project> {
  const { repo, state } = project;
  const { plan } = state.facts;
  const remote = plan.config.team?.remote;
  if (!remote) return project;
  const busy = new Set(readWorktrees(repo).flatMap(({ card, holder }) => (holder === "person" ? card : [])));
  for (const card of namesIn(localPath(repo, "claims")).filter((name) => !name.startsWith(".") && !busy.has(name))) {
    const trouble = await handOver(project, remote, card, true);
    if (trouble) say(trouble);
  }
  await syncTeam(repo, remote);
  return rereadProject(repo, plan);
}

/** Pushes the outbox's records. The collector also pushes staging, and clears away what has landed. */
export async function shareWithTeam(project: Project, say: Say, collects = false): Promise<void> {
  const { repo, refs, state } = project;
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
    ...(await recordsRefspecs(project)),
    ...(collects ? [...staging, ...(await spentRefspecs(project, remote))] : []),
  ];
  const { ok = true, error = "" } = refspecs.length > 0 ? await pushRefs(repo, remote, refspecs) : {};
  if (!ok) say(`The push to ${remote} failed, so the team does not see this yet: ${oneLine(error)}`);
}
