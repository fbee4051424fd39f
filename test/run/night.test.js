import { expect } from "vitest";
import { parse } from "yaml";
import { AGENT, SLOW, test } from "../support/project.js";

test("a night takes cards to staging, and the morning lands and pushes them", async ({ project }) => {
  project.config({ test: "test -f src/base.txt" });
  const run = await project.night({ login: {}, search: {}, logout: { wave: 2, needs: ["login"] } });

  expect(run).toMatchObject({ mode: "autonomy", stop: null, prompts: 0, cost_usd: 0.9 });
  expect(await project.states()).toEqual({ login: "staged", search: "staged", logout: "staged" });
  expect(project.files("main")).toEqual(["src/base.txt"]);
  expect(project.git("log -1 --format=%B forge/card/login")).toBe("Do login\n\nForge-Card: login");
  expect(project.git("show --name-only --format= forge/card/login")).toBe(".forge/receipts/login.yaml\nsrc/login.txt");
  expect(await project.refused("land", "2")).toContain("stands on wave 1");

  for (const { route } of await project.waiting()) await project.paste(route);
  await project.paste("git push");

  expect(await project.clone("fresh").states()).toEqual({ login: "done", search: "done", logout: "done" });
  expect(project.git("status --porcelain")).toBe("");
  expect(project.busyWorktrees()).toEqual([]);
  expect(project.git("branch --list 'forge/*'")).toBe("");
});

test("auto gets through a whole plan with no merge made, and merge keeps the order", async ({ project }) => {
  await project.night({ lib: {}, app: { wave: 2, verify: ["test -f src/lib.txt"] } }, 0, "auto");

  expect(await project.states()).toEqual({ lib: "passed", app: "passed" });
  expect(await project.failing("1")).toEqual(["finished"]);
  expect(await project.refused("merge", "app")).toContain("forge merge lib app");
  await project.ok("merge", "app", "lib");
  expect(await project.states()).toEqual({ lib: "staged", app: "staged" });
});

test("cards run in parallel, unless they name the same file", async ({ project }) => {
  project.agent({
    left: {
      engineer: ({ work, flag, until }) =>
        Promise.resolve(flag("left"))
          .then(() => until("right"))
          .then(work),
    },
    right: {
      engineer: ({ work, flag, until }) =>
        Promise.resolve(flag("right"))
          .then(() => until("left"))
          .then(work),
    },
    wide: { engineer: ({ read, write }) => write("src/wide.txt", read("src/left.txt")) },
  });
  await project.night({
    left: { priority: 0 },
    right: { priority: 0 },
    wide: { allow: ["src/wide.txt", "src/left.txt", "src/right.txt"] },
  });

  const order = project.events().map(({ id, task, event }) => `${id} ${task} ${event}`);
  expect(order.indexOf("wide engineer start")).toBeGreaterThan(
    Math.max(order.indexOf("left manager end"), order.indexOf("right manager end")),
  );
  expect(
    project
      .calls("engineer")
      .slice(0, 2)
      .map(({ slot }) => slot)
      .sort(),
  ).toEqual(["0", "1"]);
});

test("a dry run prints the schedule and changes nothing", async ({ project }) => {
  project.cards({ a: {}, b: { needs: ["a"] }, c: {}, d: { wave: 2 } });
  project.wave(1, { checkpoint: { manual: "Look at it" } });

  expect((await project.ok("run", "autonomy", "--dry-run")).stdout).toMatchInlineSnapshot(`
    "If every card passes, they start in this order. Cards on one line run at the same time.
    1.  wave 1  a, c
    2.  wave 1  b
    Then it stops: Wave 1 waits for a person to check: Look at it
    What holds the night up
      2 cards need each other in a chain: a, b
    "
  `);
  expect(project.calls()).toEqual([]);
  expect(project.git("rev-list --count HEAD")).toBe("1");
});

