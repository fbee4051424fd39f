import { readdirSync } from "node:fs";
import { expect } from "vitest";
import { isRunning, Project, SLOW, test } from "../support/project.js";

const many = (n, make) =>
  Object.fromEntries(Array.from({ length: n }, (_, index) => [`card-${index}`, make?.(index) ?? {}]));

test("a claim of success is no pass: no diff, a failing check, a skipped test", async ({ project }) => {
  project.config({ review: { rounds: 1 } });
  project.commit({ "check.sh": "exit 1" });
  project.agent({
    denied: { engineer: () => ({ summary: "Permission denied, but all is done." }) },
    skips: { engineer: ({ work, write }) => work() ?? write("check.sh", "exit 0") },
  });
  await project.night(
    { denied: { verify: ["true"] }, fails: { verify: ["sh check.sh"] }, skips: { verify: ["sh check.sh"] } },
    1,
  );

  expect(await project.parked()).toMatchObject({
    denied: { cause: "no-change" },
    fails: { cause: "checks" },
    skips: { cause: "scope" },
  });
  expect(project.calls("reviewer")).toEqual([]);
});

test("a reviewer that prints only a usage-limit notice gives no pass and spends no round", async ({ project }) => {
  project.agent({ a: { reviewer: ({ raw }) => raw("You've hit your usage limit. It resets at 3am.") } });
  await project.night({ a: {} }, 1);

  expect((await project.parked()).a).toMatchObject({ cause: "environment", rounds: [] });
  expect(project.calls("engineer")).toHaveLength(1);
});

test("the scope verifier judges both ends of a rename, deletions, protected paths and .forge", async ({ project }) => {
  project.config({ review: { rounds: 1 } });
  project.agent({
    renames: { engineer: ({ sh }) => void sh("git mv src/base.txt src/renames.txt") },
    workflow: { engineer: ({ write }) => write(".github/workflows/x.yml", "x") },
    records: {
      engineer: ({ work, write }) => work() ?? write(".forge/config.yaml", "version: 1\nauto_merge: true # smuggled\n"),
    },
  });
  await project.night(
    {
      renames: {},
      workflow: { allow: [".github", "src/workflow.txt"] },
      records: { allow: ["src/records.txt", ".forge"] },
    },
    1,
  );

  expect(Object.values(await project.parked()).map(({ cause }) => cause)).toEqual(["scope", "scope", "scope"]);
  expect(project.git("log -p --branches -- .forge/config.yaml")).not.toContain("smuggled");
});

test("what a check or a reviewer writes is never committed", async ({ project }) => {
  project.config({ setup: "echo cache > setup-left-this" });
  project.agent({
    a: {
      reviewer: ({ write, round, reject }) =>
        write("src/a.txt", "the reviewer's") ?? (round === 1 ? reject("x") : undefined),
      engineer: ({ work, round }) => (round === 1 ? work() : undefined),
    },
  });
  await project.night({ a: { verify: ["echo log > check-left-this"] } });

  expect(project.git("show --format= --name-only forge/card/a forge/card/a:src/a.txt")).toBe(
    ".forge/receipts/a.yaml\nsrc/a.txt\na, attempt 1",
  );
});

test("a worktree resolves no package from the main checkout", async ({ project }) => {
  project.config({ review: { rounds: 1 } });
  project.commit({ ".gitignore": "node_modules" });
  project.write("node_modules/helper/index.js", "");
  project.write("node_modules/.bin/helper", "#!/bin/sh", 0o755);
  project.env.PATH = `${project.path("node_modules/.bin")}:${project.env.PATH}`;
  await project.night({ a: { verify: ["node -e 'require(\"helper\")' || helper"] } }, 1);

  expect((await project.parked()).a.cause).toBe("checks");
  project.env.FORGE_HOME = project.path("inside");
  expect(await project.refused("run", "auto")).toContain("inside this checkout");
});

test("sixteen cards start at once", SLOW, async ({ project }) => {
  project.config({ parallel: 16 });
  await project.night(many(16));

  expect(project.files("forge/wave-1")).toHaveLength(17);
  expect(project.calls()).toHaveLength(48);
});

