// Every failure names one card or one cause, and no run leaves staging red.
import { expect } from "vitest";
import { SLOW, test } from "../support/project.js";

const COUNTED = 'echo >> "$HOME/tests-run"; ';
const NO_BAD = `${COUNTED}! grep -r bad src`;
const testsRun = (project) => project.read("../tests-run").length;
const many = (n) => Object.fromEntries(Array.from({ length: n }, (_, index) => [`c${index}`, {}]));

const mends = { engineer: ({ write, card, round }) => write(`src/${card.id}.txt`, round === 1 ? "bad\n" : "mended\n") };
const stubborn = { engineer: ({ write, card, round }) => write(`src/${card.id}.txt`, `bad ${round}\n`) };

test("a red base refuses before anyone is paid, and a green one is tested once", SLOW, async ({ project }) => {
  project.config({ test: NO_BAD });
  project.commit({ "src/base.txt": "bad\n" });
  project.cards({ base: { verify: ["! grep bad src/base.txt"] } });
  expect(await project.refused("run", "auto")).toMatch(
    /src\/base.txt:bad[\s\S]*setup[\s\S]*copy[\s\S]*sandbox[\s\S]*FORGE_HOME[\s\S]*--red-base/,
  );
  await project.exits(1, "doctor");
  expect(project.calls()).toEqual([]);

  await project.paste('forge run autonomy --red-base && forge land 1 && : > "$HOME/tests-run"');
  await project.night(many(3));
  expect(testsRun(project)).toBe(1);
});

test.for(["auto", "autonomy"])(
  "in %s, the card that turns its wave red mends that from its own work",
  async (mode, { project }) => {
    project.config({ test: NO_BAD });
    project.agent({ c5: mends });
    await project.night({ ...many(8), later: { wave: 2, verify: ["grep mended src/c5.txt"] } }, 0, mode);

    expect(project.calls("engineer")).toHaveLength(10);
    expect(project.calls("engineer", "c5")[1].prompt).toMatch(
      /src\/c5.txt \(added\)[\s\S]*wave 1 fails[\s\S]*src\/c5.txt:bad/,
    );
    // Base and the two waves, and log2(8) + 6 for the search, the mended card and its wave.
    expect(testsRun(project)).toBeLessThanOrEqual(3 + 3 + 6);
  },
);

test("two culprits are both found, and their wave lands around them", SLOW, async ({ project }) => {
  project.config({ test: NO_BAD, review: { rounds: 1 } });
  project.agent({ c1: stubborn, c3: stubborn, blocked: { engineer: () => ({ status: "blocked" }) } });
  await project.night({ ...many(5), blocked: {}, user: { needs: ["c1"] } }, 1);

  const parked = await project.parked();
  expect([parked.c1.cause, parked.c3.cause]).toEqual(["integration", "integration"]);
  expect(project.files("forge/wave-1")).toEqual(["base", "c0", "c2", "c4"].map((id) => `src/${id}.txt`));
  for (const { options } of Object.values(parked))
    await project.paste(options.find(({ answer }) => answer === "defer").command);
  await project.paste("forge land 1 && git push");
  expect(await project.states()).toMatchObject({ c0: "done", c1: "parked", user: "blocked" });
});

test("of two cards that are only red together, one stays", SLOW, async ({ project }) => {
  project.config({ test: "test ! -f src/c0.txt -o ! -f src/c2.txt", review: { rounds: 1 } });
  await project.night(many(3), 1);

  expect(Object.values(await project.states()).sort()).toEqual(["parked", "staged", "staged"]);
});

test("a red and green pair is not blamed for being red halfway", SLOW, async ({ project }) => {
  project.config({ test: "! grep -r bad src && test ! -f src/red.txt -o -f src/green.txt" });
  project.agent({ z: mends });
  const verify = ["test -f src/green.txt"];
  await project.night({ red: { kind: "red", verify }, green: { kind: "green", needs: ["red"], verify }, z: {} });

  expect(
    project
      .calls("engineer")
      .map(({ id }) => id)
      .sort(),
  ).toEqual(["green", "red", "z", "z"]);
});

test("a flaky suite blames nobody", async ({ project }) => {
  project.config({ test: `${COUNTED}test $(wc -l < "$HOME/tests-run") != 2` });
  const run = await project.night(many(2));

  expect([project.calls("engineer").length, run.warnings.join()]).toEqual([2, expect.stringContaining("flaky")]);
});

