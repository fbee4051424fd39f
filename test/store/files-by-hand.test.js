import { cpSync, readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, vi } from "vitest";
import { openRepo } from "../../lib/git/repo.ts";
import { readProject } from "../../lib/project/project.ts";
import { withField } from "../../lib/store/yaml-edit.ts";
import { read } from "../support/facts.js";
import { FORGE, PACKAGE, SLOW, test } from "../support/project.js";

const REST = "acceptance: It works\nallow: [src]\nverify: npm test\n";
const CARD = `title: Login\n${REST}`;

test.for([
  ["a colon in a title", `${REST}title: Fix: login\n`, 4, "single quotes"],
  ["a tab", `${CARD}needs:\n\t- b\n`, 6, "Indent with spaces"],
  ["a duplicate key", `${CARD}allow: [test]\n`, 5, "Keep one"],
  [
    "conflict markers",
    `${CARD}<<<<<<< HEAD\nwave: 1\n=======\nwave: 2\n>>>>>>> theirs\n`,
    5,
    "delete the marker lines",
  ],
  ["a pasted code fence", `\`\`\`yaml\n${CARD}\`\`\`\n`, 1, "backticks"],
  ["a no-break space", `${CARD}wave:\u00a01\n`, 5, "Type that space again"],
  ["an unquoted glob", `${CARD}forbid:\n  - *.ts\n`, 6, '"*.ts"'],
  ["a misspelt key", CARD.replace("acceptance", "acceptence"), 2, "Did you mean acceptance?"],
  ["a word for a number", `${CARD}wave: two\n`, 5, "whole number"],
  ["a path outside", `${CARD}forbid: ../other\n`, 5, "repository's root"],
  ["an issue number that YAML would drop", `${REST}title: Fix #12\n`, 4, "quotes"],
  ["no verify", "title: Login\nacceptance: x\nallow: y\n", 1, "draft: true"],
])("a card with %s gets its line and cure", ([, text, line, cure]) => {
  expect(read("card", text).problems).toMatchObject([
    { file: ".forge/cards/a.yaml", line, cure: expect.stringContaining(cure) },
  ]);
});

test.for(["007", "1.10", "1234e56", "no", "null", "2024-01-01"])("%s is read as the text that was typed", (typed) => {
  expect(
    read("card", `title: ${typed}\nacceptance:\n  - ${typed}\n  - Returns: 404\nallow: x\nverify: y\n`).value,
  ).toMatchObject({ title: typed, acceptance: [typed, "Returns: 404"] });
});

test.for([
  ["CRLF", CARD.replaceAll("\n", "\r\n")],
  ["a byte-order mark", `\ufeff${CARD}`],
  ["./src", CARD.replace("src", "./src")],
  ["src/", CARD.replace("src", "src/")],
  ["src\\", CARD.replace("src", "src\\")],
  ["empty keys", `${CARD}needs:\nwave:\n`],
])("a card with %s is the same card", ([, text]) => {
  expect(read("card", text).value).toEqual(read("card", CARD).value);
});

test.for([
  ["a: 1 # mine\r\nwave: 1 # why\r\nb: 2", "a: 1 # mine\r\nwave: 2 # why\r\nb: 2"],
  ["\ufeff# top\na: 1\n\n# about b\nb: 2\n", "\ufeff# top\na: 1\nwave: 2\n\n# about b\nb: 2\n"],
  ["wave:\nb: 2\n", "wave: 2\nb: 2\n"],
  ["# only a comment", "# only a comment\nwave: 2\n"],
])("one field changes, and not a byte besides: %j", ([before, after]) => {
  expect(withField(before, "wave", 2)).toBe(after);
});

test("the example plan is valid", async ({ project }) => {
  cpSync(join(PACKAGE, ".forge-example"), project.path(".forge"), { recursive: true });

  expect(await project.json("check")).toEqual({ valid: true, cards: 9, waves: 3, hints: [] });
  expect(await project.json("next")).toEqual({ cards: [{ id: "words", title: "Split text into words", wave: 1 }] });
});

test(".yml counts, an editor's leavings do not, and a number can be an id", async ({ project }) => {
  project.write(".forge/cards/007.yml", CARD);
  project.write(".forge/cards/no.yaml", `${CARD}needs: 007`);
  for (const name of ["no.yaml~", ".no.yaml.swp", "no.yaml.bak", "#no.yaml#", "README.md"])
    project.write(`.forge/cards/${name}`, "{ not yaml");

  expect(await project.states()).toEqual({ "007": "ready", no: "blocked" });
});

