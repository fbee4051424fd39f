import { existsSync } from "node:fs";
import { join } from "node:path";
import { readObjects } from "../git/cat-file.ts";
import { scratchCommit } from "../git/commits.ts";
import { gitList, tryGit } from "../git/git.ts";
import { parseChanges, RAW } from "../git/objects.ts";
import { branchRef, readRefs } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { EMPTY_TREE, editTree } from "../git/trees.ts";
import { createNew } from "../os/files.ts";
import { upstreamsOf } from "../project/elsewhere.ts";
import { withLock } from "../project/lock.ts";
import type { Project } from "../project/project.ts";
import { remoteOf } from "../project/project.ts";
import { refuse } from "../rules/refusal.ts";
import type { Say } from "../rules/text.ts";
import { oneLine } from "../rules/text.ts";
import { CLAIM_MIRROR, CLAIMS } from "../store/claims.ts";
import { cardBranch, isRecord, locate, receiptPath, stagingBranch } from "../store/layout.ts";
import { outboxOf, type Pending, pendingEdits } from "../store/outbox.ts";

const RECORDS = "refs/forge/records/";
const RECORD_MIRROR = "refs/forge/team/records/";

const TIMEOUT_MS = 120_000;

/** One at a time, because each updates this clone's copies of the remote's refs. */
const transport = (repo: Repo, args: string[]) =>
  withLock(repo, "team", () => tryGit(repo, args, { timeoutMs: TIMEOUT_MS }));

