// The git side of a pull request: finding its branch, taking in what others pushed, and pushing.

import { git, tryGit } from "../git/git.ts";
import { branchRef, commitOf, isAncestor } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import type { Unpushed } from "../messages/unpushed.ts";
import { type Project, remoteOf } from "../project/project.ts";
import type { Host, PullRequest } from "../rules/hosts/host.ts";
import { refuse } from "../rules/refusal.ts";
import { lastWork } from "../rules/state/history.ts";
import { oneLine, type Say, shellQuote } from "../rules/text.ts";
import { cardBranch, NIGHT_BRANCH } from "../store/layout.ts";
import { pushRefs, spentRefspecs } from "../team/remote.ts";
import { newNightBranch } from "../write/base.ts";
import { readThread } from "./thread.ts";

const TIMEOUT_MS = 120_000;

export async function fetchBranches(repo: Repo, remote: string): Promise<void> {
  const args = ["fetch", "--quiet", "--prune", "--no-tags", "--", remote, `+refs/heads/*:refs/remotes/${remote}/*`];
  const { ok, error } = await tryGit(repo, args, { timeoutMs: TIMEOUT_MS });
  if (!ok) refuse(`The fetch from ${remote} failed: ${oneLine(error)}`, "Nothing is lost. Repeat the command.");
}

const isNight = ({ branch }: PullRequest) => branch.startsWith(NIGHT_BRANCH);

/** The newest night on the remote, if its work is in no pull request because the host failed at the end of its job. */
async function strandedNight(repo: Repo, host: Host, remote: string): Promise<string | undefined> {
  const prefix = `refs/remotes/${remote}/`;
  const filter = [
    "--count=1",
    "--sort=-committerdate",
    `--no-merged=${prefix}${repo.branch}`,
    `${prefix}${NIGHT_BRANCH}*`,
  ];
  const [tip, ref] = (await tryGit(repo, ["for-each-ref", "--format=%(objectname) %(refname)", ...filter])).text
    .trim()
    .split(" ");
  const branch = ref?.slice(prefix.length);
  const [last] = branch ? await host.requests(branch) : [];
  return !last || (last.state === "merged" && last.tip !== tip) ? branch : undefined;
}

async function switchTo(repo: Repo, branch: string, how: readonly string[], say: Say): Promise<void> {
  const { ok, error } = await tryGit(repo, ["switch", "--quiet", ...how]);
  if (!ok)
    refuse(
      `git cannot switch to ${branch}: ${oneLine(error)}`,
      "Commit or stash your changes, and repeat the command.",
    );
  repo.branch = branch;
  say(`Switched to ${branch}.`);
}

export async function lastMergedNight(host: Host): Promise<PullRequest | undefined> {
  return (await host.merged()).find(isNight);
}

/** From a publish branch, goes to the night that is not yet merged. Answers that wait in a merged one get a new branch. */
export async function switchToNight(repo: Repo, host: Host, remote: string, say: Say): Promise<void> {
  const open = (await host.requests()).find((request) => isNight(request) && request.target === repo.branch);
  const branch = open?.branch ?? (await strandedNight(repo, host, remote));
  if (branch) {
    const isHere = await commitOf(repo, branchRef(branch));
    return switchTo(repo, branch, isHere ? [branch] : ["--track", `${remote}/${branch}`], say);
  }
  const merged = await lastMergedNight(host);
  if (!merged || (await readThread(host, merged)).commands.length === 0) return;
  const [fresh, theirs] = [newNightBranch(), `${remote}/${repo.branch}`];
  const start = (await isAncestor(repo, "HEAD", theirs)) ? theirs : "HEAD";
  await switchTo(repo, fresh, ["--no-track", "--create", fresh, start], say);
}

