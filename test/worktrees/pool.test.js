/** @module-tag slow */
import fc from "fast-check";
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

test("setup runs once for each worktree of the pool, and not at all in a second night", async ({ project }) => {
  project.commit(FILES);
  project.config({ setup: INSTALL, test: "test -f node_modules/installed", smoke: "true", parallel: 2 });
  await project.landed(many(6, 1));
  await project.paste("git push");
  const setups = project.read("../setups").length;
  expect(setups).toBeLessThanOrEqual(5);

  await project.landed(many(2, 2));
  expect(project.read("../setups").length).toBeLessThanOrEqual(5);
  expect(project.git("worktree list").split("\n").length - 1).toBe(project.read("../setups").length);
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

const SETUPS = [
  [INSTALL, "cat package-lock.json pkg/package.json | cmp - node_modules/installed"],
  ["mkdir dist && cat src/l*.txt > dist/built", "cmp src/lib.txt dist/built"],
  ["mkdir node_modules && node scripts/generate.js", "cmp src/lib.txt node_modules/generated"],
];
/** What a check may do to the worktree after it has passed. */
const MESSES = [
  "true",
  "echo x > litter",
  "rm -rf node_modules dist",
  "for file in $(ls node_modules/* dist/*); do echo x >> $file; done",
];

test.for(SETUPS)("warm and fresh give the same verdicts, with the setup %s", async ([setup, check], { project }) => {
  project.commit({
    ...FILES,
    "scripts/generate.js": 'require("./copy")',
    "scripts/copy.js": 'require("fs").copyFileSync("src/lib.txt", "node_modules/generated")',
  });
  project.config({ setup, test: `${check} && test ! -e litter && ! grep -r bad src && sh scripts/mess.sh` });
  project.commit({ "scripts/mess.sh": "" });
  await project.night({ a: {} });
  const change = fc.record({
    file: fc.constantFrom("package-lock.json", "pkg/package.json", "src/lib.txt", "other.txt"),
    isBad: fc.boolean(),
    mess: fc.constantFrom(...MESSES),
  });

  let commits = 0;
  const property = fc.asyncProperty(fc.noBias(change), async ({ file, isBad, mess }) => {
    project.commit({ [file]: `${++commits}\n`, "src/health.txt": isBad ? "bad" : "", "scripts/mess.sh": mess });
    const expected = isBad ? ["green"] : [];
    expect([await project.failing("1"), await project.failing("1", "--fresh")]).toEqual([expected, expected]);
  });
  await fc.assert(property, { seed: 7, numRuns: 8, endOnFailure: true });
});
