// Values that could be one item or several.
import fc from "fast-check";
import { expect } from "vitest";
import { cardFiles } from "../../lib/store/new-cards.ts";
import { assemblePlan } from "../../lib/store/plan.ts";
import { withField } from "../../lib/store/yaml-edit.ts";
import { read } from "../support/facts.js";
import { test } from "../support/project.js";

const LONG = "packages/payments/src/providers/stripe/webhooks/signature-verification.ts";
const config = (text) => read("config", `version: 1\n${text}\n`);
const card = (text) => read("card", `title: A\nacceptance: x\nallow: src\n${text}\n`);

test.for([
  [`protect:\n  ${LONG}\n  ${LONG}x`, [LONG, `${LONG}x`]],
  [`protect: ${LONG}\n  docs`, [LONG, "docs"]],
  ["protect: >\n  docs\n  src", ["docs", "src"]],
  ["protect: |\n  docs\n\n  src", ["docs", "src"]],
  ['protect: "docs\n  src"', ["docs", "src"]],
  ["protect: 'docs\n  src'", ["docs", "src"]],
  ["protect:\n  docs,\n  src", ["docs", "src"]],
  ['protect: "do\\\n  cs"', ["docs"]],
  ['protect: ["my notes", "src/{a,b}"]', ["my notes", "src/{a,b}"]],
  ["protect: src/{a,b}", ["src/{a,b}"]],
  ["protect:\n  - docs src", ["docs src", "docs", "src"]],
  ["protect:\n  - docs,src", ["docs,src", "docs", "src"]],
  ["copy: &both\n  docs\n  src\nprotect: *both", ["docs", "src"]],
  ["copy:\n  - my notes", ["my notes"]],
  ["publish: [main\n  release]", ["main", "release"]],
  ["deny: npm publish, make deploy\n  cargo publish", ["npm publish", "make deploy", "cargo publish"]],
  ["test: >-\n  a &&\n  b |\n  c", "a && b | c"],
  ["test: a\n  && b\n  --all", "a && b --all"],
  ["test: >\n  a\n\n  b", "a\nb"],
  ["test: |\n  a\n  b", "a\nb"],
  ['test: "a \\\n  b"', "a b"],
])("%j is read as %j", ([text, expected]) => {
  const { value, problems, ambiguities } = config(text);

  expect(problems ?? ambiguities).toBeUndefined();
  expect(value[text.match(/^\w+/gm).at(-1)]).toEqual(expected);
});

test.for([
  ["protect: docs src", 2, "one path or several"],
  ["protect: docs,src", 2, "one path or several"],
  ["protect: [docs src]", 2, "one path or several"],
  ["protect: [docs\n  src]", 2, "one path or several"],
  [`protect:\n  - a\n  - ${LONG}\n    src`, 4, "one path or several"],
  ['protect:\n  - "docs\n    src"', 3, "one path or several"],
  ["protect:\n  - docs\n    - src", 3, "dash"],
  ["protect:\n  -docs\n  -src", 3, "dash"],
  ["publish:\n  -main", 3, "dash"],
  ["sandbox:\n  read: ~/a ~/b", 3, "one path or several"],
  [`test: node ${LONG}\n  false`, 2, "joins the lines"],
  ['test: "true\n  false"', 2, "joins the lines"],
  ["test: 'true\n  false'", 2, "joins the lines"],
  ["test: >\n  true # why &&\n  false", 2, "joins the lines"],
  ["test: >\n  true # why\n  && false", 2, "joins the lines"],
  ["test: find . -exec true \\;\n  false", 2, "joins the lines"],
  ["test: true \\\n  --all", 2, "joins the lines"],
  ["protect: &both\n  true\n  false\ntest: *both", 5, "joins the lines"],
])("%j is refused at its line", ([text, line, problem]) => {
  expect(config(text).ambiguities).toMatchObject([{ line, problem: expect.stringContaining(problem) }]);
});

test.for(["verify: [true\n  false]", "verify:\n  - true\n    - false", "verify:\n  - echo a: b\n     false"])(
  "the commands of %j are not joined",
  (text) => {
    expect(card(text).ambiguities).toMatchObject([{ problem: "YAML joins the lines of verify into one command." }]);
  },
);

test("a committed config that would now be refused still protects each reading", () => {
  const entry = config("protect: [docs src]\ntest: npm\n  test");
  const { plan, problems } = assemblePlan([[".forge/config.yaml", entry]]);

  expect(plan.config).toMatchObject({ protect: ["docs src", "docs", "src"], test: "npm test" });
  expect(problems).toMatchObject([{ line: 2 }, { line: 3 }]);
});

test("a card that forge writes is read back as it was meant", () => {
  const text = (...units) =>
    fc.string({ unit: fc.constantFrom("a".repeat(30), "b", " ", ...units) }).map((middle) => `a${middle}z`);
  const commands = fc.array(text("\n", "\n ", "\t", "#", ": ", '"', "'", "\\"), { minLength: 1 });
  const paths = fc.array(text(), { minLength: 1 });
  const property = fc.property(commands, paths, (verify, allow) => {
    const fields = { verify, allow, forbid: allow };
    const [written] = cardFiles([{ id: "a", title: "A", acceptance: ["x"], ...fields }]);
    const { value, ambiguities } = read("card", written.text);

    expect(ambiguities).toBeUndefined();
    expect(value).toMatchObject(fields);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("setting a field of a card in braces folds no command", () => {
  const verify = `node ${LONG} ${LONG} ${LONG}`;
  const { value, ambiguities } = read(
    "card",
    withField(`{title: A, acceptance: x, allow: a, verify: ${verify}}`, "wave", 2),
  );

  expect(ambiguities).toBeUndefined();
  expect(value.verify).toEqual([verify]);
});

test("a wrapped command is refused in an open card, and blocks nothing in a done one", async ({ project }) => {
  const wrap = (id) => {
    const file = `.forge/cards/${id}.yaml`;
    project.write(file, project.read(file).replace("test -f ", "test -f\n    "));
  };
  await project.landed({ a: {} });
  wrap("a");
  project.git("commit -qa --amend --no-edit");

  await project.landed({ b: { wave: 2 } });
  await project.paste("git push origin main");

  project.cards({ c: { wave: 3 } });
  wrap("c");
  expect(await project.refused("check")).toMatch(
    /^✗ .forge\/cards\/c.yaml:\d+: YAML joins the lines of verify.*\n.*\n$/,
  );
});