test("a broken plan is refused with every problem's file, line and cure, and nothing changes", async ({ project }) => {
  project.cards({
    a: { needs: ["b"] },
    b: { needs: ["a"] },
    c: { needs: ["loginn"] },
    login: { wave: 2 },
    early: { needs: ["login"] },
  });
  project.write(".forge/cards/broken.yaml", "title: Fix: login\n");
  project.write(".forge/cards/lost.txt", CARD);
  const before = project.git("status --porcelain -uall && git for-each-ref");

  expect(await project.refused("run", "autonomy")).toMatchInlineSnapshot(`
    "✗ .forge/cards/broken.yaml:1: The value holds ": ", which YAML reads as a second key.
      → Put the whole value in single quotes, and write any ' inside it twice.
    ✗ .forge/cards/lost.txt:1: forge reads only .yaml files that lie directly in this folder.
      → Rename the file, or move it.
    ✗ .forge/cards/c.yaml:10: There is no card "loginn".
      → Did you mean login?
    ✗ .forge/cards/early.yaml:10: It is in wave 1, but needs login from the later wave 2.
      → Give login "wave: 1", or move this card to a later wave.
    ✗ .forge/cards/a.yaml:9: These needs form a cycle: a → b → a.
      → Remove one of them.
    "
  `);
  expect(await project.json("check")).toMatchObject({ refused: true, problems: { length: 5 } });
  expect(project.git("status --porcelain -uall && git for-each-ref")).toBe(before);
});

test.for([
  [["run", "auto", "--dryrun"], "Did you mean --dry-run?"],
  [["run", "autonmy"], "auto, autonomy"],
  [["run", "auto", "--wave"], "needs a value"],
  [["land", "first"], "whole number"],
  [["next", "extra"], "does not expect"],
  [["show"], "needs <id>"],
  [["stauts"], "Did you mean status?"],
])("the call %j is refused", async ([args, cure], { project }) => {
  project.cards({ a: {} });

  expect(await project.refused(...args)).toContain(cure);
  expect(project.calls()).toEqual([]);
});

test("add writes a draft that says what it lacks, or a whole card", async ({ project }) => {
  await project.ok("add", "Fix: the #1 bug");
  await project.ok(
    "add",
    "Second",
    "--acceptance",
    "One, two",
    "--acceptance",
    "Three",
    "--allow",
    "a,b",
    "--verify",
    "true",
    "--needs",
    "fix-the-1-bug",
  );

  expect(project.read(".forge/cards/fix-the-1-bug.yaml")).toContain("lacks acceptance, allow, verify");
  expect(await project.json("show", "second")).toMatchObject({
    why: "It needs fix-the-1-bug, which is a draft.",
    card: { acceptance: ["One, two", "Three"], allow: ["a", "b"] },
  });
});

/** In the test's own process, where an edit and a reading can fall within one tick of the clock. */
test("the cache never gives a stale answer", SLOW, async ({ project }) => {
  await project.night({ a: {}, b: {} });
  project.git("branch before");
  await project.ok("land", "1");
  project.git("branch after");
  const card = fc.constantFrom("a", "b", "c");
  const digit = fc.integer({ min: 1, max: 9 });
  const edit = (id, n) => project.cards({ [id]: { title: `Title ${n}`, priority: n } });
  const steps = fc.oneof(
    fc.tuple(card, digit).map(
      ([id, n]) =>
        () =>
          edit(id, n),
    ),
    fc.tuple(card, digit).map(([id, n]) => () => {
      const { atime, mtime } = statSync(project.path(`.forge/cards/${id}.yaml`), { throwIfNoEntry: false }) ?? {};
      edit(id, n);
      if (mtime) utimesSync(project.path(`.forge/cards/${id}.yaml`), atime, mtime);
    }),
    card.map((id) => () => project.git(`rm -qf --ignore-unmatch .forge/cards/${id}.yaml`)),
    fc.constantFrom("before", "after").map((branch) => () => project.git(`switch -qf ${branch}`)),
    fc.constant(() => project.git("add -A && git commit -qm Edit --allow-empty")),
    // Time passes: the files settle, and from then on only their stamps are compared.
    fc.constant(async () => {
      await new Promise((resolve) => setTimeout(resolve, 15));
      const later = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 10_000);
      await look().finally(() => later.mockRestore());
    }),
    // Another build wrote the cache, and means something else by it.
    fc.constant(() => {
      for (const name of readdirSync(project.path(".git/forge/cache")).filter((file) => file.endsWith(".json"))) {
        const file = `.git/forge/cache/${name}`;
        project.write(
          file,
          project.read(file).replace('"build":"test"', '"build":"older"').replaceAll("Title", "Stale"),
        );
      }
    }),
  );
  const look = async () =>
    [...(await readProject(await openRepo(project.root))).state.cards.values()].map(({ card: one, state }) => [
      one,
      state,
    ]);
  const property = fc.asyncProperty(fc.array(steps, { minLength: 6, maxLength: 6 }), async (changes) => {
    for (const change of changes) {
      await change();
      const cached = await look();
      await project.paste("mv .git/forge/cache .git/forge/kept");
      expect(cached).toEqual(await look());
      await project.paste("rm -rf .git/forge/cache && mv .git/forge/kept .git/forge/cache");
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 20, endOnFailure: true });
});

