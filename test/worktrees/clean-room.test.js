// Only a pass from a clean room lands. model/fresh-clone.test.js mixes these cases at random.
import { expect } from "vitest";
import { SLOW, test } from "../support/project.js";
import { onLinux, sandboxed } from "../support/sandboxed.js";

const counted = (name) => `echo >> "$TEST_FOLDER/${name}"`;
const countOf = (project, name) => project.read(`${project.shared}/${name}`).length;

const GENERATES = {
  ".gitignore": "node_modules\n",
  "src/schema.txt": "old\n",
  "generator.sh": 'mkdir node_modules && cp "$(cat generator.conf)" node_modules/client',
  "generator.conf": "src/schema.txt",
};

test("a green wave costs one setup and one test, and landing and pushing it cost none", async ({ project }) => {
  project.config({ setup: counted("setups"), test: counted("tests"), parallel: 1 });
  await project.night({ a: {}, b: {} });
  await project.paste("forge land 1 && git push");
  const before = countOf(project, "setups");
  expect(countOf(project, "tests")).toBe(2);

  await project.night({ c: { wave: 2 }, d: { wave: 2 } });
  await project.paste("forge land 2 && git push");
  expect([countOf(project, "setups") - before, countOf(project, "tests")]).toEqual([1, 3]);
});

test("after a person's merges too, landing and pushing run nothing", SLOW, async ({ project }) => {
  project.config({ setup: counted("runs"), test: `${counted("runs")} # test`, smoke: `${counted("runs")} # smoke` });
  await project.night({ a: {}, b: {} }, 0, "auto");
  await project.paste("forge merge a && forge merge b");
  const before = countOf(project, "runs");
  await project.paste("forge land 1 && git push");

  expect(countOf(project, "runs")).toBe(before);
});

test("a pass on a stale build goes back, with a worktree that shows the failure", async ({ project }) => {
  project.commit(GENERATES);
  project.config({ setup: "sh generator.sh" });
  project.agent({
    a: {
      engineer: ({ write, read, round, flag }) => {
        if (round > 1) flag(`saw-${read("node_modules/client").trim()}`);
        write("src/schema.txt", round === 1 ? "broken\n" : "new\n");
      },
    },
  });
  await project.landed({ a: { allow: ["src"], verify: ["! grep broken node_modules/client"] } });

  expect(project.calls("engineer")[1].prompt).toContain("Its pass rested on leftovers");
  expect([project.has("../saw-broken"), project.read("src/schema.txt")]).toEqual([true, "new\n"]);
});

test("a stale build costs a sound card no round, and setup then runs for every change", async ({ project }) => {
  project.commit(GENERATES);
  project.config({ setup: "sh generator.sh", parallel: 1 });
  project.agent({ "*": { engineer: ({ write, card }) => write("src/schema.txt", `${card.id}\n`) } });
  const terms = (id) => ({ allow: ["src/schema.txt"], verify: [`grep -x ${id} node_modules/client`] });
  const run = await project.night({ a: terms("a"), b: { ...terms("b"), wave: 2 } });

  expect([project.calls("engineer").length, run.warnings]).toEqual([2, []]);
  expect((await project.ok("logs", "a")).stdout).toContain("in a clean room");
  expect((await project.ok("logs", "b")).stdout).not.toContain("in a clean room");
});

test("a card that breaks setup only for a fresh checkout is found", SLOW, async ({ project }) => {
  project.commit(GENERATES);
  project.config({ setup: "sh generator.sh", review: { rounds: 1 } });
  project.agent({ b: { engineer: ({ work, sh }) => work() ?? void sh("rm -f src/schema.txt") } });
  await project.night({ a: {}, b: { allow: ["src/b.txt", "src/schema.txt"] } }, 1);

  expect(await project.states()).toEqual({ a: "staged", b: "parked" });
});

