// What git has gained since the oldest version that forge supports.
import { execSync } from "node:child_process";
import { existsSync, symlinkSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../support/project.js";

const minorOf = (git) => Number(execSync(`${git} version`, { encoding: "utf8" }).split(".")[1]);

function useNewGit(project) {
  const all = process.env.PATH.split(":").map((folder) => `${folder}/git`);
  const git = all.filter(existsSync).find((one) => minorOf(one) >= 54);
  expect(git, "This test needs git 2.54 or later somewhere on PATH.").toBeDefined();
  project.remove("../bin/git");
  symlinkSync(git, project.path("../bin/git"));
}

test("in a reftable repository, kept worktrees and the sandbox take cards to the remote", async ({ project }) => {
  useNewGit(project);
  project.git("refs migrate --ref-format=reftable");
  project.useSandbox();
  project.agent({ b: { engineer: ({ sh, work }) => void sh("git log -1") ?? work() } });
  await project.night({ a: {}, b: { needs: ["a"] } });
  await project.ok("answer", "b", "revise", "--why", "Once more.");
  await project.landed({ c: { wave: 2 } });
  await project.paste("git push");

  expect(await project.clone("fresh").states()).toEqual({ a: "done", b: "done", c: "done" });
});

test("there, a branch that an agent has moved is put back", async ({ project }) => {
  useNewGit(project);
  project.git("refs migrate --ref-format=reftable && git branch mine");
  const before = project.git("rev-parse mine");
  project.agent({ a: { engineer: ({ sh }) => void sh("git commit -q --allow-empty -m Mine && git branch -f mine") } });
  await project.night({ a: {} }, 1);

  expect([project.git("rev-parse mine"), (await project.parked()).a.reason]).toEqual([
    before,
    expect.stringContaining("moved mine"),
  ]);
});

test("a pre-commit hook in git's config is obeyed, unless it is switched off", async ({ project }) => {
  useNewGit(project);
  project.git("config hook.lint.event pre-commit && git config hook.lint.command 'echo src/a.txt is untidy.; false'");
  await project.night({ a: {} }, 1);
  expect((await project.parked()).a.reason).toContain("is untidy.");

  project.git("config hook.lint.enabled false");
  await project.ok("answer", "a", "unblock");
  await project.night({});
});
