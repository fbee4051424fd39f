import { symlinkSync } from "node:fs";
import { expect } from "vitest";
import { historyFiles } from "../bench/fixtures.js";
import { GIT, SLOW, test } from "../support/project.js";

/** Wave 1 has a staged card and a parked one. */
async function redWave(project) {
  project.agent({ bad: { engineer: ({ work }) => work() ?? { status: "blocked" } } });
  await project.night({ good: {}, bad: {} }, 1);
}

async function expectRefused(project, command) {
  const before = project.git("ls-remote origin");
  const { status, stderr } = await project.sh(command);
  expect([status, stderr], command).toEqual([1, expect.stringMatching(/forge: the push to \S+ is refused/)]);
  expect(project.git("ls-remote origin")).toBe(before);
  return stderr;
}

test("a red wave cannot be pushed, however the push is spelt", async ({ project }) => {
  await redWave(project);
  project.git("branch harmless origin/main && git tag light forge/wave-1 && git tag -am v1 v1 forge/wave-1");
  for (const refs of [
    "harmless forge/wave-1:main",
    "forge/wave-1:main harmless",
    "light",
    "v1",
    "--force forge/wave-1:refs/heads/master",
    "forge/card/bad:main --force",
  ]) {
    await expectRefused(project, `git push origin ${refs}`);
  }
  await expectRefused(project, "git switch -q --detach forge/wave-1 && git push origin HEAD:main");
  await project.exits(1, "verify", "--range", "origin/main..forge/wave-1");
});

test("a red queue can be pushed for review, and so can records alone", async ({ project }) => {
  await redWave(project);

  await project.paste("git push origin forge/wave-1:refs/heads/review forge/card/bad main");
  await project.paste("git push origin :review");
});

test("a green wave that nobody signed cannot be pushed until it is", async ({ project }) => {
  await project.night({ a: {} });
  const { stderr } = await project.paste("git merge forge/wave-1");

  expect(stderr).toContain("To back out: git reset --merge");
  expect(await expectRefused(project, "git push")).toContain("no landing record");
  expect(await project.json("verify", "--range", "origin/main..main")).toMatchObject({ green: true });
  await project.ok("land", "1");
  await project.paste("git push");
});

test("the remote's default branch is guarded, whatever its name", async ({ project }) => {
  project.git(`push -q origin main:trunk && git -C ${project.remote} symbolic-ref HEAD refs/heads/trunk`);
  await redWave(project);

  await expectRefused(project, "git push origin forge/wave-1:trunk");
});

test.for([
  ["merged", "git merge --no-edit forge/card/bad"],
  ["squashed", "git merge --squash forge/card/bad && git commit -m Mine"],
  [
    "squashed without its marker",
    "git merge --squash forge/card/bad && git rm -rf .forge/unfinished && git commit --no-edit",
  ],
])("a parked card's branch that is %s into main cannot be pushed", async ([how, command], { project }) => {
  await redWave(project);
  expect((await project.paste(command)).stderr).toContain("cannot be published");
  await expectRefused(project, "git push");

  project.git(`revert --no-edit ${how === "merged" ? "-m 1" : ""} HEAD`);
  await project.paste("git push");
});

test("a red wave that comes in without post-merge is caught by status and by the next push", async ({ project }) => {
  await redWave(project);
  project.git("push -q origin forge/wave-1:refs/heads/shared");
  project.commit({ mine: "" });
  expect((await project.paste("git pull -q --rebase origin shared")).stderr).toBe("");

  expect((await project.ok("status")).stdout).toContain("good reached this branch with no sign-off");
  await expectRefused(project, "git push");
});

test("work that was abandoned after it was staged cannot be pushed from an old commit", async ({ project }) => {
  await project.night({ a: {} });
  const old = project.git("rev-parse forge/wave-1");
  await project.ok("answer", "a", "redo");

  expect(await expectRefused(project, `git push origin ${old}:main`)).toContain("its receipt no longer holds");
});

test("a landed wave is still tested on the tip that is pushed", async ({ project }) => {
  project.config({ test: "test ! -f broken" });
  await project.landed({ a: {} });
  project.commit({ broken: "" });

  expect(await expectRefused(project, "git push")).toContain("test ! -f broken failed");
});

