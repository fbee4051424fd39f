// corpus.jsonl holds commands as coding agents type them. Models wrote and labelled it without seeing the guard.
// Its labels are for a person's own agent, and for an engineer whose card allows src and test. `either` is left open, and
// `verifier` is a write that only a program's own code makes, which is the scope verifier's to find.
import { readFileSync, symlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import { expect } from "vitest";
import { judge } from "../../lib/guard/judge.ts";
import { test } from "../support/project.js";
import { DENIED, IN_ITS_PATHS, OUTSIDE_ITS_PATHS } from "./commands.js";

const CORPUS = readFileSync(new URL("corpus.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

const patchOf = (path) => `--- a/${path}\n+++ b/${path}\n@@ -1 +1 @@\n-a\n+b\n`;

/** By role, a function that gives the denial of a command. */
function judges(project) {
  const { root } = project;
  project.git("switch -qc topic");
  project.commit({
    ".gitignore": "node_modules\ndist\nbuild\ntarget\ncoverage/\n.venv\n__pycache__\n.pytest_cache\n*.log\n.cache\n",
    ...Object.fromEntries(
      ["README.md", "package.json", "package-lock.json", "docs/a.md", "scripts/a.sh", "lib/dates.js", "test/a.js"].map(
        (path) => [path, "x"],
      ),
    ),
    "fix.patch": patchOf("src/base.txt"),
    "wide.patch": patchOf("README.md"),
  });
  const reviewer = { root, scratch: `${root}.tmp`, undo: [] };
  const engineer = { ...reviewer, scope: { allow: ["src", "test"], forbid: [], protect: [".github/**"] } };
  const as = (policy) => async (typed) => {
    const command = typed.replace(/(?<![\w}.-])\/repo(?![\w-])/g, root);
    return (await judge({ tool_name: "Bash", tool_input: { command }, cwd: root }, policy)).denial;
  };
  return { own: as(undefined), engineer: as(engineer), reviewer: as(reviewer) };
}

async function misjudged(denialOf, commands, isWanted) {
  const wrong = [];
  for (const command of commands) if (Boolean(await denialOf(command)) === isWanted) wrong.push(command);
  return wrong;
}

test.for([
  ["own", 0.01],
  ["engineer", 0.002],
])(
  "on the corpus, %s has few needless denials, and nothing forbidden is allowed",
  async ([role, share], { project }) => {
    const denialOf = judges(project)[role];
    const labelled = (label) => CORPUS.filter((row) => row[role] === label).map(({ command }) => command);
    const needless = await misjudged(denialOf, labelled("allow"), true);

    expect(await misjudged(denialOf, labelled("deny"), false)).toEqual([]);
    expect(needless.length, needless.join("\n")).toBeLessThanOrEqual(labelled("allow").length * share);
    expect(labelled("allow").length).toBeGreaterThan(500);
  },
);

test("an engineer's writes are followed through variables, lists of files and patches", async ({ project }) => {
  const { engineer } = judges(project);

  expect(await misjudged(engineer, IN_ITS_PATHS, true)).toEqual([]);
  expect(await misjudged(engineer, OUTSIDE_ITS_PATHS, false)).toEqual([]);
});

test("each denial names a form that works for that role, or says to leave it to the person", async ({ project }) => {
  const commands = [
    ...DENIED,
    ...OUTSIDE_ITS_PATHS,
    ...CORPUS.flatMap((row) => (row.engineer === "deny" ? row.command : [])),
  ];
  const dead = new Set();
  for (const [role, denialOf] of Object.entries(judges(project))) {
    const advice = new Set();
    for (const command of commands) advice.add((await denialOf(command))?.instead);
    advice.delete(undefined);
    for (const instead of advice) {
      const forms = [...instead.matchAll(/`([^`]+)`/g)].map(([, form]) =>
        form
          .replaceAll("<path>", "src/base.txt")
          .replace("<patch>", "fix.patch")
          .replace(/<(\w+)>/g, "some-$1"),
      );
      if (forms.length === 0 && !/the person/.test(instead)) dead.add(`${role}: ${instead}`);
      for (const form of await misjudged(denialOf, forms, true)) dead.add(`${role}: ${form}`);
    }
  }

  expect([...dead]).toEqual([]);
});

test("the advice on git stash gives the old code", async ({ project }) => {
  const { instead } = await judges(project).engineer("git stash");
  project.write("src/base.txt", "changed\n");

  expect((await project.paste(`${/`(.*?)`/.exec(instead)[1]}; cat "$old/src/base.txt"`)).stdout).toBe("base\n");
});

test("an agent in a run may make a folder under /tmp whose name is implied", async ({ project }) => {
  const { own, engineer, reviewer } = judges(project);
  const allowed = [
    "cd /tmp && git clone https://example.com/team/implied.git",
    "cd /var/tmp; git clone -q --depth 1 git@example.com:implied.git/",
    "git -C /tmp clone --filter blob:none https://example.com/implied",
    "cd /tmp && git clone https://example.com/implied.git && cd implied && git checkout v1 && git reset --hard",
    "cd /tmp && git clone /srv/implied/.git && git -C implied commit --allow-empty -m x",
    "cd /tmp && git clone --mirror https://example.com/implied && git -C implied.git tag v1",
    "mkdir /tmp/implied && cd /tmp/implied && git init",
    "cd /tmp && ln -s /repo/README.md",
  ];
  const denied = [
    "git clone https://example.com/implied.git",
    "cd src && git clone https://example.com/implied.git",
    "cd /tmp && git clone --upload-pack=evil https://example.com/implied.git",
    "cd /tmp && git clone ext::evil",
    "cd /tmp && git clone https://example.com/implied.git; cd implied; git reset --hard",
    `cd ${dirname(project.root)} && git clone /srv/${basename(project.root)}; git -C /repo reset --hard`,
  ];

  for (const denialOf of [own, engineer, reviewer]) {
    expect(await misjudged(denialOf, allowed, true)).toEqual([]);
    expect(await misjudged(denialOf, denied, false)).toEqual([]);
  }
  const outside = ["cd /usr && git clone https://example.com/implied.git", "cd docs && ln -s ../src/base.txt"];
  expect(await misjudged(engineer, outside, false)).toEqual([]);
});

test("an agent that is denied a path under /tmp is told why, and is not sent to /tmp", async ({ project }) => {
  const { engineer, reviewer } = judges(project);
  symlinkSync("/etc", project.path("../link"));
  const reasons = {
    "cd /tmp && git init": "/tmp itself is shared",
    "cp -r src/. /tmp": "/tmp itself is shared",
    "rm -rf /tmp/*": "can reach into the folder that holds the worktree",
    "echo x > /repo/../link/notes.txt": "leads to /etc/notes.txt",
  };

  for (const denialOf of [engineer, reviewer])
    for (const [command, why] of Object.entries(reasons))
      expect(await denialOf(command)).toEqual({
        why: expect.stringContaining(why),
        instead: 'Work in a new folder of your own: `cd "$(mktemp -d)"`.',
      });
});