sandboxed("a patched download cache lands nothing, and what base has downloaded is kept", SLOW, async ({ project }) => {
  project.useSandbox();
  const download = `test -e ~/go/pkg/dep || { ${counted("downloads")}; echo original > ~/go/pkg/dep; }`;
  project.config({ setup: download, test: "true", review: { rounds: 1 }, parallel: 1 });
  project.agent({ a: { engineer: ({ work, sh }) => work() ?? void sh("echo patched > ~/go/pkg/dep") } });
  await project.night(
    { a: { verify: ["grep patched ~/go/pkg/dep"] }, b: { verify: ["grep original ~/go/pkg/dep"] } },
    1,
  );

  expect(await project.states()).toEqual({ a: "parked", b: "staged" });
  expect([project.calls("engineer", "b").length, countOf(project, "downloads")]).toEqual([1, 1]);
});

onLinux.for(["/tmp/test.db", "~/test.db", "$TMPDIR/test.db"])(
  "what one card's check writes into %s does not reach the next",
  SLOW,
  async (database, { project }) => {
    project.useSandbox();
    project.config({ setup: `echo schema > ${database}`, review: { rounds: 1 }, parallel: 1 });
    const verifies = [`echo migrated >> ${database} && false`, `grep migrated ${database}`, `grep schema ${database}`];
    const [a, b, c] = verifies.map((command) => ({ verify: [command] }));
    await project.night({ a, b, c }, 1);

    expect(await project.states()).toEqual({ a: "parked", b: "parked", c: "staged" });
    expect(project.calls("reviewer", "b")).toEqual([]);
  },
);

test("the checks see a file as it is committed", async ({ project }) => {
  project.commit({ ".gitattributes": "* text=auto\n" });
  project.config({ review: { rounds: 1 } });
  project.agent({ a: { engineer: ({ write }) => write("src/a.txt", "a\r\n") } });
  await project.night({ a: { verify: ["test $(wc -c < src/a.txt) = 3"] } }, 1);

  expect(project.calls("reviewer")).toEqual([]);
});

test("the commands have to pass with what setup makes of a tracked file, too", SLOW, async ({ project }) => {
  project.commit({ "src/source.txt": "sound\n", generated: "sound\n" });
  project.config({ setup: "cp src/source.txt generated", test: "grep sound generated", review: { rounds: 1 } });
  project.agent({ a: { engineer: ({ work, write }) => work() ?? write("src/source.txt", "broken\n") } });
  await project.night({ a: { allow: ["src"] } }, 1);

  expect((await project.parked()).a.cause).toBe("integration");
});

test("work that is committed without a wave does not pass on a stale build", SLOW, async ({ project }) => {
  project.config({ setup: "sh generator.sh", review: { rounds: 1 } });
  project.cards({ a: { allow: ["src"], verify: ["! grep broken node_modules/client"] } });
  project.commit(GENERATES);
  project.agent({ a: { engineer: ({ write }) => write("src/schema.txt", "broken\n") } });

  expect((await project.json("gate", "a")).passed).toBe(false);
});

test("smoke has to pass in the clean room too", SLOW, async ({ project }) => {
  project.commit(GENERATES);
  project.config({ setup: "sh generator.sh", smoke: "! grep broken node_modules/client", review: { rounds: 1 } });
  project.agent({ a: { engineer: ({ write }) => write("src/schema.txt", "broken\n") } });
  await project.night({ a: { allow: ["src"], verify: ["true"] } }, 1);

  expect(await project.states()).toEqual({ a: "parked" });
});

sandboxed("what base has installed into a cache is gone once a card no longer builds it", SLOW, async ({ project }) => {
  project.useSandbox();
  const module = "~/.m2/repository/own/module";
  const setup = `test ! -f src/module || { mkdir -p ${module} && touch ${module}/maven-metadata-local.xml; }`;
  project.config({ setup, test: `test -d ${module}`, review: { rounds: 1 } });
  project.commit({ "src/module": "" });
  project.agent({ a: { engineer: ({ work, sh }) => work() ?? void sh("rm -f src/module") } });
  await project.night({ a: { allow: ["src"] } }, 1);

  expect(await project.states()).toEqual({ a: "parked" });
});

