// Small real projects, taken from forge init to a push in the sandbox, with nothing but what init writes.

import { execSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { parse } from "yaml";
import { AGENT, quote, test } from "../support/project.js";

const folderOf = (program) => dirname(execSync(`command -v ${program}`, { encoding: "utf8" }).trim());
/** What this machine needs to reach its registries, and to find its Rust. */
const MACHINE = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => /CERT|CA_BUNDLE|_proxy$/i.test(name)),
);

const workspace = (dependency, root) => ({
  ".gitignore": "node_modules\n",
  "package.json": JSON.stringify({ name: "root", private: true, ...root }),
  "packages/lib/package.json": JSON.stringify({
    name: "lib",
    version: "1.0.0",
    dependencies: { "is-number": "7.0.0" },
  }),
  "packages/lib/index.js": 'require("is-number");\nexports.value = 1;\n',
  "packages/app/package.json": JSON.stringify({
    name: "app",
    dependencies: { lib: dependency },
    scripts: { test: "node check.js" },
  }),
  "packages/app/check.js": 'require("assert").ok(require("lib").value > 0);\n',
});
const NODE_CARD = {
  file: "packages/lib/index.js",
  text: "exports.value = VALUE;\n",
  verify: `cd packages/app && node -e 'assert(Math.abs(require("lib").value) === 2)'`,
};

const C_CARD = { file: "value.h", text: "enum { value = VALUE };\n", verify: "grep '2 ' value.h" };
const C_FILES = {
  "value.h": "enum { value = 1 };\n",
  "check.c": '#include "value.h"\nint main(void) { return value < 0; }\n',
};

const JAVA_FILES = {
  "src/main/java/Thing.java": "class Thing { static int value = 1; }\n",
  "src/test/java/ThingTest.java":
    "public class ThingTest { @org.junit.Test public void positive() { org.junit.Assert.assertTrue(Thing.value > 0); } }\n",
};

/** Debian's repository stands in for Maven Central. */
const DEBIANS = "/usr/share/maven-repo";
const debiansPlugin = (name) => {
  const id = `maven-${name}-plugin`;
  return `<plugin><artifactId>${id}</artifactId><version>${readdirSync(`${DEBIANS}/org/apache/maven/plugins/${id}`)[0]}</version></plugin>`;
};
const POM = `<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>thing</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>${["resources", "compiler", "surefire"].map(debiansPlugin).join("")}</plugins></build></project>`;

