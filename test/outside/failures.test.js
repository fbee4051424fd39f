// The real output of common tools, with one failure among much noise. The excerpt and the one-line summary have to hold it.
import { join } from "node:path";
import { expect } from "vitest";
import { failureExcerpt, failureLine } from "../../lib/rules/review/failure-output.ts";
import { PACKAGE, test } from "../support/project.js";

const repeated = (line, from) => Array.from({ length: 150 }, (_, n) => line(from + n)).join("\n");
const around = (line, failing) => `${repeated(line, 0)}\n${failing}\n${repeated(line, 150)}\n`;
const jsTests = around(
  (n) => `test("handles error ${n}", () => console.log("step ${n}"));`,
  'test("sums", () => expect(41).toBe(42));',
);

const TOOLS = {
  tsc: [
    { "a.ts": 'export const n: number = "text";' },
    "tsc --noEmit --listFiles a.ts",
    /a\.ts\(1,14\).*not assignable/,
  ],
  vitest: [{ "a.test.js": jsTests }, "vitest run --globals --reporter verbose", /expected 41 to be 42/],
  jest: [{ "a.test.js": jsTests, "package.json": "{}" }, "jest --verbose", /Expected: 42\s+Received: 41/],
  eslint: [
    {
      "eslint.config.js": 'module.exports = [{ rules: { "no-undef": 2, "no-var": 1 } }]',
      "a.js": around((n) => `var v${n};`, "missing();"),
    },
    "eslint a.js",
    /'missing' is not defined/,
  ],
  pytest: [
    { "test_a.py": around((n) => `def test_error_${n}(): pass`, "def test_sums(): assert 41 == 42") },
    "/usr/bin/python3 -m pytest -v",
    /assert 41 == 42/,
  ],
  "go test": [
    {
      "go.mod": "module a\n",
      "a_test.go": `package a\nimport "testing"\n${around((n) => `func TestError${n}(t *testing.T) { t.Log("step") }`, 'func TestSums(t *testing.T) { t.Errorf("got 41, want 42") }')}`,
    },
    "go test -v ./...",
    /got 41, want 42/,
  ],
  cargo: [
    {
      "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
      "src/lib.rs": around((n) => `#[test] fn error_${n}() {}`, "#[test] fn error_150_sums() { assert_eq!(41, 42); }"),
    },
    "cargo test",
    /left: 41\s+right: 42/,
  ],
};

test.for(Object.entries(TOOLS))("the error of %s is found", async ([, [files, command, error]], { project }) => {
  for (const [name, text] of Object.entries(files)) project.write(name, text);
  const programs = [join(PACKAGE, "node_modules/.bin"), join(import.meta.dirname, "programs/node_modules/.bin")];
  const env = {
    PATH: [...programs, process.env.PATH].join(":"),
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? `${process.env.HOME}/.rustup`,
  };
  const { stdout } = await project.sh(`${command} 2>&1`, { env });

  expect(stdout.length).toBeGreaterThan(3000);
  expect(failureExcerpt(stdout, 2000)).toMatch(error);
  expect(failureLine(stdout)).toMatch(error);
});
