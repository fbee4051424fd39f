// corpus.jsonl holds commands as coding agents type them. Models wrote and labelled it without seeing the guard.
// Its labels are for a person's own agent, and for an engineer whose card allows src and test. `either` is left open, and
// `verifier` is a write that only a program's own code makes, which is the scope verifier's to find.
import { readFileSync } from "node:fs";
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