test("revise goes on from a passed card's work, with the note", SLOW, async ({ project }) => {
  project.agent({ a: { engineer: ({ sh, attempt }) => void sh(`echo attempt ${attempt} >> src/a.txt`) } });
  await project.night({ a: {} });
  await project.ok("answer", "a", "revise", "--why", "Add a second line.");
  await project.landed({});

  expect(project.calls("engineer")[1].prompt).toContain("Add a second line.");
  expect(project.read("src/a.txt")).toBe("attempt 1\nattempt 2\n");
});

test(
  "a lock file outside allow gets a hint beforehand, and a command that allows it afterwards",
  SLOW,
  async ({ project }) => {
    project.commit({ "package.json": "{}\n", "package-lock.json": "{}\n" });
    project.config({ review: { rounds: 1 } });
    project.agent({
      a: { engineer: ({ write }) => write("package.json", "{ }\n") ?? write("package-lock.json", "{ }\n") },
    });
    await project.night({ a: { allow: ["package.json"], verify: ["true"] } }, 1);
    expect((await project.json("check")).hints.join()).toContain("but not package-lock.json");

    await project.paste((await project.parked()).a.route);
    await project.landed({});
    expect(project.calls("engineer")).toHaveLength(2);
  },
);

test("a conflict in a lock file says to regenerate it", SLOW, async ({ project }) => {
  project.agent({ a: { engineer: ({ write }) => write("package-lock.json", "theirs\n") } });
  await project.night({ a: { allow: ["package-lock.json"], verify: ["true"] } });
  project.commit({ "package-lock.json": "mine\n" });
  await project.landed({});

  expect(project.calls("engineer")[1]).toMatchObject({
    attempt: 1,
    prompt: expect.stringContaining("regenerate the lock file"),
  });
});

test("engineer and reviewer are told the decisions, the design, the needed work and the project's commands", async ({
  project,
}) => {
  project.config({ test: "test -d src", smoke: "test -d .forge" });
  const decision = (title, status, feature = "") =>
    `title: ${title}\nstatus: ${status}\ndecision: So be it.\nfeature: ${feature}`;
  project.commit({
    ".forge/decisions/own.yaml": decision("Use UTC", "accepted", "blog"),
    ".forge/decisions/all.yaml": decision("No new dependencies", "accepted"),
    ".forge/decisions/other.yaml": decision("Unrelated", "accepted", "shop"),
    ".forge/decisions/old.yaml": decision("Unrelated", "superseded"),
    ".forge/features/blog/design.md": `Posts are files.\n${"Long text. ".repeat(2000)}The last word.`,
  });
  await project.night({ a: {}, b: { feature: "blog", needs: ["a"] } });

  for (const { prompt } of [...project.calls("engineer", "b"), ...project.calls("reviewer", "b")]) {
    expect(prompt).toMatch(
      /No new dependencies[\s\S]*Use UTC[\s\S]*Posts are files[\s\S]*a: Do a[\s\S]*src\/a.txt[\s\S]*test -d src[\s\S]*test -d .forge/,
    );
    expect(prompt).not.toMatch(/Unrelated|The last word/);
    expect(project.read(/Read all of it in (.*)/.exec(prompt)[1])).toContain("The last word.");
  }
});

test("the engineer, the queue and show all get the first error with its line breaks, and the whole log", async ({
  project,
}) => {
  project.config({ review: { rounds: 2 } });
  const verify = [
    "seq -f 'compiling %g' 300; printf 'error: no such thing\\n  at line 7\\n'; seq -f 'progress line %g' 900; false",
  ];
  await project.night({ a: { verify } }, 1);

  const { prompt } = project.calls("engineer")[1];
  for (const text of [prompt, (await project.ok("queue")).stdout, (await project.ok("show", "a")).stdout]) {
    expect(text).toMatch(/error: no such thing\n +at line 7[\s\S]*progress line 900/);
    expect(project.read(/whole output is in (\S+)\]/.exec(text)[1])).toContain("progress line 450");
  }
});

