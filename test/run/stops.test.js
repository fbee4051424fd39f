import { expect } from "vitest";
import { AGENT, FORGE, isRunning, SLOW, test } from "../support/project.js";

const waits = { a: { engineer: ({ work, flag, until }) => work() ?? flag("working") ?? until("go") } };

test("a manual checkpoint stops the run, and holds until it passes for those receipts", SLOW, async ({ project }) => {
  project.wave(1, { checkpoint: { manual: "Open three posts" } });
  expect((await project.night({ a: {}, b: { wave: 2 } }, 3)).stop.kind).toBe("checkpoint-manual");
  await project.ok("answer", "wave-1", "fail");
  expect((await project.night({}, 3)).stop.kind).toBe("checkpoint-failed");
  expect(await project.failing("1")).toEqual(["green"]);

  const answer = "version: 1\nto: wave-1\nanswer: pass\n";
  project.write(".forge/answers/mine.yaml", answer);
  project.write(".forge/answers/mine.yaml", answer + /follows: .*/.exec(await project.refused("status"))[0]);
  expect(await project.states()).toEqual({ a: "staged", b: "ready" });
  await project.ok("answer", "a", "redo");
  expect((await project.night({}, 3)).stop.kind).toBe("checkpoint-manual");
  expect(project.calls("engineer", "b")).toEqual([]);
});

test("a failed checkpoint stops the run, in later runs too, until it passes", SLOW, async ({ project }) => {
  project.wave(1, { checkpoint: { run: 'test -f src/a.txt && test -f "$HOME/mended"' } });
  for (const cards of [{ a: {}, b: { wave: 2 } }, {}])
    expect((await project.night(cards, 3, "auto")).stop.kind).toBe("checkpoint-failed");
  expect(await project.states()).toEqual({ a: "passed", b: "blocked" });

  project.flag("mended");
  expect((await project.night({}, 0, "auto")).stop).toBeNull();
});

test("the breaker trips on cards that park alike, and a pass resets the count", async ({ project }) => {
  project.config({ breaker: {}, parallel: 1 });
  project.agent({
    "*": {
      engineer: ({ card, work }) =>
        card.id === "b" ? work() : { status: "question", question: { topic: "database", text: "Which?" } },
    },
  });
  const run = await project.night({ a: {}, b: {}, c: {}, d: {}, e: {} }, 3);

  expect(run.stop).toEqual({ kind: "breaker", reason: expect.stringContaining("c, d") });
  expect(await project.states()).toEqual({ a: "parked", b: "staged", c: "parked", d: "parked", e: "ready" });
});

test("the breaker trips when recovery keeps failing", SLOW, async ({ project }) => {
  project.config({ breaker: { same_failure: 99, recoveries: 2 }, parallel: 1 });
  project.agent({ "*": { engineer: ({ raw, card }) => raw(`${card.id} crashed`, 1) } });

  expect((await project.night({ a: {}, b: {}, c: {} }, 3)).stop.reason).toContain("Recovery keeps failing");
  expect(project.calls("engineer", "c")).toEqual([]);
});

test.for([
  ["run_usd", { run_usd: 0.3, run_time: "1h" }],
  ["run_calls", { run_calls: 3, run_time: "1h" }],
  ["run_time", { run_calls: 99, run_time: "2s" }],
])("once %s is spent, no other card starts", SLOW, async ([name, budget], { project }) => {
  project.config({ budget, parallel: 1 });
  const run = await project.night({ a: { verify: [name === "run_time" ? "sleep 2" : "true"] }, b: {} }, 3);

  expect(run.stop).toEqual({ kind: "breaker", reason: expect.stringContaining(name) });
  expect(run.cards).toMatchObject([
    { id: "a", state: "staged" },
    { id: "b", state: "ready" },
  ]);
});

test("a parked card is no stop, and with --red-base neither is a red wave", async ({ project }) => {
  project.config({ test: "false" });
  project.agent({ b: { engineer: () => ({ status: "blocked" }) } });
  project.cards({ a: {}, b: { wave: 2 }, c: { wave: 3 } });
  const run = await project.json("run", "autonomy", "--red-base");

  expect(run.stop).toBeNull();
  expect(run.warnings.join()).toContain("Wave 1 is red");
  expect((await project.waiting())[0].reason).toContain("No unlanded card is at fault");
  expect(await project.states()).toEqual({ a: "staged", b: "parked", c: "staged" });
});

