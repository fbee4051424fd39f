/** @module-tag slow */
// A failure that is there without the card is the environment's: it costs no round, and parks nobody.
import { execSync } from "node:child_process";
import { expect } from "vitest";
import { routesOf, test } from "../support/project.js";

const DATABASE = 'test ! -e "$HOME/down"';
const usesDatabase = (id) => ({ verify: [`${DATABASE} && test -f src/${id}.txt`] });
const cardsOf = (ids, fields = () => ({})) => Object.fromEntries(ids.map((id) => [id, fields(id)]));
const paidFor = (project) => project.calls("engineer").map(({ id }) => id);
const ALL = ["a", "b", "c", "d"];

const goesDown = ({ flag }) => flag("down");

/** A card that is still under way when the outage is found, however quick the others are. */
const underWay = {
  engineer: ({ until, sh, work }) =>
    until("found", () =>
      sh('cd && grep -q "The run waits" project/.git/forge/journal.jsonl && touch found || true'),
    ).then(work),
};

/** By the moment at which the outage is first met: the config, the cards, the agents, and who may be paid by then. */
const MOMENTS = {
  "a card's checks": [
    {},
    usesDatabase,
    { a: { engineer: ({ work, flag }) => work() ?? flag("down") }, b: underWay },
    2,
  ],
  "a card's setup": [
    { setup: `${DATABASE} && cp -r src built`, parallel: 1 },
    undefined,
    { a: { manager: goesDown } },
    1,
  ],
  staging: [{ smoke: DATABASE, parallel: 1 }, undefined, { a: { manager: goesDown }, b: underWay }, 2],
  "the wave's end": [{ parallel: 1 }, undefined, { d: { manager: goesDown } }, 4],
};

test.for(Object.keys(MOMENTS))("an outage that lasts, from %s on, stops the run", async (moment, { project }) => {
  const [config, fields, agents, mostPaid] = MOMENTS[moment];
  project.commit({ ".gitignore": "built\n" });
  project.config({ test: DATABASE, parallel: 2, ...config });
  project.agent(agents);
  const { stop } = await project.night(cardsOf(ALL, fields), 3);

  expect(stop).toMatchObject({ kind: "breaker", reason: expect.stringContaining("the environment has broken") });
  expect(paidFor(project).length).toBeLessThanOrEqual(mostPaid);
  expect(await project.parked()).toEqual({});
  expect((await project.forge("run", "autonomy")).text).toMatch(/the environment has (changed|broken)/);

  project.remove("../down");
  project.agent({});
  await project.followQueue();
  expect(Object.values(await project.states())).toEqual(ALL.map(() => "done"));
  expect(paidFor(project).sort()).toEqual(ALL);
  expect(project.has(".forge/retries")).toBe(false);
});

test.for(Object.keys(MOMENTS))("a short outage, from %s on, is waited out", async (moment, { project }) => {
  const [config, fields, agents] = MOMENTS[moment];
  project.commit({ ".gitignore": "built\n" });
  project.config({ test: DATABASE, parallel: 2, ...config });
  project.agent(agents);
  project.cards(cardsOf(ALL, fields));
  const run = project.forge("run", "autonomy");
  await expect.poll(run.output).toContain("The run waits");
  project.remove("../down");

  expect((await run).status).toBe(0);
  expect(paidFor(project).sort()).toEqual(ALL);
});

test("with a dear suite, the rounds that a silent outage has cost are given back", async ({ project }) => {
  project.config({ test: DATABASE, review: { rounds: 2 } });
  project.agent({ a: { engineer: ({ work, flag, round }) => work() ?? (round === 1 ? flag("down") : undefined) } });
  await project.ok("doctor");
  project.remove(".git/forge/cache/took");
  project.cards({ a: usesDatabase("a") });
  const run = project.forge("run", "autonomy");
  await expect.poll(run.output).toContain("The run waits");
  project.remove("../down");

  expect((await run).text).toContain("after 1 round");
  expect(paidFor(project)).toEqual(["a", "a"]);
});

test("an engineer who gives up over an outage goes on after it, in the next run too", async ({ project }) => {
  project.config({ test: DATABASE });
  project.agent({
    a: {
      engineer: ({ flag, flagged, work }) => {
        if (flagged("over")) return work();
        flag("down");
        return { status: "blocked", summary: "I give up." };
      },
    },
  });
  await project.night({ a: {} }, 3);
  project.flag("over");
  project.remove("../down");
  await project.night({});

  expect(await project.states()).toEqual({ a: "staged" });
});

test("an outage ends the gate after one round, with the work in the checkout", async ({ project }) => {
  project.config({ test: DATABASE });
  project.cards({ a: usesDatabase("a") });
  await project.ok("doctor");
  project.flag("down");

  expect((await project.json("gate", "a")).reason).toContain("the environment has broken");
  expect([paidFor(project), project.has("src/a.txt")]).toEqual([["a"], true]);
});

async function waitedOut(project, cards) {
  project.cards(cards);
  const run = project.forge("run", "autonomy");
  await expect.poll(run.output).toContain("The run waits");
  project.remove("../down");
  return [(await run).status, paidFor(project)];
}

