import type { Ecosystem, Has, Linter } from "./ecosystem.ts";

const PACKAGES = "{,*/,{apps,libs,packages}/*/}package.json";
const PRE_COMMIT = ".pre-commit-config.yaml";
const TASKS =
  "{Makefile,makefile,justfile,Justfile,Taskfile.yml,tox.ini,noxfile.py,pyproject.toml,deno.json,deno.jsonc}";
const JOBS = "{.github/workflows/*.{yml,yaml},.gitlab-ci.yml,.circleci/config.yml}";

/** pre-commit's config is not among these, because its own `exclude` holds for every tool that it runs. */
const COMMANDS = [PACKAGES, TASKS, JOBS, ".forge/config.{yaml,yml}"];

const runs = (has: Has, command: RegExp) => COMMANDS.some((files) => has(files, command));

const BIOME = ["biome.json", "biome.jsonc"];
const DENO = ["deno.json", "deno.jsonc"];
const DPRINT = ["dprint.json", "dprint.jsonc", ".dprint.json", ".dprint.jsonc"];
const YAMLLINT = [".yamllint", ".yamllint.yaml", ".yamllint.yml"];
const YAMLFMT = [".yamlfmt", "yamlfmt.yml", "yamlfmt.yaml", ".yamlfmt.yaml", ".yamlfmt.yml"];
const ESLINT = "eslint.config.{js,mjs,cjs,ts,mts,cts}";
const CODESPELL = "{.codespellrc,setup.cfg,pyproject.toml}";
const TYPOS = "{typos.toml,_typos.toml,.typos.toml,pyproject.toml,Cargo.toml}";
const CSPELL = "{,.}c{s,S}pell{,.config}.*";

const hasAny = (has: Has, files: readonly string[], pattern?: RegExp) => files.some((file) => has(file, pattern));

