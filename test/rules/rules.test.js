import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { schemas } from "../../lib/rules/generated/compiled.js";
import { fingerprint } from "../../lib/rules/plan/fingerprint.ts";
import { canOverlap, matchesAny } from "../../lib/rules/plan/scope.ts";
import { judgeReview } from "../../lib/rules/review/citations.ts";
import { filesExecutedBy } from "../../lib/rules/review/test-files.ts";
import { readinessOf } from "../../lib/rules/services/readiness.ts";
import { CARD_STATES, CAUSES, MODES, STATIONS, WAITS } from "../../lib/rules/sets.ts";
import { readyCards } from "../../lib/rules/state/startable.ts";
import { deriveState } from "../../lib/rules/state/state.ts";
import { cardOf, factsOf, read, TALLY } from "../support/facts.js";

test("the schemas' enums are the closed sets", () => {
  expect(schemas.parked.properties.station.enum).toEqual(STATIONS);
  expect(schemas.parked.properties.cause.enum).toEqual(Object.keys(CAUSES));
  expect(schemas.wait.properties.kind.enum).toEqual(WAITS);
  expect(schemas.run.properties.mode.enum).toEqual([...MODES, "plan"]);
  expect(schemas.run.properties.cards.items.properties.state.enum).toEqual(CARD_STATES);
});

test("every agent's schema meets strict mode: all keys required, and no others", () => {
  const objects = [];
  const tasks = ["engineer", "reviewer", "manager", "auditor", "brainstorm", "research", "design", "cards"];
  JSON.stringify(
    tasks.map((task) => schemas[task]),
    (_, node) => (node?.properties && objects.push(node) ? node : node),
  );

  expect(objects.length).toBeGreaterThan(tasks.length);
  for (const { properties, required, additionalProperties } of objects)
    expect([required, additionalProperties]).toEqual([Object.keys(properties), false]);
});

test("the fingerprint is part of the stored format", () => {
  const text = readFileSync(new URL("../../.forge-example/cards/slugify.yaml", import.meta.url), "utf8");

  expect(read("card", text).value.fingerprint).toMatchInlineSnapshot(`"8071c4b4bed391c7"`);
  expect(fingerprint(cardOf("a", { title: "Other", notes: "More", wave: 9 }))).toBe(fingerprint(cardOf("a")));
});

test("ready cards come by priority, and then by the longest chain", () => {
  const cards = [
    cardOf("alone"),
    cardOf("root"),
    cardOf("leaf", { needs: ["root"] }),
    cardOf("urgent", { priority: 0 }),
    cardOf("later", { wave: 2, priority: 0 }),
  ];

  expect(readyCards(deriveState(factsOf(cards))).map(({ id }) => id)).toEqual(["urgent", "root", "alone"]);
});

test("a chain of ten thousand needs is no trouble", () => {
  const cards = Array.from({ length: 10_000 }, (_, n) => cardOf(`c${n}`, { needs: n < 9999 ? [`c${n + 1}`] : [] }));

  expect(readyCards(deriveState(factsOf(cards))).map(({ id }) => id)).toEqual(["c9999"]);
});

test.for([
  ["src", "src/deep/a.ts", true],
  ["src", "src2/a.ts", false],
  ["src/*.ts", "src/deep/a.ts", false],
  ["src/**/*.ts", "src/.hidden.ts", true],
  ["app/(shop)/[id]/page.tsx", "app/(shop)/[id]/page.tsx", true],
  ["{src,test}/a.ts", "test/a.ts", true],
  ["café", "cafe\u0301/menu", true],
])("%s matches %s: %s", ([glob, path, matches]) => {
  expect(matchesAny(path, [glob])).toBe(matches);
});

test("globs that share a path overlap, and plainly separate ones do not", () => {
  const names = (...options) => fc.array(fc.constantFrom(...options), { maxLength: 2 });
  const glob = fc
    .tuple(names("a", "b", "*", "**", "{a,b}"), fc.constantFrom("a", "x.ts", "*.ts", "x.*", "*.md", "**", "[xy].ts"))
    .map((parts) => parts.flat().join("/"));
  const paths = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/"].flatMap((folder) =>
    ["x.ts", "y.ts", "x.md"].map((name) => folder + name),
  );
  const sound = fc.property(
    glob,
    glob,
    (a, b) => canOverlap([a], [b]) || !paths.some((path) => matchesAny(path, [a]) && matchesAny(path, [b])),
  );
  fc.assert(sound, { seed: 1, numRuns: 2000 });

  expect([
    canOverlap(["src/*.ts"], ["src/*.md"]),
    canOverlap(["a"], ["b/**"]),
    canOverlap(["src/a.ts"], ["src/b.ts"]),
  ]).toEqual([false, false, false]);
});

