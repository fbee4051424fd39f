// For each ecosystem that can be tested, the smallest project that it recognises, and a command that runs its tests.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { detect } from "../../lib/setup/detect/detect.ts";
import { newFolder, removeFolder } from "../support/project.js";

const PYTEST_FILE = "def test_it():\n    assert True\n";

export const SAMPLES = {
  JavaScript: { "package.json": '{\n"scripts": { "test": "node --test" }\n}\n' },
  Python: { "pyproject.toml": '[project]\nname = "thing"\n', "tests/test_it.py": PYTEST_FILE },
  Go: { "go.mod": "module example.com/thing\n", "thing_test.go": "package thing\n" },
  Rust: { "Cargo.toml": '[package]\nname = "thing"\n' },
  "the JVM": { "pom.xml": "<project></project>\n", "src/test/java/ThingTest.java": "" },
  Ruby: { Gemfile: 'gem "rspec"\n', "spec/thing_spec.rb": "" },
  "C or C++": { Makefile: "test: thing\n\t./thing\n", "thing.c": "" },
};

export const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

/** What init finds in a repository of these files, with each kind of command as one text. */
export async function foundIn(files) {
  const folder = newFolder();
  onTestFinished(() => removeFolder(folder));
  const root = join(folder, "project");
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), typeof text === "string" ? text : JSON.stringify(text), {
      mode: String(text).startsWith("#!") ? 0o755 : 0o644,
    });
  }
  execFileSync("git", ["init", "--quiet", root]);
  const { setup, test, leftOut } = await detect({ root });
  return { setup: setup.join(" && "), test: test.join(" && "), leftOut: leftOut.join("\n") };
}
