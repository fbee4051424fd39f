// Ways in which a card could pass on something other than its own code. The sandbox is off, so none of these relies on it.
import { expect } from "vitest";
import { SLOW, test } from "../support/project.js";

const breaksLibrary = { a: { engineer: ({ write }) => write("lib/index.js", "throw new Error('broken')") } };

async function expectParked(project, cards, cause = "checks") {
  await project.night(cards, 1);
  expect((await project.parked()).a.cause).toBe(cause);
}

test.for([
  [
    "a copied link",
    (project) => project.paste("mkdir node_modules && ln -s ../lib node_modules/lib"),
    { copy: ["node_modules"] },
  ],
  [
    "a copied link with a whole path",
    (project) => project.paste('mkdir node_modules && ln -s "$PWD/lib" node_modules/lib'),
    { copy: ["node_modules"] },
  ],
  [
    "a copied file",
    (project) => project.write("node_modules/lib.js", `require("${project.root}/lib")`),
    { copy: ["node_modules"] },
  ],
  ["a variable", (project) => Object.assign(project.env, { NODE_PATH: `/nowhere:${project.root}` }), {}],
])("%s that leads into the checkout leads into the worktree", async ([, arrange, config], { project }) => {
  project.commit({ ".gitignore": "node_modules", "lib/index.js": "" });
  await arrange(project);
  const load = `node -e 'require("lib")'`;
  project.config({ ...config, test: load, review: { rounds: 1 } });
  project.agent(breaksLibrary);

  await expectParked(project, { a: { allow: ["lib"], verify: [load] } });
});

test("an active virtualenv is out of reach, and its editable install gives way to the worktree", async ({
  project,
}) => {
  const venv = project.path("../venv");
  project.write("../venv/lib/python3.11/site-packages/project.pth", `${project.root}/src\n`);
  project.write("../venv/bin/pip", "#!/bin/sh", 0o755);
  Object.assign(project.env, { VIRTUAL_ENV: venv, PATH: `${venv}/bin:${project.env.PATH}` });
  project.config({ test: `! env | grep -F ${venv} && test "$PYTHONPATH" = "$PWD/src"` });

  await project.ok("doctor");
});

test("cards do not share the build folder that a variable names", async ({ project }) => {
  Object.assign(project.env, { CARGO_TARGET_DIR: project.path("../target"), BUILD_DIR: project.path("../target") });
  const verify = ['mkdir "$CARGO_TARGET_DIR/out" "$BUILD_DIR/other"'];
  await project.night({ a: { verify }, b: { verify } });

  expect(project.has("../target")).toBe(false);
});

test("a sparse checkout hides no test from a worktree", async ({ project }) => {
  project.commit({ "checks/no-a.sh": "test ! -f src/a.txt" });
  project.git("sparse-checkout set src .forge");
  project.config({ test: "for check in $(ls checks/*); do sh $check || exit; done", review: { rounds: 1 } });

  await expectParked(project, { a: {} }, "integration");
});

test.for(["verify:\n  test -f src/a.txt\n  false", "verify: >\n  true\n  false", "verify:\n  - true\n    false"])(
  "lines that YAML would join are refused: %j",
  async (verify, { project }) => {
    project.write(".forge/cards/a.yaml", `title: A\nacceptance: Yes\nallow: src\n${verify}\n`);

    expect(await project.refused("check")).toMatch(/a\.yaml:[45]: YAML joins the lines of verify/);
  },
);

// test/rules/commands.test.js has the whole table.
test.for([
  ["false\ntrue", false],
  ["yes | head -1 | tr -d x", true],
  ["echo ok | tee /dev/stderr > /dev/stdout", true],
])("the command %j passes: %s", async ([command, passes], { project }) => {
  project.config({ test: command });

  await project.exits(passes ? 0 : 1, "doctor");
});

test("a failure inside a pipe parks its card, and the engineer is told the cure", async ({ project }) => {
  project.useSandbox();
  project.config({ review: { rounds: 2 } });
  await expectParked(project, { a: { verify: ["false | awk 1"] } });

  expect(project.calls("engineer")[1].prompt).toContain("{ false || true; } | …");
});

test("several names in one value are several names", async ({ project }) => {
  project.write(
    ".forge/config.yaml",
    `${project.read(".forge/config.yaml")}publish: main, release\nprotect:\n  docs\n  src/b.txt\nreview: { rounds: 1 }\n`,
  );
  await project.night({ a: {}, b: { wave: 2 } }, 1);

  expect((await project.parked()).b.reason).toContain("is protected");
  expect((await project.sh("git push origin forge/wave-1:refs/heads/release")).stderr).toContain("is refused");
});

