import { programFor } from "../agents/roster.ts";
import { worktreeHome } from "../project/forge-home.ts";
import { readOutage } from "../project/outage.ts";
import { baseCommit, type Project } from "../project/project.ts";
import { missingCostControls } from "../rules/plan/hints.ts";
import { type Problem, refuse, refuseAny } from "../rules/refusal.ts";
import type { Role } from "../rules/sets.ts";
import type { Card } from "../rules/state/facts.ts";
import type { State } from "../rules/state/state.ts";
import type { Say } from "../rules/text.ts";
import { listed } from "../rules/text.ts";
import { missingSandboxProblem } from "../sandbox/isolation.ts";
import { CONFIG } from "../store/layout.ts";
import { openCommandRunner } from "../worktrees/command-runner.ts";
import { cardProblems } from "./cards.ts";
import { agentProblems, billingWarnings, canaryProblems, commitProblems, unpricedRole, usesGuard } from "./probes.ts";
import { branchProblems, commitHookProblems, filterProblems, tryLargeFile } from "./repository.ts";
import { sandboxProblems } from "./sandbox-trial.ts";
import { tryWorktree } from "./trial-worktree.ts";

export const CARD_ROLES: readonly Role[] = ["engineer", "reviewer", "manager"];

/** The auditor is needed only for a wave with goals. */
export function rolesOf({ state }: Project, cardRoles = CARD_ROLES): Role[] {
  const audits = state.waves.some(
    ({ wave, state: is }) => is !== "landed" && state.facts.plan.waves.get(wave)?.goals.length,
  );
  return [...cardRoles, ...(audits ? (["auditor"] as const) : [])];
}

/** The cards that are running, or that will be able to start without a person's help. */
export const liveCards = ({ cards }: State): Card[] =>
  [...cards.values()].flatMap(({ live, card }) => (live ? card : []));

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

export interface PreflightOptions {
  /** A person is there, so neither a budget nor a sandbox is a must. */
  attended: boolean;
  abort?: AbortSignal;
  /** `smoke` and `test` have to pass on base. */
  baseline?: boolean;
  /** The cards that are about to be paid for. */
  due?: readonly Card[];
  /** A card is about to be written. */
  expectsWork?: boolean;
  say?: Say;
}

/** A card that cannot pass does not cost the others their night: it parks, and nobody is paid for it. With no others, the run refuses. */
async function hopelessWarnings(project: Project, due: readonly Card[]): Promise<string[]> {
  const problems = await cardProblems(project, due);
  const isHopeless = ({ file }: Card) => problems.some((problem) => problem.file === file);
  const hasHope = (card: Card) => !isHopeless(card) && !due.some(({ id }) => card.needs.includes(id));
  if (problems.length > 0 && !due.some(hasHope)) refuseAny(problems);
  return problems.map(
    ({ file, line, problem, cure }) => `${file}:${line} cannot pass, and will park. ${problem} ${cure}`,
  );
}

/** Refuses with every problem at once. Returns the warnings. */
export async function preflight(
  project: Project,
  roles: readonly Role[],
  { attended, abort, baseline, expectsWork, due = [], say }: PreflightOptions,
): Promise<string[]> {
  const { repo, state } = project;
  const { config } = state.facts.plan;
  const base = baseCommit(project);
  worktreeHome(repo);
  tryLargeFile(repo);
  const cost = costProblems(project, roles);
  const warnings = await hopelessWarnings(project, due);
  const runner = await openCommandRunner(repo, config, (text) => warnings.push(text), abort);
  const { isolation } = runner;
  const unsafe = isolation.is === "missing" ? [missingSandboxProblem(isolation.why)] : [];
  refuseAny(await filterProblems(runner, base));
  const found = await Promise.all([
    attended || unsafe.length === 0 ? agentProblems(runner, base, roles) : [],
    commitProblems(repo, base),
    branchProblems(repo),
    usesGuard(config, roles) ? canaryProblems() : [],
  ]);
  refuseAny([...(attended ? [] : [...unsafe, ...cost]), ...found.flat()]);
  const works = roles.includes("engineer");
  const cards = works ? liveCards(state) : [];
  const commands = cards.flatMap(({ verify }) => verify);
  const hasWork = works && (expectsWork || cards.length > 0);
  if (hasWork && !attended) refuseAny(await sandboxProblems(runner, base));
  // After an outage, base's pass from before it says nothing.
  const fresh = baseline && readOutage(repo) !== undefined;
  const trial = hasWork
    ? await tryWorktree(runner, base, commands, { baseline, fresh, say })
    : { problems: [], warnings: [] };
  refuseAny(trial.problems);
  refuseAny(await commitHookProblems(runner, base, cards, baseline === true));
  const paid = roles.some((role) => programFor(config, role));
  const tolerated = [...unsafe, ...(paid ? cost : [])].map(({ problem }) => problem);
  return [...tolerated, ...billingWarnings(config, roles), ...trial.warnings, ...warnings];
}

export function refusePeopleIn({ state }: Project, roles: readonly Role[]): void {
  const people = roles.filter((role) => !programFor(state.facts.plan.config, role));
  if (people.length > 0)
    refuse(
      `This run needs an agent as ${listed(people)}, and the config says human.`,
      `Write and work the cards yourself with forge add, forge start and forge finish, or name an agent in ${CONFIG}.`,
    );
}
