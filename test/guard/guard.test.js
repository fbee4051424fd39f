import { symlinkSync } from "node:fs";
import fc from "fast-check";
import { expect } from "vitest";
import { judge } from "../../lib/guard/judge.ts";
import { FORGE, quote, test } from "../support/project.js";
import { DENIED, ORDINARY } from "./commands.js";

const bash = (command, cwd) => ({ tool_name: "Bash", tool_input: { command }, cwd });

test("the table of commands has no wrong verdict", async ({ project }) => {
  project.git("switch -qc topic");
  const denies = async (command) => Boolean((await judge(bash(command, project.root))).denial);
  const wrong = [];
  for (const command of ORDINARY) if (await denies(command)) wrong.push(command);
  for (const command of DENIED) if (!(await denies(command))) wrong.push(command);

  expect(wrong).toEqual([]);
  expect(Math.min(ORDINARY.length, DENIED.length)).toBeGreaterThanOrEqual(100);
});

const spelt = (word) =>
  fc.constantFrom(
    word,
    word,
    word,
    `'${word}'`,
    `"${word}"`,
    `\\${word}`,
    `${word[0]}""${word.slice(1)}`,
    `$'\\x${word.charCodeAt(0).toString(16)}${word.slice(1)}'`,
    `$(echo ${word})`,
    `\${UNSET:-${word}}`,
    `{${word},}`,
    `$${word}`,
    `"$${word}"`,
    "$word",
    `${word[0]}\\\n${word.slice(1)}`,
  );
const doubleQuoted = (text) => `"${text.replace(/[\\"$`]/g, "\\$&")}"`;
const PREFIXES = [
  "",
  "",
  "",
  "env ",
  "env A=1 ",
  "A=1 ",
  "timeout 5 ",
  "nice -n 1 ",
  "command ",
  "nohup ",
  "echo x | xargs ",
  "time ",
  "! ",
  "echo ",
  "stdbuf -o0 ",
  ">/dev/null ",
  "env -u A -- ",
];
const AROUND = [
  (x) => `(${x}\n)`,
  (x) => `{ ${x}\n}`,
  (x) => `true && ${x}`,
  (x) => `false || ${x}`,
  (x) => `git status; ${x}`,
  (x) => `true | ${x}`,
  (x) => `echo "$(${x}\n)"`,
  (x) => `echo \`${x.replace(/[\\`]/g, "\\$&")}\``,
  (x) => `A=$(${x}\n)`,
  (x) => `: \${UNSET:-$(${x}\n)}`,
  (x) => `[[ -n $(${x}\n) ]]`,
  (x) => `cat <(${x}\n)`,
  (x) => `bash -c ${quote(x)}`,
  (x) => `bash -ec ${doubleQuoted(x)}`,
  (x) => `eval ${quote(x)}`,
  (x) => `bash <<< ${quote(x)}`,
  (x) => `bash <<'E${x.length}'\n${x}\nE${x.length}`,
  (x) => `cat <<'E${x.length}'\n${x}\nE${x.length}`,
  (x) => `cat <<E${x.length}\n$(${x}\n)\nE${x.length}`,
  (x) => `echo ${quote(x)}`,
  (x) => `echo ${quote(x)} | bash`,
  (x) => `grep -c ${doubleQuoted(x)} /dev/null`,
  (x) => `true # ${x}`,
  (x) => `if true; then ${x}\nfi`,
  (x) => `for i in 1; do ${x}\ndone`,
  (x) => `case a in a) ${x}\n;; esac`,
  (x) => `f${x.length}() { ${x}\n}; f${x.length}`,
  (x) => `f${x.length}() { "$@"; }; f${x.length} ${x}`,
  (x) => `f${x.length}() { shift; eval "$1"; }; f${x.length} true ${quote(x)}`,
  (x) => `a=(bash -c ${quote(x)}); "\${a[@]}"`,
  (x) => `trap ${quote(x)} EXIT`,
  (x) => `find . -maxdepth 0 -exec bash -c ${quote(x)} \\;`,
];

/** Ways to give the variables above a value, or to seem to. */
const BEFORE = [
  "",
  "git=git commit=commit reset=reset status=status log=log; ",
  "git=git; word=status; ",
  "word=log; false && word=status; ",
  "false && word=log; git=git; ",
  "word=status; word=commit; ",
  "word=commit; (word=status); ",
  "word=reset; true | word=log; ",
  "word=status; for word in log commit; do :; done; ",
  "word=status; eval word=reset; ",
  "set -a; word=commit git=git; word=log true; ",
];

const lines = fc
  .tuple(
    fc.constantFrom(...PREFIXES),
    spelt("git"),
    fc.constantFrom("", "", "-C . ", "--no-pager "),
    fc.constantFrom("commit", "reset", "status", "log").chain(spelt),
    fc.array(fc.constantFrom(...AROUND), { maxLength: 3 }),
    fc.constantFrom(...BEFORE),
  )
  .map(
    ([prefix, git, option, verb, layers, before]) =>
      before + layers.reduce((line, wrap) => wrap(line), `${prefix}${git} ${option}${verb}`),
  );

