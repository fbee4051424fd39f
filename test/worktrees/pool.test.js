/** @module-tag slow */
import { expect } from "vitest";
import { test } from "../support/project.js";

const many = (n, wave) => Object.fromEntries(Array.from({ length: n }, (_, index) => [`w${wave}-${index}`, { wave }]));
const INSTALL =
  'echo >> "$HOME/setups" && mkdir node_modules && cat package-lock.json pkg/package.json > node_modules/installed';
const FILES = {
  ".gitignore": "node_modules\ndist\n",
  "package-lock.json": "0\n",
  "pkg/package.json": "0\n",
  "src/lib.txt": "0\n",
};

test("setup runs once for each worktree of the pool, and in a second night only for the clean room", async ({
  project,
}) => {
  project.commit(FILES);
  project.config({ setup: INSTALL, test: "test -f node_modules/installed", smoke: "true", parallel: 2 });
  await project.landed(many(6, 1));
  await project.paste("git push");
  const setups = project.read("../setups").length;
  const kept = project.git("worktree list").split("\n").length - 1;
  expect([setups, kept <= 5]).toEqual([kept + 1, true]);

  await project.landed(many(2, 2));
  const added = project.git("worktree list").split("\n").length - 1 - kept;
  expect(project.read("../setups").length).toBe(setups + added + 1);
});

test("clean frees the pool, the logs and the caches, and loses no work", async ({ project }) => {
  await project.night({ a: {} });
  project.cards({ b: {} });
  const { path } = await project.json("start", "b");
  project.write(`${path}/src/b.txt`, "mine\n");
  await project.ok("clean");

  expect(project.git("worktree list").split("\n")).toHaveLength(2);
  expect(project.has(".git/forge/cache")).toBe(false);
  await project.paste("forge finish b && forge merge b && forge land 1");
});

test.for(["chmod 444 src/base.txt", "git init -q src"])(
  "what git cannot see does not reach the next card: %s",
  async (mess, { project }) => {
    project.config({ parallel: 1 });
    project.env.MESS = mess;
    project.agent({ a: { engineer: ({ work, sh }) => work() ?? void sh('eval "$MESS"') } });
    await project.night({ a: {} }, 0, "auto");

    expect(
      (
        await project.paste(
          'find "$FORGE_HOME" -path "*/slot-*/src/.git" ! -path "*.trash/*" -o -name base.txt ! -perm -200 ! -path "*.trash/*" 2>/dev/null; true',
        )
      ).stdout,
    ).toBe("");
  },
);