/** Git LFS sends its files from the pre-push hook, and forge's pushes run no hook. */
function pushLargeFiles(repo: Repo, remote: string, refspecs: readonly string[]) {
  const commits = refspecs.flatMap((refspec) => /^\+?([^:]+):refs\/heads\//.exec(refspec)?.[1] ?? []);
  if (commits.length === 0 || !existsSync(join(repo.common, "lfs/objects"))) return undefined;
  return tryGit(repo, ["--no-literal-pathspecs", "lfs", "push", remote, ...commits], { timeoutMs: 10 * TIMEOUT_MS });
}

/** `leases` are refs, each with the value that it must have on the remote. An empty one must not exist. */
export async function pushRefs(
  repo: Repo,
  remote: string,
  refspecs: readonly string[],
  leases: Record<string, string> = {},
) {
  const large = await pushLargeFiles(repo, remote, refspecs);
  if (large?.ok === false) return large;
  const options = Object.entries(leases).map(([ref, oid]) => `--force-with-lease=${ref}:${oid}`);
  return transport(repo, [
    "push",
    "--quiet",
    "--atomic",
    "--no-follow-tags",
    "--no-signed",
    "--recurse-submodules=no",
    ...options,
    "--",
    remote,
    ...refspecs,
  ]);
}

/** Each record that the team's refs hold, with the ref's commit. */
async function sharedRecords(repo: Repo) {
  const commits = [...(await readRefs(repo, [RECORD_MIRROR])).values()];
  const fields =
    commits.length > 0
      ? await gitList(repo, ["diff-tree", "--stdin", "--root", "--no-commit-id", ...RAW], {
          input: `${commits.join("\n")}\n`,
        })
      : [];
  return parseChanges(fields).filter(({ path }) => {
    const kind = path.startsWith(".forge/") && path.split("/").length === 3 ? locate(path)?.kind : undefined;
    return kind && (kind === "answer" || (isRecord(kind) && !["receipt", "landing", "marker"].includes(kind)));
  });
}

/** Fetches the team's state, and puts the records that base lacks in the outbox. */
export async function syncTeam(repo: Repo, remote: string): Promise<void> {
  const specs = [
    `+refs/heads/*:refs/remotes/${remote}/*`,
    `+${CLAIMS}*:${CLAIM_MIRROR}*`,
    `+${RECORDS}*:${RECORD_MIRROR}*`,
  ];
  const fetch = () =>
    transport(repo, [
      "fetch",
      "--quiet",
      "--prune",
      "--no-tags",
      "--no-write-fetch-head",
      "--no-auto-gc",
      "--recurse-submodules=no",
      "--",
      remote,
      ...specs,
    ]);
  // A ref can vanish between the remote's listing it and sending it.
  const { ok, error } = (await fetch()).ok ? { ok: true, error: "" } : await fetch();
  if (!ok) refuse(`The team's remote cannot be read: ${oneLine(error)}`, `Check: git fetch ${remote}`);
  if (!repo.branch) return;
  const records = await sharedRecords(repo);
  const objects = await readObjects(
    repo,
    records.flatMap(({ path, oid }) => [`${branchRef(repo.branch ?? "")}:${path}`, oid]),
  );
  records.forEach(({ path }, index) => {
    const [committed, shared] = objects.slice(2 * index, 2 * index + 2);
    if (!committed && shared)
      createNew(join(outboxOf(repo, repo.branch ?? ""), path.slice(".forge/".length)), shared.bytes.toString());
  });
}

export async function unsharedRecords({ repo, pending }: Project): Promise<Pending[]> {
  const shared = new Set((await sharedRecords(repo)).map(({ path }) => path));
  return pending.filter(({ path }) => !shared.has(path));
}

/** The refspecs that share the outbox's records. An override's answer goes only together with its card's branch. */
export async function recordsRefspecs(project: Project): Promise<string[]> {
  const { repo, state } = project;
  const fresh = await unsharedRecords(project);
  if (fresh.length === 0) return [];
  const overridden = state.facts.passed.filter(
    ({ override, decision }) => override && fresh.some(({ path }) => path.endsWith(`/${decision.id}.yaml`)),
  );
  const commit = await scratchCommit(repo, await editTree(repo, EMPTY_TREE, pendingEdits(fresh)), [], "Records");
  return [
    `${commit}:${RECORDS}${commit.slice(0, 12)}`,
    ...overridden.map((receipt) => `+${receipt.commit}:${branchRef(cardBranch(receipt.card))}`),
  ];
}

async function pushOrSay(repo: Repo, remote: string, refspecs: readonly string[], say: Say): Promise<void> {
  if (refspecs.length === 0) return;
  const { ok, error } = await pushRefs(repo, remote, refspecs);
  if (!ok) say(`The push to ${remote} failed, so the team does not see this yet: ${oneLine(error)}`);
}

/** With a team, pushes the outbox's records. */
export async function shareRecords(project: Project, say: Say): Promise<void> {
  const { team } = project.plan.config;
  if (team) await pushOrSay(project.repo, team.remote, await recordsRefspecs(project), say);
}

/** The collector pushes staging too, and clears away what has landed. */
export async function shareCollected(project: Project, say: Say): Promise<void> {
  const { repo, refs, state } = project;
  const remote = remoteOf(project.plan);
  const staging = state.waves.flatMap(({ wave }) => {
    const ref = branchRef(stagingBranch(wave));
    if (refs.has(ref)) return `+${ref}:${ref}`;
    return refs.has(`refs/remotes/${remote}/${stagingBranch(wave)}`) ? `:${ref}` : [];
  });
  const refspecs = [...(await recordsRefspecs(project)), ...staging, ...(await spentRefspecs(project, remote))];
  await pushOrSay(repo, remote, refspecs, say);
}

/** Deletions for the card branches and record refs that have arrived on the remote. An open pull request has not. */
export async function spentRefspecs(project: Project, remote: string): Promise<string[]> {
  const { repo, refs, state } = project;
  const prefix = `refs/remotes/${remote}/${cardBranch("")}`;
  // Another branch can still hold the receipt of work that base has reverted, and that has been done again.
  const cards = [...state.facts.records.landed.keys()].filter((card) => refs.has(`${prefix}${card}`));
  const records = await readRefs(repo, [RECORD_MIRROR]);
  const spent = new Set<string>();
  for (const [, upstream] of await upstreamsOf(project, !state.facts.plan.config.pull_requests)) {
    const landed = await readObjects(
      repo,
      cards.map((card) => `${upstream}:${receiptPath(card)}`),
    );
    for (const card of cards.filter((_, index) => landed[index])) spent.add(branchRef(cardBranch(card)));
    for (const [ref, oid] of records) {
      const lacking = await tryGit(repo, ["diff-tree", "-r", "--quiet", "--diff-filter=A", upstream, oid]);
      if (lacking.ok) spent.add(`${RECORDS}${ref.slice(RECORD_MIRROR.length)}`);
    }
  }
  return [...spent].map((ref) => `:${ref}`);
}