test("a card without a wave gets the next one, in a one-line diff", async ({ project }) => {
  await project.landed({ first: {} });
  const typed =
    "# mine\r\ntitle:   Loose   # keep\r\nacceptance: It exists\r\nallow: [src/loose.txt]\r\nverify: 'true'";
  project.commit({ ".forge/cards/loose.yaml": typed });
  await project.night({});

  expect(project.read(".forge/cards/loose.yaml")).toBe(typed.replace("acceptance", "wave: 2\r\nacceptance"));
});

test("each role sees what it should, and the reviewer neither the engineer's words nor the scope verdict", async ({
  project,
}) => {
  project.commit({
    "CLAUDE.md": "Indent with tabs.",
    "AGENTS.md": "Never use eval.",
    ".forge/charters/reviewer.md": "Mind the docs.",
    ".forge/defaults.yaml": "dates: ISO",
  });
  project.agent({
    a: {
      engineer: ({ work, write, sh, round }) =>
        void [work(), round === 1 ? write("stray.txt", "x") : sh("rm stray.txt")],
    },
  });
  await project.night({ a: { verify: ["echo checked-$FORGE_CARD"], must_not_break: ["The old links"] } });

  const [first, second] = project.calls("engineer");
  const [{ prompt, ...reviewer }] = project.calls("reviewer");
  expect(first).toMatchObject({
    attempt: 1,
    round: 1,
    defaults: { dates: "ISO" },
    criteria: [{ id: "AC1", text: "It exists" }],
    card: { id: "a", goal: "Do a" },
  });
  expect(first.prompt).toMatch(/Indent with tabs[\s\S]*Never use eval[\s\S]*dates: ISO/);
  expect(second.prompt).toContain("stray.txt is not among the card's allowed paths");
  expect(prompt).toMatch(/Mind the docs[\s\S]*The old links[\s\S]*\+a, attempt 1[\s\S]*checked-a/);
  expect(JSON.stringify([prompt, reviewer])).not.toMatch(/own words|stray/);
  expect(project.calls("manager")).toMatchObject([{ verdict: "pass", round: 2 }]);
});

test("the project's pre-commit hook runs, and what it reformats is what is judged", async ({ project }) => {
  project.write(
    ".git/hooks/pre-commit",
    "#!/bin/sh\n[ -z \"$FORGE_CARD\" ] && exit 0\n[ $FORGE_CARD = bad ] && echo 'lint says no' && exit 1\necho formatted > src/$FORGE_CARD.txt; git add src",
    0o755,
  );
  await project.night({ good: { verify: ["grep formatted src/good.txt"] }, bad: {} }, 1);

  expect(project.git("show forge/wave-1:src/good.txt")).toBe("formatted");
  expect((await project.parked()).bad).toMatchObject({
    cause: "checks",
    reason: expect.stringContaining("lint says no"),
  });
});

test("a card that breaks staging fails as its own, and staging stays as it was", async ({ project }) => {
  project.config({ smoke: "test ! -f src/bad.txt", parallel: 1 });
  project.agent({ bad: { engineer: ({ write, sh }) => write("src/bad.txt", sh("ls src")) } });
  await project.night({ good: { priority: 0 }, bad: {}, later: { needs: ["bad"], wave: 2 } }, 1);
  expect(project.git("show forge/card/bad:src/bad.txt")).toContain("good.txt");

  expect(project.files("forge/wave-1")).toEqual(["src/base.txt", "src/good.txt"]);
  expect((await project.parked()).bad).toMatchObject({
    cause: "integration",
    station: "implementation",
    blocks: ["later"],
  });
  expect(project.calls("engineer", "bad").map(({ attempt }) => attempt)).toEqual([1, 2]);
});

