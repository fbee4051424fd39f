import { expect } from "vitest";
import { CAUSES } from "../../lib/rules/sets.ts";
import { isRunning, SLOW, test } from "../support/project.js";

const question = {
  a: {
    engineer: ({ work, defaults, lessons }) =>
      defaults.colour || lessons.length > 0
        ? work()
        : { status: "question", question: { topic: "colour", text: "Which colour?" } },
  },
};

test("one run reaches every cause with no prompt, and each route works when pasted", SLOW, async ({ project }) => {
  await project.landed({ reverted: {} });
  project.git("revert --no-edit HEAD~");
  for (const [name, answer] of [
    ["one", "redo"],
    ["two", "abandon"],
  ])
    project.write(`.forge/answers/${name}.yaml`, `version: 1\nto: forked\nanswer: ${answer}\n`);
  project.config({
    review: { rounds: 2, family_limit: 2 },
    smoke: "test ! -f src/integration.txt",
    timeouts: { hung: "6s" },
    budget: { card_usd: 5, run_calls: 500, run_time: "10m" },
  });
  project.agent({
    scope: { engineer: ({ write }) => write("elsewhere.txt", "x") },
    "no-change": { engineer: () => {} },
    secret: { engineer: ({ write }) => write("src/secret.txt", `ghp_${"a1B2c3".repeat(6)}`) },
    review: { reviewer: ({ reject, attempt, round }) => reject(`fault-${attempt}-${round}`) },
    question: { engineer: ({ raw }) => raw("Should it be red or blue?") },
    neighbour: { engineer: ({ write }) => write("src/checks.txt", "x") },
    "recurring-finding": { reviewer: ({ reject }) => reject("off-by-one") },
    "card-budget": { engineer: ({ work }) => work() ?? { cost_usd: 6 } },
    silent: { engineer: ({ until }) => until("never") },
    environment: { engineer: ({ raw }) => raw("", 1) },
    malformed: { reviewer: () => ({ verdict: "fine" }) },
    "bad-evidence": {
      reviewer: () => ({
        criteria: [{ id: "AC1", met: true, evidence: [{ kind: "file", ref: "src/base.txt:1", quote: "made up" }] }],
      }),
    },
    escalated: { manager: () => ({ decision: "escalate", station: "architect" }) },
    blocked: { engineer: () => ({ status: "blocked", station: "architect" }) },
  });
  const causes = Object.keys(CAUSES);
  const cards = Object.fromEntries(
    causes.filter((id) => id !== "reverted").map((id) => [id, { wave: 2, priority: id === "silent" ? 0 : 2 }]),
  );
  const run = await project.night({ ...cards, checks: { wave: 2, verify: ["false"] }, fine: { wave: 3 } }, 1);

  expect(run).toMatchObject({ prompts: 0, stop: null });
  const parked = await project.parked();
  expect(Object.fromEntries(Object.values(parked).map(({ card, cause }) => [card, cause]))).toEqual(
    Object.fromEntries(causes.map((cause) => [cause, cause])),
  );
  for (const { cause, station, options, recommended } of Object.values(parked)) {
    expect(station).toBe(cause === "blocked" ? "architect" : CAUSES[cause]);
    expect(options.map(({ id }) => id).join("")).toMatch(/^ABC?D?$/);
    expect(recommended).toBe("A");
    const attempts = new Set(project.calls("engineer", cause).map(({ attempt }) => attempt));
    const usual = station === "implementation" && cause !== "secret" ? 2 : 1;
    expect(attempts.size, cause).toBe(cause === "forked" ? 0 : usual);
  }
  expect(parked.neighbour.reason).toMatch(/neighbour.*belongs to checks/);

  for (const { route } of Object.values(parked)) await project.paste(route);
  expect(await project.states()).toEqual({
    ...Object.fromEntries(causes.map((id) => [id, "ready"])),
    reverted: "abandoned",
    fine: "staged",
  });
});

test("a standing default makes a parked question ready again, unless the agent had seen it", async ({ project }) => {
  project.agent({
    a: { engineer: () => ({ status: "question", question: { topic: "Date format", text: "Which?" } }) },
  });
  await project.night({ a: {} }, 1);
  project.write(".forge/defaults.yaml", "date-format: ISO\n");
  expect(await project.states()).toEqual({ a: "ready" });

  await project.night({}, 1);
  expect(await project.states()).toEqual({ a: "parked" });
});

test("unblock hands on a reply, and can save it as the default", async ({ project }) => {
  project.agent(question);
  await project.night({ a: {} }, 1);
  await project.ok("answer", "a", "unblock", "--why", "Blue: always #1", "--save-default");
  await project.night({});

  expect(project.calls("engineer")[1]).toMatchObject({
    defaults: { colour: "Blue: always #1" },
    lessons: [expect.stringContaining("Blue: always #1")],
  });
  expect(project.git("status --porcelain")).toBe("");
});

