// Proves the set-up by trying it.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { programFor } from "../agents/roster.ts";
import { cleanEnvironment, git, tryGit } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { refusalText } from "../messages/network.ts";
import { readText } from "../os/files.ts";
import { cardProblems, dueCards } from "../preflight/cards.ts";
import { costProblems, liveCards, rolesOf } from "../preflight/preflight.ts";
import {
  agentProblems,
  billingWarnings,
  canaryProblems,
  commitProblems,
  loginProblems,
  whyGuardFails,
} from "../preflight/probes.ts";
import { branchProblems, commitHookProblems, filterProblems } from "../preflight/repository.ts";
import { sandboxProblems } from "../preflight/sandbox-trial.ts";
import { tryWorktree } from "../preflight/trial-worktree.ts";
import { staleLock } from "../project/lock.ts";
import { baseCommit, type Project, readProject } from "../project/project.ts";
import type { Destination } from "../rules/network.ts";
import { type Problem, Refusal, refuseAny } from "../rules/refusal.ts";
import { oneLine, tail } from "../rules/text.ts";
import { missingSandboxProblem } from "../sandbox/isolation.ts";
import { CONFIG } from "../store/layout.ts";
import { openCommandRunner } from "../worktrees/command-runner.ts";
import { refuseIgnoredPlan } from "../write/base.ts";
import type { HOOKS } from "./git-hooks.ts";
import { GUARD_COMMAND, GUARD_SCRIPT, SETTINGS } from "./own-agent.ts";

export interface Finding {
  name: string;
  ok: boolean;
  problems: Problem[];
}

const TIMEOUT_MS = 60_000;

const NO_TEST: Problem = {
  file: CONFIG,
  problem: "There is no test command, so nothing notices a card that breaks other code.",
  cure: "Add the command that runs all of your tests, as: test: <a command>",
};

/** Has git itself fire the hook, the push as a dry run to an empty repository. With FORGE_CANARY set, forge only notes that it was reached. */
async function hookProblems(repo: Repo, name: (typeof HOOKS)[number], base: string): Promise<Problem[]> {
  const folder = mkdtempSync(join(tmpdir(), "forge-doctor-"));
  try {
    const FORGE_CANARY = join(folder, "reached");
    await git({ root: folder }, ["init", "--quiet", "--bare"]);
    const args =
      name === "pre-push"
        ? ["push", "--dry-run", folder, `${base}:refs/heads/canary`]
        : ["hook", "run", "--ignore-missing", name, "--", "0"];
    const { ok, error } = await tryGit(repo, args, { hooks: true, env: { FORGE_CANARY }, timeoutMs: TIMEOUT_MS });
    const heard = readText(FORGE_CANARY);
    if (heard === undefined)
      return [
        {
          problem: `git's ${name} hook does not reach forge. ${ok ? "" : oneLine(tail(error, 200))}`,
          cure: "Run forge init. With husky or lefthook, install their hooks in this checkout too.",
        },
      ];
    const stops = name !== "pre-push" || (heard.includes(base) && !ok);
    return stops
      ? []
      : [
          {
            problem: "pre-push reaches forge, but forge does not get its refs or cannot stop the push.",
            cure: "Put forge's block first in the hook.",
          },
        ];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function ownGuardProblems({ root }: Repo): Promise<Problem[]> {
  const why = await whyGuardFails(GUARD_COMMAND, root, { ...cleanEnvironment(), CLAUDE_PROJECT_DIR: root });
  const problem = `The guard of your own agent does not work: ${why}`;
  return why === undefined ? [] : [{ problem, cure: "forge init --guard claude,codex" }];
}

export async function examine(repo: Repo, abort: AbortSignal): Promise<{ findings: Finding[]; warnings: string[] }> {
  const findings: Finding[] = [];
  const warnings: string[] = [];
  const check = async (name: string, find: () => Problem[] | Promise<Problem[]>) => {
    const problems = await (async () => find())().catch((error) =>
      error instanceof Refusal ? error.problems : Promise.reject(error),
    );
    findings.push({ name, ok: problems.length === 0, problems });
  };
  let read: Project | undefined;
  await check("the plan is valid", async () => {
    read = await readProject(repo);
    await refuseIgnoredPlan(repo);
    return cardProblems(read, dueCards(read.state));
  });
  const project = read;
  if (!project) return { findings, warnings };
  const { config } = project.state.facts.plan;
  const roles = rolesOf(project);
  const runner = await openCommandRunner(repo, config, (text) => warnings.push(text), abort);
  const { isolation } = runner;
  if (isolation.is === "off")
    warnings.push(
      "The sandbox is off on this machine (git config forge.sandbox), so agents and their code can do all that you can.",
    );
  else
    await check("the sandbox holds its canary", () =>
      isolation.is === "missing"
        ? [missingSandboxProblem(isolation.why)]
        : sandboxProblems(runner, baseCommit(project)),
    );
  await check("the project has a test command", () => (config.test ? [] : [NO_TEST]));
  await check("commits can be made", async () => [
    ...(await commitProblems({ ...repo, unattended: true }, baseCommit(project))),
    ...(await branchProblems(repo)),
    ...(await commitHookProblems(runner, baseCommit(project), liveCards(project.state))),
  ]);
  await check("pre-push fires", () => hookProblems(repo, "pre-push", baseCommit(project)));
  await check("post-merge fires", () => hookProblems(repo, "post-merge", baseCommit(project)));
  if (roles.some((role) => programFor(config, role))) {
    await check("the agents start", () => agentProblems(runner, baseCommit(project), roles));
    await check("the agents have a login", () => loginProblems(config, roles));
    await check("the budget is finite", () => costProblems(project, roles));
  }
  await check("the guard denies its canary", () => canaryProblems());
  if (Object.values(SETTINGS).some((file) => readText(join(repo.root, file))?.includes(GUARD_SCRIPT)))
    await check("your own agent's guard denies its canary", () => ownGuardProblems(repo));
  await check("a worktree can be set up, and base is green there", async () => {
    refuseAny(await filterProblems(runner, baseCommit(project)));
    const refused: Destination[] = [];
    const tried = await tryWorktree(
      { ...runner, noteUnlisted: (_, destinations) => refused.push(...destinations) },
      baseCommit(project),
      project.state.facts.plan.cards.flatMap(({ verify }) => verify),
      { baseline: true, fresh: true, surveys: true },
    );
    warnings.push(...tried.warnings);
    if (tried.problems.length === 0 && refused.length > 0)
      warnings.push(
        runner.secrets.clean(`Base is green, though it asked for more than is listed. ${refusalText(...refused)}`),
      );
    return tried.problems;
  });
  await check("no lock is stale", () =>
    [staleLock(repo) ?? []].flat().map((problem) => ({ problem, cure: "forge unlock" })),
  );
  return { findings, warnings: [...warnings, ...billingWarnings(config, roles)] };
}