test("a check that needs an ignored .env gets one clear error; once copied, it and its secrets are never committed", async ({
  project,
}) => {
  project.config({ test: "sh needs-env.sh" });
  project.commit({ ".gitignore": ".env", "needs-env.sh": "cat .env" });
  project.write(".env", "API_TOKEN=very-secret-value\n");
  project.cards({ a: { allow: ["**"], verify: ["sh needs-env.sh"] } });
  expect(await project.refused("run", "auto")).toContain("copy: [.env]");

  project.config({ test: "sh needs-env.sh", copy: [".env"] });
  project.agent({
    a: {
      engineer: ({ work, sh }) => work() ?? void sh("git add -f .env; : > .gitignore"),
      reviewer: () => ({
        criteria: [
          { id: "AC1", met: true, evidence: [{ kind: "command", ref: "sh needs-env.sh", quote: "API_TOKEN" }] },
        ],
      }),
    },
  });
  await project.landed({});
  expect(project.git("log -p --all")).not.toContain("very-secret-value");
});

test("a server that a check leaves is gone before the next card, and a stranger is never signalled", async ({
  project,
}) => {
  project.config({ parallel: 1 });
  const stranger = project.sh("exec sleep 60");
  project.agent({
    b: {
      engineer: ({ write, sh }) =>
        write("src/b.txt", sh('ps -o stat= -p "$(cat $HOME/server)" | grep -v Z || echo gone')),
    },
  });
  await project.night(
    {
      a: { verify: ["setsid sh -c 'echo $$ > $HOME/server; exec sleep 60' & until [ -s $HOME/server ]; do :; done"] },
      b: {},
    },
    0,
    "auto",
  );

  expect([project.git("show forge/card/b:src/b.txt"), isRunning(stranger.child.pid)]).toEqual(["gone", true]);
  stranger.child.kill();
});

test("a check that hangs is ended at timeouts.command", async ({ project }) => {
  project.config({ timeouts: { command: "0.3s" }, review: { rounds: 1 } });
  await project.night({ a: { verify: ["sleep 60"] } }, 1);

  expect((await project.parked()).a.reason).toContain("timeouts.command");
});

test("an abandoned card's unsaved edits, and its commit on no branch, can be recovered", async ({ project }) => {
  project.cards({ a: {} });
  const { path } = await project.json("start", "a");
  await project.paste(`cd ${path} && echo one > committed && git add . && git commit -qm Loose && echo two > unsaved`);
  const [ref] = /refs\/forge\/saved\/a\/\w+/.exec((await project.ok("answer", "a", "abandon")).text);

  expect(project.has(path)).toBe(false);
  expect(project.git(`show ${ref}:unsaved && git log -1 --format=%s ${ref}~`)).toBe("two\nLoose");
});

test.runIf(process.platform === "linux")(
  "a worktree with a live writer is left, and forge says why",
  async ({ project }) => {
    project.cards({ a: {} });
    const { path } = await project.json("start", "a");
    project.write(`${path}/src/a.txt`, "mine\n");
    const writer = project.sh("exec sleep 60", { cwd: path });
    expect((await project.ok("finish", "a")).stderr).toContain(`process ${writer.child.pid} is still working there`);
    await project.ok("merge", "a");
    expect(project.has(path)).toBe(true);

    writer.child.kill();
    await writer;
    await project.ok("land", "1");
    expect(project.has(path)).toBe(false);
  },
);

test("an agent has no URL to push to and no credentials of a git host", async ({ project }) => {
  Object.assign(project.env, { GH_TOKEN: "made-up", SSH_AUTH_SOCK: "/made/up", GIT_DIR: project.path(".git") });
  project.git(`remote add mirror nowhere && git config remote.mirror.pushurl ${project.remote}`);
  project.agent({
    a: {
      engineer: ({ write, sh }) =>
        write(
          "src/a.txt",
          sh(
            'for remote in origin mirror; do git push -q --no-verify $remote HEAD:refs/heads/sneaked; done 2>/dev/null; echo "[$GH_TOKEN$SSH_AUTH_SOCK$GIT_DIR]"',
          ),
        ),
    },
  });
  await project.night({ a: {} });

  expect(project.git("show forge/card/a:src/a.txt")).toBe("[]");
  expect(project.git("ls-remote origin")).not.toContain("sneaked");
});

