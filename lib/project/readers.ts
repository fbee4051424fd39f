// How a command that takes a while keeps up with the plan. A plan that stops being valid under it does not cost its work.
import pLimit from "p-limit";
import { changesBetween } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import { planProblems } from "../rules/plan/check.ts";
import { Refusal } from "../rules/refusal.ts";
import { readCommittedPlan } from "../store/committed.ts";
import { isRecord, locate } from "../store/layout.ts";
import type { Project } from "./project.ts";
import { baseCommit, completePlan, readProject, rereadProject } from "./project.ts";

export type Reader = () => Promise<Project>;

/** Follows the plan in the checkout, for a person's command. */
export function checkoutReader(start: Project): Reader {
  let { plan } = start;
  return async () => {
    const project = await readProject(start.repo).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      return rereadProject({ repo: start.repo, plan });
    });
    plan = project.plan;
    return project;
  };
}

async function hasPlanChanged(repo: Repo, from: string, to: string): Promise<boolean> {
  const changes = await changesBetween(repo, from, to, [".forge"]);
  return changes.some(({ path }) => !isRecord(locate(path)?.kind ?? "run"));
}

/**
 * Follows the plan as it is committed on base, for a run. The settings that the run proved before it began stay as they
 * were. `onProblem` is told of a commit whose plan cannot be used.
 */
export function committedReader(start: Project, onProblem: (problem: string) => void): Reader {
  const { repo } = start;
  const { agents, team, copy, pull_requests, sandbox } = start.plan.config;
  let { plan } = start;
  let planAt = baseCommit(start);

  async function readChanged(base: string): Promise<Project | undefined> {
    const read = await readCommittedPlan(repo, base);
    const committed = await completePlan(read);
    const config = { ...committed.config, agents, team, copy, pull_requests, sandbox };
    const project = await rereadProject({ repo, plan: { ...committed, config } });
    const problems = [...read.problems, ...planProblems(project.state, read.broken), ...project.problems];
    if (problems.length === 0) return project;
    onProblem(new Refusal(problems).message);
    return undefined;
  }

  // One at a time, so that a reading which began earlier cannot bring an older plan back.
  const turn = pLimit(1);
  return () =>
    turn(async () => {
      const project = await rereadProject({ repo, plan });
      const { base = planAt } = project;
      const changed = (await hasPlanChanged(repo, planAt, base)) ? await readChanged(base) : undefined;
      planAt = base;
      plan = changed?.plan ?? plan;
      return changed ?? project;
    });
}