test.for([
  ["file", "src/a.ts:99", "return  a +\n b;", "approved"],
  ["file", "./src/a.ts:1-4", "+  return a + b;", "approved"],
  ["file", "src/a.ts", "const removed = 1;", "approved"],
  ["command", "npm test", "✓ adds", "approved"],
  ["file", "src/a.ts:1", "return a - b;", "unproven"],
  ["file", "src/b.ts:1", "return a + b;", "unproven"],
  ["file", "src/a.ts:1", " ", "unproven"],
  ["file", "src/a.ts:1", "+", "unproven"],
  ["command", "npm run other", "✓ adds", "unproven"],
])("a %s citation of %s, %j, is %s", ([kind, ref, quote, is]) => {
  const sources = {
    files: new Map([["src/a.ts", ["  return a + b;", "-const removed = 1;"]]]),
    commands: new Map([["npm test", "\x1b[32m✓\x1b[0m adds"]]),
  };
  const evidence = [
    { kind: "file", ref: "nowhere", quote: "wrong" },
    { kind, ref, quote },
  ];

  expect(
    judgeReview(
      { verdict: "approve", findings: [], criteria: [{ id: "AC1", met: true, evidence }] },
      [{ id: "AC1", text: "" }],
      sources,
    ).is,
  ).toBe(is);
});

test("one serious finding blocks, whatever the verdict says", () => {
  const review = (severity) => ({ verdict: "approve", criteria: [], findings: [{ severity, family: "f", text: "t" }] });

  expect(["serious", "minor"].map((severity) => judgeReview(review(severity), [], {}).is)).toEqual([
    "rejected",
    "approved",
  ]);
});

function history(cards, change = () => {}) {
  const { records } = factsOf([]);
  const rounds = ["scope", "checks", "review", "passed"].map((outcome) => ({ outcome, detail: "The manager: no" }));
  const receipts = Array.from({ length: cards }, (_, n) => ({
    id: `r${n}`,
    card: `c${n}`,
    follows: [],
    rounds,
    tally: TALLY,
    by: { engineer: "claude", reviewer: "codex", manager: "claude" },
  }));
  records.landings = receipts.map(({ id, card }, n) => ({ at: String(1000 + n), receipts: [{ card, receipt: id }] }));
  change({
    records,
    receipts,
    touch: (...numbers) => records.answers.push(...numbers.map((n) => ({ to: `c${n}`, answer: "redo" }))),
  });
  return readinessOf(records, receipts);
}

test.for([
  ["nothing landed", 0, undefined, 0, "a wave has landed"],
  ["19 cards", 19, undefined, 1, "19 of 20"],
  [
    "the demo's cards",
    90,
    ({ receipts }) => receipts.map(({ by }) => Object.assign(by, { engineer: "command scripted-demo" })),
    1,
    "0 of 20",
  ],
  ["checks that never refused", 90, ({ receipts }) => receipts[0].rounds.splice(2), 2, "reviewer, manager"],
  ["89 cards", 89, undefined, 3, "89 of 90"],
  ["four touches in one window", 90, ({ touch }) => touch(31, 32, 33, 34), 3, "100%, 86%, 100%"],
  ["a revert", 90, ({ receipts }) => receipts.pop(), 3, "no revert"],
  [
    "an unknown cost",
    90,
    ({ receipts }) => Object.assign(receipts[5], { tally: { ...TALLY, unpriced_calls: 1 } }),
    3,
    "known cost",
  ],
  ["an override", 90, ({ receipts }) => Object.assign(receipts[5], { override: {} }), 3, "no skipped step"],
  ["three touches in each window", 90, ({ touch }) => touch(0, 1, 2, 30, 31, 32, 60, 61, 62), 4, ""],
])("readiness with %s", ([, cards, change, level, lack]) => {
  const readiness = history(cards, change);

  expect([readiness.level, readiness.lacks.join()]).toEqual([level, expect.stringContaining(lack)]);
});

test.for([
  ["grep '2;' thing/lib.rs && grep -E \"a|f(\" other/a.js", []],
  ["sh -c 'cd . && ./check.sh' && grep 'a|b' notes/a.md", ["check.sh"]],
  ['test "$(./count.sh)" = 2', ["count.sh"]],
])("a file that a check only reads is not taken for its script: %s", ([command, files]) => {
  expect(filesExecutedBy(command).filter((file) => /\.\w+$/.test(file))).toEqual(files);
});
