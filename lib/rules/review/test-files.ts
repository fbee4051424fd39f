import type { Config } from "../generated/formats.ts";
import { unique } from "../lists.ts";
import { matchesAny } from "../plan/scope.ts";
import { parsed } from "../text.ts";

// Which files are tests, and which decide how tests are run.

const USUAL_TESTS = [
  "**/{test,tests,spec,specs,__tests__,__mocks__,__snapshots__,testdata,fixtures,e2e}/**",
  "**/*{.,_,-}{test,tests,spec}.*",
  "**/{test,tests}.*",
  "**/test{_,-}*",
  "**/*{Test,Tests,Spec}.{java,kt,scala,cs,swift,php}",
  "**/*.{snap,bats,feature}",
];

const RUNNER_SETTINGS = [
  "**/{jest,vitest,vite,playwright,cypress,karma,ava,wdio}.{config,conf,setup,workspace}.*",
  "**/{.mocharc,.nycrc,.c8rc,.taprc,.rspec,.coveragerc,.npmrc}*",
  "**/{conftest.py,sitecustomize.py,pytest.ini,.pytest.ini,pytest.toml,tox.ini,noxfile.py}",
  "**/{phpunit.xml*,mocha.opts,jasmine.json,nextest.toml}",
];

export const isRunnerSetting = (path: string): boolean => matchesAny(path, RUNNER_SETTINGS);

export const isTestFile = (path: string, { tests = USUAL_TESTS }: Pick<Config, "tests">): boolean =>
  matchesAny(path, tests) || isRunnerSetting(path);

/** With any of these in it, a new test file can keep the old tests from running, or from failing. */
export const canSilenceOthers = (text: string): boolean =>
  /\b(it|test|describe|suite|context)\.only\b|\bf(it|describe)\(|process\.exit|os\._exit|\bfunc TestMain\(/.test(text);

export type Scripts = Record<string, unknown>;

/** The package scripts that a command runs, with those that these run in turn. */
export function scriptsRunBy(command: string, scripts: Scripts): string[] {
  const namedIn = (text: string) =>
    /\b(p?npm|yarn|bun|run-[sp]|turbo)\b|--run/.test(text) ? text.split(/[^\w:.-]+/) : [];
  const names = new Set(namedIn(command).map((word) => (word === "t" ? "test" : word)));
  for (const name of names)
    if (Object.hasOwn(scripts, name)) for (const word of namedIn(String(scripts[name]))) names.add(word);
  return [...names]
    .filter((name) => Object.hasOwn(scripts, name))
    .flatMap((name) => [`pre${name}`, name, `post${name}`]);
}

const INTERPRETER = /^(source|(ba|da|z)?sh|node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl)$/;
/** A program in one of these is what is being tested, unless its name says otherwise. */
const isProduct = (path: string) => /^(src|lib|bin|app|cmd)\//.test(path) && !/test|check|verify|lint/i.test(path);

const SEPARATORS = /[\n;&|()`]+/g;

/** In quotes a separator is text, unless that text is itself a command. */
const withPlainQuotes = (text: string) =>
  text.replace(/(?<!-c )('[^'\n]*'|"(?![^"]*\$\()[^"\n]*")|'[^'\n]*'|"[^"\n]*"/g, (quoted, isText) =>
    isText ? quoted.replace(SEPARATORS, "_") : quoted,
  );

/** The files that a shell text executes, as opposed to those that it only reads. */
export function filesExecutedBy(text: string): string[] {
  const files = withPlainQuotes(text)
    .split(SEPARATORS)
    .flatMap((simple) => {
      const all = simple.replace(/["']/g, "").trim().replace(/^[@-]/, "").split(/\s+/);
      const words = all.filter(
        (word) => !/^(\w+=.*|!|exec|env|if|then|do|time|timeout|nice|xvfb-run|\d+[sm]?)$/.test(word),
      );
      if (words[0] === "make") return ["Makefile"];
      const at = words.findIndex((word) => word !== "." && INTERPRETER.test(word.replace(/.*\//, "")));
      if (at < 0) return words[0] === "." ? words.slice(1, 2) : words.slice(0, 1);
      // With --test or -m, the files that follow are tests, which the globs find.
      const args = words.slice(at + 1);
      if (args.some((arg) => /^-(-test|m)$/.test(arg))) return [];
      return args.filter((arg) => /^[^-].*(\/|\.\w+$)/.test(arg)).slice(0, 1);
    });
  return unique(files.map((file) => file.replace(/^\.\//, ""))).filter((file) => file !== "" && !isProduct(file));
}

const RUNNER_KEYS = ["jest", "mocha", "ava", "tap", "nyc", "c8", "vitest"];

/** A package.json as it is now, but with what it said of testing before. Nothing, if that has not changed. */
function withOldPackageTests(before: string, now: string, commands: readonly string[]): string | undefined {
  type Manifest = Record<string, unknown> & { scripts?: Scripts };
  const [old, manifest] = [parsed<Manifest>(before), parsed<Manifest>(now)];
  if (!old || !manifest) return undefined;
  const scripts = commands.flatMap((command) => scriptsRunBy(command, old.scripts ?? {}));
  const restored = {
    ...manifest,
    ...Object.fromEntries(RUNNER_KEYS.map((key) => [key, old[key]])),
    ...(scripts.length > 0 && {
      scripts: { ...manifest.scripts, ...Object.fromEntries(scripts.map((name) => [name, old.scripts?.[name]])) },
    }),
  };
  return JSON.stringify(restored) === JSON.stringify(manifest) ? undefined : `${JSON.stringify(restored, null, 2)}\n`;
}

const isTestSection = (section: string) => /^\[+(tool[.:])?(pytest|coverage|test\])/.test(section);

function withOldTestSections(before: string, now: string): string | undefined {
  const [old, sections] = [before, now].map((text) => text.split(/^(?=\[)/m).map((section) => section.trim())) as [
    string[],
    string[],
  ];
  if (String(old.filter(isTestSection)) === String(sections.filter(isTestSection))) return undefined;
  return `${[...sections.filter((section) => !isTestSection(section)), ...old.filter(isTestSection)].join("\n\n")}\n`;
}

/** A manifest says how tests are run, and much else that the new code needs. */
export const isPartlyAboutTests = (path: string): boolean =>
  /(^|\/)(package\.json|pyproject\.toml|setup\.cfg|Cargo\.toml)$/.test(path);

export function withOldTestSettings(
  path: string,
  before: string,
  now: string,
  commands: readonly string[],
): string | undefined {
  return path.endsWith(".json") ? withOldPackageTests(before, now, commands) : withOldTestSections(before, now);
}
