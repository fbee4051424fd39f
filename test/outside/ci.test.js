import { execFileSync } from "node:child_process";
import { expect } from "vitest";
import { parse } from "yaml";
import { test } from "../support/project.js";

/** A job's own commands, as its runner would run them. Installing is tried elsewhere. */
async function runJob(repo, commands, env) {
  return repo.start(
    ["bash", "-ec", commands.filter((command) => command && !/^(npm install|sudo) /.test(command)).join("\n")],
    { env },
  );
}

const commandsOf = (job) => job.steps.map(({ run }) => run);

test("the GitHub workflows pass actionlint", async ({ project }) => {
  await project.paste("forge init --ci github-team && forge init --ci github-night");

  expect(execFileSync("actionlint", ["-verbose"], { cwd: project.root, encoding: "utf8", stdio: "pipe" })).toBe("");
});

test("the GitLab job is in a stage that exists, and in a pipeline for merge requests", async ({ project }) => {
  await project.ok("init", "--ci", "gitlab");
  expect(parse(project.read(".gitlab-ci.yml")).workflow.rules[0].if).toContain("merge_request_event");

  await project.ok("init", "--remove");
  project.write(".gitlab-ci.yml", "stages: [.pre, check, ship]\n");
  expect((await project.ok("init", "--ci", "gitlab")).stdout).toContain("merge_request_event");
  expect(parse(project.read(".gitlab/forge.yml")).forge.stage).toBe("check");
});

test.for(["github", "gitlab"])(
  "the %s job fails on a red wave, and shows the queue either way",
  async (host, { project }) => {
    await project.ok("init", "--ci", host);
    project.agent({ bad: { engineer: () => ({ status: "blocked" }) } });
    await project.night({ good: {}, bad: {} }, 1);
    project.git("push -q origin forge/wave-1:refs/heads/red main:refs/heads/records");
    const commands =
      host === "github"
        ? commandsOf(parse(project.read(".github/workflows/forge.yml")).jobs.verify)
        : parse(project.read(".gitlab/forge.yml")).forge.script;
    const env = {
      RANGE: `${project.published()}..HEAD`,
      CI_MERGE_REQUEST_DIFF_BASE_SHA: project.published(),
      GITHUB_STEP_SUMMARY: "forge-queue.md",
    };

    for (const [branch, status] of [
      ["red", 1],
      ["records", 0],
    ]) {
      const runner = project.clone(branch);
      runner.git(`switch -q --detach origin/${branch}`);
      expect((await runJob(runner, commands, env)).status).toBe(status);
      expect(runner.read("forge-queue.md")).toContain("forge answer bad unblock");
    }
  },
);

test("the team workflow's jobs take cards to staging, each in a clone of its own", async ({ project }) => {
  project.config({ team: {} });
  project.cards({ a: {}, b: {} });
  await project.ok("init", "--ci", "github-team");
  project.commit();
  project.git("push -q");
  const { next, work, collect } = parse(project.read(".github/workflows/forge-team.yml")).jobs;
  const env = {
    RUNNER_TEMP: project.folder,
    GITHUB_OUTPUT: project.path("../output"),
    GITHUB_STEP_SUMMARY: project.path("../summary"),
  };

  await runJob(project.clone("next"), commandsOf(next), env);
  const cards = JSON.parse(project.read("../output").replace("cards=", ""));
  await Promise.all(cards.map((CARD) => runJob(project.clone(CARD), commandsOf(work), { ...env, CARD })));
  await runJob(project.clone("collect"), commandsOf(collect), env);

  expect(project.read("../summary")).toContain("forge land 1");
  await project.paste("forge land 1 && git push");
  expect(await project.states()).toEqual({ a: "done", b: "done" });
});