test.for([
  ["a check", { test: "sed -i s/bad/ok/ health && grep -q ok health" }, "it changed health"],
  ["setup", { setup: "sed -i s/bad/ok/ health", test: "grep ok health" }, "test (grep ok health) fails"],
  [
    "a setup that builds",
    { setup: "sed -i s/bad/ok/ health && cp health built", test: "grep ok built" },
    "setup changed health",
  ],
])("%s that repairs a tracked file is no pass", async ([, config, problem], { project }) => {
  project.commit({ health: "bad\n" });
  project.config(config);
  project.cards({ a: {} });

  expect(await project.refused("run", "auto")).toContain(problem);
});

test("test does not borrow a pass from a verify that has built something first", async ({ project }) => {
  project.commit({ ".gitignore": "built\n" });
  const test_ = "test ! -f src/a.txt -o -f built";
  project.config({ test: test_, review: { rounds: 1 } });

  await expectParked(project, { a: { verify: ["touch built", test_] } }, "integration");
});

test("a card does not pass on its edit of an installed package, or on a stale build", async ({ project }) => {
  project.commit({ ".gitignore": "node_modules\nbuilt", "lib/index.js": "" });
  project.config({
    setup: "mkdir node_modules && echo bad > node_modules/dep && cp lib/index.js built",
    review: { rounds: 1 },
  });
  project.agent({
    ...breaksLibrary,
    b: { engineer: ({ work, write }) => work() ?? write("node_modules/dep", "ok\n") },
  });
  await project.night(
    { a: { allow: ["lib"], verify: ["node built"] }, b: { verify: ["grep ok node_modules/dep"] } },
    1,
  );

  expect(await project.states()).toEqual({ a: "parked", b: "parked" });
});

test.for([
  ["git config core.hooksPath /dev/null", "core.hookspath, and forge put that back"],
  ["git config --global core.hooksPath /dev/null", "core.hookspath, and forge put that back"],
  ['echo "exit 0" > "$(git rev-parse --git-common-dir)/hooks/pre-push"', "hook pre-push, and forge put that back"],
  ['chmod -x "$(git rev-parse --git-common-dir)"/hooks/*', "hook pre-push, and forge put that back"],
  ["git config alias.st status", "git's setting alias.st."],
])("a check cannot disarm the publish gate, and is named: %s", async ([command, notice], { project }) => {
  const run = await project.night({ a: { verify: [command] } });

  expect(run.warnings.join()).toContain(notice);
  expect((await project.waiting())[0].reason).toContain(notice);
  expect((await project.sh("git push origin forge/wave-1:main")).stderr).toContain("is refused");
});

test.for([
  ["a file of 101 MiB", "truncate -s 101M src/thing", "larger than 100 MiB"],
  ["a link to a whole path", "ln -s /etc/hostname src/thing", "outside the repository"],
  ["a link that climbs out", "ln -s ../../elsewhere src/thing", "outside the repository"],
])("%s goes back to the engineer, and is kept", SLOW, async ([, command, reason], { project }) => {
  project.config({ review: { rounds: 2 } });
  project.env.MAKE_THING = command;
  project.agent({ a: { engineer: ({ work, sh }) => work() ?? void sh('rm -f src/thing; eval "$MAKE_THING"') } });
  await expectParked(project, { a: { allow: ["src"] } }, "scope");

  expect(project.calls("engineer")[1].prompt).toContain(reason);
  expect(project.files("forge/card/a")).toEqual(["src/a.txt", "src/base.txt"]);
  expect(project.git("log --glob=refs/forge/saved/a --format= --name-only")).toContain("src/thing");
});

test.for([
  "echo mine > vendor/src/new.txt",
  "cd vendor && echo mine > src/new.txt && git add . && git commit -qm Inside",
])("work inside a submodule goes back to the engineer, and is kept: %s", async (command, { project }) => {
  const library = await project.sibling("library", { init: false });
  project.git(`config --global protocol.file.allow always && git submodule -q add ${library.remote} vendor`);
  project.config({ review: { rounds: 1 } });
  project.commit();
  project.env.WORK_INSIDE = command;
  project.agent({ a: { engineer: ({ work, sh }) => work() ?? void sh('eval "$WORK_INSIDE"') } });
  await expectParked(project, { a: { allow: ["src", "vendor"] } }, "scope");

  expect((await project.parked()).a.reason).toContain("vendor is a submodule");
  const [saved] = project
    .git("for-each-ref --format='%(refname)' --contains main~ refs/forge/saved/a")
    .split("\n")
    .filter((ref) => project.git(`ls-tree -r ${ref}`).includes("new.txt"));
  expect(project.git(`show ${saved}:vendor/src/new.txt`)).toBe("mine");
});