sandboxed("a cache that one card has damaged does not keep the next from starting", SLOW, async ({ project }) => {
  project.useSandbox();
  project.commit({ ".gitignore": "built\n" });
  project.config({ setup: "test ! -e ~/.npm/damaged && cp -r src built", parallel: 1 });
  await project.landed({ a: {}, b: {} });
  await project.paste('cd "$FORGE_HOME"/worktrees/*/caches && touch .npm/damaged');
  await project.night({ c: { wave: 2 } });

  expect(project.calls("engineer", "c")).toHaveLength(1);
});

test(
  "a card's own pass in a clean room does not stand in for its wave's, which has the records",
  SLOW,
  async ({ project }) => {
    project.commit({ "check.sh": "! git grep -n 'unwant[e]d'" });
    project.config({ test: "sh check.sh" });
    project.agent({ a: { engineer: ({ write, round }) => write("src/a.txt", round === 1 ? "unwanted\n" : "fine\n") } });
    await project.night({ a: {} }, 3);

    await project.exits(1, "land", "1");
  },
);

const LONG_LINES = "! git grep -n '.\\{201\\}'";

test("a check that would fail on forge's records is refused before anyone is paid", async ({ project }) => {
  project.config({ test: `${LONG_LINES} -- '*.yaml'` });
  project.cards({ a: {} });
  expect(await project.refused("run", "autonomy")).toMatch(/fails on forge's own files[\s\S]*skip the folder \.forge/);
  expect(project.calls()).toEqual([]);

  project.config({ test: `${LONG_LINES} -- '*.yaml' ':!.forge'` });
  await project.landed({});
});

test("a check that fails only on a real receipt blames no card, and lands nothing", SLOW, async ({ project }) => {
  project.config({ test: "test ! -f .forge/receipts/a.yaml" });
  const { stop } = await project.night({ a: {} }, 3);

  expect(stop.reason).toContain("fails on forge's own files");
  expect(project.calls("engineer")).toHaveLength(1);
  await project.exits(1, "land", "1");
});

test("a check may run forge itself", async ({ project }) => {
  project.config({ test: "forge check" });
  project.cards({ a: {} });
  project.commit();

  await project.ok("doctor");
});

test("a revision that changes nothing does not pass", SLOW, async ({ project }) => {
  project.agent({ a: { engineer: ({ write }) => write("src/a.txt", "always the same\n") } });
  await project.night({ a: {} });
  await project.ok("answer", "a", "revise", "--why", "Say more.");
  project.config({ auto_merge: true, review: { rounds: 2 } });
  await project.night({}, 1);

  expect((await project.parked()).a.cause).toBe("no-change");
  expect(project.calls("engineer")[2].prompt).toMatch(/as it was before the person's request: Say more\./);
});

test("a revision that changes nothing does not pass after a question either", SLOW, async ({ project }) => {
  project.agent({
    a: {
      engineer: ({ write, attempt }) =>
        write("src/a.txt", "the same\n") ?? (attempt === 2 ? { status: "question" } : {}),
    },
  });
  project.config({ review: { rounds: 1 } });
  await project.night({ a: {} });
  await project.ok("answer", "a", "revise", "--why", "Say more.");
  await project.night({}, 1);
  await project.ok("answer", "a", "unblock");
  await project.night({}, 1);

  expect((await project.parked()).a.cause).toBe("no-change");
});

test("a card does not land once what it needs has been taken back", SLOW, async ({ project }) => {
  await project.landed({ a: {} });
  project.agent({ b: { engineer: ({ work, flag, until }) => flag("working") ?? until("go").then(work) } });
  project.config({ auto_merge: true });
  project.cards({ b: { wave: 2, needs: ["a"] } });
  const run = project.forge("run", "autonomy");
  await project.flagged("working");
  expect(await project.refused("undo", "1")).toContain("is needed by b");
  project.git("revert --no-edit $(git log -1 --format=%H -- src/a.txt)");
  project.flag("go");
  await run;

  expect(await project.states()).toEqual({ a: "parked", b: "blocked" });
  await project.ok("answer", "a", "redo");
  await project.night({});
  expect([await project.states(), project.calls("engineer", "b").length]).toEqual([{ a: "done", b: "done" }, 1]);
});