test("an agent that never succeeds, or never ends, does not keep the run going", SLOW, async ({ project }) => {
  project.config({ budget: { run_calls: 99, run_time: "1s" }, timeouts: { slow: "1s" } });
  project.agent({ a: { engineer: ({ until }) => until("never", () => console.error("busy")) } });

  expect((await project.night({ a: {} }, 3)).stop.reason).toContain("run_time");
  expect(isRunning(project.calls()[0].pid)).toBe(false);
});

test("a login that expires in mid-run stops once, and parks nobody", async ({ project }) => {
  project.config({ parallel: 1 });
  project.agent({ c: { engineer: ({ raw }) => raw('{"error":"login"}', 1) } });
  const run = await project.night({ a: {}, b: {}, c: {}, d: {}, e: {} }, 3);

  expect(run.stop.reason).toContain("login");
  expect(await project.states()).toEqual({ a: "staged", b: "staged", c: "ready", d: "ready", e: "ready" });
  expect(project.calls("engineer")).toHaveLength(3);
});

test("a usage limit pauses every launch until it resets", SLOW, async ({ project }) => {
  project.config({ parallel: 1 });
  project.agent({
    a: {
      reviewer: ({ raw, flag, flagged }) =>
        flagged("limited")
          ? undefined
          : (flag("limited") ?? raw(JSON.stringify({ error: "usage-limit", resets_at: Date.now() / 1000 + 2 }))),
    },
  });
  await project.night({ a: {}, b: {} });

  const [, limited, next] = project.calls();
  expect(next).toMatchObject({ task: "reviewer", round: 1 });
  expect(next.atMs - limited.atMs).toBeGreaterThanOrEqual(2000);
});

test("forge stop lets running cards finish, and ends with the report", async ({ project }) => {
  project.config({ parallel: 1 });
  project.agent(waits);
  const night = project.night({ a: {}, b: {} }, 3);
  await project.flagged("working");
  expect(await project.states()).toEqual({ a: "running", b: "ready" });
  expect(await project.refused("run", "auto")).toContain("holds the lock");
  expect(await project.refused("unlock")).toContain("not provably dead");
  await project.ok("stop");
  project.flag("go");

  expect(await night).toMatchObject({ ended_by_person: true, cards: [{ state: "staged" }, { state: "ready" }] });
  await project.night({});
});

test("Ctrl-C ends the agents, keeps their work, and ends with the report", async ({ project }) => {
  project.agent(waits);
  project.cards({ a: {} });
  const running = project.forge("run", "autonomy");
  await project.flagged("working");
  running.child.kill("SIGINT");

  expect(await running).toMatchObject({ status: 3, stdout: expect.stringContaining("Ended by a person") });
  expect(isRunning(project.calls()[0].pid)).toBe(false);
  project.agent({ a: { engineer: () => {} } });
  await project.night({});
  expect(await project.states()).toEqual({ a: "staged" });
});

test("an agent that prints its result and never exits is ended, and its work is kept", SLOW, async ({ project }) => {
  project.config({
    timeouts: { hung: "2s" },
    agents: { default: AGENT, engineer: { ...AGENT, run: `${AGENT.run}; sleep 100` } },
  });

  expect((await project.night({ a: {} })).cost_usd).toBe(0.3);
});

test("a 300 KB prompt reaches the agent", async ({ project }) => {
  await project.night({ a: { notes: "many words ".repeat(30_000) } });

  expect(project.calls()[0].prompt.length).toBeGreaterThan(300_000);
});

test("a laptop that sleeps past the hang limit hangs nobody", SLOW, async ({ project }) => {
  project.config({ timeouts: { hung: "4s" } });
  project.agent({ a: { engineer: ({ work, flag, until }) => flag("working") ?? until("go").then(work) } });
  project.cards({ a: {} });
  const running = project.forge("run", "autonomy");
  await project.flagged("working");
  await project.paste(`kill -STOP ${running.child.pid}; sleep 5; kill -CONT ${running.child.pid}; sleep 0.5`);
  project.flag("go");

  expect((await running).status).toBe(0);
});

