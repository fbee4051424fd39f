// What real projects and real machines have, and what forge says about it before anyone is paid.
import { mkdirSync, symlinkSync } from "node:fs";
import { expect } from "vitest";
import { PACKAGE, SLOW, test } from "../support/project.js";
import { sandboxed } from "../support/sandboxed.js";

const MANIFEST = JSON.stringify({ scripts: { test: "npm run unit", unit: "jest --watchAll" } });

const HOPELESS = {
  "only a protected path": [
    { allow: [".github/workflows/ci.yml"] },
    /only \.github\/workflows\/ci.yml, which is protected.*off protect/s,
  ],
  "only a protected folder": [{ allow: [".github/**"] }, /is protected/],
  "only forge's own files": [{ allow: [".forge/config.yaml"] }, /belongs to forge/],
  "only what it forbids": [{ allow: ["src/a.txt"], forbid: ["src"] }, /also forbids/],
  "only a submodule's files": [{ allow: ["theirs/a.c"] }, /in a submodule/],
  "an ignored file": [{ allow: ["src/a.txt", "local.json"] }, /git ignores local.json/],
  "an ignored folder": [{ allow: ["src/a.txt", "made/**"] }, /git ignores made\/\*\*/],
  "a command in watch mode": [
    { verify: ["true", "npm test"] },
    /npm test, which runs jest --watchAll, is in watch mode/,
  ],
  "a script that does not exist": [{ verify: ["npm run units"] }, /no script "units"/],
  "a test file that it may not write": [
    { verify: ["node --test test/a.test.js"] },
    /test\/a.test.js does not exist, and no card may write it/,
  ],
  "a script that nobody writes": [{ verify: ["./check.sh"] }, /check.sh does not exist/],
  "a script behind a variable": [{ verify: ["CI=1 ./scripts/check"] }, /scripts\/check does not exist/],
  "a command that is no shell": [{ verify: ["echo 'a"] }, /The shell cannot read/],
};

function furnish(project) {
  project.write("../bin/npm", "#!/bin/sh\n", 0o755);
  project.commit({
    ".gitignore": "local.json\nmade/\nnode_modules\n*.log\ndata/*\n!data/*.csv\nbuild/\n",
    "either.sh": 'if [ "$1" = --watch ]; then jest --watch; else jest; fi\n',
    ".gitmodules": '[submodule "theirs"]\n\tpath = theirs\n',
    "package.json": MANIFEST,
  });
}

test("check and run refuse each card that cannot pass, with its file and line", async ({ project }) => {
  furnish(project);
  const rows = Object.values(HOPELESS);
  project.cards(Object.fromEntries(rows.map(([card], index) => [`c${index}`, card])));

  for (const args of [["check"], ["run", "autonomy"]]) {
    const { problems } = await project.json(...args);
    const said = (index) => problems.find(({ file, line }) => file === `.forge/cards/c${index}.yaml` && line > 1);
    expect(rows.map((_, index) => `${said(index)?.problem} ${said(index)?.cure}`)).toEqual(
      rows.map(([, text]) => expect.stringMatching(text)),
    );
    expect(problems).toHaveLength(rows.length);
  }
  expect(project.calls()).toEqual([]);
  await project.ok("status");
});

test("a card that only looks hopeless is not refused", async ({ project }) => {
  furnish(project);
  project.write("kept.log", "");
  project.git("add -f kept.log");
  project.cards({
    "has-a-folder-with-more": { allow: [".github"], forbid: [] },
    "has-a-committed-file": { allow: ["kept.log", "node_modules"] },
    "ends-its-watcher": { verify: ["timeout 5 npm test", "npm run unit -- --watchAll=false", "jest --watch & wait"] },
    "runs-something-else": { verify: ["bun test", "npm test -w packages/a", "yarn mocha test"] },
    "watches-only-in-words": {
      verify: ["sh either.sh", 'grep "jest --watch" README.md', "npx vitest run --mode dev watch", "npm run env"],
    },
    "writes-its-test": { allow: ["test/**"], verify: ["node --test test/a.test.js"] },
    "runs-what-is-built": { verify: ["node made/a.js", "./built.sh"] },
    "has-exceptions-to-a-rule": { allow: ["data/**", "data", "data/sales*", "src/build"] },
    "may-mend-the-ignore-file": { allow: ["made/a.txt", ".gitignore"] },
  });
  project.config({ protect: [".github/workflows"] });

  expect(await project.json("check")).toMatchObject({ valid: true });
});

test("a run refuses a card whose program is not installed, and check, which CI runs, does not", async ({ project }) => {
  project.cards({ a: { verify: ["uv run pytest"] } });

  await project.ok("check");
  expect(await project.refused("run", "autonomy")).toMatch(/a.yaml:\d+: uv is not installed.\n.*pipx install uv/);
});

