// Gathers the facts, and derives the state from them. Every command starts here.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { branchRef, commitOf, type Refs, readRefs } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { planProblems } from "../rules/plan/check.ts";
import { type Problem, Refusal, refuse } from "../rules/refusal.ts";
import type { Plan, Records, Worker } from "../rules/state/facts.ts";
import { deriveState, type State } from "../rules/state/state.ts";
import { FORGE_REFS, readPassed, readStaged } from "../store/branches.ts";
import { saveCaches } from "../store/cache.ts";
import { CLAIM_MIRROR, readAhead, readClaims } from "../store/claims.ts";
import { readCommittedPlan, readCommittedRecords, recordsIn } from "../store/committed.ts";
import { type Pending, parsePending, pendingFor, readOutboxes } from "../store/outbox.ts";
import type { ReadPlan } from "../store/plan.ts";
import { readWorkingPlan } from "../store/working-plan.ts";
import { readWorktrees, workerAt } from "./worktree-notes.ts";

export interface Project {
  repo: Repo;
  /** Base's commit. There is none before the first. */
  base: string | undefined;
  refs: Refs;
  pending: Pending[];
  state: State;
}

export const baseCommit = ({ base }: Pick<Project, "base">): string =>
  base ?? refuse("This branch has no commit yet.", "Make a first commit of your project.");

/** The outbox is read before base, so that a record on its way from one to the other is never missed. */
async function readGit(repo: Repo) {
  const outboxes = readOutboxes(repo);
  const branches = [...new Set([repo.branch ?? [], outboxes.map(({ branch }) => branch)].flat())];
  const refs = await readRefs(repo, [...FORGE_REFS, CLAIM_MIRROR, ...branches.map(branchRef)]);
  const base = repo.branch ? refs.get(branchRef(repo.branch)) : await commitOf(repo, "HEAD");
  return { refs, base, pending: pendingFor(repo, outboxes, (branch) => refs.has(branchRef(branch))) };
}

/** Adds records to others. One that both hold, as after a crash between the commit and the clean-up, counts once. */
export function joinRecords(records: Records, more: ReturnType<typeof recordsIn>): Records {
  const joined = <Item extends { id: string; name?: string }>(old: Item[], added: Item[]) =>
    added.length === 0 ? old : [...new Map([...old, ...added].map((item) => [item.name ?? item.id, item])).values()];
  return {
    ...records,
    parks: joined(records.parks, more.parks),
    retries: joined(records.retries, more.retries),
    audits: joined(records.audits, more.audits),
    answers: joined(records.answers, more.answers),
    waits: joined(records.waits, more.waits),
  };
}

export const remoteOf = ({ config }: Plan): string => config.team?.remote ?? "origin";

async function recordsOf(repo: Repo, { base, pending }: Pick<Project, "base" | "pending">): Promise<Records> {
  return joinRecords(await readCommittedRecords(repo, base), recordsIn(await parsePending(repo, pending)));
}

/** Base's records and the outbox's, whatever state the plan is in. */
export const readLocalRecords = async (repo: Repo): Promise<Records> => recordsOf(repo, await readGit(repo));

async function projectFrom(
  repo: Repo,
  plan: Plan,
  { refs, base, pending }: Awaited<ReturnType<typeof readGit>>,
): Promise<Project> {
  const { team } = plan.config;
  const remote = remoteOf(plan);
  const records = await recordsOf(repo, { base, pending });
  const [passed, staged, claims] = await Promise.all([
    readPassed(repo, refs, remote, records.landed),
    readStaged(repo, refs, remote, base, team !== undefined),
    team ? readClaims(repo, refs, team.stale) : [],
  ]);
  const ahead = team && base && passed.length > 0 ? await readAhead(repo, remote, base, passed) : [];
  const workers = new Map<string, Worker>([...ahead, ...claims]);
  for (const worktree of readWorktrees(repo)) {
    const worker = worktree.card && workerAt(worktree);
    if (worktree.card && worker) workers.set(worktree.card, worker);
  }
  return { repo, base, refs, pending, state: deriveState({ plan, records, passed, staged, workers }) };
}

/** With a plan that was read before: a run keeps the one that it started with. */
export const rereadProject = async (repo: Repo, plan: Plan): Promise<Project> =>
  projectFrom(repo, plan, await readGit(repo));

async function withLines(repo: Repo, problems: Problem[]): Promise<Problem[]> {
  const { lineIn } = await import("../store/parse.ts");
  return problems.map(({ field, ...problem }) =>
    field && problem.file ? { ...problem, line: lineIn(readFileSync(join(repo.root, problem.file)), field) } : problem,
  );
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
  return deriveState({ plan: await completePlan(read), records, passed: [], staged: new Map(), workers: new Map() });
}

/** Reads the plan from the checkout, and refuses with all of its problems if it has any. */
export async function readProject(repo: Repo): Promise<Project> {
  const [gitFacts, read] = await Promise.all([readGit(repo), readWorkingPlan(repo)]);
  const project = await projectFrom(repo, await completePlan(read), gitFacts);
  const problems = [...read.problems, ...planProblems(project.state, read.broken)];
  // Loaded only when needed, because it brings in much that `forge next` can do without.
  if (read.plan.answers.some(({ by }) => !by))
    problems.push(...(await import("../rules/queue/answer-check.ts")).answerProblems(project.state, read.broken));
  saveCaches(repo);
  if (problems.length > 0) throw new Refusal(await withLines(repo, problems));
  return project;
}