test("an outage that only the commit hook meets is waited out", async ({ project }) => {
  project.write(".git/hooks/pre-commit", `#!/bin/sh\n${DATABASE}\n`, 0o755);
  project.agent({ a: { engineer: ({ work, flag }) => work() ?? flag("down") } });

  expect(await waitedOut(project, { a: {} })).toEqual([0, ["a"]]);
});

test("so is one that only a passed card's verify meets, if that says so", async ({ project }) => {
  project.agent({ a: { manager: goesDown } });
  const verify = [`${DATABASE} || { echo ECONNREFUSED; false; }`];

  expect(await waitedOut(project, { a: { verify } })).toEqual([0, ["a"]]);
});

test("so is one that begins just before the checkpoint", async ({ project }) => {
  project.config({ test: DATABASE });
  project.wave(1, { checkpoint: { run: `mkdir "$HOME/once" && touch "$HOME/down" || true; ${DATABASE}` } });

  expect(await waitedOut(project, { a: {} })).toEqual([0, ["a"]]);
});

test("a merge during an outage refuses, and the card keeps its pass", async ({ project }) => {
  project.config({ test: DATABASE });
  await project.night({ a: usesDatabase("a") }, 0, "auto");
  project.commit({ "README.md": "More\n" });
  project.flag("down");

  expect(await project.refused("merge", "a")).toContain("nobody can tell whose fault");
  expect(await project.states()).toEqual({ a: "passed" });
});

test("doctor measures base now, and tells an outage from a red base", async ({ project }) => {
  project.config({ test: DATABASE });
  await project.landed({ a: {} });
  project.flag("down");

  expect((await project.exits(1, "doctor")).text).toContain("So the environment has changed");
});

test("after an outage during land, the queue offers to try again, and only then a new card", async ({ project }) => {
  project.config({ test: DATABASE });
  await project.night({ a: {} });
  project.commit({ "README.md": "More\n" });
  project.flag("down");
  await project.exits(1, "land", "1");
  expect(routesOf(await project.json("queue"))).toEqual(["forge land 1"]);
  await project.exits(1, "land", "1");
  expect(routesOf(await project.json("queue"))[0]).toMatch(/^forge land 1 \|\| forge add /);

  project.remove("../down");
  await project.followQueue();
  expect(await project.states()).toEqual({ a: "done" });
});

/** Fails on those runs, counted from 1, for which the shell's arithmetic on `n` is true. */
const failsWhen = (condition) =>
  `flock "$HOME/lock" sh -c 'echo >> "$HOME/runs"; n=$(wc -l < "$HOME/runs"); exit $((${condition}))'`;

test.for([2, 3, 4, 5])("an outage that ends after %i runs of the search blames nobody", async (runs, { project }) => {
  project.config({ test: failsWhen(`n > 1 && n <= ${1 + runs}`) });
  await project.landed(cardsOf(ALL));

  expect(paidFor(project).sort()).toEqual(ALL);
});

test.for(["n % 5 == 2", "n % 10 == 3 || n % 10 == 4"])(
  "a suite that fails one time in five (%s) sends nobody back",
  async (condition, { project }) => {
    const suite = failsWhen(condition);
    project.config({ test: suite, smoke: `${suite} # smoke`, parallel: 1 });
    await project.landed(cardsOf(ALL, (id) => ({ verify: [`${suite} && test -f src/${id}.txt`] })));

    expect(paidFor(project).sort()).toEqual(ALL);
  },
);

const NO_BAD = "! grep -r bad src";
const stubborn = { engineer: ({ write, round }) => write("src/a.txt", `bad ${round}\n`) };

test.for([
  ["in staging", { allow: ["src/b.txt"] }],
  ["in its own rounds", { allow: ["src"] }],
])("a card that fails on top of a culprit %s keeps its work, and is staged", async ([, fields], { project }) => {
  project.config({ test: NO_BAD, parallel: 1, review: { rounds: 1 } });
  project.agent({ a: stubborn });
  await project.night({ a: {}, b: { ...fields, verify: ["test -f src/b.txt", NO_BAD] } }, 1);

  expect(await project.states()).toEqual({ a: "parked", b: "staged" });
  expect(project.calls("engineer", "b")).toHaveLength(1);
});

const canMount = execSync("unshare -rm true 2>/dev/null && echo yes || true").length > 0;

test.runIf(canMount)("a check that runs out of space parks nobody", async ({ project }) => {
  project.env.TMPDIR = project.path("../small");
  project.cards({ a: { verify: ['head -c 2000000 /dev/zero > "$TMPDIR/output"'] } });
  const script = `mkdir ../small && mount -t tmpfs -o size=8m none ../small && head -c 7000000 /dev/zero > ../small/filler
    forge run autonomy; echo "first: $?"; forge queue; rm ../small/filler; forge run autonomy; echo "second: $?"`;
  const { stdout } = await project.start(["unshare", "-rm", "sh", "-c", script]);

  expect(stdout).toMatch(/first: 3\n[\s\S]*The disk is full[\s\S]*forge run autonomy[\s\S]*second: 0\n$/);
  expect(project.calls()).toHaveLength(3);
});
