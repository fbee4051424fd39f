/** @module-tag slow */
import { execSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "vitest";
import { FORGE, test } from "../support/project.js";

/** A second round, a retry, a parked card, two waves, a checkpoint and a landing. */
function plan(project) {
  project.config({ parallel: 1, auto_merge: true, review: { rounds: 2 } });
  project.wave(1, { checkpoint: { run: "test -f src/a.txt" } });
  project.cards({ a: {}, b: { wave: 2 }, c: { wave: 2 } });
  project.agent({
    a: { reviewer: ({ round, reject }) => (round === 1 ? reject("style") : undefined) },
    b: { manager: ({ attempt }) => (attempt === 1 ? { decision: "escalate", station: "implementation" } : undefined) },
    c: { engineer: ({ work }) => work() ?? { status: "blocked" } },
  });
}

const EVENTS = 48;
const CALLS = 12;

const killedAfter = (project, event) =>
  project.start(
    [process.execPath, "--require", join(import.meta.dirname, "../support/kill-after.cjs"), FORGE, "run", "autonomy"],
    { env: { KILL_AFTER: event } },
  );

async function expectTheEnd(project) {
  expect(await project.states()).toEqual({ a: "done", b: "staged", c: "parked" });
  expect(project.git("show forge/wave-2:src/b.txt forge/card/c:src/c.txt")).toBe("b, attempt 2\nc, attempt 1");
  expect(project.calls()).toHaveLength(CALLS);
  expect(await project.json("report")).toMatchObject({ calls: CALLS, cost_usd: CALLS / 10 });
  expect(project.git("status --porcelain")).toBe("");
  expect(project.busyWorktrees()).toEqual([]);
  expect(project.git("fsck --strict --no-dangling 2>&1")).toBe("");
}

test("the plan of the crash sweep has as many events as the sweep covers", async ({ project }) => {
  plan(project);
  const { run } = await project.night({}, 1);

  expect(project.read(`.git/forge/logs/${run}/journal.jsonl`).trim().split("\n")).toHaveLength(EVENTS);
  await expectTheEnd(project);
});

const everyEvent = Array.from({ length: EVENTS }, (_, index) => index + 1);

test.for(process.env.FORGE_EVERY_CRASH ? everyEvent : everyEvent.filter((event) => event % 9 === 4))(
  "killed after journal event %i, a run resumes to the same end",
  async (event, { project }) => {
    plan(project);
    expect((await killedAfter(project, event)).status).toBe("SIGKILL");
    expect(await project.refused("run", "autonomy")).toContain("stale lock");
    await project.ok("unlock");
    await project.night({}, 1);

    await expectTheEnd(project);
  },
);

test("an agent that outlives a crash is taken over, in the mode that is given now", async ({ project }) => {
  project.agent({ a: { engineer: ({ work, flag, until }) => flag("working") ?? until("go").then(work) } });
  project.cards({ a: {} });
  const first = project.forge("run", "autonomy");
  await project.flagged("working");
  first.child.kill("SIGKILL");
  await first;
  expect((await project.ok("queue")).stdout).toContain("Run forge unlock");
  await project.ok("unlock");
  expect(await project.states()).toEqual({ a: "running" });

  const second = project.forge("run", "auto", "--json");
  await expect.poll(second.output).toContain("a: round 1: engineer");
  project.flag("go");

  expect(JSON.parse((await second).stdout)).toMatchObject({
    mode: "auto",
    cost_usd: 0.3,
    cards: [{ state: "passed" }],
  });
  expect(project.calls("engineer")).toHaveLength(1);
});

test("resuming does not reset the spend", async ({ project }) => {
  project.config({ parallel: 1, budget: { run_usd: 0.3, run_time: "1h" } });
  project.cards({ a: {}, b: {} });
  await killedAfter(project, 10);
  await project.ok("unlock");

  expect((await project.night({}, 3)).stop.reason).toContain("run_usd");
  expect(project.calls("engineer", "b")).toEqual([]);
});

const canMount = execSync("unshare -rm true 2>/dev/null && echo yes || true").length > 0;

test.runIf(canMount)("a full disk gives a clear error and loses nothing", async ({ project }) => {
  project.cards({
    a: { verify: ['test -f "$HOME/filled" || { touch "$HOME/filled"; cat /dev/zero > "$HOME/small/filler"; true; }'] },
  });
  const script = `mkdir ../small && mount -t tmpfs -o size=8m none ../small && cp -r . ../small/project && cd ../small/project
    forge run autonomy; echo "first: $?"; rm ../filler
    forge run autonomy; echo "second: $?"; git show forge/wave-1:src/a.txt; git fsck --no-dangling && git status --porcelain && echo sound`;
  const { stdout, stderr } = await project.start(["unshare", "-rm", "sh", "-c", script]);

  expect(stderr).toContain("The disk is full");
  expect(stderr).not.toMatch(/\n\s+at /);
  expect(stdout).toMatch(/first: 2\n[\s\S]*\$0\.30 for 3 agent calls[\s\S]*second: 0\na, attempt 1\nsound\n$/);
  expect(project.calls()).toHaveLength(3);
});