test("a red card's tests must fail, and its green card may not touch them", SLOW, async ({ project }) => {
  project.agent({
    green: {
      engineer: ({ work, write, round }) =>
        void [work(), write("src/red.txt", round === 1 ? "gutted" : "red, attempt 1\n")],
    },
  });
  const verify = ["test -f src/green.txt"];
  await project.night({
    red: { kind: "red", verify },
    green: { kind: "green", needs: ["red"], allow: ["src"], verify },
  });

  expect(project.calls("engineer", "green")[1].prompt).toContain("src/red.txt is forbidden");
  expect(await project.states()).toEqual({ red: "staged", green: "staged" });
  await project.ok("answer", "green", "abandon");
  expect(await project.states()).toEqual({ red: "abandoned", green: "abandoned" });

  await project.night(
    {
      vacuous: { kind: "red", wave: 2 },
      typo: { kind: "red", wave: 2, verify: ["no-such-tool"] },
      fix: { kind: "green", wave: 2, needs: ["vacuous", "typo"] },
    },
    1,
  );
  expect(await project.states()).toMatchObject({ vacuous: "parked", typo: "parked", fix: "blocked" });
});

test("review goes past its rounds only while it converges", async ({ project }) => {
  project.config({ review: { rounds: 2 } });
  project.agent({
    falling: {
      reviewer: ({ reject, round }) =>
        round < 4 ? reject(...["a", "b", "c"].slice(round - 1).map((name) => name + round)) : undefined,
    },
    level: {
      reviewer: ({ reject, round, attempt }) => reject(`new-${attempt}-${round}`),
      manager: () => ({ lesson: "Read the spec first." }),
    },
  });
  await project.night({ falling: {}, level: {} }, 1);

  expect(parse(project.git("show forge/card/falling:.forge/receipts/falling.yaml")).tally.extra_rounds).toBe(2);
  expect(project.calls("reviewer", "falling")[1].prompt).toContain("a1: Trouble with a1.");
  const tries = project.calls("engineer", "level");
  expect(tries.map(({ attempt, round }) => `${attempt}.${round}`)).toEqual(["1.1", "1.2", "2.1", "2.2"]);
  expect(tries[2].lessons).toContain("Read the spec first.");
  expect(tries[2].prompt).not.toContain("changed so far");
});

test("flaky checks and trouble with the environment cost no round", async ({ project }) => {
  project.agent({
    a: { engineer: ({ work, flag, flagged, raw }) => (flagged("crashed") ? work() : [flag("crashed"), raw("", 1)]) },
  });
  const run = await project.night({ a: { verify: ['test -f "$HOME/once" || { touch "$HOME/once"; false; }'] } });

  const { receipt } = await project.json("show", "a");
  expect(receipt).toMatchObject({ rounds: [{ round: 1 }], tally: { flaky: 1, recoveries: 1 } });
  expect(run.warnings.join()).toContain("flaky");
});

test("an approval without proof gets one fresh reviewer, and a rejection is never asked again", async ({ project }) => {
  project.agent({
    proof: {
      reviewer: ({ flag, flagged }) =>
        flagged("tried") ? undefined : (flag("tried") ?? { criteria: [{ id: "AC1", met: true, evidence: [] }] }),
    },
    no: { reviewer: ({ round, reject }) => (round === 1 ? reject("logic") : undefined) },
  });
  await project.night({ proof: {}, no: {} });

  expect(project.calls("reviewer", "proof").map(({ round }) => round)).toEqual([1, 1]);
  expect(project.calls("engineer", "proof")).toHaveLength(1);
  expect(project.calls("reviewer", "no").map(({ round }) => round)).toEqual([1, 2]);
});

test("a manager can neither answer another decision nor pass what was refused", async ({ project }) => {
  project.config({ review: { rounds: 1 } });
  project.agent({
    echo: { manager: () => ({ decision_id: "mine" }) },
    soft: { manager: () => ({ decision: "pass" }) },
  });
  await project.night({ echo: {}, soft: { verify: ["false"] } }, 1);

  expect(await project.parked()).toMatchObject({ echo: { cause: "malformed" }, soft: { cause: "malformed" } });
  expect(project.calls("manager")).toHaveLength(2);
});