test("a card's commit that gains a file outside its paths cannot be pushed", async ({ project }) => {
  await project.landed({ a: {} });
  const landing = project.git("rev-parse HEAD");
  project.git(
    `reset -q --hard HEAD~ && touch extra && git add extra && git commit -q --amend --no-edit && git cherry-pick ${landing}`,
  );

  expect(await expectRefused(project, "git push")).toContain("a changes extra");
});

test(
  "later history does not block a push: old waves, a revert, a force push over an unknown commit",
  SLOW,
  async ({ project }) => {
    await project.landed({ old: { verify: ['echo >> "$HOME/ran"; test -f src/old.txt'] }, newer: { wave: 2 } });
    project.git(`revert --no-edit ${project.git("log -1 --format=%H -- src/old.txt")}`);
    project.remove(".git/forge/cache");
    project.write("../ran", "");
    await project.paste("git init -q --bare ../first.git && git push ../first.git main");
    expect(project.read("../ran")).toBe("");

    const other = project.clone("other");
    other.commit({ theirs: "" });
    other.git("push -q");
    await project.paste("git push --force");
  },
);

test("post-merge trusts the tree that was tested, and runs commands for any other", SLOW, async ({ project }) => {
  project.config({ test: 'echo >> "$HOME/ran"; test ! -f broken' });
  project.commit();
  project.git("push -q");
  const [same, changed] = [project.clone("same"), project.clone("changed")];
  for (const clone of [same, changed]) await clone.ok("init");
  await project.landed({ a: {} });
  project.git("push -q");
  project.write("../ran", "");

  expect([(await same.paste("git pull -q")).stderr, project.read("../ran")]).toEqual(["", ""]);
  changed.commit({ broken: "" });
  expect((await changed.paste("git pull -q --no-rebase --no-edit")).stderr).toContain("To back out");
});

test("the hook works with a bare PATH, and a check's own git init leaves the repository alone", async ({ project }) => {
  project.config({ test: 'node -v && cd "$(mktemp -d -p "$HOME")" && git init -q --bare' });
  await project.landed({ a: {} });
  project.remove(".git/forge/cache");
  project.git("worktree add -q --detach ../linked");

  expect(
    (await project.paste(`cd ../linked && env -i HOME=$HOME PATH=/nowhere ${GIT} push origin main`)).stderr,
  ).toContain("Verifying wave 1");
  expect(project.git("config core.bare")).toBe("false");
});

test("a hook that cannot find forge refuses, and never reaches for npx", async ({ project }) => {
  project.write(".git/forge.paths", "forge_bin=/gone\n");
  project.write("../bin/npx", '#!/bin/sh\ntouch "$HOME/npx-ran"', 0o755);
  project.commit({ file: "" });

  expect(await project.sh("git push")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("forge cannot be found"),
  });
  expect(project.has("../npx-ran")).toBe(false);
});

test.for([
  [
    "a shell hook",
    (repo) => repo.write(".git/hooks/pre-push", '#!/bin/bash\nset -eu\nexec cat > "$HOME/theirs"', 0o755),
  ],
  [
    "a Node hook",
    (repo) =>
      repo.write(
        ".git/hooks/pre-push",
        '#!/usr/bin/env node\nconst fs = require("fs"); fs.writeFileSync(process.env.HOME + "/theirs", fs.readFileSync(0))',
        0o755,
      ),
  ],
  [
    "a linked hook",
    (repo) => {
      repo.write(".git/hooks/real", '#!/bin/sh\n[ "$(basename "$0")" = pre-push ] && cat > "$HOME/theirs"', 0o755);
      symlinkSync("real", repo.path(".git/hooks/pre-push"));
    },
  ],
])(
  "init twice over %s that reads stdin: both get the refs, and --remove restores it",
  async ([, install], { project }) => {
    const repo = await project.sibling("plain", { init: false });
    install(repo);
    repo.commit({
      ".claude/settings.json": '{"model":"x",\n   "hooks": {"PreToolUse": [{"matcher": "Bash"}]}}',
      "AGENTS.md": "Ours.",
    });
    const look = async () =>
      (
        await repo.sh(
          "git status --porcelain; cat .git/config; ls -A . .git/hooks; ls -l .git/hooks/pre-push | cut -c1-10; cat .git/hooks/*",
        )
      ).stdout;
    const before = await look();
    const options = ["--guard", "claude,codex", "--skills", "--agents-md", "--ci", "github"];
    await repo.ok("init", ...options);
    expect((await repo.ok("init", ...options)).stdout).toContain("Everything is in place already");

    expect(JSON.parse(repo.read(".claude/settings.json"))).toMatchObject({
      model: "x",
      hooks: { PreToolUse: [{ matcher: "Bash" }, { matcher: "*" }] },
    });
    expect(
      (await repo.json("doctor")).checks.filter(({ name }) => /fires|own agent/.test(name)).map(({ ok }) => ok),
    ).toEqual([true, true, true]);
    await repo.paste("git push");
    expect(project.read("../theirs")).toMatch(/^refs\/heads\/main \w{40} refs\/heads\/main \w{40}\n$/);

    await repo.ok("init", "--remove");
    expect(await look()).toBe(before);
  },
);

