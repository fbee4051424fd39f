import { expect } from "vitest";
import { schemas } from "../../lib/rules/generated/compiled.js";
import { SENTENCES, schemaProblems } from "../../lib/store/schema-problems.ts";
import { read } from "../support/facts.js";
import { test } from "../support/project.js";

/** These describe a value, or lead to other keywords. No error of theirs is shown. */
const WITHOUT_ERRORS = ["$schema", "title", "description", "default", "properties", "items", "if", "then"];

/** What stands under `if` only chooses a branch. */
function keywordsOf(schema) {
  if (typeof schema !== "object") return [];
  const { properties = {}, items, additionalProperties, then, anyOf = [] } = schema;
  const parts = [...Object.values(properties), items, additionalProperties, then, ...anyOf];
  return [...Object.keys(schema), ...parts.flatMap(keywordsOf)];
}

test("each keyword of the schemas has a sentence", () => {
  const used = new Set(Object.values(schemas).flatMap(keywordsOf));

  expect([...used].filter((keyword) => !WITHOUT_ERRORS.includes(keyword)).sort()).toEqual(
    Object.keys(SENTENCES).sort(),
  );
});

const many = (count) => Array.from({ length: count }, (_, index) => `src/f${index}`);
const FIRST_LINES = { card: "title: A\ndraft: true", config: "version: 1\n", wave: "title: A\n" };

test.for(
  [
    ["card", `allow: [${many(1001)}]`, "allow has 1,001 entries, and the limit is 1,000.", "Name folders or globs"],
    ["card", `verify: [${many(1200)}]`, "verify has 1,200 entries, and the limit is 1,000.", "in a script"],
    ["card", `feature: ${"a".repeat(81)}`, "feature has 81 characters, and the limit is 80.", "Use a shorter name."],
    ["card", "priority: -1", "priority is -1, and the least is 0.", "Write a whole number of 0 or more."],
    ["config", "parallel: 65", "parallel is 65, and the limit is 64.", "Write a whole number from 1 to 64."],
    [
      "config",
      "sandbox: { ports: [5432, 80] }",
      "sandbox.ports[2] is 80, and the least is 1024.",
      "from 1024 to 65535",
    ],
    ["config", "budget: { run_usd: 0 }", "budget.run_usd is 0, and has to be more than 0.", "Write a number above 0."],
    ["wave", "checkpoint: {}", "checkpoint has 0 keys, and needs 1.", "Add one of: run, manual."],
    [
      "wave",
      "checkpoint: { run: a, manual: b }",
      "checkpoint has 2 keys, and the limit is 1.",
      "only 1 of: run, manual",
    ],
  ].map(([kind, line, problem, cure]) => ({ kind, line, problem, cure })),
)("$problem", ({ kind, line, problem, cure }) => {
  expect(read(kind, `${FIRST_LINES[kind]}\n${line}\n`, "1").problems).toEqual([
    { file: `.forge/${kind}s/1.yaml`, line: 3, problem, cure: expect.stringContaining(cure) },
  ]);
});

test("an unknown key, and a value of none of its forms, are one sentence each", () => {
  const problems = schemaProblems("run", { stop: 3, calles: 1 }).filter(({ problem }) => !problem.endsWith("missing."));

  expect(problems).toMatchObject([
    { problem: 'The file has the unknown key "calles".', cure: "Did you mean calls?" },
    { problem: "stop is 3, which is none of the forms that it can have.", cure: "Write keys with values, or null." },
  ]);
});

test("a flag that goes past a limit gets the same sentence, and changes nothing", async ({ project }) => {
  const tooMany = /allow has 1,001 entries, and the limit is 1,000\.\s+→ Name folders or globs/;
  project.agent({ bad: { engineer: () => ({ status: "blocked" }) } });
  await project.night({ bad: {} }, 1);
  const unblock = (...flags) => project.refused("answer", "bad", "unblock", ...flags);
  const allowing = (count) => many(count).map((path) => `--allow=${path}`);

  expect(await project.refused("add", "Wide", "--allow", many(1001).join())).toMatch(tooMany);
  expect(await unblock("--rounds", "101")).toContain("rounds is 101, and the limit is 100.");
  expect(await unblock(...allowing(1001))).toMatch(tooMany);
  // The card has a path of its own already.
  expect(await unblock(...allowing(1000))).toMatch(tooMany);
  expect([project.git("status --porcelain"), await project.states()]).toEqual(["", { bad: "parked" }]);
});