const PROJECTS = {
  "a C program, whose makefile leaves it unignored": {
    files: { ...C_FILES, Makefile: "test: check\n\t./check\ncheck: check.c value.h\n\t$(CC) -o check check.c\n" },
    ...C_CARD,
  },
  "a CMake project": {
    files: {
      ...C_FILES,
      "CMakeLists.txt":
        'cmake_minimum_required(VERSION 3.20)\nproject(thing C)\noption(THING_TESTS "" OFF)\nif(THING_TESTS)\nenable_testing()\nadd_executable(check check.c)\nadd_test(NAME check COMMAND check)\nendif()\n',
    },
    ...C_CARD,
  },
  "a Ruby library with RSpec": {
    files: {
      Gemfile: 'source "https://rubygems.org"\ngem "rspec"\n',
      "lib/thing.rb": "THING = 1\n",
      "spec/thing_spec.rb": 'require "thing"\nRSpec.describe(THING) { it { is_expected.to be > 0 } }\n',
    },
    file: "lib/thing.rb",
    text: "THING = VALUE\n",
    verify: "grep 2 lib/thing.rb",
  },
  "a Maven project, with a stale Gradle wrapper": {
    files: {
      ...JAVA_FILES,
      "pom.xml": POM,
      gradlew: "exit 1\n",
      "build.gradle": "",
      ".travis.yml": "script: mvn test\n",
      "../.m2/settings.xml": `<settings><mirrors><mirror><id>debian</id><mirrorOf>*</mirrorOf><url>file://${DEBIANS}</url></mirror></mirrors></settings>`,
    },
    file: "src/main/java/Thing.java",
    text: "class Thing { static int value = VALUE; }\n",
    verify: "grep 2 src/main/java/Thing.java",
  },
  "a doctest that only tox asks for, beside tests that are a package": {
    files: {
      "tox.ini": "[testenv]\ncommands = pytest --doctest-modules thing tests {posargs}\n",
      "thing/__init__.py": '"""\n>>> value > 0\nTrue\n"""\nfrom .number import value\n',
      "thing/number.py": "value = 1\n",
      "tests/__init__.py": "",
      "tests/test_thing.py": "from . import __name__ as name\n\ndef test_name():\n    assert name\n",
    },
    env: () => ({ PIP_NO_INDEX: "1" }),
    file: "thing/number.py",
    text: "value = VALUE\n",
    verify: "grep 2 thing/number.py",
  },
  "an npm workspace": {
    files: workspace("*", { workspaces: ["packages/*"] }),
    programs: ["npm"],
    install: "npm install",
    ...NODE_CARD,
  },
  "a pnpm workspace": {
    files: { ...workspace("workspace:*"), "pnpm-workspace.yaml": "packages: [packages/*]\n" },
    programs: ["pnpm"],
    install: "pnpm install",
    ...NODE_CARD,
  },
  "Python, with an editable install and its virtualenv active": {
    files: {
      ".gitignore": "__pycache__\n*.egg-info\n.pytest_cache\n",
      "pyproject.toml":
        '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n[project]\nname = "thing"\nversion = "1"\n',
      "src/thing/__init__.py": "value = 1\n",
      "tests/test_thing.py": "import thing\n\ndef test_value():\n    assert thing.value > 0\n",
    },
    // Debian's wheels stand in for the package index.
    env: ({ folder }) => ({
      PIP_NO_INDEX: "1",
      PIP_FIND_LINKS: "/usr/share/python-wheels",
      VIRTUAL_ENV: `${folder}/venv`,
    }),
    path: ({ folder }) => `${folder}/venv/bin`,
    install: "python3 -m venv --system-site-packages ~/venv && pip install -q -e .",
    file: "src/thing/__init__.py",
    text: "value = VALUE\n",
    verify: "python -c 'import thing; assert abs(thing.value) == 2'",
  },
  "Go, with its toolchain under the home": {
    files: {
      "go.mod": "module example.com/thing\n\ngo 1.19\n",
      "thing.go": "package thing\n\nconst Value = 1\n",
      "thing_test.go":
        'package thing\n\nimport "testing"\n\nfunc TestValue(t *testing.T) {\n\tif Value < 0 {\n\t\tt.Fatal(Value)\n\t}\n}\n',
    },
    path: ({ folder }) => `${folder}/sdk/go/bin`,
    install: () =>
      `mkdir ~/sdk && cp -rL ${quote(execSync("go env GOROOT", { encoding: "utf8" }).trim())} ~/sdk/go && mkdir -p ~/sdk/go/bin && cp -fL ${folderOf("go")}/go ~/sdk/go/bin/`,
    file: "thing.go",
    text: "package thing\n\nconst Value = VALUE\n",
    verify: "go vet ./... && grep 2 thing.go",
  },
  "a Cargo workspace, with a shared target folder": {
    files: {
      ".gitignore": "target\n",
      "Cargo.toml": '[workspace]\nmembers = ["thing"]\nresolver = "2"\n',
      "thing/Cargo.toml": '[package]\nname = "thing"\nversion = "0.1.0"\nedition = "2021"\n',
      "thing/src/lib.rs": "pub const VALUE: i32 = 1;\n",
      "thing/tests/value.rs": "#[test]\nfn positive() {\n    assert!(thing::VALUE > 0);\n}\n",
    },
    programs: ["cargo"],
    env: ({ folder }) => ({
      CARGO_TARGET_DIR: `${folder}/target`,
      RUSTUP_HOME: process.env.RUSTUP_HOME ?? `${process.env.HOME}/.rustup`,
    }),
    install: "cargo generate-lockfile",
    file: "thing/src/lib.rs",
    text: "pub const VALUE: i32 = VALUE;\n",
    verify: "cargo build && grep '2;' thing/src/lib.rs",
  },
};