/** The installed version says more than the config's schema, which people forget to raise. */
function isBiome1(has: Has): boolean {
  if (has("package.json", /"@biomejs\/biome":\s*"\W*\d/)) return has("package.json", /"@biomejs\/biome":\s*"\W*1\b/);
  return hasAny(has, BIOME, /schemas\/1\.|"(ignore|include)":/);
}

const eslintReadsData = (has: Has) =>
  has(ESLINT, /eslint-plugin-(ya?ml|jsonc?|markdown)["']|@eslint\/(json|markdown)|@antfu\/eslint-config/);

/** From version 10 on, each file is linted by the config that is nearest to it. */
const isEslint10 = (has: Has) => has("package.json", /"eslint":\s*"\W*[1-9]\d/);

const YAMLLINT_ON_ALL = /\byamllint( +(-s|--strict|--no-warnings|(-f|--format)[ =]\w+))* +\.(?![\w/])/;
const YAMLLINT_WITH_OWN_CONFIG = /\byamllint .*(-[cd]|--config-\w+)[ =].* \.(?![\w/])/;

const yamlfmtTakesGlobs = (has: Has) =>
  hasAny(has, YAMLFMT, /^(doublestar: *true|match_type: *["']?doublestar)/m) || runs(has, /\byamlfmt .*-dstar/);

const usesYamlfmt = (has: Has) => hasAny(has, YAMLFMT) || runs(has, /\byamlfmt( +-\w+)* +(\.(?![\w/])|["']\*\*)/);

const table: Linter[] = [
  {
    name: "Prettier",
    isUsed: (has) =>
      has("{.prettierrc,.prettierrc.*,prettier.config.*,.prettierignore}") ||
      has(PRE_COMMIT, /\bprettier\b/) ||
      runs(has, /"prettier"|\bprettier(@\S+)? +(-|\.)/),
    skip: { kind: "ignore-file", file: ".prettierignore" },
  },
  {
    name: "oxfmt",
    isUsed: (has) => has("{.oxfmtrc.*,oxfmt.config.*}") || runs(has, /\boxfmt\b/),
    skip: { kind: "ignore-file", file: ".prettierignore" },
  },
  {
    name: "Biome",
    isUsed: isBiome1,
    skip: { kind: "setting", files: BIOME, key: ["files", "ignore"], form: "list", entry: ".forge", starter: "{}\n" },
  },
  {
    name: "Biome",
    isUsed: (has) => !isBiome1(has) && (hasAny(has, BIOME) || has("package.json", /"@biomejs\/biome"/)),
    toldIn: BIOME,
    skip: { kind: "own-file", file: ".forge/biome.json", text: '{ "root": false, "files": { "includes": ["!**"] } }' },
  },
  {
    name: "dprint",
    isUsed: (has) => hasAny(has, DPRINT),
    skip: { kind: "setting", files: DPRINT, key: ["excludes"], form: "list", entry: ".forge" },
  },
  {
    name: "deno fmt",
    isUsed: (has) => hasAny(has, DENO, /"fmt":/) || runs(has, /\bdeno fmt\b/),
    skip: { kind: "setting", files: DENO, key: ["fmt", "exclude"], form: "list", entry: ".forge" },
  },
  {
    name: "ESLint",
    isUsed: (has) => eslintReadsData(has) && isEslint10(has),
    toldIn: [ESLINT],
    skip: { kind: "own-file", file: ".forge/eslint.config.mjs", text: 'export default [{ ignores: ["**"] }];' },
  },
  {
    name: "ESLint",
    isUsed: (has) => eslintReadsData(has) && !isEslint10(has),
    toldIn: [ESLINT],
    skip: { kind: "by-hand", step: 'Add { ignores: [".forge/"] } to the list that your eslint.config exports' },
  },
  {
    name: "markdownlint",
    isUsed: (has) => runs(has, /\bmarkdownlint(-cli)? (.* )?(--dot|-d)\b/),
    skip: { kind: "ignore-file", file: ".markdownlintignore" },
  },
  {
    name: "markdownlint-cli2",
    isUsed: (has) => has(".markdownlint-cli2.*") || runs(has, /\bmarkdownlint-cli2\b/),
    toldIn: [".markdownlint-cli2.*"],
    skip: { kind: "own-file", file: ".forge/.markdownlint-cli2.jsonc", text: '{ "ignores": ["**"] }' },
  },
  {
    name: "yamllint",
    isUsed: (has) => hasAny(has, YAMLLINT) || runs(has, YAMLLINT_ON_ALL),
    skip: {
      kind: "setting",
      files: YAMLLINT,
      key: ["ignore"],
      form: "lines",
      entry: "/.forge/",
      starter: "---\nextends: default\n",
      // A config may not have both keys, and its own `ignore` takes the place of one that it inherits.
      unsafeIf: /^ignore-from-file:|^extends:(?! *["']?(default|relaxed)["']?\s)/m,
      otherwise: "or to the file from which that takes what it ignores",
    },
  },
  {
    name: "yamllint",
    isUsed: (has) => runs(has, YAMLLINT_WITH_OWN_CONFIG) && !hasAny(has, YAMLLINT),
    toldIn: ["**/*{yamllint,yaml-lint}*", ...COMMANDS],
    skip: { kind: "by-hand", step: 'Add "ignore: /.forge/" to the config that you give it with -c or -d' },
  },
  {
    name: "yamlfmt",
    isUsed: (has) => usesYamlfmt(has) && !yamlfmtTakesGlobs(has),
    skip: { kind: "setting", files: YAMLFMT, key: ["exclude"], form: "list", entry: ".forge/", starter: "" },
  },
  {
    name: "yamlfmt",
    isUsed: (has) => usesYamlfmt(has) && yamlfmtTakesGlobs(has),
    skip: { kind: "setting", files: YAMLFMT, key: ["exclude"], form: "list", entry: ".forge/**", starter: "" },
  },
  {
    name: "pre-commit",
    isUsed: (has) => has(PRE_COMMIT),
    // Without a backslash, the pattern is spelt the same in every kind of YAML string.
    skip: { kind: "setting", files: [PRE_COMMIT], key: ["exclude"], form: "pattern", entry: "^[.]forge/" },
  },
  {
    name: "editorconfig-checker",
    isUsed: (has) => has("{.ecrc,.editorconfig-checker.json}") || runs(has, /\beditorconfig-checker\b/),
    skip: { kind: "own-file", file: ".forge/.editorconfig", text: "root = true" },
  },
  {
    name: "Ruff",
    // Its formatter reads the Python in Markdown files.
    isUsed: (has) => has("{ruff.toml,.ruff.toml}") || runs(has, /^\[tool\.ruff\b|\bruff format\b/m),
    toldIn: ["{ruff.toml,.ruff.toml}"],
    skip: { kind: "own-file", file: ".forge/.ruff.toml", text: 'exclude = ["*"]' },
  },

  // These skip hidden folders unless they are told otherwise.
  {
    name: "cspell",
    isUsed: (has) => has(CSPELL, /enableGlobDot"?: *true/) || runs(has, /\bcspell .*--dot\b/),
    toldIn: [CSPELL],
    skip: { kind: "own-file", file: ".forge/cspell.json", text: '{ "ignorePaths": ["**"] }' },
  },
  {
    name: "codespell",
    isUsed: (has) =>
      has(CODESPELL, /^check-hidden *=(?! *false)/m) || runs(has, /\bcodespell (.* )?(-H|--check-hidden)\b/),
    toldIn: [CODESPELL, ...COMMANDS],
    skip: { kind: "by-hand", step: 'Add ".forge" to "skip" in its config, or to --skip' },
  },
  {
    name: "typos",
    isUsed: (has) => has(TYPOS, /^(files\.)?ignore-hidden *= *false/m) || runs(has, /\btypos .*--hidden\b/),
    toldIn: [TYPOS],
    skip: { kind: "by-hand", step: 'Add ".forge" to "extend-exclude" under [files] in its config' },
  },
];

/** The formatters and linters that look into .forge/, whatever language the project is in. */
export const linters: Ecosystem = { name: "formatters and linters", linters: table };
