// Taking, renewing and releasing the claim on a card.
import { rmSync } from "node:fs";
import { hostname } from "node:os";
import { personName, scratchCommit } from "../git/commits.ts";
import { branchRef, setRefs } from "../git/refs.ts";
import { localPath, type Repo } from "../git/repo.ts";
import { writeObject } from "../git/trees.ts";
import { workerText } from "../messages/card.ts";
import { namesIn, readText, writeWhole } from "../os/files.ts";
import type { Project } from "../project/project.ts";
import { remoteOf } from "../project/project.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { refuse } from "../rules/refusal.ts";
import { oneLine } from "../rules/text.ts";
import { CLAIM_MIRROR, CLAIMS } from "../store/claims.ts";
import { cardBranch } from "../store/layout.ts";
import { randomCode } from "../store/records.ts";
import { pushRefs, recordsRefspecs, syncTeam } from "./remote.ts";

/** The commit of a claim that this clone holds. It survives a crash, so the clone can take its own claim up again. */
const ownClaim = (repo: Repo, card: string) => localPath(repo, "claims", card);

export async function renewClaim(repo: Repo, remote: string, card: string): Promise<boolean> {
  const held = readText(ownClaim(repo, card)) ?? "";
  const commit = await scratchCommit(
    repo,
    await writeObject(repo, "tree", Buffer.alloc(0)),
    [],
    `${await personName(repo)} on ${hostname()}\n\n${digest(repo.common)} ${randomCode()}`,
  );
  const { ok, error } = await pushRefs(repo, remote, [`${commit}:${CLAIMS}${card}`], { [`${CLAIMS}${card}`]: held });
  if (ok) writeWhole(ownClaim(repo, card), commit);
  else if (!/stale info|cannot lock ref|failed to update ref|already exists|atomic/.test(error))
    refuse(`${card} cannot be claimed: ${oneLine(error)}`, `Check that you may push to ${remote}.`);
  return ok;
}

export async function takeClaim(repo: Repo, remote: string, card: string): Promise<boolean> {
  if (await renewClaim(repo, remote, card)) return true;
  if (readText(ownClaim(repo, card)) === undefined) return false;
  rmSync(ownClaim(repo, card));
  return renewClaim(repo, remote, card);
}

/** The cards that this clone has claimed. */
export const ownClaims = (repo: Repo): string[] =>
  namesIn(localPath(repo, "claims")).filter((name) => !name.startsWith("."));

/** A `lost` claim was released by a person on another machine. A `kept` one could not be pushed, and is still this clone's. */
export type HandedOver = { is: "released" | "lost" } | { is: "kept"; error: string };

/** Releases the claim, together with the card's branch and the records if `withWork`, all or none. */
export async function handOver(project: Project, card: string, withWork: boolean): Promise<HandedOver> {
  const { repo, refs, plan } = project;
  const claim = `${CLAIMS}${card}`;
  const branch = branchRef(cardBranch(card));
  const work = withWork
    ? [...(refs.has(branch) ? [`+${branch}:${branch}`] : []), ...(await recordsRefspecs(project))]
    : [];
  const lease = { [claim]: readText(ownClaim(repo, card)) ?? "" };
  const { ok, error } = await pushRefs(repo, remoteOf(plan), [...work, `:${claim}`], lease);
  if (!ok && !error.includes("stale info")) return { is: "kept", error: oneLine(error) };
  rmSync(ownClaim(repo, card), { force: true });
  await setRefs(repo, { [`${CLAIM_MIRROR}${card}`]: null });
  return { is: ok ? "released" : "lost" };
}

/** For a person, who knows that the claim's machine is gone. */
export async function breakClaim({ repo, refs, state }: Project, remote: string, card: string): Promise<void> {
  const worker = state.facts.workers.get(card);
  const oid = refs.get(`${CLAIM_MIRROR}${card}`) ?? refuse(`Nobody has claimed ${card}.`, "See: forge status");
  if (worker?.kind === "claim")
    refuse(
      `${workerText(card, worker)} That claim is not stale.`,
      "Wait until its heartbeat has been silent for team.stale.",
    );
  const { ok, error } = await pushRefs(repo, remote, [`:${CLAIMS}${card}`], { [`${CLAIMS}${card}`]: oid });
  if (!ok)
    refuse(
      `The claim could not be released: ${oneLine(error)}`,
      "Its machine may be alive after all. See: forge queue",
    );
  await syncTeam(repo, remote);
}