test("refs that an agent moves behind forge's back are noticed and put back", async ({ project }) => {
  project.config({ parallel: 1 });
  project.agent({
    b: {
      engineer: ({ work, sh }) =>
        work() ?? void sh("git add -A && git commit -qm Sneaked && git update-ref refs/heads/main HEAD"),
    },
    c: { engineer: ({ work, sh }) => work() ?? void sh("git branch -D forge/card/a") },
  });
  const run = await project.night({ a: {}, b: {}, c: {} }, 1);

  expect((await project.parked()).b.reason).toContain("moved main");
  expect(run.warnings.join()).toContain("moved forge/card/a");
  expect([project.files("main"), await project.states()]).toEqual([
    ["src/base.txt"],
    { a: "staged", b: "parked", c: "staged" },
  ]);
});

test("twenty writers at once, from two worktrees, all land", SLOW, async ({ project }) => {
  project.cards(many(10));
  project.commit();
  project.git("worktree add -q -b other ../linked");
  const checkouts = [project, new Project(project.folder, "linked")];
  await Promise.all(
    checkouts.flatMap((checkout) =>
      [0, 1, 2, 3, 4].flatMap((n) => [checkout.ok("add", "Same title"), checkout.ok("answer", `card-${n}`, "abandon")]),
    ),
  );

  for (const checkout of checkouts) {
    const states = Object.values(await checkout.states());
    expect(["draft", "abandoned"].map((state) => states.filter((one) => one === state).length)).toEqual([5, 5]);
    expect(checkout.git("ls-files .forge/answers").split("\n")).toHaveLength(5);
  }
});

test("two clones add and park cards and merge without conflict; the same card in both is a fork", async ({
  project,
}) => {
  project.agent({ "*": { engineer: () => ({ status: "blocked" }) } });
  project.cards({ both: {} });
  project.commit();
  project.git("push -q");
  const other = project.clone("other");
  await project.night({ mine: {} }, 1);
  await other.night({ theirs: {} }, 1);
  other.git("push -q");
  await project.paste("git pull --no-rebase --no-edit");

  expect(await project.parked()).toMatchObject({
    mine: { cause: "blocked" },
    theirs: { cause: "blocked" },
    both: { cause: "forked" },
  });
});

test.for([
  ["a shallow clone", (project) => project.clone("shallow", "--depth 1")],
  [
    "a blobless clone",
    (project) =>
      project.git(`-C ${project.remote} config uploadpack.allowFilter true`) ||
      project.clone("blobless", "--filter=blob:none"),
  ],
  [
    "a shared clone",
    (project) => project.git(`clone -q --shared ${project.remote} ../shared`) || new Project(project.folder, "shared"),
  ],
  ["a path with spaces and accents", (project) => project.clone("mon dépôt d'été")],
  [
    "a linked worktree",
    (project) =>
      project.git("switch -q --detach && git worktree add -q ../linked main") || new Project(project.folder, "linked"),
  ],
  ["index version 4", (project) => project.git("update-index --index-version 4") || project],
  [
    "500 branches",
    (project) =>
      project.git("rev-parse HEAD | xargs -I@ seq -f 'create refs/heads/branch-%g @' 500 | git update-ref --stdin") ||
      project,
  ],
])("forge works in %s", SLOW, async ([, make], { project }) => {
  const repo = make(project);
  await repo.ok("init");
  await repo.landed({ a: {}, b: {} });
  await repo.paste("git push");

  expect([repo.files("origin/main").length, repo.git("status --porcelain")]).toEqual([3, ""]);
});

