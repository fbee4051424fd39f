import { execSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { locate } from "../lib/store/layout.ts";
import { parseEntry } from "../lib/store/parse.ts";
import { PACKAGE, SLOW, test } from "./support/project.js";
import { reference } from "./support/reference.js";
import { sandboxed } from "./support/sandboxed.js";

const read = (path) => readFileSync(join(PACKAGE, path), "utf8");
const filesIn = (folder, pattern) =>
  readdirSync(join(PACKAGE, folder), { recursive: true })
    .filter((file) => pattern.test(file) && !file.includes("node_modules"))
    .map((file) => join(folder, file));

test("the reference is what the commands and schemas say", async () => {
  await expect(await reference()).toMatchFileSnapshot("../docs/reference.md");
});

test("every rule names a test that exists", () => {
  const tests = filesIn("test", /\.test\.js$/)
    .map(read)
    .join("\n");
  const rules = read("docs/rules.md")
    .split("\n")
    .filter((line) => /^\| (?!Rule \|)/.test(line));
  const titleOf = (rule) => /\| `([^|]+)` \|$/.exec(rule)?.[1];

  expect(rules.length).toBeGreaterThan(40);
  expect(rules.filter((rule) => !tests.includes(`${JSON.stringify(titleOf(rule))},`))).toEqual([]);
});

test("every link in the docs leads somewhere", () => {
  const anchorsOf = (path) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", ...filesIn("docs", /\.md$/)].flatMap((page) =>
    [...read(page).matchAll(/\]\(([^)#]*)#?([^)]*)\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return existsSync(join(PACKAGE, target)) && (!anchor || anchorsOf(target).includes(anchor))
        ? []
        : `${page}: ${link}`;
    }),
  );

  expect(broken).toEqual([]);
});

test("the README's commands take a card to the remote", async ({ project }) => {
  project.config({ test: "true" });
  project.agent({ "*": { cards: ({ proposal }) => ({ cards: [proposal("greet-the-user")] }) } });
  await project.paste(`set -e\n${/```sh\n([\s\S]*?)```/.exec(read("README.md"))[1]}`);

  expect(await project.clone("fresh").states()).toEqual({ "greet-the-user": "done" });
});

sandboxed("the tutorial shows what its commands print", SLOW, async ({ project }) => {
  project.useSandbox();
  symlinkSync(execSync("command -v npm", { encoding: "utf8" }).trim(), project.path("../bin/npm"));
  mkdirSync(project.path("../global/lib/node_modules"), { recursive: true });
  symlinkSync(PACKAGE, project.path("../global/lib/node_modules/forge-harness"));
  const env = { npm_config_prefix: project.path("../global"), npm_config_update_notifier: "false" };
  const page = read("docs/tutorial.md");
  const failing = [];
  let cwd = project.folder;
  let played = page;
  for (const [block] of page.matchAll(/(?<=```console\n).*?(?=```)/gs)) {
    let shown = "";
    for (const [, command] of block.matchAll(/^\$ (.*)/gm)) {
      const { status, stdout } = await project.sh(`exec 2>&1; ${command}`, { cwd, env });
      shown += `$ ${command}\n${stdout}`;
      if (status !== 0) failing.push(command);
      cwd = join(project.folder, "inkwell");
    }
    // Names of runs and times differ, and so does the order in which cards that overlap report.
    const steady = (text) =>
      text
        .replace(/\d{8}-\d{6}-\w{4}|\b\d+s\b/g, "")
        .split("\n")
        .sort()
        .join("\n");
    if (steady(shown) !== steady(block)) played = played.replace(block, () => shown);
  }

  await expect(played).toMatchFileSnapshot("../docs/tutorial.md");
  expect(failing).toEqual(["forge run autonomy", "git push --quiet origin forge/wave-1:main"]);
});

test("the demo prints what the README shows, and its night can be finished", SLOW, async ({ project }) => {
  const { stdout } = await project.sh("forge demo 2>&1");
  const steady = (text) => text.replace(/Run \S+|\d+s,/g, "");
  const [, shown] = /demo's output:\n\n```text\n([\s\S]*?)```/.exec(read("README.md"));
  expect(steady(stdout).split("\n")).toEqual(expect.arrayContaining(steady(shown).split("\n")));

  await project.paste(
    `${/^cd .*/m.exec(stdout)[0]} && forge answer feed unblock && forge answer archive unblock && forge run autonomy && forge land 3 && git push`,
  );
});

test("records of every released format still open", () => {
  const samples = filesIn("test/stored", /\.yaml$/).map((file) => {
    const path = file.replace(/^test\/stored\/v\d+/, ".forge");
    return parseEntry(path, locate(path), Buffer.from(read(file)));
  });

  expect(samples.flatMap(({ problems = [] }) => problems)).toEqual([]);
  expect(new Set(samples.map(({ kind }) => kind))).toEqual(
    new Set(["receipt", "parked", "retry", "landing", "audit", "wait", "run", "answer"]),
  );
});
