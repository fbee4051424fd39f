// What happens between a person's command and the first agent.
import { join } from "node:path";
import { programFor } from "../agents/roster.ts";
import { inPullRequests } from "../project/elsewhere.ts";
import { baseCommit, type Project, readProject } from "../project/project.ts";
import { groupBy } from "../rules/lists.ts";
import { missingCostControls } from "../rules/plan/hints.ts";
import { type Problem, refuse, refuseAny } from "../rules/refusal.ts";
import type { Role } from "../rules/sets.ts";
import { allIds } from "../rules/state/chain.ts";
import { listed, shellQuote } from "../rules/text.ts";
import { CONFIG, receiptPath } from "../store/layout.ts";
import { baseOf } from "../store/records.ts";
import { setFields } from "../store/yaml-edit.ts";
import { openCommandRunner } from "../worktrees/command-runner.ts";
import { worktreeHome } from "../worktrees/lifecycle.ts";
import { commitPlan, leavePublishBranch, type Say } from "../write/base.ts";
import { agentProblems, billingWarnings, canaryProblems, commitProblems, unpricedRole, usesGuard } from "./probes.ts";
import { tryWorktree } from "./trial-worktree.ts";

export const CARD_ROLES: readonly Role[] = ["engineer", "reviewer", "manager"];

/** The auditor is needed only for a wave with goals. */
export function rolesOf({ state }: Project, cardRoles = CARD_ROLES): Role[] {
  const audits = state.waves.some(
    ({ wave, state: is }) => is !== "landed" && state.facts.plan.waves.get(wave)?.goals.length,
  );
  return [...cardRoles, ...(audits ? (["auditor"] as const) : [])];
}

export function costProblems({ state }: Project, roles: readonly Role[]): Problem[] {
  const { config } = state.facts.plan;
  const missing = missingCostControls(config);
  if (missing)
    return [
      {
        file: CONFIG,
        problem: missing,
        cure: "Add: budget: { run_usd: 50, card_usd: 10, run_calls: 500, run_time: 8h }",
      },
    ];
  const role = config.budget.run_calls === undefined && unpricedRole(config, roles);
  return role
    ? [
        {
          file: CONFIG,
          problem: `The ${role} reports no cost, so budget.run_usd cannot be kept.`,
          cure: "Give that agent a price, or set budget.run_calls.",
        },
      ]
    : [];
}

/** Refuses with every problem at once. Returns the warnings. `attended` says that a person is there to watch the cost. */
export async function preflight(
  project: Project,
  roles: readonly Role[],
  attended: boolean,
  abort?: AbortSignal,
): Promise<string[]> {
  const { repo, state } = project;
  const { config } = state.facts.plan;
  const base = baseCommit(project);
  worktreeHome(repo);
  const cost = costProblems(project, roles);
  const found = await Promise.all([
    agentProblems(repo, config, roles),
    commitProblems(repo, base),
    usesGuard(config, roles) ? canaryProblems(repo) : [],
  ]);
  refuseAny([...(attended ? [] : cost), ...found.flat()]);
  const commands = [...state.cards.values()].flatMap(({ live, card }) => (live ? card.verify : []));
  const worktree =
    commands.length > 0 && roles.includes("engineer")
      ? await tryWorktree(await openCommandRunner(repo, config, abort), base, commands)
      : { problems: [], warnings: [] };
  refuseAny(worktree.problems);
  const paid = roles.some((role) => programFor(config, role));
  return [...(paid ? cost.map(({ problem }) => problem) : []), ...billingWarnings(config, roles), ...worktree.warnings];
}

export function refusePeopleIn({ state }: Project, roles: readonly Role[]): void {
  const people = roles.filter((role) => !programFor(state.facts.plan.config, role));
  if (people.length > 0)
    refuse(
      `This run needs an agent as ${listed(people)}, and the config says human.`,
      `Work the cards yourself with forge start and forge finish, or name an agent in ${CONFIG}.`,
    );
}

/** Back on the publish branch, the cards of an open pull request look undone, and would be paid for again. */
export async function refuseWorkInReview(project: Project): Promise<void> {
  const open = new Map(
    [...project.state.cards.values()].filter(({ live }) => live).map((view) => [receiptPath(view.id), view]),
  );
  const held = (await inPullRequests(project, [...open.keys()])).filter(
    ({ path, oid }) => !allIds(open.get(path)?.links ?? []).includes(oid),
  );
  refuseAny(
    [...groupBy(held, ({ branch }) => branch)].map(([branch, receipts]) => ({
      problem: `${branch} has landed ${listed(receipts.map(({ path }) => open.get(path)?.id ?? ""))}, and is not merged here.`,
      cure: `Merge it and pull, or go on there: git switch ${shellQuote(branch)}. To have that work done again, delete the branch.`,
    })),
  );
}

export function refuseForgeBranch({ repo }: Project): void {
  if (/^forge\/(card\/|wave-\d+$)/.test(baseOf(repo)))
    refuse(
      `${repo.branch} is one of forge's own branches, and cannot be base.`,
      "Switch back to your branch: git switch -",
    );
}

/** Gives each card that has no wave the next one, and commits the plan. Call it under the write lock. */
export async function commitPlanWithWaves(project: Project, say: Say): Promise<Project> {
  const { repo, state } = project;
  refuseForgeBranch(project);
  await leavePublishBranch(repo, state.facts.plan.config, say);
  const loose = [...state.cards.values()].filter(
    ({ card, wave, state: is }) => card.wave === undefined && wave !== null && is !== "done",
  );
  for (const { card, wave } of loose) setFields(join(repo.root, card.file), { wave: wave ?? undefined });
  if (loose[0]) say(`Put ${listed(loose.map(({ id }) => id))} in wave ${loose[0].wave}.`);
  await commitPlan(await readProject(repo), say);
  return readProject(repo);
}