test.for([
  ["no cost controls", { budget: { run_usd: 5 } }, "run_time"],
  ["a misspelt budget key", { budget: { run_usdd: 5, run_time: "1h" } }, "Did you mean run_usd?"],
  [
    "dollars for an agent without a price",
    { budget: { run_usd: 5, run_time: "1h" }, agents: { default: AGENT, engineer: { use: "plain", run: "true" } } },
    "reports no cost",
  ],
  ["a missing agent", { agents: { default: { use: "claude", run: "/nowhere/claude" } } }, "not installed"],
  [
    "an argument that switches the guard off",
    { agents: { default: { use: "claude", run: "/bin/true", args: ["--bare"] } } },
    "switch the guard off",
  ],
  ["a person as the reviewer", { agents: { default: AGENT, reviewer: { use: "human" } } }, "forge start"],
  ["a failing setup", { setup: "echo no registry; false" }, "no registry"],
  ["a file to copy that is not there", { copy: [".env"] }, "copy names .env"],
])("a run with %s refuses to start, before anything is spent or committed", async ([, config, cure], { project }) => {
  project.config(config);
  project.cards({ a: {} });

  expect(await project.refused("run", "autonomy")).toContain(cure);
  expect([project.calls(), project.git("rev-list --count HEAD"), project.has(".git/forge/run.lock")]).toEqual([
    [],
    "1",
    false,
  ]);
});

test("a guard that fails its canary refuses the start", async ({ project }) => {
  project.config({ agents: { default: { use: "claude", run: "/bin/true" } } });
  project.cards({ a: {} });
  project.write("../broken.cjs", 'if (process.argv[2] === "guard") process.exit(0);');
  const { status, stderr } = await project.start([process.execPath, FORGE, "run", "auto"], {
    env: { NODE_OPTIONS: `--require ${project.path("../broken.cjs")}` },
  });

  expect([status, stderr]).toEqual([2, expect.stringContaining("fails its canary")]);
});

test("a commit signer that waits for a passphrase refuses the start", async ({ project }) => {
  project.write("../signer", "#!/bin/sh\nread -r passphrase < /dev/tty", 0o755);
  project.git(`config commit.gpgSign true && git config gpg.program ${project.path("../signer")}`);
  project.cards({ a: {} });

  expect((await project.terminal(["run", "auto"])).text).toContain("Commits cannot be made");
  expect(project.calls()).toEqual([]);
});

test("an API key is named before the run, and never its value", async ({ project }) => {
  project.config({ agents: { default: { use: "claude", run: "/bin/true" } } });
  project.env.ANTHROPIC_API_KEY = "sk-made-up-value";
  const { text } = await project.ok("run", "auto");

  expect(text).toContain("ANTHROPIC_API_KEY is set");
  expect(text).not.toContain("sk-made-up-value");
});

test("a lock that names a live process with another start time is stale, and nothing is signalled", async ({
  project,
}) => {
  const bystander = project.sh("exec sleep 60");
  const host = (await project.sh("uname -n")).stdout.trim();
  const lock = (owner) =>
    project.write(
      ".git/forge/run.lock",
      JSON.stringify({ pid: bystander.child.pid, started: "1", heartbeat: "then", ...owner }),
    );
  lock({ host: "another-machine" });
  expect(await project.refused("unlock")).toContain("not provably dead");
  lock({ host });

  expect(await project.refused("run", "auto")).toContain("forge unlock");
  expect((await project.ok("stop")).stdout).toContain("No run");
  await project.ok("unlock");
  await project.ok("run", "auto");
  expect(isRunning(bystander.child.pid)).toBe(true);
  bystander.child.kill();
});

test("cards that pass and then fail alike in staging trip the breaker", SLOW, async ({ project }) => {
  project.config({ breaker: {}, parallel: 1, smoke: "echo too many files; test $(ls src | wc -l) = 1" });

  expect((await project.night({ a: {}, b: {}, c: { wave: 2 } }, 3)).stop.reason).toContain("integration");
  expect(project.calls("engineer", "c")).toEqual([]);
});
