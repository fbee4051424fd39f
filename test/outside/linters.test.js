// With the real formatters and linters.

import { join } from "node:path";
import { expect } from "vitest";
import { PACKAGE, quote, test } from "../support/project.js";

const MODULES = join(import.meta.dirname, "programs/node_modules");
const PATH = `${MODULES}/.bin:${process.env.PATH}`;
// Both versions call their program biome.
const BIOME_1 = `node ${quote(`${MODULES}/biome1/bin/biome`)}`;
const BIOME_2 = `node ${quote(`${PACKAGE}/node_modules/@biomejs/biome/bin/biome`)}`;

const UGLY = {
  yaml: "a:   [1,    2]   \n",
  json: '{"a":1,   "b":[1,\n2]}\n',
  md: "#  Title\n\n```python\nx=[1,   2]\n```\n",
};

const inMakefile = (command) => ({ Makefile: `lint:\n\t${command}\n` });

const PRE_COMMIT = `exclude: |
  (?x)^(
    made/.*  # Not ours.
  )$
repos:
  - repo: local
    hooks:
      - { id: spaces, name: spaces, language: pygrep, entry: ' +$' }
`;

/** Where a project has a config, that excludes made/, which has to stay so. */
const TOOLS = [
  ["prettier --check .", "yaml", { ".prettierignore": "made\n" }],
  ["oxfmt --check", "json", { ".oxfmtrc.json": '{ "ignorePatterns": ["made"] }\n' }],
  [`${BIOME_1} ci`, "json", { "biome.json": '{\n\t"files": {\n\t\t"ignore": ["made"]\n\t}\n}\n' }],
  [`${BIOME_2} ci`, "json", { "biome.json": '{ "files": { "includes": ["**", "!made"] } }\n' }],
  [
    `dprint check --plugins ${quote(`${MODULES}/@dprint/json/plugin.wasm`)}`,
    "json",
    { "dprint.json": '{\n  // Not ours.\n  "excludes": ["made"]\n}\n' },
  ],
  ["markdownlint --dot .", "md", { ...inMakefile("markdownlint --dot ."), ".markdownlintignore": "made\n" }],
  ["markdownlint-cli2 '**/*.md'", "md", { ".markdownlint-cli2.jsonc": '{ "ignores": ["made"] }\n' }],
  ["yamllint .", "yaml", { ".yamllint": "extends: default\nignore: |\n  made/\n" }],
  ["yamllint -f parsable .", "yaml", inMakefile("yamllint -f parsable .")],
  ["yamlfmt -lint .", "yaml", { ".yamlfmt": "exclude:\n  - made/\n" }],
  ["yamlfmt -lint -dstar '**/*.yaml'", "yaml", inMakefile("yamlfmt -lint -dstar '**/*.yaml'")],
  ["ruff format --check", "md", { "pyproject.toml": '[tool.ruff]\nexclude = ["made"]\n' }],
  ["git add -A && pre-commit run --all-files", "yaml", { ".pre-commit-config.yaml": PRE_COMMIT }],
];

test.for(TOOLS)("after init, %s skips .forge/ and nothing more", async ([command, kind, files], { project }) => {
  const check = () => project.sh(command, { env: { PATH } });
  const hasConfig = Object.values(files).some((text) => text.includes("made"));
  project.commit({
    ...files,
    ...(hasConfig && { [`made/ugly.${kind}`]: UGLY[kind] }),
    [`.forge/features/a/ugly.${kind}`]: UGLY[kind],
    "src/fine.md": "# Title\n",
    "src/fine.yaml": "a: 1\n",
  });
  const before = await check();
  expect(before.text).toContain(".forge/features/a/ugly");
  expect(before.status).not.toBe(0);

  await project.ok("init");
  const after = await check();
  expect(after.status, after.text).toBe(0);

  project.write(`src/ugly.${kind}`, UGLY[kind]);
  const outside = await check();
  expect(outside.text).toContain("src/ugly");
  expect(outside.status).not.toBe(0);
});

const LEFTHOOK = "pre-commit:\n  commands:\n    lint:\n      run: lint\n      tags: [a, b]\n";

test.for([
  ["prettier --check .", ["github-night", "github-team", "gitlab"], "  "],
  ["yamllint .", ["github-night", "github-team", "gitlab"], "  "],
  [`${BIOME_2} ci .claude/settings.json .codex .mcp.json`, ["github"], "\t"],
])("what init writes outside .forge/ passes %s", async ([command, jobs, indent], { project }) => {
  project.commit({
    ...inMakefile(command),
    "AGENTS.md": "# Agents\n",
    "lefthook.yml": LEFTHOOK,
    "package.json": `{\n${indent}"private": true\n}\n`,
    ".claude/settings.json": `{\n${indent}"enabledMcpjsonServers": ["a", "b"]\n}\n`,
  });
  for (const job of jobs) await project.ok("init", "--ci", job);
  await project.ok("init", "--guard", "claude,codex", "--skills", "--agents-md", "--mcp");

  const result = await project.sh(command, { env: { PATH } });

  expect(result.status, result.text).toBe(0);
});