test("a card that cannot pass parks unpaid, and the others get their night", async ({ project }) => {
  project.cards({ a: {}, hopeless: { allow: [".github/a.yml"] } });

  const { stderr } = await project.exits(1, "run", "autonomy");

  expect(stderr).toContain("hopeless.yaml:5 cannot pass");
  expect(await project.states()).toEqual({ a: "staged", hopeless: "parked" });
  expect((await project.parked()).hopeless.options[0].text).toContain("off protect");
  expect(project.calls(undefined, "hopeless")).toEqual([]);
});

const baseProblem = async (project) => {
  const { checks } = await project.json("doctor");
  return checks.flatMap(({ problems }) => problems.map(({ problem, cure }) => `${problem}\n${cure}`)).join("\n");
};

sandboxed.for([
  ["setup's program", { setup: "pdm install", test: "true" }, /^pdm is not installed.*pipx install pdm$/s],
  ["a program behind a script", { test: "sh -c 'env bun test'" }, /^bun is not installed.*npm install --global bun$/s],
  [
    "a program that only the checkout has",
    { test: "lint" },
    /^Only your checkout has node_modules\/.bin\/lint.*Have setup install it/s,
  ],
  ["a script in watch mode", { test: "npm test" }, /^npm test, which runs jest --watchAll, is in watch mode/],
  [
    "a check that rewrites files",
    { test: "echo >> src/base.txt" },
    /since it changed src\/base.txt.*commit what it changes/s,
  ],
  ["a command that does not end", { test: "sleep 60", timeouts: { command: "1s" } }, /does not end within 1s/],
])("doctor names %s, and does not blame the sandbox", async ([, config, expected], { project }) => {
  project.useSandbox();
  project.write("node_modules/.bin/lint", "#!/bin/sh\n", 0o755);
  project.config(config);
  project.commit({ "package.json": MANIFEST, ".gitignore": "node_modules\n" });

  const said = await baseProblem(project);

  expect(said).toMatch(expected);
  expect(said).not.toContain("sandbox");
});

test.for([
  ["says that it is watching", "echo 'Watching for file changes...'; sleep 600"],
  ["is told to watch", "node -e 'setInterval(() => {}, 1000)' -- --watch"],
])("a command that %s, and stays silent, is ended long before its timeout", SLOW, async ([, command], { project }) => {
  project.config({ test: command });

  expect(await baseProblem(project)).toContain("is in watch mode");
});

sandboxed(
  "doctor finds the state in the home folder that an error does not name, and its cure works",
  SLOW,
  async ({ project }) => {
    project.useSandbox();
    for (const name of [".local/state/tool/ok", ".licence", ".config/other/a", ".other", ".ssh/id"])
      project.write(`../${name}`, "x");
    const command = `cd; { test -f .local/state/tool/ok && test -f .licence && ! test -f .ssh/id; } || { echo error: profile: not found; exit 1; }`;
    project.commit({ "check.sh": command });
    project.config({ test: "sh check.sh" });

    const said = await baseProblem(project);

    const read = ["~/.licence", "~/.local/state/tool"];
    expect(said).toContain(`sandbox: { read: ["${read.join('", "')}"] }`);
    project.config({ test: "sh check.sh", sandbox: { read } });
    await project.ok("doctor");
  },
);

sandboxed.for([
  ["gitdir", (project) => `gitdir:${project.root}/`],
  ["the home's gitdir", () => "gitdir/i:~/PROJECT/"],
  ["onbranch", () => "onbranch:main"],
])("a hook sees the settings that includeIf gives this checkout by %s", async ([, condition], { project }) => {
  project.useSandbox();
  project.write("../work.inc", "[user]\nemail = tester@work.example\n[team]\nname = work\n");
  project.write("../other.inc", "[user]\nemail = tester@other.example\n");
  project.git(`config --global 'includeIf.${condition(project)}.path' work.inc`);
  project.git("config --global 'includeIf.gitdir:/elsewhere/.path' other.inc");
  const hook = '#!/bin/sh\ntest "$GIT_AUTHOR_EMAIL $(git config team.name)" = "tester@work.example work"\n';
  project.write(".git/hooks/pre-commit", hook, 0o755);

  await project.night({ a: {} });

  expect(await project.states()).toEqual({ a: "staged" });
});

const FORBIDS = "#!/bin/sh\n! git diff --cached | grep FORBIDDEN\n";

sandboxed.for([
  ["says that it cannot find it", "pre-commit", `hooker 2>/dev/null || echo "Can't find hooker in PATH"`],
  ["goes on after the shell's complaint", "commit-msg", "hooker; true"],
  ["asks for it on PATH", "pre-commit", "command -v hooker >/dev/null || exit 0; hooker"],
  ["skips it in silence", "pre-commit", '[ ! -x "$PWD/node_modules/.bin/hooker" ] || node_modules/.bin/hooker'],
])("a run refuses if only the checkout has a hook's tool, and the hook %s", async ([, event, hook], { project }) => {
  project.useSandbox();
  project.commit({ ".gitignore": "node_modules\n" });
  project.write("node_modules/.bin/hooker", FORBIDS, 0o755);
  if (hook.includes("command -v")) project.env.PATH += `:${project.path("node_modules/.bin")}`;
  project.write(`.git/hooks/${event}`, `#!/bin/sh\n${hook}\n`, 0o755);
  project.cards({ a: {} });

  expect(await project.refused("run", "autonomy")).toContain("Only your checkout has node_modules/.bin/hooker");
  expect(project.calls()).toEqual([]);
});

