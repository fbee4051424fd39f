// With a team, a card is worked only under a claim.
import { pause } from "../os/clock.ts";
import { newerUpstream } from "../project/elsewhere.ts";
import { type Project, rereadProject } from "../project/project.ts";
import { messageOf, Refusal } from "../rules/refusal.ts";
import { toMs } from "../rules/time.ts";
import type { Session } from "../session/session.ts";
import { handOver, renewClaim, takeClaim } from "../team/claims.ts";
import { syncTeam } from "../team/remote.ts";
import { withoutWorker } from "./work.ts";

const TRIES = 3;

/** Claims the card, and returns the facts as they are under the claim. Returns nothing if another machine was first. */
export async function claimCard({ plan, say }: Session, project: Project, card: string): Promise<Project | undefined> {
  const { repo } = project;
  const { team } = plan.config;
  if (!team) return project;
  const taken = await takeClaim(repo, team.remote, card);
  await syncTeam(repo, team.remote);
  if (!taken) return undefined;
  // Another machine may have claimed, finished and released it since this one last looked.
  const now = await rereadProject(repo, plan);
  const newer = await newerUpstream(now, card);
  if (!newer && withoutWorker(now, card).state.cards.get(card)?.state === "ready") return now;
  if (newer) say(`${card} has changed or landed on ${newer}. Pull to see it.`);
  await handOver(now, team.remote, card, false);
  return undefined;
}

/** Pushes the card's branch and records, and releases its claim, all or none. */
export async function releaseCard({ plan, runner, journal }: Session, card: string): Promise<void> {
  const { team } = plan.config;
  const trouble = team && (await handOver(await rereadProject(runner.repo, plan), team.remote, card, true));
  if (trouble) journal.add({ type: "warning", text: trouble });
}

/** A remote that stays out of reach trips the breaker, so the cards that are running still finish. */
async function claimInRun(session: Session, project: Project, card: string): Promise<Project | undefined> {
  for (let tries = 1; ; tries++) {
    try {
      return await claimCard(session, project, card);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (tries < TRIES) await pause(1000 * tries ** 2);
      else {
        session.journal.add({
          type: "stop",
          stop: { kind: "breaker", reason: `Recovery keeps failing. ${error.message}` },
        });
        return undefined;
      }
    }
  }
}

/** Returns false if the card is not this machine's to do. */
export async function withClaim(
  session: Session,
  project: Project,
  card: string,
  work: (project: Project) => Promise<void>,
): Promise<boolean> {
  const { team } = session.plan.config;
  const claimed = await claimInRun(session, project, card);
  if (!claimed) return false;
  let beat: Promise<unknown> = Promise.resolve();
  const renew = () => {
    beat = beat
      .then(async () => team && ((await renewClaim(project.repo, team.remote, card)) || session.lost.add(card)))
      .catch((error) => session.say(messageOf(error)));
  };
  const heart = team && setInterval(renew, Math.max(toMs(team.stale) / 4, 250));
  try {
    await work(claimed);
  } finally {
    clearInterval(heart);
    await beat;
  }
  await releaseCard(session, card);
  return !session.lost.has(card);
}