/** Merges what others have pushed to the branch. */
export async function takeInPushed(repo: Repo, remote: string, branch: string): Promise<void> {
  const theirs = await commitOf(repo, `refs/remotes/${remote}/${branch}`);
  if (!theirs || (await isAncestor(repo, theirs, "HEAD"))) return;
  const wasMerging = await commitOf(repo, "MERGE_HEAD");
  const { ok, error, text } = await tryGit(repo, [
    "merge",
    "--quiet",
    "--ff",
    "-m",
    `Merge ${remote}/${branch}`,
    theirs,
  ]);
  if (ok) return;
  if (!wasMerging) await tryGit(repo, ["merge", "--abort"]);
  refuse(
    `What was pushed to ${branch} does not merge: ${oneLine(error || text)}`,
    `git pull --no-rebase ${remote} ${shellQuote(branch)}, and then: forge pr --sync`,
  );
}

/** What the host or git has said against a push, without the lines that every failed push has. */
function reasonIn(error: string): string {
  const lines = error.split("\n").filter((line) => !/^(To |hint: |error: failed to push)/.test(line));
  const reasons = lines.map((line) => line.replace(/^remote:|^ ! \[[\w ]+\].*? \((.*)\)\s*$/, "$1").trim());
  return oneLine(reasons.filter(Boolean).join(" "), 500) || oneLine(error);
}

/** By refspec, why it has failed. A host can refuse a whole push for one ref, so after a failure each goes alone. */
async function pushEach(repo: Repo, remote: string, refspecs: readonly string[], leases: Record<string, string>) {
  const failures = new Map<string, string>();
  if (refspecs.length === 0 || (await pushRefs(repo, remote, refspecs, leases)).ok) return failures;
  for (const refspec of refspecs) {
    const { ok, error } = await pushRefs(repo, remote, [refspec], leases);
    if (!ok) failures.set(refspec, reasonIn(error));
  }
  return failures;
}

/**
 * Pushes the work of the cards that have not landed, so that another machine can go on from it, and returns the work that
 * the remote still lacks. A team does that by itself.
 */
export async function pushCardWork(project: Project, cards: readonly string[], say: Say): Promise<Unpushed[]> {
  const { repo, refs, state, plan } = project;
  if (plan.config.team) return [];
  const remote = remoteOf(plan);
  const lacking = cards.flatMap((card) => {
    const ref = branchRef(cardBranch(card));
    const work = lastWork(state.cards.get(card)?.links ?? []);
    const there = refs.get(`refs/remotes/${remote}/${cardBranch(card)}`) ?? "";
    if (!work || work === there || state.facts.records.landed.has(card)) return [];
    return { card, work, ref, there, refspec: `${work}:${ref}` };
  });
  const here = lacking.filter(({ work, ref }) => work === refs.get(ref));
  const refspecs = [...(await spentRefspecs(project, remote)), ...here.map(({ refspec }) => refspec)];
  const leases = Object.fromEntries(here.map(({ ref, there }) => [ref, there]));

  const failures = await pushEach(repo, remote, refspecs, leases);
  for (const [refspec, why] of failures) {
    const branch = refspec.replace(/^.*:(refs\/heads\/)?/, "");
    say(`${branch} could not be ${refspec.startsWith(":") ? "deleted on" : "pushed to"} ${remote}: ${why}`);
  }
  return lacking
    .filter((one) => !here.includes(one) || failures.has(one.refspec))
    .map(({ card, work, refspec }) => ({ card, work, why: failures.get(refspec) }));
}

export async function pushBranch(repo: Repo, remote: string, branch: string): Promise<void> {
  const { ok, error } = await pushRefs(repo, remote, [`${branchRef(branch)}:${branchRef(branch)}`]);
  const isBehind = /non-fast-forward|fetch first/.test(error);
  if (isBehind)
    refuse(`The push was rejected, because somebody else has pushed to ${branch}.`, "Take that in: forge pr --sync");
  if (!ok)
    refuse(`The push of ${branch} failed: ${oneLine(error)}`, "Nothing is lost. Mend that, and repeat the command.");
  if (!(await commitOf(repo, "@{upstream}")))
    await git(repo, ["branch", "--quiet", `--set-upstream-to=${remote}/${branch}`]).catch(() => {});
}