const capped = (project, args, options) =>
  project.start(["timeout", "20", process.execPath, "--max-old-space-size=128", FORGE, ...args], options);
const laughs = [..."abcdefghi"]
  .map((name, n, all) => `${name}: &${name} [${Array(9).fill(n ? `*${all[n - 1]}` : "x")}]`)
  .join("\n");

test.for([
  ["size", () => `${CARD}notes: ${"x".repeat(50 * 2 ** 20)}`, "larger than 1 MiB"],
  ["nesting", () => `${CARD}notes: ${"[".repeat(500_000)}`, "levels deep"],
  ["aliases", () => `${CARD}${laughs}\nneeds: [${Array(200).fill("*a")}]`, "100 aliases"],
  ["glob expansion", () => `${CARD}forbid: "${"{a,b}".repeat(40)}"`, "256 patterns"],
  ["wildcards", () => `${CARD}forbid: "${"*a".repeat(40)}"`, "too many wildcards"],
])("a card past the limit on %s is refused, under a cap on memory and time", async ([, text, limit], { project }) => {
  project.write(".forge/cards/a.yaml", text());

  expect(await capped(project, ["check"])).toMatchObject({ status: 2, stderr: expect.stringContaining(limit) });
});

test.for([
  ["length", "echo ".padEnd(300_000, "x"), "longer than"],
  ["nesting", `${"$(".repeat(20_000)}git push${")".repeat(20_000)}`, "forge:"],
])("a guarded command past the limit on %s is denied", async ([, command, why], { project }) => {
  const input = JSON.stringify({ tool_name: "Bash", tool_input: { command } });

  expect(await capped(project, ["guard"], { input })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(why),
  });
});

test(
  "an agent's endless output is cut off, and a check that prints a gigabyte does not grow forge's memory",
  SLOW,
  async ({ project }) => {
    project.agent({ flood: { engineer: ({ sh }) => sh("yes >> /proc/$PPID/fd/1") } });
    project.cards({ flood: {}, loud: { verify: ["head -c 1073741824 /dev/zero | tr '\\0' x; echo; echo the end"] } });
    project.write(
      "../peak.cjs",
      'process.on("exit", () => console.error("peak", Math.round(process.resourceUsage().maxRSS / 1024)))',
    );
    const { stderr } = await project.start([
      process.execPath,
      "--max-old-space-size=128",
      "--require",
      "../peak.cjs",
      FORGE,
      "run",
      "auto",
    ]);

    expect(Number(/peak (\d+)/.exec(stderr)[1])).toBeLessThan(250);
    expect((await project.parked()).flood.reason).toContain("more than 64 MiB");
    expect(project.calls("reviewer", "loud")[0].prompt).toMatch(/bytes left out\]\nx+…\nthe end/);
  },
);

test("an answer written by hand that cannot do what it says is refused at its line", async ({ project }) => {
  project.agent({ a: { engineer: () => ({ status: "blocked" }) } });
  await project.night({ a: {} }, 1);
  const { follows } = (await project.parked()).a;
  const good = `version: 1\nto: a\nanswer: unblock\nfollows: [${follows}]\n`;
  for (const [text, fault] of [
    [good.replace("to: a", "to: aa"), /:2: It follows a record of a/],
    [good.replace("unblock", "approve"), /:3: "approve" is no answer to a parked card/],
    [good.replace("]", "x]"), new RegExp(`:4: .*\n.*follows: \\[${follows}\\]`)],
    [`${good}option: Z\n`, /:5: a has no option Z/],
  ]) {
    project.write(".forge/answers/mine.yaml", text);
    expect(await project.refused("check")).toMatch(fault);
  }

  project.remove(".forge/answers/mine.yaml");
  project.write(`.forge/answers/${follows}.yaml`, good);
  expect(await project.refused("check")).toContain("a name of its own");
  await project.paste(`mv .forge/answers/${follows}.yaml .forge/answers/mine.yaml`);
  expect(await project.states()).toEqual({ a: "ready" });
});
