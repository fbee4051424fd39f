// What init writes for projects of the shapes that real ones have.
import { expect } from "vitest";
import { parse, stringify } from "yaml";
import { test } from "../support/project.js";
import { foundIn, SAMPLES, under } from "./samples.js";

const ci = (...steps) => ({
  ".github/workflows/ci.yml": stringify({
    jobs: { test: { steps: steps.map((step) => (typeof step === "string" ? { run: step } : step)) } },
  }),
});
const scripts = (all, more) => ({ "package.json": { scripts: all, ...more } });
const UNITTEST_FILE = "import unittest\nclass It(unittest.TestCase):\n    def test_it(self): pass\n";
const BOTH_BUILDS = { ...SAMPLES["the JVM"], gradlew: "#!/bin/sh\n", "build.gradle": "" };
const WORKSPACE = under("packages/a", scripts({ test: "mocha" }));

/** Each row has the files, and what is found. A text has to be equal, and a pattern has to match. */
const PROJECTS = {
  "npm, with no lock file": [
    scripts({ test: "mocha" }, { devDependencies: {} }),
    { setup: "npm install --no-package-lock", test: "npm test" },
  ],
  "Yarn 1": [
    { ...SAMPLES.JavaScript, "yarn.lock": "" },
    { setup: "yarn install --frozen-lockfile", test: "yarn test" },
  ],
  "Yarn 4": [
    { ...scripts({ test: "jest" }, { packageManager: "yarn@4.1.0" }), "yarn.lock": "" },
    { setup: "yarn install --immutable" },
  ],
  "Bun, with a script": [
    { ...SAMPLES.JavaScript, "bun.lockb": "" },
    { setup: "bun install --frozen-lockfile", test: "bun run test" },
  ],
  "Bun, with its own runner": [{ "package.json": {}, "bun.lock": "", "a.test.ts": "" }, { test: "bun test" }],
  "a lock file that was left behind": [
    { ...SAMPLES.JavaScript, "yarn.lock": "", "package-lock.json": "{}", ...ci("npm ci", "npm test") },
    { setup: "npm ci", test: "npm test" },
  ],
  "a package manager that only the manifest names": [
    scripts({ test: "jest" }, { packageManager: "pnpm@9.0.0", dependencies: {} }),
    { setup: "pnpm install --no-lockfile" },
  ],
  "npm's placeholder for a test script": [scripts({ test: 'echo "Error: no test specified" && exit 1' }), { test: "" }],
  "a test script in watch mode": [scripts({ test: "jest --watchAll" }), { test: "npm test -- --watchAll=false" }],
  "a test script in watch mode, beside one for CI": [
    scripts({ test: "react-scripts test", "test:ci": "CI=true react-scripts test" }),
    { test: "npm run test:ci" },
  ],
  "test scripts that CI picks from": [
    {
      ...scripts({ "test:unit": "jest", "test:api": "jest api", "test:load": "k6", "test:e2e": "playwright test" }),
      ...ci("npm run test:unit\nnpm run test:api", "npm run test:e2e"),
    },
    { test: "npm run test:unit && npm run test:api", leftOut: /^test:load, test:e2e: further/ },
  ],
  "a workspace whose root tests only itself": [
    { ...scripts({ test: "node check.js" }, { workspaces: ["packages/*"] }), ...WORKSPACE },
    { test: "npm test && npm test --workspaces --if-present" },
  ],
  "a workspace whose root tests all": [
    { ...scripts({ test: "turbo run test" }, { workspaces: ["packages/*"] }), ...WORKSPACE },
    { test: "npm test", leftOut: "" },
  ],
  "a workspace with a package that has no tests": [
    { "package.json": { workspaces: ["packages/*"] }, "yarn.lock": "", ...WORKSPACE, "packages/b/package.json": {} },
    { setup: "yarn install --frozen-lockfile", test: "(cd packages/a && yarn test)" },
  ],
  "tests that import the build": [
    { ...scripts({ test: "mocha", build: "tsc" }, { main: "dist/index.js" }), "test/a.js": 'require("../dist/a")' },
    { setup: "npm run build" },
  ],
  "tests that import the source": [
    { ...scripts({ test: "mocha", build: "tsc" }, { main: "dist/index.js" }), "test/a.js": 'require("../src/a")' },
    { setup: "" },
  ],

  "unittest, in a package": [
    { "setup.py": "", "tests/__init__.py": "", "tests/test_it.py": UNITTEST_FILE },
    { test: ".venv/bin/python -m unittest discover -s tests -t ." },
  ],
  "unittest, with no manifest": [
    { "tests/test_it.py": UNITTEST_FILE },
    { test: ".venv/bin/python -m unittest discover -s tests" },
  ],
  "unittest, with tests that it would not find": [
    { "setup.py": "", "tests/test_it.py": UNITTEST_FILE, "tests/more/test_more.py": UNITTEST_FILE },
    { test: ".venv/bin/python -m pytest" },
  ],
  "tox, with doctests": [
    {
      ...SAMPLES.Python,
      "src/thing/a.py": "",
      "tox.ini":
        "[testenv]\ndeps =\n  freezegun\n  py38: old\ncommands =\n  pytest --doctest-modules --cov thing \\\n    {envsitepackagesdir}/thing {toxinidir}/tests {posargs}\n",
    },
    { setup: /-e \. freezegun pytest$/, test: ".venv/bin/python -m pytest --doctest-modules src/thing tests" },
  ],
  "tox, in TOML": [
    {
      ...SAMPLES.Python,
      "tox.toml":
        '[env_run_base]\nextras = ["all"]\ncommands = [["pytest", "-m", "not slow", {replace = "posargs"}]]\n',
    },
    { setup: /-e '\.\[all\]'/, test: /pytest -m 'not slow'$/ },
  ],
  "pytest, with what CI installs for it": [
    {
      ...SAMPLES.Python,
      "ci/needs.txt": "",
      ...ci("pip install flake8 pytest-mock -r ci/needs.txt", "pytest --cov=thing --doctest-modules"),
    },
    { setup: /-e \. -r ci\/needs.txt pytest-mock pytest$/, test: /pytest --doctest-modules$/ },
  ],
  Django: [
    { "manage.py": "", "requirements.txt": "django\n", "shop/tests.py": "class It(TestCase):\n  pass\n" },
    { test: ".venv/bin/python manage.py test" },
  ],
  uv: [
    {
      ...SAMPLES.Python,
      "pyproject.toml": '[dependency-groups]\ntests = ["pytest"]\n',
      "uv.lock": 'name = "pytest"\n',
    },
    { setup: "uv sync --frozen --all-extras --group tests", test: "uv run --no-sync python -m pytest" },
  ],
  Poetry: [
    { ...SAMPLES.Python, "poetry.lock": "" },
    { setup: "poetry install --all-extras", test: "poetry run python -m pytest" },
  ],
  "Python's settings in a project of another language": [
    { ...SAMPLES.Go, "pyproject.toml": "[tool.codespell]\n" },
    { setup: "", test: "go test ./...", leftOut: "pyproject.toml: no tests were found" },
  ],

  "Go modules inside a module": [
    { ...SAMPLES.Go, ...under("contrib", SAMPLES.Go), "tools/go.mod": "" },
    { test: "go test ./... && (cd contrib && go test ./...)", leftOut: /^tools\/go.mod: no tests/ },
  ],
  "a Go workspace": [
    { "go.work": "go 1.22\n\nuse (\n\t./a // one\n\t./b\n)\n", ...under("a", SAMPLES.Go), ...under("b", SAMPLES.Go) },
    { test: "go test $(go list -m -f '{{.Path}}/...')" },
  ],
  "a Cargo workspace that excludes a crate": [
    {
      "Cargo.toml": '[workspace]\nexclude = ["b"]\n',
      ...under("a", SAMPLES.Rust),
      ...under("b", SAMPLES.Rust),
      ...ci("cargo test --all-features"),
    },
    { test: "cargo test --workspace --all-features && (cd b && cargo test)" },
  ],

  "Maven in CI, and an old Gradle wrapper": [
    { ...BOTH_BUILDS, ...ci("mvn -B clean test") },
    { test: "mvn -B test", leftOut: "./gradlew test --no-daemon: CI takes another way" },
  ],
  "Maven on GitLab": [
    { ...BOTH_BUILDS, ".gitlab-ci.yml": "build:\n  script:\n    - !reference [.a, b]\n    - mvn $OPTIONS package\n" },
    { test: "mvn -B test" },
  ],
  "Maven on CircleCI": [
    {
      ...BOTH_BUILDS,
      ".circleci/config.yml": stringify({ jobs: { a: { steps: [{ run: { command: "mvn test" } }] } } }),
    },
    { test: "mvn -B test" },
  ],
  "Maven under Jenkins, behind a script": [
    { ...BOTH_BUILDS, Jenkinsfile: "steps { sh './ci/all' }", "ci/all": "#!/bin/sh\nmvn test\n" },
    { test: "mvn -B test" },
  ],
  "Gradle in CI, and a pom": [
    { ...BOTH_BUILDS, ...ci("mvn -DskipTests package", "./gradlew build") },
    { test: "./gradlew test --no-daemon", leftOut: /^mvn -B test/ },
  ],
  "Maven's modules": [
    { "pom.xml": "<modules><module>a</module></modules>", ...under("a", SAMPLES["the JVM"]), ...ci("mvn verify") },
    { test: "mvn -B verify", leftOut: "" },
  ],

  RSpec: [SAMPLES.Ruby, { setup: /bundle install/, test: "bundle exec rspec" }],
  "minitest, with a task": [
    { Gemfile: "", Rakefile: "Rake::TestTask.new(:test)\n", "test/test_it.rb": "" },
    { test: "bundle exec rake test" },
  ],
  "minitest, with no task": [
    { "a.gemspec": "", "test/it_test.rb": "" },
    { setup: "", test: /^ruby -Ilib -Itest -e / },
  ],

  "CMake, with tests that are off": [
    {
      "CMakeLists.txt": 'option(THING_BUILD_TESTS "" OFF)\noption(THING_CUDA_TEST "" OFF)\nenable_testing()\n',
      "lib/CMakeLists.txt": "",
    },
    {
      test: "cmake -S . -B build -DTHING_BUILD_TESTS=ON && cmake --build build --parallel 4 && ctest --test-dir build --output-on-failure --no-tests=error",
    },
  ],
  "CMake, and a makefile that CI uses": [
    { ...SAMPLES["C or C++"], "CMakeLists.txt": "include(CTest)\n", ...ci("make -j2 test") },
    { test: "make test", leftOut: /^cmake / },
  ],
  "a makefile around Go": [
    { ...SAMPLES.Go, Makefile: "GO ?= go\ntest:\n\t@$(GO) test -race ./...\n" },
    { test: "make test" },
  ],
  "a makefile around Go, which CI goes past": [
    { ...SAMPLES.Go, Makefile: "test:\n\tgo test ./...\n", ...ci("go test ./...") },
    { test: "go test ./..." },
  ],
  "a makefile around Python, beside JavaScript": [
    { ...SAMPLES.Python, ...under("web", SAMPLES.JavaScript), Makefile: "test: unit\nunit:\n\tpytest\n" },
    { setup: /venv/, test: '(export PATH="$PWD"/.venv/bin:"$PATH" && make test) && (cd web && npm test)' },
  ],
  "a makefile that needs containers": [
    { ...SAMPLES.Go, Makefile: "test:\n\tdocker compose run app\n" },
    { test: "go test ./...", leftOut: "Makefile: it needs containers" },
  ],

  "a back end in Python, and a front end in JavaScript": [
    { ...SAMPLES.JavaScript, ...under("backend", SAMPLES.Python) },
    { test: "npm test && (cd backend && .venv/bin/python -m pytest)" },
  ],
  "two ecosystems in one folder": [
    { ...SAMPLES.JavaScript, ...SAMPLES.Python },
    { test: "npm test && .venv/bin/python -m pytest" },
  ],
  "a script that runs another folder's tests": [
    { ...scripts({ test: "npm --prefix web test" }), ...under("web", scripts({ test: "jest" }, { dependencies: {} })) },
    { setup: /^\(cd web && npm install/, test: "npm test" },
  ],
  "a language that forge cannot test": [
    { ...SAMPLES.Go, "app/mix.exs": "" },
    { leftOut: "app/mix.exs: forge knows no test command for that" },
  ],
  "tests that only CI knows of": [
    { ...SAMPLES.Go, ...ci({ run: "pytest", "working-directory": "scripts" }) },
    { leftOut: "pytest: CI runs that too" },
  ],
  "a broken manifest": [
    { ...SAMPLES.Go, "Cargo.toml": "[package]\nname = \n" },
    { test: "go test ./...", leftOut: /^Cargo.toml: it cannot be read \(Cargo.toml:2: / },
  ],
  "scripts that only have test in their name": [
    {
      ...scripts({ "test:ci": "mocha", "deploy:test": "jest", "db:reset:test": "rm db", "image-test": "make image" }),
      ...ci("npm run test:ci", "npm run deploy:test", "npm run image-test"),
    },
    { test: "npm run test:ci" },
  ],
  "a script whose name is no plain word": [
    scripts({ "test:a;touch b": "mocha" }),
    { test: "npm run 'test:a;touch b'" },
  ],
  "what CI prepares": [
    {
      ...scripts({ test: "ng test", codegen: "x" }, { dependencies: {} }),
      ".env.example": "",
      ...ci(
        "npm i --legacy-peer-deps",
        "mv .env.example .env\nmkdir data\nmkdir /etc/a",
        "npm run codegen",
        "npm test -- --browsers=Headless",
      ),
    },
    {
      setup:
        "cp -R .env.example .env && mkdir -p data && npm install --no-package-lock --legacy-peer-deps && npm run codegen",
      test: "npm test -- --browsers=Headless --watch=false",
    },
  ],
  "options that all of CI's runs have": [
    { ...SAMPLES.Go, ...ci("go test -short -race ./...", "make integration-test") },
    { test: "go test -short ./...", leftOut: /^make integration-test: / },
  ],
  "a Django library": [
    {
      "setup.py": "",
      "tests/test_it.py": UNITTEST_FILE,
      "tox.ini": "[testenv]\nsetenv =\n  DJANGO_SETTINGS_MODULE = tests.settings\ncommands = python -m django test\n",
    },
    { test: ".venv/bin/python -m django test --settings=tests.settings" },
  ],
  "a workspace whose root tests one package": [
    {
      ...scripts({ test: "pnpm --filter a test" }),
      "pnpm-workspace.yaml": "packages: [packages/*]",
      ...WORKSPACE,
      ...under("packages/b", scripts({ "test:unit": "jest" })),
    },
    { test: "pnpm test && pnpm --recursive test && (cd packages/b && pnpm run test:unit)" },
  ],
  "a website that CI tests": [
    { ...SAMPLES.Go, ...under("website", SAMPLES.JavaScript), ...ci("cd website && npm test") },
    { test: /cd website/ },
  ],
  "tests with no manifest, beside a project": [
    { ...SAMPLES.JavaScript, "tests/test_it.py": UNITTEST_FILE },
    { test: "npm test", leftOut: /^tests in Python: / },
  ],
  "CMake, with an option that switches tests off": [
    { "CMakeLists.txt": 'option(DISABLE_TESTS "" OFF)\nenable_testing()\n', ...ci("cmake -D A_BUILD_TESTS=ON .") },
    { test: /^cmake -S . -B build -DA_BUILD_TESTS=ON &&/ },
  ],
  "a wrapper that is not executable": [{ "build.gradle": "", gradlew: "" }, { test: "sh ./gradlew test --no-daemon" }],
  "a CI file that refers to itself": [{ ...SAMPLES.Go, ".travis.yml": "a: &a\n  x: *a\n" }, { test: "go test ./..." }],
  "packages for the docs, beside Ruby": [
    { ...SAMPLES.Ruby, "package.json": {}, "package-lock.json": "{}", ...ci("bundle exec rspec") },
    { setup: /^\(bundle/ },
  ],
  "packages for the hooks, beside Go": [
    { ...SAMPLES.Go, "package.json": { devDependencies: { husky: "9" } }, ...ci("go test ./...") },
    { setup: /^npm install/ },
  ],
  "broken files of JSON and YAML": [
    { ...SAMPLES.Go, "package.json": '{\n"a": 1,\n}', ".travis.yml": "a: 1\nb: [\n" },
    { leftOut: /^package.json: .*package.json:3: .*\n\.travis.yml: it cannot be read \(\.travis.yml:\d/ },
  ],
  "a Python package with programs, and an extra for some of tox's environments": [
    {
      ...SAMPLES.Python,
      "pyproject.toml": '[project.scripts]\na = "a:b"\n',
      "tox.ini": "[testenv]\nextras =\n  crypto: crypto\ndeps =\n  !latest: rest\n  latest: other\n",
    },
    { setup: /-e '.\[crypto\]' rest pytest$/, test: 'PATH="$PWD/.venv/bin:$PATH" python -m pytest' },
  ],
  "a makefile with a virtualenv of its own": [
    { ...SAMPLES.Python, Makefile: "test:\n\tvenv/bin/python -m pytest\n", ...ci("make test") },
    { test: ".venv/bin/python -m pytest" },
  ],
  "features that CI takes from a matrix": [
    { ...SAMPLES.Rust, ...ci("cargo hack test --feature-powerset") },
    { leftOut: /^cargo test --all-features: / },
  ],
  "Rails, with system tests": [
    { Gemfile: "", "bin/rails": "", "test/system/a_test.rb": "" },
    { test: "bin/rails test", leftOut: /^bin\/rails test:system/ },
  ],
  "scripts that run themselves": [
    { ...scripts({ test: "npm run test -- -x" }), ...ci("npm test"), ".travis.yml": "a: [" },
    { test: "npm test" },
  ],
};

test.for(Object.entries(PROJECTS))("init finds the commands of %s", async ([, [files, expected]]) => {
  const matchers = Object.entries(expected).map(([key, value]) => [
    key,
    value instanceof RegExp ? expect.stringMatching(value) : value,
  ]);

  expect(await foundIn(files)).toMatchObject(Object.fromEntries(matchers));
});

test("init writes the commands of many projects so that they are read back whole, and says what it left out", async ({
  project,
}) => {
  const repo = await project.sibling("many", { init: false });
  const folders = ["a #1", "b: c", "d"];
  const files = Object.assign({}, ...[...folders, "docs"].map((folder) => under(folder, SAMPLES.Python)));
  repo.commit(files);

  const { stdout } = await repo.ok("init");

  const { setup, test: command } = await foundIn(files);
  expect(parse(repo.read(".forge/config.yaml"))).toMatchObject({ setup, test: command });
  expect(stdout).toMatch(/Left out.*\n {2}docs\/: examples/);
  expect(await repo.json("check")).toMatchObject({ valid: true, hints: [] });
  expect(command.match(/pytest/g)).toHaveLength(folders.length);
});
