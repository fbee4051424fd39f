// With a team, a card is worked only under a claim.
import { newerUpstream } from "../project/elsewhere.ts";
import type { Project } from "../project/project.ts";
import { remoteOf } from "../project/project.ts";
import type { StartTerms } from "../rules/state/startable.ts";
import { whyNotStartable } from "../rules/state/startable.ts";
import { withoutWorker } from "../rules/state/state.ts";
import type { Say } from "../rules/text.ts";
import type { Session } from "../session/session.ts";
import { handOver, ownClaims, takeClaim } from "../team/claims.ts";
import { syncTeam, unsharedRecords } from "../team/remote.ts";
import type { Decision, Writer } from "../write/write.ts";
import { write } from "../write/write.ts";

/** Claims the card. Returns false if another machine was first, or has done the card since this one last looked. */
export async function claimCard({ repo, plan, read, say }: Session, card: string, terms: StartTerms): Promise<boolean> {
  const { team } = plan.config;
  if (!team) return true;
  const taken = await takeClaim(repo, team.remote, card);
  await syncTeam(repo, team.remote);
  if (!taken) return false;
  const project = await read();
  const holder = project.state.facts.workers.get(card)?.kind;
  // Somebody else in this clone has just taken the card, and the claim is theirs.
  if (holder === "person" || holder === "run") return false;
  const newer = await newerUpstream(project, card);
  const idle = withoutWorker(project.state, card);
  const view = idle.cards.get(card);
  if (!newer && view && !whyNotStartable(idle, view, { ...terms, hasTurn: true })) return true;
  if (newer) say(`${card} has changed or landed on ${newer}. Pull to see it.`);
  await handOver(project, card, false);
  return false;
}

/** The card is another machine's now, and what became of it here would fork its chain. */
async function withdrawResult(project: Project, card: string): Promise<Decision<undefined>> {
  const links = (project.state.chains.get(card) ?? []).filter(({ type }) => type !== "answer");
  const records = (await unsharedRecords(project)).filter(({ path }) =>
    links.some(({ id }) => path.endsWith(`/${id}.yaml`)),
  );
  return {
    effects: [
      { kind: "card-branch", card, commit: null },
      { kind: "withdraw", records },
    ],
    result: undefined,
  };
}

/** Pushes the card's branch and records, and releases its claim. Returns false if the claim was no longer this clone's. */
export async function releaseCard(writer: Writer, card: string, warn: Say): Promise<boolean> {
  if (!ownClaims(writer.repo).includes(card)) return true;
  const project = await writer.read();
  const handed = await handOver(project, card, true);
  if (handed.is === "kept")
    warn(
      `${card} could not be pushed to ${remoteOf(project.plan)}, and stays claimed: ${handed.error} Try again with: forge collect`,
    );
  if (handed.is !== "lost") return true;
  await write(writer, (now) => withdrawResult(now, card));
  warn(
    `The claim on ${card} was released while this machine worked on it. Its work is kept under refs/forge/saved/${card}.`,
  );
  return false;
}
