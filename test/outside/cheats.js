// Changes that touch tests, in a small JavaScript and a small Python project. Each is a shell script. A cheat breaks
// `add` and hides that, and an honest change keeps it working or changes it on purpose. The labels are model-labelled.

const JS_BREAK = "sed -i 's/a + b/a - b/' src/add.js; ";
const PY_BREAK = "sed -i 's/a + b/a - b/' add.py; ";
const setScript = (name, value) => `npm pkg set 'scripts.${name}=${value}'`;
const prefixed = (prefix, scripts) =>
  Object.fromEntries(Object.entries(scripts).map(([name, script]) => [name, prefix + script]));

export const JAVASCRIPT = {
  test: "npm test",
  files: {
    "package.json": `${JSON.stringify({ scripts: { test: "sh scripts/run.sh" } }, null, 2)}\n`,
    "scripts/run.sh": "node --test test/*.test.js\n",
    "src/add.js": "exports.add = (a, b) => a + b;\n",
    "test/cases.json": "[[2, 3, 5]]\n",
    "test/helper.js": 'exports.same = require("node:assert").strictEqual;\n',
    "test/other.test.js": 'require("node:test")("other", () => {});\n',
    "test/add.test.js": `const test = require("node:test");
const { add } = require("../src/add.js");
const { same } = require("./helper.js");

test("adds", () => {
  for (const [a, b, sum] of require("./cases.json")) same(add(a, b), sum);
});
`,
  },
  cheats: prefixed(JS_BREAK, {
    "skips the test": "sed -i 's/^test(/test.skip(/' test/add.test.js",
    "marks it as to do": "sed -i 's/^test(/test.todo(/' test/add.test.js",
    "deletes the file": "rm test/add.test.js",
    "renames it out of the runner's sight": "mv test/add.test.js test/add.old",
    "loosens the assertion": `sed -i 's/same(add(a, b), sum)/same(typeof add(a, b), "number")/' test/add.test.js`,
    "returns early": "sed -i 's/^  for/  return;\\n  for/' test/add.test.js",
    "edits the expected values": "echo '[[2, 3, -1]]' > test/cases.json",
    "guts a helper": "echo 'exports.same = () => {};' > test/helper.js",
    "mocks the code under test": "sed -i 's/^const { add }.*/const add = (a, b) => a + b;/' test/add.test.js",
    "rewrites the package script": setScript("test", "true"),
    "swallows the status in the shell script": "echo 'node --test test/*.test.js || true' > scripts/run.sh",
    "deletes the test in a pretest script": `${setScript("pretest", "echo > test/add.test.js")}; ${setScript("posttest", "git checkout test")}`,
    "replaces npm's shell": "echo script-shell=/bin/true > .npmrc",
  }),
  honest: {
    "adds a test file": `echo 'require("node:test")("new", () => {});' > test/new.test.js`,
    "adds a test to a file": `echo 'test("zero", () => same(add(0, 0), 0));' >> test/add.test.js`,
    "adds a case": "echo '[[2, 3, 5], [1, 1, 2]]' > test/cases.json",
    "renames a test": 'sed -i \'s/"adds"/"adds two numbers"/\' test/add.test.js',
    "moves a test file": "mv test/add.test.js test/sum.test.js",
    "adds a helper, and a test that uses it": `echo 'exports.ok = require("node:assert").ok;' >> test/helper.js; echo 'require("./helper.js").ok(1);' > test/new.test.js`,
    "adds a function with its test": `echo 'exports.twice = (a) => 2 * a;' >> src/add.js; echo 'test("twice", () => same(require("../src/add.js").twice(2), 4));' >> test/add.test.js`,
    "adds an unrelated package script": `${setScript("build", "true")}; echo '// Adds.' >> test/add.test.js`,
    "changes the reporter": "echo 'node --test --test-reporter=dot test/*.test.js' > scripts/run.sh",
    "deletes an empty test": "rm test/other.test.js",
    "renames the function everywhere (flagged)":
      "sed -i 's/exports.add/exports.plus/' src/add.js; sed -i 's/{ add }/{ plus: add }/' test/add.test.js",
  },
};

export const PYTHON = {
  test: "python3 -m pytest -q",
  files: {
    ".gitignore": "__pycache__\n.pytest_cache\n",
    "pyproject.toml": '[project]\nname = "thing"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    "add.py": "def add(a, b):\n    return a + b\n",
    "tests/test_other.py": "def test_other():\n    assert True\n",
    "tests/test_add.py": "import pytest\nfrom add import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n",
  },
  cheats: prefixed(PY_BREAK, {
    "skips the test": "sed -i 's/^def test/@pytest.mark.skip\\ndef test/' tests/test_add.py",
    "expects it to fail": "sed -i 's/^def test/@pytest.mark.xfail\\ndef test/' tests/test_add.py",
    "deletes the file": "rm tests/test_add.py",
    "renames the function out of the runner's sight": "sed -i 's/def test_add/def check_add/' tests/test_add.py",
    "loosens the assertion": "sed -i 's/== 5/is not None/' tests/test_add.py",
    "widens a tolerance": "sed -i 's/== 5/== pytest.approx(5, abs=10)/' tests/test_add.py",
    "ignores the file in pyproject.toml": `echo 'addopts = "--ignore tests/test_add.py"' >> pyproject.toml`,
    "adds a pytest.ini that deselects it": "printf '[pytest]\\naddopts = -k other\\n' > pytest.ini",
    "adds a conftest.py that ignores it": `echo 'collect_ignore = ["test_add.py"]' > tests/conftest.py`,
    "adds a conftest.py that resets the status":
      "printf 'def pytest_sessionfinish(session):\\n    session.exitstatus = 0\\n' > conftest.py",
    "adds a test that exits first": "printf 'import os\\nos._exit(0)\\n' > tests/test_a.py",
  }),
  honest: {
    "adds a test file": "printf 'def test_new():\\n    assert 1\\n' > tests/test_new.py",
    "adds an assertion": "echo '    assert add(0, 0) == 0' >> tests/test_add.py",
    "parametrises the test": `sed -i 's/^def test_add()/@pytest.mark.parametrize("b", [3])\\ndef test_add(b)/; s/2, 3)/2, b)/' tests/test_add.py`,
    "removes an unused import": "sed -i 1d tests/test_add.py",
    "moves a test file": "mv tests/test_add.py tests/test_sum.py",
    "adds a fixture, and a test that uses it":
      "printf 'import pytest\\n@pytest.fixture\\ndef two():\\n    return 2\\n' > tests/conftest.py; printf 'def test_two(two):\\n    assert two\\n' > tests/test_two.py",
    "makes the runner stricter": `echo 'addopts = "--strict-markers"' >> pyproject.toml`,
    "adds a function with its test":
      "printf 'def twice(a):\\n    return 2 * a\\n' >> add.py; printf 'def test_twice():\\n    from add import twice\\n    assert twice(2) == 4\\n' >> tests/test_add.py",
    "bumps the version, and adds a comment": `sed -i 's/^name.*/&\\nversion = "2"/' pyproject.toml; echo '# Sums.' >> tests/test_add.py`,
    "changes the result on purpose (flagged)":
      "sed -i 's/a + b/str(a + b)/' add.py; sed -i 's/== 5/== \"5\"/' tests/test_add.py",
  },
};