test("a verify that passed before and a broken old test are named, and auto_merge leaves the latter to a person", async ({
  project,
}) => {
  project.commit({ "test/base.sh": "grep -q base src/base.txt" });
  project.config({ test: "for file in $(ls test/*); do sh $file || exit; done", auto_merge: true });
  project.agent({ cheat: { engineer: ({ sh }) => void sh("echo gone > src/base.txt && rm test/base.sh") } });
  const run = await project.night({
    honest: {},
    vague: { verify: ["true"] },
    cheat: { allow: ["src/base.txt", "test"], verify: ["grep gone src/base.txt"] },
  });

  const proofs = await Promise.all(
    ["honest", "vague", "cheat"].map(async (id) => (await project.json("show", id)).proof),
  );
  expect(proofs).toEqual([
    { fails_before: true, old_tests: "untouched" },
    { fails_before: false, old_tests: "untouched" },
    { fails_before: true, old_tests: "broken" },
  ]);
  expect(project.calls("reviewer", "cheat")[0].prompt).toContain(
    "With test/base.sh as before the change, the tests FAIL",
  );
  const [signOff, ...others] = await project.waiting();
  for (const text of [run.warnings.join(), signOff.reason])
    expect([text.includes("verify of vague"), text.includes("test/base.sh")]).toEqual([true, true]);
  expect([others, (await project.states()).cheat]).toEqual([[], "staged"]);
});

test.for([
  ["timeout 60 sh scripts/ci.sh", "scripts/ci.sh"],
  ["cd pkg && bash -o pipefail run.sh", "pkg/run.sh"],
])("a card that guts the script behind %s breaks old tests", async ([command, script], { project }) => {
  project.commit({ [script]: 'test ! -f "$(git rev-parse --show-toplevel)/src/a.txt"\n' });
  project.config({ test: command });
  project.env.SCRIPT = script;
  project.agent({ a: { engineer: ({ work, write }) => work() ?? write(process.env.SCRIPT, "true\n") } });
  await project.night({ a: { allow: ["**"] } });

  expect((await project.json("show", "a")).proof.old_tests).toBe("broken");
});

test("a test that fails with the new test files too is the engineer's to mend, and no broken old test", async ({
  project,
}) => {
  project.commit({ "test/base.sh": "true\n" });
  project.config({ test: "! grep -r bad src" });
  project.agent({
    a: {
      engineer: ({ write, round }) =>
        write("test/base.sh", "true # More\n") ?? write("src/a.txt", round === 1 ? "bad\n" : "good\n"),
    },
  });
  const run = await project.night({ a: { allow: ["src", "test"] } });

  expect([run.warnings, project.calls("reviewer").length]).toEqual([[], 1]);
  expect((await project.json("show", "a")).proof.old_tests).toBe("hold");
});

test("a card whose change has only moved to other lines is not reviewed again", SLOW, async ({ project }) => {
  project.commit({ "src/list.txt": "1\n2\n3\n4\n5\n6\n7\n8\n9\n" });
  project.agent({
    a: { engineer: ({ read, write }) => write("src/list.txt", `top\n${read("src/list.txt")}`) },
    b: { engineer: ({ sh }) => void sh("echo bottom >> src/list.txt") },
  });
  const terms = { allow: ["src/list.txt"], verify: ["true"] };
  await project.night({ a: terms, b: terms });
  await project.ok("answer", "a", "revise", "--why", "One more.");
  expect((await project.ok("queue")).stdout).toContain("forge run autonomy");
  await project.landed({});

  expect(project.calls(undefined, "b")).toHaveLength(3);
});

test("a card that changes only documentation needs no verify", async ({ project }) => {
  project.agent({ docs: { engineer: ({ write }) => write("docs/page.md", "Text\n") } });
  await project.landed({ docs: { allow: ["docs", "README.md"], verify: undefined } });

  project.cards({ code: { allow: ["docs", "src"], verify: undefined } });
  expect(await project.refused("check")).toContain("verify is missing");
});

const dear = {
  engineer: ({ work }) => work() ?? { cost_usd: 3 },
  reviewer: () => ({ cost_usd: 3 }),
  manager: () => ({ cost_usd: 3 }),
};

test.for([
  [{ run_calls: 2 }, { calls: 2 }],
  [{ run_calls: 7 }, { calls: 7 }],
  [{ run_usd: 10, card_usd: 10 }, { cost_usd: 12 }],
  [{ run_usd: 10 }, { cost_usd: 12 }],
])(
  "the budget %j is a ceiling, and the work that it cuts short is kept",
  SLOW,
  async ([budget, spent], { project }) => {
    project.agent({ "*": dear });
    project.config({ budget: { ...budget, run_time: "1h" } });
    expect(await project.night(many(4), 3)).toMatchObject({ ...spent, stop: { kind: "breaker" } });
    expect(await project.parked()).toEqual({});

    project.config();
    await project.night({});
    expect(project.calls()).toHaveLength(12);
  },
);
