// Where commands share the machine's loopback and its git, as they do with the sandbox off.
import { expect } from "vitest";
import { SLOW, test } from "../support/project.js";

test("a landing during a run gets a slot that no running card has", SLOW, async ({ project }) => {
  project.config({ test: 'test ! -e "$TEST_FOLDER/slot-$FORGE_SLOT"' });
  await project.night({ a: {} });
  project.agent({
    b: { engineer: ({ flag, until, work }) => flag(`slot-${process.env.FORGE_SLOT}`) ?? until("go").then(work) },
  });
  project.cards({ b: { wave: 2 } });
  const run = project.forge("run", "auto");
  await project.flagged("slot-0");

  await project.ok("verify", "1", "--fresh");
  await project.ok("land", "1");
  project.flag("go");
  await run;
});

test("two commands of a person's do not share a slot either", async ({ project }) => {
  await project.night({ a: {} });
  const both =
    'cd "$TEST_FOLDER"; mkdir slot-$FORGE_SLOT && until test $(ls -d slot-* | wc -l) = 2; do sleep 0.05; done';
  project.config({ test: both, timeouts: { command: "20s" } });
  const results = await Promise.all([1, 2].map(() => project.forge("verify", "1", "--fresh")));

  expect(results.map(({ text }) => text)).toEqual(Array(2).fill(expect.stringContaining("Wave 1 is green")));
});

test("one card's commands do not overlap", async ({ project }) => {
  const alone = 'mkdir "$TEST_FOLDER/port" || touch "$TEST_FOLDER/clash"; sleep 0.5; rm -rf "$TEST_FOLDER/port"';
  await project.night({ a: { verify: [`${alone}; test -f src/a.txt`] } });

  expect(project.has("../clash")).toBe(false);
});

test(
  "a change that would disarm pre-push is put back, however the children that make it overlap",
  SLOW,
  async ({ project }) => {
    const disarms =
      "for n in 1 2 3 4 5 6 7 8; do git config core.hooksPath /dev/null; git config note.n$n x; sleep 0.0$n; done; true";
    const card = (id) => [id, { verify: [`${disarms}`, `test -f src/${id}.txt`] }];
    await project.night(Object.fromEntries(["a", "b", "c", "d", "e", "f"].map(card)));

    expect(project.git("config core.hooksPath || true")).toBe("");
    expect((await project.sh("git push origin forge/wave-1:main")).status).not.toBe(0);
  },
);

test.for([
  ["in a file that the config includes", "git config --file ~/included core.hooksPath /dev/null"],
  [
    "that leaves git's lock behind",
    'git config core.hooksPath /dev/null; touch "$(git rev-parse --git-common-dir)/config.lock"',
  ],
])("such a change %s is put back too", async ([, disarms], { project }) => {
  project.git("config --global include.path included");
  await project.night({ a: { verify: [`test -f src/a.txt && { ${disarms}; }`] } });

  expect(project.git("config core.hooksPath || true")).toBe("");
});

test("an agent that has outlived forge keeps its slot", SLOW, async ({ project }) => {
  project.config({ test: 'test ! -e "$TEST_FOLDER/slot-$FORGE_SLOT"' });
  await project.night({ a: { verify: ['test ! -e "$TEST_FOLDER/slot-$FORGE_SLOT"'] } });
  project.agent({ b: { engineer: ({ flag, until }) => flag(`slot-${process.env.FORGE_SLOT}`) ?? until("never") } });
  project.cards({ b: { wave: 2 } });
  const run = project.forge("run", "auto");
  await project.flagged("slot-0");
  run.child.kill("SIGKILL");
  await run;

  expect((await project.forge("verify", "1", "--fresh")).text).toContain("Wave 1 is green");
});
