// What a run does to keep in step with a team's remote.
import { claimCard, releaseCard } from "../actions/claim.ts";
import { startedWorktree } from "../actions/finish.ts";
import { commitOf, isAncestor } from "../git/refs.ts";
import { pause } from "../os/clock.ts";
import type { Project } from "../project/project.ts";
import { remoteOf, rereadProject } from "../project/project.ts";
import { messageOf, Refusal, refuse } from "../rules/refusal.ts";
import type { Say } from "../rules/text.ts";
import { toMs } from "../rules/time.ts";
import type { Session } from "../session/session.ts";
import { ownClaims, renewClaim } from "../team/claims.ts";
import { syncTeam } from "../team/remote.ts";
import { changedPlanFiles } from "../worktrees/plan-changes.ts";
import { writerFor } from "../write/write.ts";

const CLAIM_TRIES = 3;

/** A worker or a collector commits nothing to base, so base has to be the team's as it stands. */
export async function refuseUnshared({ repo, base, plan }: Project, collects: boolean): Promise<void> {
  if ((await changedPlanFiles(repo)).length > 0)
    refuse("The plan has changes that the team cannot see.", "Commit and push .forge/ first.");
  const name = `${remoteOf(plan)}/${repo.branch}`;
  const upstream = collects && (await commitOf(repo, `refs/remotes/${name}`));
  if (upstream && base && !(await isAncestor(repo, upstream, base)))
    refuse(`${repo.branch} is behind ${name}, and its staging would replace a newer one.`, "git pull --rebase");
}

/** Fetches, after handing over any card that a crash or a lost connection left claimed by this clone. */
export async function withTeamFacts(project: Project, say: Say): Promise<Project> {
  const { repo, plan } = project;
  if (!plan.config.team) return project;
  for (const card of ownClaims(repo))
    if (!startedWorktree(repo, card)) await releaseCard(writerFor(repo, say), card, say);
  await syncTeam(repo, plan.config.team.remote);
  return rereadProject(project);
}

/** A remote that stays out of reach trips the breaker, so the cards that are running still finish. */
async function claimInRun(session: Session, card: string): Promise<boolean> {
  for (let tries = 1; ; tries++) {
    try {
      return await claimCard(session, card, {});
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (tries === CLAIM_TRIES) {
        session.journal.add({
          type: "stop",
          stop: { kind: "breaker", reason: `Recovery keeps failing. ${error.message}` },
        });
        return false;
      }
      await pause(1000 * tries ** 2);
    }
  }
}

/** Renews the claim until the returned function is called. */
function startHeartbeat(session: Session, card: string): () => Promise<void> {
  const { team } = session.plan.config;
  let beat = Promise.resolve();
  const renew = async () => {
    if (team && !(await renewClaim(session.repo, team.remote, card))) session.lost.add(card);
  };
  const next = () => {
    beat = beat.then(renew).catch((error) => session.say(messageOf(error)));
  };
  const timer = team && setInterval(next, Math.max(toMs(team.stale) / 4, 250));
  return () => {
    clearInterval(timer);
    return beat;
  };
}

/** Returns false if the card is not this machine's to do: another has it, or a person has released its claim. */
export async function withClaim(session: Session, card: string, work: () => Promise<void>): Promise<boolean> {
  if (!(await claimInRun(session, card))) return false;
  const stopHeartbeat = startHeartbeat(session, card);
  await work().finally(stopHeartbeat);
  const wasOurs = await releaseCard(session, card, (text) => session.journal.add({ type: "warning", text }));
  return wasOurs && !session.lost.has(card);
}