test("unblock goes on from the work, and redo from a clean slate", SLOW, async ({ project }) => {
  project.agent({
    "*": {
      engineer: ({ sh, card, attempt }) =>
        sh(`echo ${attempt} >> src/${card.id}.txt`) || (attempt === 1 ? { status: "blocked" } : {}),
    },
  });
  await project.night({ kept: {}, fresh: {} }, 1);
  expect((await project.ok("diff", "kept")).stdout).toContain("+1");
  await project.ok("answer", "kept", "unblock", "--rounds", "5");
  await project.ok("answer", "fresh", "redo");
  await project.landed({});

  expect([project.read("src/kept.txt"), project.read("src/fresh.txt")]).toEqual(["1\n2\n", "2\n"]);
  expect(project.has(".forge/unfinished")).toBe(false);
});

test("editing a parked card makes it ready again, and editing its notes does not", async ({ project }) => {
  project.agent(question);
  await project.night({ a: {} }, 1);
  project.cards({ a: { notes: "Thinking.", title: "Renamed", priority: 0 } });
  expect(await project.states()).toEqual({ a: "parked" });
  project.cards({ a: { acceptance: ["It is blue"] } });
  expect(await project.json("show", "a")).toMatchObject({ state: "ready", why: "It was edited after it parked." });
});

test("any other word is refused with the list", async ({ project }) => {
  project.agent(question);
  await project.night({ a: {}, b: {} }, 1);

  expect(await project.refused("answer", "a", "make", "it", "blue")).toContain("redo, unblock, abandon, override");
  expect(await project.refused("answer", "b", "unblock")).toContain("redo, abandon.");
  expect(await project.refused("answer", "a", "redo", "--option", "A")).toContain("Option A is a unblock");
  expect(await project.refused("answer", "nope", "redo")).toContain("no card");
});

test(
  "a hung agent is parked and left alive, and nothing restarts its card until it is dead",
  SLOW,
  async ({ project }) => {
    project.config({ timeouts: { hung: "2s" }, parallel: 1 });
    project.agent({
      hung: { engineer: ({ work, until, attempt }) => work() ?? (attempt === 1 ? until("never") : undefined) },
    });
    await project.night({ hung: { priority: 0 }, next: {} }, 1);
    const [{ pid, cwd }] = project.calls("engineer", "hung");

    expect(await project.states()).toEqual({ hung: "parked", next: "staged" });
    expect(project.git("show forge/card/hung:src/hung.txt")).toBe("hung, attempt 1");
    for (const word of ["redo", "abandon"])
      expect(await project.refused("answer", "hung", word)).toContain("still alive");
    await project.night({ hung: { acceptance: ["Edited"] } });
    expect([project.calls("engineer", "hung").length, isRunning(pid), project.has(cwd)]).toEqual([1, true, true]);

    await project.paste((await project.waiting())[0].route);
    expect([isRunning(pid), project.has(cwd)]).toEqual([false, false]);
  },
);

test("output and file changes are signs of life, and a slow agent only earns a warning", SLOW, async ({ project }) => {
  project.config({ timeouts: { hung: "2s", slow: "1s" } });
  project.agent({
    talks: {
      engineer: ({ work, until, flag }) =>
        setTimeout(flag, 5000, "go") && until("go", () => console.error("thinking")).then(work),
    },
    types: { engineer: ({ work, until }) => until("go", work) },
  });
  const run = await project.night({ talks: {}, types: {} });

  expect(run.warnings.join()).toContain("It is alive, so it goes on");
});

test("an override needs a reason and a terminal, and its wave needs --accept", async ({ project }) => {
  project.config({ review: { rounds: 1 }, auto_merge: true });
  await project.night({ a: { verify: ["false"] } }, 1);
  expect(await project.refused("answer", "a", "override")).toContain("written reason");
  expect(await project.refused("answer", "a", "override", "--why", "The check is wrong")).toContain("terminal");

  expect((await project.terminal(["answer", "a", "override", "--why", "The check is wrong"])).status).toBe(0);
  await project.night({}, 1);
  expect(await project.states()).toEqual({ a: "staged" });
  expect((await project.exits(1, "land", "1")).stdout).toContain("unforced");
  await project.ok("land", "1", "--accept", "a");
  await project.paste("git push");
});

test("what speaks for a person is refused inside a run, even with a cleared environment", async ({ project }) => {
  project.agent({
    a: {
      engineer: ({ sh, write }) =>
        write(
          "src/a.txt",
          sh(
            'for words in "answer a abandon" "merge --all" "land 1" unlock; do env -i PATH=$PATH HOME=$HOME forge -C $HOME/project $words 2>&1; done; true',
          ),
        ),
    },
  });
  await project.night({ a: {} });

  expect(project.git("show forge/wave-1:src/a.txt").match(/speaks for a person/g)).toHaveLength(4);
});

test("a reviewer can answer with a file written by hand", async ({ project }) => {
  project.agent(question);
  await project.night({ a: {} }, 1);
  const page = (await project.ok("queue", "--markdown")).stdout;
  const [, file, content] = /Add `(.*?)`[\s\S]*?```yaml\n([\s\S]*?)```/.exec(page);

  project.write(file, "version: 1\nto: a\nanswer: redo\n");
  expect(await project.refused("check")).toContain("needs the line: follows:");
  project.write(file, content);
  expect(await project.states()).toEqual({ a: "ready" });
});
