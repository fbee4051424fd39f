// What init does about formatters and linters. test/outside/linters.test.js tries the same on the real tools.
import { describe, expect } from "vitest";
import { readLinterCures } from "../../lib/project/linters.ts";
import { everyLinterEdit, linterEdits } from "../../lib/setup/linters.ts";
import { test } from "../support/project.js";

const needs = (devDependencies) => ({ "package.json": JSON.stringify({ devDependencies }) });
const runs = (lint) => ({ "package.json": JSON.stringify({ scripts: { lint } }) });
const ESLINT = { "eslint.config.js": 'import yml from "eslint-plugin-yml";\n' };
const HOOKS = ".pre-commit-config.yaml";

function write(project, files) {
  for (const [path, text] of Object.entries(files)) project.write(path, text);
}

test.for([
  [needs({ prettier: "3" }), [".prettierignore"]],
  [{ ".prettierrc.yaml": "" }, [".prettierignore"]],
  [{ "packages/a/package.json": needs({ prettier: "3" })["package.json"] }, [".prettierignore"]],
  [{ [HOOKS]: "repos:\n  - hooks: [{ id: prettier }]\n" }, [".prettierignore", HOOKS]],
  [needs({ oxfmt: "1" }), [".prettierignore"]],
  [needs({ "@biomejs/biome": "^1.9.4" }), ["biome.json"]],
  [{ "biome.jsonc": '{ "$schema": "schemas/1.9.4/schema.json" }' }, ["biome.jsonc"]],
  [{ ...needs({ "@biomejs/biome": "2" }), "biome.json": '{ "$schema": "schemas/1.9" }' }, [".forge/biome.json"]],
  [{ ...needs({ eslint: "^10.1.0" }), ...ESLINT }, [".forge/eslint.config.mjs"]],
  [{ "deno.json": "{}", Makefile: "lint:\n\tdeno fmt --check\n" }, ["deno.json"]],
  [{ ".github/workflows/ci.yml": "- run: yamllint --strict .\n" }, [".yamllint"]],
  [{ ".forge/config.yaml": "smoke: yamllint .\n" }, [".yamllint"]],
  [runs("editorconfig-checker"), [".forge/.editorconfig"]],
  [runs("cspell --dot ."), [".forge/cspell.json"]],
  [{ "pyproject.toml": "\ufeff[tool.ruff]\r\n" }, [".forge/.ruff.toml"]],

  [runs("cspell . && codespell && typos && markdownlint . && yamllint deploy/"), []],
  [{ Makefile: "# prettier --check .\n", ".editorconfig": "", "deno.json": "{}" }, []],
  [{ "test/fixtures/package.json": needs({ prettier: "3" })["package.json"] }, []],
  [{ ...needs({ eslint: "10" }), "eslint.config.js": "export default [];\n" }, []],
  [{ ...needs({ prettier: "3" }), ".prettierignore": ".forge\n" }, []],
  [{ "biome.json": '{ "files": { "includes": ["**", "!.forge"] } }' }, []],
  [{ [HOOKS]: "exclude: ^\\.forge/\n" }, []],
])("with %j, init writes %j", async ([files, written], { project }) => {
  write(project, files);

  expect((await linterEdits(project.root)).map(({ file }) => file)).toEqual(written.map(project.path));
  expect(await readLinterCures(project.root)).toHaveLength(written.length);
});

const BIOME_1 = '"$schema": "schemas/1.9.4"';