test.for(Object.entries(PROJECTS))(
  "a card that breaks %s is caught, and its mended work is pushed",
  async ([, kind], { project }) => {
    const { files, programs = [], install = "true", env, path, file, text, verify } = kind;
    const [own, ...system] = project.env.PATH.split(":");
    project.useSandbox();
    Object.assign(project.env, MACHINE, env?.(project), { EDIT_FILE: file, EDIT_TEXT: text });
    project.env.PATH = [path?.(project) ?? [], own, programs.map(folderOf), system].flat().join(":");
    for (const [name, content] of Object.entries(files)) project.write(name, content);
    await project.paste(
      `${typeof install === "function" ? install() : install} && rm .forge/config.yaml && forge init`,
    );
    const written = project.read(".forge/config.yaml");
    // As a real engineer would, it runs the tests, and leaves what they build.
    project.env.EDIT_TEST = parse(written).test;
    project.commit({
      ".forge/config.yaml": `${written.replace(/\{ use: human \}/, JSON.stringify(AGENT))}sandbox: { write: [${project.shared}] }\n`,
    });
    project.git("push -q");
    project.agent({
      a: {
        engineer: ({ write, round, sh }) => {
          write(process.env.EDIT_FILE, process.env.EDIT_TEXT.replace(/VALUE(?!:)/, round === 1 ? "-2" : "2"));
          sh(`${process.env.EDIT_TEST} || true`);
        },
      },
    });

    await project.ok("doctor");
    await project.landed({ a: { allow: [file], verify: [verify] } });
    await project.paste("git push");

    expect(project.calls("engineer")).toHaveLength(2);
    expect(project.calls("engineer")[1].prompt).toContain("with it wave 1 fails");
    expect(await project.json("show", "a")).toMatchObject({ isolation: "sandbox", proof: { fails_before: true } });
    expect(project.git("status --porcelain")).toBe("");
  },
);

const NPM_PROGRAMS = join(import.meta.dirname, "programs/node_modules");

const ONLY_STARTED = {
  "Gradle, with the person's init script": {
    files: {
      ...JAVA_FILES,
      "build.gradle": 'apply plugin: "java"\ndependencies { testImplementation "junit:junit:4.x" }\n',
      "../.gradle/init.d/mirror.gradle": `allprojects { repositories { maven { url = uri("${DEBIANS}") } } }`,
    },
    programs: ["gradle"],
    leaves: "build/test-results/test/TEST-ThingTest.xml",
  },
  "jest, in a script that watches": {
    files: {
      "package.json": JSON.stringify({ scripts: { test: `${NPM_PROGRAMS}/.bin/jest --watchAll --coverage` } }),
      "a.test.js": 'test("it", () => expect(1).toBe(1));\n',
    },
    programs: ["npm"],
    onPath: `${NPM_PROGRAMS}/.bin`,
    leaves: "coverage",
  },
  "unittest, with tests that import each other": {
    files: {
      "tests/__init__.py": "",
      "tests/helper.py": "",
      "tests/test_it.py":
        'import unittest\nfrom . import helper\n\nclass It(unittest.TestCase):\n    def test_it(self):\n        open("ran", "w").close()\n',
    },
    leaves: "ran",
  },
  "a mise.toml that the person has trusted": {
    files: {
      "mise.toml": '[env]\nNAME = "{{ 1 + 1 }}"\n',
      Makefile: "test:\n\tmise exec -- sh -c 'touch ran-$$NAME'\n",
    },
    programs: ["mise"],
    install: "mise trust",
    leaves: "ran-2",
  },
};

test.for(Object.entries(ONLY_STARTED))(
  "what init writes runs the tests of %s in the sandbox",
  async ([, kind], { project }) => {
    const { files, programs = [], onPath = [], install = "true", leaves } = kind;
    project.useSandbox();
    project.env.PATH = [project.env.PATH, programs.map(folderOf), onPath].flat().join(":");
    for (const [name, content] of Object.entries(files)) project.write(name, content);
    await project.paste(`${install} && rm .forge/config.yaml && forge init`);
    const { setup, test: command } = parse(project.read(".forge/config.yaml"));
    project.config({ setup, test: `${command} && test -e ${leaves}` });
    project.commit();

    await project.ok("doctor");
  },
);