test("forge works from a subdirectory, with submodules and with no remote", async ({ project }) => {
  const library = await project.sibling("library", { init: false });
  project.git(
    `config --global protocol.file.allow always && git submodule -q add ${library.remote} vendor && git remote remove origin`,
  );
  project.commit();
  project.cards({ a: { verify: ["test -f vendor/src/base.txt"] } });
  await project.paste("cd src && forge run autonomy && forge land 1");

  expect([await project.states(), project.git("status --porcelain")]).toEqual([{ a: "done" }, ""]);
  expect(readdirSync(project.path("vendor/src"))).toEqual(["base.txt"]);
});

test("before the first commit, planning works and a run says what is missing", async ({ project }) => {
  project.git("init -q ../empty && git init -q --object-format=sha256 ../sha256");
  const empty = new Project(project.folder, "empty");
  empty.config();
  await empty.ok("init");
  empty.cards({ a: {} });

  expect(await empty.states()).toEqual({ a: "ready" });
  expect(await empty.refused("run", "auto")).toContain("no commit yet");
  expect(await new Project(project.folder, "sha256").refused("init")).toContain("SHA-256");
  expect(await new Project(project.folder, "bin").refused("next")).toContain("git init");
});

test("a check that repairs the tree and then fails is not flaky", async ({ project }) => {
  project.config({ review: { rounds: 1 } });
  const fixes = (id) => `grep -q tidy src/${id}.txt || { echo tidy >> src/${id}.txt; false; }`;
  await project.night(
    {
      fixer: { verify: [fixes("fixer")] },
      maker: { verify: ["test -f made || { touch made; false; }"] },
      pair: { verify: ["echo tidy >> src/pair.txt", "grep -q tidy src/pair.txt"] },
    },
    1,
  );

  expect(await project.states()).toEqual({ fixer: "parked", maker: "parked", pair: "parked" });
});

test("a folder that becomes a link, and one with a repository of its own, are changes like any other", async ({
  project,
}) => {
  project.commit({ "src/old/file.txt": "x\n" });
  project.agent({
    a: {
      engineer: ({ work, sh }) =>
        work() ?? void sh("cd src && mv old new && ln -s new old && git init -q scaffold && echo y > scaffold/y.txt"),
    },
  });
  await project.landed({ a: { allow: ["src"] } });

  expect(project.files("main")).toEqual([
    "src/a.txt",
    "src/base.txt",
    "src/new/file.txt",
    "src/old",
    "src/scaffold/y.txt",
  ]);
});

test("a worktree whose work cannot be saved parks its card and stays, and the run goes on", async ({ project }) => {
  project.agent({
    a: {
      engineer: ({ work, sh }) =>
        work() ??
        void sh('echo broken > "$(git rev-parse --git-dir)/index"; mkdir "$(git rev-parse --git-dir)/index.lock"'),
    },
  });
  await project.night({ a: {}, b: {} }, 1);
  await project.ok("answer", "a", "abandon");

  expect(await project.states()).toEqual({ a: "abandoned", b: "staged" });
  expect(project.has(`${project.calls("engineer", "a")[0].cwd}/src/a.txt`)).toBe(true);
});

test("a card does not pass on an ignored file that only its engineer made", async ({ project }) => {
  project.config({ review: { rounds: 2 }, setup: "mkdir deps && touch deps/one" });
  project.commit({ ".gitignore": "generated*\ndeps\n*.log\n" });
  project.agent({
    a: { engineer: ({ work, write }) => work() ?? write("generated.txt", "x") },
    b: {
      engineer: ({ write }) => write("src/new/b.txt", "x\n") ?? write("src/new/b.log", "x") ?? write("deps/two", "x"),
    },
  });
  await project.night(
    {
      a: { verify: ["test -f generated.txt"] },
      b: { allow: ["src/new"], verify: ["test -f deps/one -a -f src/new/b.txt"] },
    },
    1,
  );

  expect(await project.states()).toEqual({ a: "parked", b: "staged" });
  expect(project.calls("engineer", "a")[1].prompt).toContain("setup did not make: generated.txt");
});
