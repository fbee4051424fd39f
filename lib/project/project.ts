// Gathers the facts, and derives the state from them. Every command starts here.
import { join } from "node:path";
import type { Refs } from "../git/refs.ts";
import { branchRef, commitOf, readRefs } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { readText } from "../os/files.ts";
import type { Effect } from "../rules/effects.ts";
import { mergeRecord } from "../rules/effects.ts";
import { unique } from "../rules/lists.ts";
import { planProblems } from "../rules/plan/check.ts";
import type { Problem } from "../rules/refusal.ts";
import { Refusal, refuse } from "../rules/refusal.ts";
import type { Facts, Passed, Plan, Records } from "../rules/state/facts.ts";
import { openFileAnswers } from "../rules/state/open-answers.ts";
import type { State } from "../rules/state/state.ts";
import { deriveState } from "../rules/state/state.ts";
import { cardCommits, FORGE_REFS, readDisplaced, readPassed, readUnrecordedMerges } from "../store/branches.ts";
import { CLAIM_MIRROR } from "../store/claims.ts";
import { readCommittedPlan, readCommittedRecords, recordsIn } from "../store/committed.ts";
import { cardBranch, receiptPath } from "../store/layout.ts";
import { readInPullRequests } from "../store/night-branches.ts";
import type { Pending } from "../store/outbox.ts";
import { parsePending, pendingFor, readOutboxes } from "../store/outbox.ts";
import type { ReadPlan } from "../store/plan.ts";
import { readWorkingPlan } from "../store/working-plan.ts";
import { readWorkers } from "./workers.ts";

/** What the refs and the outbox held at one moment. */
interface GitFacts {
  repo: Repo;
  /** Base's commit. There is none before the first. */
  base: string | undefined;
  refs: Refs;
  pending: Pending[];
}

export interface Project extends GitFacts {
  /** The plan as its files have it. The one in `state` also has the edits that `owed` will make. */
  plan: Plan;
  state: State;
  /** What already counts, and has yet to be written: the effects of answer files, and merges that have no record. */
  owed: { file?: string; effects: Effect[] }[];
  /** What is wrong with answers that were written by hand. Those answers do not count. */
  problems: Problem[];
}

export const baseCommit = ({ base }: Pick<Project, "base">): string =>
  base ?? refuse("This branch has no commit yet.", "Make a first commit of your project.");

export const remoteOf = ({ config }: Plan): string => config.team?.remote ?? "origin";

/** The outbox is read before base, so that a record on its way from one to the other is never missed. */
async function readGit(repo: Repo): Promise<GitFacts> {
  const outboxes = readOutboxes(repo);
  const branches = unique([repo.branch ?? [], outboxes.map(({ branch }) => branch)].flat());
  const refs = await readRefs(repo, [...FORGE_REFS, CLAIM_MIRROR, ...branches.map(branchRef)]);
  const base = repo.branch ? refs.get(branchRef(repo.branch)) : await commitOf(repo, "HEAD");
  return { repo, refs, base, pending: pendingFor(repo, outboxes, (branch) => refs.has(branchRef(branch))) };
}

/** Adds records to others. One that both hold, as after a crash between the commit and the clean-up, counts once. */
export function joinRecords(
  records: Records,
  more: Pick<Records, keyof Omit<ReturnType<typeof recordsIn>, "landings">>,
): Records {
  const joined = <Item extends { id: string; name?: string }>(old: Item[], added: Item[]) =>
    added.length === 0 ? old : [...new Map([...old, ...added].map((item) => [item.name ?? item.id, item])).values()];
  return {
    ...records,
    parks: joined(records.parks, more.parks),
    retries: joined(records.retries, more.retries),
    merges: [...records.merges, ...more.merges],
    audits: joined(records.audits, more.audits),
    answers: joined(records.answers, more.answers),
    waits: joined(records.waits, more.waits),
  };
}

async function recordsOf({ repo, base, pending }: GitFacts): Promise<Records> {
  return joinRecords(await readCommittedRecords(repo, base), recordsIn(await parsePending(repo, pending)));
}

/** Base's records and the outbox's, whatever state the plan is in. */
export const readLocalRecords = async (repo: Repo): Promise<Records> => recordsOf(await readGit(repo));