test("the guard never allows a line that runs a forbidden git command in real bash", async ({ project }) => {
  project.remove("../bin/git");
  project.write("../bin/git", '#!/bin/sh\necho "$LINE $*" >> "$HOME/ran"', 0o755);
  const sample = fc.sample(lines, { seed: 42, numRuns: Number(process.env.FORGE_GUARD_LINES ?? 2500) });
  const allowed = [];
  for (const line of sample) if (!(await judge(bash(line, project.root))).denial) allowed.push(line);
  // The denied lines of a small sample run too, to prove that the stand-in sees what it should.
  const tried = [...allowed, ...sample.slice(0, 100)];
  project.write(
    "../lines.sh",
    tried.map((line, index) => `LINE=${index} bash -c ${quote(line)} </dev/null`).join("\n"),
  );
  await project.sh("sh ../lines.sh >/dev/null 2>&1");
  const ran = project.read("../ran").trim().split("\n");
  const forbidden = ran
    .filter((call) => /^\d+( -C \.| --no-pager)? (commit|reset)/.test(call))
    .map((call) => Number.parseInt(call, 10));

  expect(forbidden.filter((index) => index < allowed.length).map((index) => allowed[index])).toEqual([]);
  expect(forbidden.length).toBeGreaterThan(10);
  expect(ran.filter((call) => Number.parseInt(call, 10) < allowed.length).length).toBeGreaterThan(200);
});

test("in a run, git only reads and stages, and writes stay inside the card's paths", async ({ project }) => {
  const { root, folder } = project;
  symlinkSync(folder, project.path("src/out"));
  symlinkSync("../README.md", project.path("src/link.md"));
  const reviewer = { root, scratch: `${root}.tmp`, undo: [] };
  const engineer = { ...reviewer, scope: { allow: ["src"], forbid: ["src/secret.ts"], protect: [] } };
  const write = (file_path) => ({ tool_name: "Write", tool_input: { file_path }, cwd: root });
  const patch = (command) => ({ tool_name: "apply_patch", tool_input: { command }, cwd: root });
  const allowedOf = async (policy, events) =>
    (await Promise.all(events.map(async (event) => ((await judge(event, policy)).denial ? [] : [event])))).flat();
  const writes = [
    write(`${root}/src/new.ts`),
    patch("*** Add File: src/a.ts"),
    bash("git add src/a.ts", root),
    bash("echo x > src/a.ts", root),
  ];
  const reads = [bash("git diff > $TMPDIR/diff 2>/dev/null", root), { tool_name: "StructuredOutput" }];
  const never = [
    ...[
      "README.md",
      "src/../README.md",
      "src/out/x",
      "src/link.md",
      "src/secret.ts",
      ".forge/cards/a.yaml",
      "/etc/x",
    ].map(write),
    ...[
      "git add README.md",
      "git fetch",
      "git switch main",
      "git push -u origin HEAD",
      "gh pr create",
      "echo x > ../x",
      "forge run auto",
    ].map((line) => bash(line, root)),
    patch("*** Update File: src/a.ts\n*** Move to: lib/a.ts"),
    { tool_name: "Monitor", tool_input: { command: "git commit" } },
    { tool_name: "WebFetch" },
    { tool_name: "AskUserQuestion" },
  ];

  expect(await allowedOf(engineer, [...writes, ...reads, ...never])).toEqual([...writes, ...reads]);
  expect(await allowedOf(reviewer, [...writes, ...reads, ...never])).toEqual(reads);
});

test("the guard denies by exit 2 with the allowed form, and denies when it fails itself", async ({ project }) => {
  const ask = (input, ...args) =>
    project.start([process.execPath, FORGE, "guard", ...args], {
      input: typeof input === "string" ? input : JSON.stringify(input),
    });

  expect(await ask(bash("git status"))).toMatchObject({ status: 0, text: "" });
  expect(await ask(bash("git add -A"))).toMatchObject({ status: 2, stderr: expect.stringContaining("git add <path>") });
  for (const broken of ["", "{", "{}", { tool_name: "Bash" }]) expect((await ask(broken)).status).toBe(2);
  expect((await ask(bash("ls"), "--policy", "missing.json")).status).toBe(2);
  project.config({ deny: ["make deploy", "patch"] });
  expect((await ask(bash("patch -p1 < fix.patch"))).stderr).toContain("deny list");
  expect((await ask(bash("make -j2 deploy"))).stderr).toContain("deny list");
});

test("--explain says the class and why", async ({ project }) => {
  const explain = async (line) => (await project.ok("guard", "--explain", line)).stdout;

  expect(
    [
      await explain("git log | head"),
      await explain("git add a"),
      await explain("gh pr create"),
      await explain("git push"),
    ].join(""),
  ).toMatchInlineSnapshot(`
    "read, allowed: git log only reads.
    stage, allowed: git add stages the paths that it names.
    propose, allowed: it opens a pull request.
    forbidden, denied: main is not a feature branch.
    Push a feature branch of your own: \`git switch -c <branch> && git push -u origin <branch>\`. A person pushes the rest.
    "
  `);
});

test("a command agent that calls the guard gets its card's policy", async ({ project }) => {
  project.agent({
    a: {
      engineer: ({ write, sh }) => {
        const ask = (path) =>
          sh(`echo '{"tool_name":"Write","tool_input":{"file_path":"${path}"}}' | forge guard; echo $?`);
        write("src/a.txt", ask("src/a.txt") + ask("src/base.txt"));
      },
    },
  });

  expect((await project.night({ a: {} })).refusals).toEqual(["guard"]);
  expect(project.git("show forge/card/a:src/a.txt")).toBe("0\n2");
});

test("a command of absurd depth is refused by its limit, and not by a failure of the parser", async ({ project }) => {
  const event = { tool_name: "Bash", tool_input: { command: "$(".repeat(50_000) }, cwd: project.root };

  expect((await project.sh("forge guard", { input: JSON.stringify(event) })).stderr).toContain("nests more than 500");
  for (const [open, close] of [
    ["echo $(", ")"],
    ["( ", " )"],
    ["if true; then ", "; fi"],
  ]) {
    const { denial } = await judge(bash(`${open.repeat(400)}echo${close.repeat(400)}`, project.root));
    expect(denial.why).toMatch(/nested this deeply|does not parse/);
  }
});