test("init finds the project's commands and its agent, and writes a finite budget", async ({ project }) => {
  const repo = await project.sibling("node", { init: false });
  repo.commit({ "package.json": '{"scripts":{"test":"vitest"}}', "pnpm-lock.yaml": "" });
  project.write("../bin/claude", "#!/bin/sh\nexit 1", 0o755);

  expect((await repo.ok("init")).stdout).toMatch(
    /agent: claude\n\s+setup: pnpm install --frozen-lockfile\n\s+test: +pnpm test[\s\S]*Next\n\s+forge do/,
  );
  expect(await repo.json("check")).toMatchObject({ valid: true, hints: [] });
});

test("doctor proves the set-up, and notices hooks that do not fire", async ({ project }) => {
  expect((await project.exits(1, "doctor")).stdout).toContain("There is no test command");
  project.config({ test: "true" });
  expect((await project.ok("doctor")).stdout).toMatchInlineSnapshot(`
    "✓ the plan is valid
    ✓ the project has a test command
    ✓ commits can be made
    ✓ pre-push fires
    ✓ post-merge fires
    ✓ the agents start
    ✓ the agents have a login
    ✓ the budget is finite
    ✓ the guard denies its canary
    ✓ a worktree can be set up, and base is green there
    ✓ no lock is stale
    ! The sandbox is off on this machine (git config forge.sandbox), so agents and their code can do all that you can.
    "
  `);

  project.git("config core.hooksPath elsewhere");
  expect((await project.exits(1, "doctor")).stdout).toContain("git's pre-push hook does not reach forge");
});

test(
  "a wave that a rebase broke stays refused behind a card committed by hand, and passes once it is reverted",
  SLOW,
  async ({ project }) => {
    await project.landed({ a: { verify: ["test ! -f theirs"] }, b: {} });
    const other = project.clone("other");
    other.commit({ theirs: "" });
    other.git("push -q");
    project.cards({ solo: { wave: 2 } });
    await project.paste(
      "git pull -q --rebase && forge start solo --here && echo x > src/solo.txt && forge finish solo",
    );
    expect(await expectRefused(project, "git push")).toContain("test ! -f theirs failed");

    project.git(`revert --no-edit ${project.git("log -1 --format=%H -- src/a.txt")}`);
    await project.paste("git push");
  },
);

test("the first push of 100 landed waves runs the commands once", async ({ project }) => {
  project.config({ test: 'echo >> "$HOME/ran"' });
  project.commit(Object.fromEntries(historyFiles(100, 100, 1)));
  await project.paste("git init -q --bare ../first.git && git push ../first.git main");

  expect(project.read("../ran")).toBe("\n");
});

test("a message that only mentions the trailer is refused with cures that work", async ({ project }) => {
  project.commit({ "notes.txt": "x" }, "Explain the Forge-Card: trailer");
  const { stderr } = await project.sh("git push");
  expect([stderr.includes("reword it"), stderr.includes("forge land 0")]).toEqual([true, false]);

  await project.paste("git revert --no-edit HEAD && git push");
});

test("init says when it keeps a CI file that differs from its template", async ({ project }) => {
  project.write(".github/workflows/forge.yml", "mine\n");

  expect((await project.ok("init", "--ci", "github")).stdout).toMatch(/Kept.*\n.*workflows\/forge\.yml/);
  expect(project.read(".github/workflows/forge.yml")).toBe("mine\n");
});

test("init leaves a folder to write cards in, and --remove takes it back", async ({ project }) => {
  const fresh = await project.sibling("fresh", { init: false });
  await fresh.ok("init");
  expect(fresh.has(".forge/cards")).toBe(true);

  await fresh.ok("init", "--remove");
  expect(fresh.has(".forge")).toBe(false);
});