test("a hook that only speaks of a tool is not refused", async ({ project }) => {
  project.commit({ ".gitignore": "node_modules\n" });
  project.write("node_modules/.bin/hooker", FORBIDS, 0o755);
  project.write(
    ".git/hooks/pre-commit",
    '#!/bin/sh\n# Was: node_modules/.bin/hooker\necho "Run node_modules/.bin/hooker"\n',
    0o755,
  );

  await project.night({ a: {} });

  expect(await project.states()).toEqual({ a: "staged" });
});

sandboxed("a hook gets the tool that it names by its whole path", async ({ project }) => {
  project.useSandbox();
  project.commit({ ".gitignore": "node_modules\n" });
  const tool = project.path("node_modules/hooker/bin/hooker");
  project.write(tool, FORBIDS, 0o755);
  project.write(".git/hooks/pre-commit", `#!/bin/sh\nif [ -x ${tool} ]; then ${tool}; fi\n`, 0o755);
  project.agent({ a: { engineer: ({ round, write }) => write("src/a.txt", round === 1 ? "FORBIDDEN\n" : "fine\n") } });

  await project.night({ a: {} });

  expect(project.calls("engineer")).toHaveLength(2);
});

test("copy reads a pattern as allow does", async ({ project }) => {
  const files = ["apps/a/certs/a.pem", "apps/[b]/certs/deep/b.pem", "one.local", "(web)/.env"];
  project.commit({ ".gitignore": "certs\n*.local\n.env\n" });
  for (const file of [...files, "three.local"]) project.write(file, "x");
  project.config({ copy: ["apps/*/certs", "{one,two}.local", "(web)/.env"] });

  await project.night({
    a: { verify: [`cat ${files.map((file) => `'${file}'`).join(" ")} && test ! -f three.local`] },
  });

  expect(await project.states()).toEqual({ a: "staged" });
});

test("as a dev dependency, forge gives its commands with npx, and leaves a card's own words alone", async ({
  project,
}) => {
  project.commit({ ".gitignore": "node_modules\n" });
  project.agent({ a: { engineer: () => ({ status: "blocked" }) } });
  await project.night({ a: { title: "Explain forge queue" } }, 1);
  expect((await project.parked()).a.route).toMatch(/^forge answer/);
  mkdirSync(project.path("node_modules"));
  symlinkSync(PACKAGE, project.path("node_modules/forge-harness"));

  expect((await project.parked()).a.route).toMatch(/^npx forge answer a /);
  expect((await project.ok("show", "a")).stdout).toMatch(/^a: Explain forge queue\n.* npx forge answer a /s);
  expect((await project.forge("queue")).stdout).not.toMatch(/(?<!npx )forge answer/);
  expect(await project.refused("land", "7")).not.toMatch(/(?<!npx )forge (queue|status|run)/);
});

sandboxed("by default, no name on a worktree's path begins with a dot", async ({ project }) => {
  project.useSandbox();
  project.env.FORGE_HOME = undefined;

  await project.landed({ a: { verify: ["test -f src/a.txt && ! pwd -P | grep /[.]"] } });

  expect(await project.states()).toEqual({ a: "done" });
});

test.for([".*\n!.gitignore\n", "*.yaml\n*.json", "runs/\n"])(
  "init makes an exception to the pattern %j, and takes it out again",
  async (ignored, { project }) => {
    const repo = await project.sibling("ignoring", { init: false });
    repo.commit({ ".gitignore": ignored });

    await repo.ok("init");

    repo.write(".forge/runs/a.yaml", "");
    expect(repo.git("status --porcelain --ignored")).toBe(" M .gitignore\n?? .forge/");
    repo.remove(".forge/runs");
    await repo.ok("init", "--remove");
    expect(repo.git("status --porcelain --ignored")).toBe("");
  },
);

test("init has Prettier skip forge's files, and takes that back", async ({ project }) => {
  const repo = await project.sibling("formatted", { init: false });
  repo.commit({ "package.json": JSON.stringify({ devDependencies: { prettier: "3" } }), ".prettierignore": "dist\n" });

  await repo.ok("init");
  expect(repo.read(".prettierignore")).toMatch(/^dist\n.*^\/\.forge\/$/ms);

  await repo.ok("init", "--remove");
  expect(repo.git("status --porcelain")).toBe("");
});