describe.for([
  ["as it is", (text) => text],
  ["saved by Windows", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
])("a config %s", ([, saved]) => {
  test.for([
    [".prettierignore", "# forged by us\ndist\n", "# forged by us\ndist\n# forge\n/.forge/\n# /forge\n"],
    ["dprint.json", "{}\n", '{ "excludes": [".forge"] }\n'],
    ["dprint.json", '{ "excludes": ["a"] }\n', '{ "excludes": [".forge", "a"] }\n'],
    [
      "dprint.jsonc",
      '// Ours.\n{\n\t"excludes": [\n\t\t/* Built. */\n\t\t"http://a", // Too.\n\t],\n}\n',
      '// Ours.\n{\n\t"excludes": [\n\t\t".forge",\n\t\t/* Built. */\n\t\t"http://a", // Too.\n\t],\n}\n',
    ],
    ["biome.json", `{\n  ${BIOME_1}\n}\n`, `{\n  "files": { "ignore": [".forge"] },\n  ${BIOME_1}\n}\n`],
    [
      "deno.json",
      '{\n  "fmt": {\n    "useTabs":true\n  }\n}\n',
      '{\n  "fmt": {\n    "exclude": [".forge"],\n    "useTabs":true\n  }\n}\n',
    ],
    [".yamllint", "extends: relaxed # Ours.\n", "extends: relaxed # Ours.\nignore: |\n  /.forge/\n"],
    [".yamllint.yml", "ignore: |\n    a/\nrules: {}\n", "ignore: |\n    /.forge/\n    a/\nrules: {}\n"],
    [".yamllint", "ignore:\n- a/ # Built.\n\nrules: {}\n", "ignore:\n- a/ # Built.\n- /.forge/\n\nrules: {}\n"],
    [".yamlfmt", "exclude: [a]\n", 'exclude: [".forge/", a]\n'],
    [".yamlfmt", "doublestar: true\n", "doublestar: true\nexclude:\n  - .forge/**\n"],
    [HOOKS, "repos:\n-   repo: meta\n", "repos:\n-   repo: meta\nexclude: ^[.]forge/\n"],
    [HOOKS, 'exclude: "^a\\\\.b$" # Ours.\n', 'exclude: "^[.]forge/|^a\\\\.b$" # Ours.\n'],
    [HOOKS, "exclude: |\n  (?x)^(\n    a\n  )$\n", "exclude: |\n  (?x)^[.]forge/|^(\n    a\n  )$\n"],
  ])("gains only the entry, once, and loses only that: %s %j", async ([file, before, after], { project }) => {
    project.write(file, saved(before));

    const [edit] = await linterEdits(project.root);
    expect(edit.add(saved(before))).toBe(saved(after));

    project.write(file, saved(after));
    expect(await linterEdits(project.root)).toEqual([]);
    expect(await readLinterCures(project.root)).toEqual([]);

    const edits = everyLinterEdit(project.root).filter((one) => one.file === edit.file);
    expect(edits.reduce((text, { remove }) => remove(text), saved(after))).toBe(saved(before));
  });
});

test.for([
  [{ ...needs({ eslint: "^9" }), ...ESLINT }, 'Add { ignores: [".forge/"] } to the list'],
  [{ ".yamllint": "ignore-from-file: .gitignore\n" }, 'Add "/.forge/" to "ignore" in .yamllint, or to the file'],
  [{ ".yamllint": "extends: ../shared.yaml\n" }, 'Add "/.forge/" to "ignore" in .yamllint, or to the file'],
  [{ ".yamllint": "ignore: dist/\n" }, 'Add "/.forge/" to "ignore" in .yamllint'],
  [runs("yamllint -c ci/lint.yml ."), "to the config that you give it with -c or -d"],
  [{ [HOOKS]: "exclude: &made ^a/\nci: { skip: *made }\n" }, 'Add "^[.]forge/" as an alternative to "exclude"'],
  [{ "dprint.json": '{ "excludes": [' }, 'Add ".forge" to "excludes" in dprint.json.'],
  [{ "dprint.json": `{ "excludes": ["${"a".repeat(55)}"] }` }, 'Add ".forge" to "excludes" in dprint.json.'],
  [{ ".codespellrc": "[codespell]\ncheck-hidden = true\n" }, 'Add ".forge" to "skip"'],
  [{ "typos.toml": "[files]\nignore-hidden = false\n" }, 'Add ".forge" to "extend-exclude"'],
])("with %j, the edit is left to the person", async ([files, step], { project }) => {
  write(project, files);

  expect(await linterEdits(project.root)).toEqual([]);
  expect(await readLinterCures(project.root)).toEqual([expect.stringContaining(step)]);
});

test("init prints what is left to the person, until they have done it", async ({ project }) => {
  write(project, ESLINT);
  expect((await project.ok("init")).stdout).toContain('ESLint checks .forge/. Add { ignores: [".forge/"] }');

  project.write("eslint.config.js", `${ESLINT["eslint.config.js"]}export default [{ ignores: [".forge/"] }];\n`);
  expect((await project.ok("init")).stdout).toContain("Everything is in place already.");
});

test("a second init sees to a new tool, and a run commits that tool's file with the plan", async ({ project }) => {
  project.commit({ "biome.json": "{}\n" });
  expect(await readLinterCures(project.root)).toEqual([expect.stringMatching(/^Biome .*, or run forge init\.$/)]);

  await project.ok("init");
  await project.night({ login: {} });

  expect(project.git("ls-files .forge/biome.json")).toBe(".forge/biome.json");
  expect(project.git("status --porcelain")).toBe("");
});

test("in another clone, init --remove takes out every kind of edit", async ({ project }) => {
  const repo = await project.sibling("linted", { init: false });
  repo.commit({ ...runs("prettier -c . && yamllint . && ruff format"), [HOOKS]: "exclude: ^a/\nrepos: []\n" });
  await repo.ok("init");
  repo.commit({}, "Add forge");
  repo.git("push -q --no-verify");
  const clone = repo.clone("clone");
  expect(clone.git("diff --name-only HEAD~ -- . :!.forge")).toBe(`${HOOKS}\n.prettierignore\n.yamllint`);

  await clone.ok("init", "--remove");

  expect(clone.git("diff HEAD~")).toBe("");
});
