// Repositories as they really are. Each works, or is refused before anyone is paid.
import { expect } from "vitest";
import { quote, test } from "../support/project.js";

const hook = (project, name, script) => project.write(`.git/hooks/${name}`, `#!/bin/sh\n${script}\n`, 0o755);

async function refusal(project) {
  project.cards({ a: {} });
  const text = await project.refused("run", "autonomy");
  expect(project.calls()).toEqual([]);
  expect((await project.exits(1, "doctor")).stdout).toContain(text.split("\n")[0].slice(2, 40));
  return text;
}

test("a file that was committed with CRLF before .gitattributes came is not the card's change", async ({ project }) => {
  project.commit({ "old.txt": "one\r\ntwo\r\n" });
  project.write(".gitattributes", "*.txt text eol=lf\n");
  project.git("add .gitattributes && git commit -qm Normalise");
  await project.night({ a: {} });

  expect((await project.json("show", "a")).receipt.files).toEqual(["src/a.txt"]);
});

test("such files stay out of every card's change, however often the checks have put them back", async ({ project }) => {
  project.commit({ "old.bat": "one\r\n", "old.c": "$Id: abc $\n" });
  project.write(".gitattributes", "*.bat text eol=crlf\n*.c ident\n");
  project.git("add .gitattributes && git commit -qm Normalise");
  project.config({ parallel: 1, test: "touch old.bat old.c" });
  project.agent({ b: { engineer: ({ sh, work }) => work() ?? void sh("touch old.bat old.c") } });
  await project.night({ a: {}, b: {} });

  expect((await project.json("show", "b")).receipt.files).toEqual(["src/b.txt"]);
  expect(project.calls("engineer").length).toBe(2);
});

test("settings that would hide or refuse an agent's edit do not hold for forge's git", async ({ project }) => {
  project.git("config core.ignoreStat true && git config core.autocrlf true && git config core.safecrlf true");
  project.agent({ a: { engineer: ({ write, work }) => write("src/base.txt", "edited\n") ?? work() } });
  await project.night({ a: { allow: ["src"] } });

  expect(project.git("show forge/wave-1:src/base.txt")).toBe("edited");
});

test("init refuses where a sparse checkout hides the plan, or hooks are off, with cures that work", async ({
  project,
}) => {
  project.git("add -A && git commit -qm Plan --allow-empty && git sparse-checkout set src");
  await project.paste(/git sparse.*/.exec(await project.refused("init"))[0]);
  project.git("config core.hooksPath /dev/null");
  await project.paste(/git config.*/.exec(await project.refused("init"))[0]);
  await project.ok("init");

  expect(project.git("status --short .forge/config.yaml")).toBe("");
});

test("a branch called forge is refused, with a cure that works", async ({ project }) => {
  project.git("branch forge");
  await project.paste(/git branch.*/.exec(await refusal(project))[0]);
  await project.night({});
});

test("an agent whose program is not committed is refused, with a cure that works", async ({ project }) => {
  project.write("tools/agent.js", "null.crashes;");
  project.config({ agents: { default: { use: "command", run: "node ./tools/agent.js" } } });
  await project.paste(/git add.*/.exec(await refusal(project))[0]);

  expect(await project.refused("do", "Greet")).toMatch(/TypeError: Cannot read properties of null/);
});

test("a filter whose key is in the git folder is refused", async ({ project }) => {
  const filter = `'test -f "$(git rev-parse --git-dir)/key" && cat'`;
  project.write(".git/key", "");
  project.git(
    `config filter.crypt.smudge ${filter} && git config filter.crypt.clean ${filter} && git config filter.crypt.required true`,
  );
  project.commit({ ".gitattributes": "secret.txt filter=crypt\n", "secret.txt": "Hidden.\n" });

  expect(await refusal(project)).toMatch(/No worktree can be made[\s\S]*crypt/);
});

test("a commit-msg hook is obeyed", async ({ project }) => {
  hook(project, "commit-msg", 'grep -q "^feat: " "$1"');
  expect(await refusal(project)).toMatch(/The message: Do a[\s\S]*commit_message/);

  project.config({ commit_message: "feat: {title}" });
  await project.night({});
});

test("what the hooks make of a message is what lands, and they see the staged files", async ({ project }) => {
  hook(project, "prepare-commit-msg", '[ "$2" = message ] && sed -i "1s/^/[AB-1] /" "$1"');
  hook(
    project,
    "commit-msg",
    'echo Checking; grep -q AB-1 "$1" && echo "Files: $(git diff --cached --name-only) by $GIT_AUTHOR_NAME" >> "$1"',
  );
  await project.night({ a: {} });

  expect(project.git("log -1 --format=%B forge/wave-1").trim()).toBe(
    "[AB-1] Do a\n\nForge-Card: a\nFiles: src/a.txt by Tester",
  );
});

test.for([
  ["sh ./ignored.sh", /refuses even one new text file[\s\S]*ignored\.sh/],
  ["date > VERSION; git add VERSION", /adds VERSION to a commit/],
])("a pre-commit hook that would park every card is refused: %s", async ([script, expected], { project }) => {
  hook(project, "pre-commit", script);

  expect(await refusal(project)).toMatch(expected);
});

test("a pre-commit hook that reformats a file and fails costs no round", async ({ project }) => {
  hook(project, "pre-commit", "grep -q tidy src/a.txt || { echo tidy > src/a.txt; exit 1; }");
  await project.night({ a: {} });

  expect([project.calls("engineer").length, project.git("show forge/wave-1:src/a.txt")]).toEqual([1, "tidy"]);
});

test("the lock of a git that died in the worktree is cleared", async ({ project }) => {
  project.agent({
    a: { engineer: ({ sh, work }) => work() ?? void sh('touch "$(git rev-parse --git-dir)/index.lock"') },
  });
  await project.night({ a: {} });

  expect(project.calls("engineer").length).toBe(1);
});

test("a night works under a cap on memory", async ({ project }) => {
  project.cards({ a: {} });
  await project.paste("ulimit -v 4000000; forge run autonomy && forge land 1 && git push");

  expect(await project.states()).toEqual({ a: "done" });
});

test.for([1, 200])("a cap of %i blocks on files is refused, and leaves nothing behind", async (blocks, { project }) => {
  project.cards({ a: {} });
  const { status, stderr } = await project.sh(`ulimit -f ${blocks}; forge run autonomy`);

  expect([status, stderr, project.calls()]).toEqual([2, expect.stringContaining("ulimit -f"), []]);
  await project.night({});
});

test("finish says that a worktree was deleted, from inside it too, and its cure works", async ({ project }) => {
  project.cards({ a: {} });
  const { path } = await project.json("start", "a");
  const inside = await project.sh(`rm -r ${quote(path)}; forge finish a`, { cwd: path });
  expect(inside).toMatchObject({ status: 2, stderr: expect.stringContaining("has been deleted") });

  await project.paste(/Begin again: (.*)/.exec(await project.refused("finish", "a"))[1]);
  expect(await project.states()).toEqual({ a: "running" });
});
