import type { Ecosystem, Folder, Way } from "./ecosystem.ts";
import { anyOf, ciSteps, command, inTurn } from "./shared.ts";

// C and C++. A makefile counts in a project of any language.

const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
const TEST_TARGETS = ["test", "tests", "check"];

/** By target, what it needs and its recipe. A variable that the file sets is filled in. */
function rulesOf(makefile: string): Map<string, { needs: string[]; recipe: string[] }> {
  const joined = makefile.replace(/\\\r?\n\s*/g, " ");
  const assignments = [...joined.matchAll(/^(?:export )?(\w+) *[:?]?= *(.*)/gm)];
  const values = new Map([["MAKE", "make"], ...assignments.map(([, name, value]) => [name, value] as const)]);
  const filled = (text: string) => text.replace(/\$[({](\w+)[)}]/g, (_, name) => values.get(name) ?? `$${name}`);
  const rules = new Map<string, { needs: string[]; recipe: string[] }>();
  for (const [, targets = "", needs = "", recipe = ""] of joined.matchAll(
    /^([^\s#:=][^\n:=]*)::?(?!=)(.*)((?:\n(?:\t.*|#.*|$))*)/gm,
  )) {
    const [prerequisites = "", inline = ""] = filled(needs).replace(/#.*/, "").split(/;(.*)/);
    const lines = [inline, ...filled(filled(recipe)).split("\n")].map((line) => line.replace(/^[\s@+-]+/, ""));
    for (const target of filled(targets).trim().split(/\s+/)) {
      const known = rules.get(target) ?? { needs: [], recipe: [] };
      rules.set(target, {
        needs: [...known.needs, ...prerequisites.split(/\s+/)],
        recipe: [...known.recipe, ...lines.filter(Boolean)],
      });
    }
  }
  return rules;
}

function recipesBehind(line: string, makefile: string): string[] {
  const rules = rulesOf(makefile);
  // A set's loop reaches what is added to it.
  const targets = new Set(line.split(/\s+/));
  for (const target of targets) for (const need of rules.get(target)?.needs ?? []) targets.add(need);
  return [...targets].flatMap((target) => rules.get(target)?.recipe ?? []);
}

const makes = (target: string) => new RegExp(`(?<![\\w.-])g?make( \\S+)* ${target}(?= |$)`);

function withMake(folder: Folder): Way[] {
  const rules = rulesOf(folder.text(MAKEFILES.find(folder.has) ?? "Makefile"));
  const hasSource = folder.matching(["**/*.{c,cc,cpp,cxx}"]).length > 0;
  const isInCi = (target: string) => ciSteps(folder, makes(target)).length > 0;
  // In other languages, a target called check usually lints.
  const usual = TEST_TARGETS.filter((target) => rules.has(target) && (target !== "check" || hasSource));
  const others = [...rules.keys()].filter((target) =>
    /^(unit[_-]?tests?|test[_-](unit|all|ci)|ci[_-]test)$/.test(target),
  );
  const target = [...usual, ...others].find(isInCi) ?? usual[0];
  return target ? [{ test: `make ${target}`, inCi: makes(target), covers: ["**"], isWrapper: !hasSource }] : [];
}

/** An option that switches all tests on, and not a special kind of them. */
const TEST_OPTION = /^(?!(\w*_)?(NO|SKIP|DISABLE|WITHOUT)_)(\w*(BUILD|ENABLE|WITH)_|[A-Z\d]+_)?(UNIT_?)?TEST(S|ING)?$/i;

/** Those that CI switches on, and those that are off unless they are asked for. */
function testOptions(folder: Folder): string[] {
  const lines = ciSteps(folder, /^cmake /).map(({ text }) => text);
  const ofCi = lines.join(" ").match(/(?<= -D ?)\w+(?=(:BOOL)?=(ON|TRUE|1)\b)/gi) ?? [];
  const lists = folder.text("CMakeLists.txt");
  const off = lists.matchAll(/^\s*(?:cmake_dependent_)?option\s*\(\s*(\w+)\s+"[^"]*"\s*(OFF\b|FALSE\b|NO\b|0\b|\))/gim);
  const names = new Set([...ofCi, ...[...off].map(([, name = ""]) => name)]);
  return [...names].filter((name) => TEST_OPTION.test(name)).map((name) => `-D${name}=ON`);
}

/** The build is a part of the test command, so that whoever runs that tests the code as it is now. */
function withCmake(folder: Folder, build: string): Way[] {
  if (!folder.has("CMakeLists.txt")) return [];
  const lists = folder.matching(["**/CMakeLists.txt", "**/*.cmake"]);
  const withTests = lists.filter((file) => /^\s*(enable_testing\s*\(|include\s*\(\s*CTest)/im.test(folder.text(file)));
  if (withTests.length === 0) return [];
  // ctest finds only the tests at and below the folder that enables them.
  const top = withTests.every((file) => /^tests?\//.test(file)) ? `/${withTests[0]?.split("/")[0]}` : "";
  const test = inTurn(
    command("cmake -S . -B", build, testOptions(folder)),
    `cmake --build ${build} --parallel 4`,
    `ctest --test-dir ${build}${top} --output-on-failure --no-tests=error`,
  );
  return [{ test, inCi: /^(cmake|ctest)(?= |$)/, covers: ["**"] }];
}

function ways(folder: Folder): Way[] {
  const { has, text } = folder;
  const build = has("build") ? "_build" : "build";
  const withMeson = {
    test: `meson setup ${build} && meson test -C ${build} --print-errorlogs`,
    inCi: /^meson /,
    covers: ["**"],
  };
  const configure = inTurn(!has("configure") && "autoreconf --install", "./configure");
  const withAutotools = { setup: configure, test: "make check", inCi: makes("(dist)?check"), covers: ["**"] };
  const hasMesonTests =
    has("meson.build") && folder.matching(["**/meson.build"]).some((file) => /^\s*test *\(/m.test(text(file)));
  return [
    ...withCmake(folder, build),
    ...withMake(folder),
    ...(hasMesonTests ? [withMeson] : []),
    ...(has("configure.ac") && has("Makefile.am") ? [withAutotools] : []),
  ];
}

export const c: Ecosystem = {
  name: "C or C++",
  manifests: Object.fromEntries(
    [...MAKEFILES, "CMakeLists.txt", "meson.build", "configure.ac"].map((name) => [name, []]),
  ),
  ways,
  runsTests: anyOf(/^(ctest|meson test)\b/, makes("tests?")),
  scripts: { file: "Makefile", runner: /(?<![\w.-])g?make(?= |$)/, behind: recipesBehind },
  output: /^(CMakeFiles|CMakeCache\.txt|meson-(private|info|logs)|\.libs|.+\.(o|a|so|dylib|lo|la|gcda|gcno|dSYM))$/,

  tools: {
    make: "Install make, such as with Debian's build-essential or with xcode-select --install.",
    cc: "Install a C compiler, such as with Debian's build-essential or with xcode-select --install.",
    cmake: "Install CMake: https://cmake.org/download",
    meson: "pipx install meson ninja",
    autoreconf: "Install autoconf, automake and libtool.",
  },
  complaints: [
    {
      says: /No CMAKE_(C|CXX)_COMPILER could be found/,
      problem: "No C or C++ compiler is installed.",
      cure: "Install one, such as with Debian's build-essential or with xcode-select --install.",
    },
  ],
  impliedFiles: { make: "Makefile" },
  toolVariables: /^(CUDA_HOME|LD_LIBRARY_PATH|PKG_CONFIG_PATH|CMAKE_PREFIX_PATH)$/,
};
