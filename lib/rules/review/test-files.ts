import { anyEcosystem, lookUp, ofAllEcosystems } from "../../ecosystems/all.ts";
import type { Config } from "../generated/formats.ts";
import { unique } from "../lists.ts";
import { nameOfFile } from "../plan/manifests.ts";
import { matchesAny } from "../plan/scope.ts";

// Which files are tests, and which decide how tests are run.

const USUAL_TESTS = [
  "**/{test,tests,spec,specs,fixtures,e2e}/**",
  "**/*{.,_,-}{test,tests,spec}.*",
  "**/{test,tests}.*",
  "**/test{_,-}*",
  "**/*.{snap,bats,feature}",
  ...ofAllEcosystems("testFiles"),
];

const RUNNER_SETTINGS = ofAllEcosystems("runnerSettings").map((name) => `**/${name}`);

export const isRunnerSetting = (path: string): boolean => matchesAny(path, RUNNER_SETTINGS);

export const isTestFile = (path: string, { tests = USUAL_TESTS }: Pick<Config, "tests">): boolean =>
  matchesAny(path, tests) || isRunnerSetting(path);

/** With any of these in it, a new test file can keep the old tests from running, or from failing. */
export const canSilenceOthers = (text: string): boolean => anyEcosystem("silencesOthers", text);

export const isInterpreter = (program: string): boolean =>
  /^(source|(ba|da|z)?sh)$/.test(program) || anyEcosystem("interpreters", program);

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
      const implied = lookUp(({ impliedFiles }) => impliedFiles, words[0] ?? "");
      if (implied) return [implied];
      const at = words.findIndex((word) => word !== "." && isInterpreter(word.replace(/.*\//, "")));
      if (at < 0) return words[0] === "." ? words.slice(1, 2) : words.slice(0, 1);
      // With --test or -m, the files that follow are tests, which the globs find.
      const args = words.slice(at + 1);
      if (args.some((arg) => /^-(-test|m)$/.test(arg))) return [];
      return args.filter((arg) => /^[^-].*(\/|\.\w+$)/.test(arg)).slice(0, 1);
    });
  return unique(files.map((file) => file.replace(/^\.\//, ""))).filter((file) => file !== "" && !isProduct(file));
}

/** A manifest says how tests are run, and much else that the new code needs. This puts back only the first. */
export const restorerOf = (path: string) => lookUp(({ withOldTestSettings }) => withOldTestSettings, nameOfFile(path));