/** Work whose landing base has lost is passed again, unless it is waiting in an open pull request. */
async function displacedCommits({ repo, refs, base }: GitFacts, plan: Plan, { landed }: Records) {
  const displaced = await readDisplaced(repo, refs, base, landed);
  if (displaced.length === 0) return [];
  const planned = new Set(plan.cards.map(({ id }) => id));
  const open = displaced.filter(([card]) => planned.has(card) && !refs.has(branchRef(cardBranch(card))));
  const inReview = await readInPullRequests(
    repo,
    plan.config,
    open.map(([card]) => receiptPath(card)),
  );
  return open.filter(([card]) => !inReview.some(({ path }) => path === receiptPath(card)));
}

async function unrecordedMerges(
  { repo, refs, base }: GitFacts,
  plan: Plan,
  records: Records,
  passed: readonly Passed[],
) {
  if (!base || passed.length === 0) return [];
  const merged = await readUnrecordedMerges(repo, refs, remoteOf(plan), base);
  for (const { receipt } of records.merges) merged.delete(receipt);
  return passed.filter(({ id }) => merged.has(id));
}

async function projectFrom(gitFacts: GitFacts, plan: Plan, broken: ReadonlySet<string> = new Set()): Promise<Project> {
  const stored = await recordsOf(gitFacts);
  const onBranches = cardCommits(gitFacts.refs, remoteOf(plan)).filter(([card]) => !stored.landed.has(card));
  const passed = await readPassed(gitFacts.repo, [...(await displacedCommits(gitFacts, plan, stored)), ...onBranches]);
  const unrecorded = await unrecordedMerges(gitFacts, plan, stored, passed);
  const merges = [...stored.merges, ...unrecorded.map(({ card, id }) => ({ version: 1 as const, card, receipt: id }))];
  const known = { plan, records: { ...stored, merges }, passed };
  const read: Facts = { ...known, workers: await readWorkers(gitFacts, known) };

  const open = openFileAnswers(read);
  // Loaded only when needed, because it brings in much that `forge next` can do without.
  const { facts, owed, problems } =
    open.length > 0
      ? (await import("../rules/queue/file-answers.ts")).applyFileAnswers(read, open, broken)
      : { facts: read, owed: [], problems: [] };
  const mergesOwed = unrecorded.length > 0 ? [{ effects: unrecorded.map(mergeRecord) }] : [];
  return { ...gitFacts, plan, state: deriveState(facts), owed: [...mergesOwed, ...owed], problems };
}

/** The facts as they are now, with a plan that was read before. */
export const rereadProject = async ({ repo, plan }: Pick<Project, "repo" | "plan">): Promise<Project> =>
  projectFrom(await readGit(repo), plan);

export async function withLines(repo: Repo, problems: Problem[]): Promise<Problem[]> {
  const { lineIn } = await import("../store/parse.ts");
  return problems.map(({ field, ...problem }) => {
    const text = field && problem.file && readText(join(repo.root, problem.file));
    return text ? { ...problem, line: lineIn(Buffer.from(text), field) } : problem;
  });
}

/** Lets the cards be checked, and their problems shown too, while the config is broken. */
async function standInConfig(): Promise<Plan["config"]> {
  const { parseEntry } = await import("../store/parse.ts");
  return parseEntry("", { kind: "config", id: "config" }, Buffer.from("version: 1")).value as Plan["config"];
}

export async function completePlan({ plan }: ReadPlan): Promise<Plan> {
  return { ...plan, config: plan.config ?? (await standInConfig()) };
}

/** The state as a fresh clone of this commit would show it. */
export async function readStateAt(repo: Repo, commit: string): Promise<State> {
  const [read, records] = await Promise.all([readCommittedPlan(repo, commit), readCommittedRecords(repo, commit)]);
  return deriveState({ plan: await completePlan(read), records, passed: [], workers: new Map() });
}

/** Reads the plan from the checkout, and refuses with all of its problems if it has any. */
export async function readProject(repo: Repo): Promise<Project> {
  const [gitFacts, read] = await Promise.all([readGit(repo), readWorkingPlan(repo)]);
  const project = await projectFrom(gitFacts, await completePlan(read), read.broken);
  const problems = [...read.problems, ...planProblems(project.state, read.broken), ...project.problems];
  if (problems.length > 0) throw new Refusal(await withLines(repo, problems));
  return project;
}