test("a missed goal is reported as untriaged, and holds auto_merge back", async ({ project }) => {
  project.config({ auto_merge: true });
  project.wave(2, { goals: ["It is fast"] });
  project.agent({ "*": { auditor: () => ({ goals: [{ id: "G1", met: false, reason: "It is slow." }] }) } });
  const run = await project.night({ a: {}, b: { wave: 2 } });

  expect(run.stop).toBeNull();
  expect(await project.states()).toEqual({ a: "done", b: "staged" });
  expect(project.git("grep -h signed_by main -- .forge/landings")).toBe("signed_by: auto_merge");
  const [goal] = (await project.json("queue")).missed_goals;
  expect(goal).toMatchObject({ triage: "untriaged", reason: "It is slow." });
  await project.paste(goal.routes[0]);
  expect((await project.json("queue")).missed_goals).toEqual([]);
});

test("hints stay in the report, and notify gets the facts on its stdin", async ({ project }) => {
  project.config({ notify: 'cat >> "$HOME/notified"' });
  project.agent({
    big: { manager: () => ({ rule_suggestion: "Use UTC." }) },
    stuck: { engineer: () => ({ status: "blocked", summary: "$(touch pwned)" }) },
  });
  const run = await project.night({ big: { acceptance: [..."abcdefgh"] }, stuck: {} }, 1);

  expect(run.suggestions).toEqual([expect.stringContaining("Use UTC."), expect.stringContaining("big looks too big")]);
  expect(JSON.stringify(await project.json("queue"))).not.toMatch(/too big|UTC/);
  expect(await project.json("report")).toEqual(run);
  const notes = project
    .read("../notified")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(notes).toMatchObject([
    { event: "parked", card: "stuck", reason: "$(touch pwned)" },
    { event: "run-ended", run: run.run },
  ]);
});

test("a plain tool can be the engineer, and only its diff counts", async ({ project }) => {
  const engineer = {
    use: "plain",
    run: 'grep -m1 "The card" "{prompt_file}" > src/$FORGE_CARD.txt; echo "Shall I go on?"',
    price: { call: 0.5 },
  };
  project.config({ agents: { default: AGENT, engineer } });

  expect((await project.night({ a: {} })).cost_usd).toBe(0.7);
  expect(project.git("show forge/wave-1:src/a.txt")).toBe("# The card: a");
});

test("--card and --wave narrow a run", async ({ project }) => {
  project.cards({ a: {}, b: {}, c: { wave: 2 } });
  await project.ok("run", "auto", "--card", "b");
  expect(await project.states()).toEqual({ a: "ready", b: "passed", c: "blocked" });
  await project.ok("run", "auto", "--wave", "1");
  expect(await project.states()).toEqual({ a: "passed", b: "passed", c: "ready" });
});

test("an interactive run asks at the branch points, with the recommended option first", async ({ project }) => {
  project.config({ parallel: 1 });
  project.agent({
    a: {
      engineer: ({ work, lessons }) =>
        lessons.join().includes("blue")
          ? work()
          : { status: "question", question: { topic: "colour", text: "Which colour?" } },
    },
  });
  project.cards({ a: {} });
  expect(await project.refused("run")).toContain("forge run auto");

  const { status, text } = await project.terminal(
    ["run"],
    ["Answer now", "\x1b[B\r"],
    ["Which colour?", "blue\r"],
    ["Leave it unmerged", "\r"],
    ["Leave it staged", "\r"],
  );

  expect(status, text).toBe(0);
  expect(text).toContain("Merge it into staging (recommended)");
  expect(text).toMatch(/… a: round 1: engineer \(\d+s\)/);
  expect(await project.states()).toEqual({ a: "done" });
  expect((await project.json("report")).prompts).toBe(4);
});

test("a red card with two green ones is staged only when all three have passed", async ({ project }) => {
  project.agent({ second: { engineer: () => ({ status: "blocked" }) } });
  const green = { kind: "green", needs: ["red"] };
  await project.night({ red: { kind: "red", verify: ["false"] }, first: green, second: green }, 1);

  expect(await project.states()).toEqual({ red: "passed", first: "passed", second: "parked" });
});
