// Small real projects, taken from forge init to a push in the sandbox, with nothing but what init writes.
import { execSync } from "node:child_process";
import { dirname } from "node:path";
import { expect } from "vitest";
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

const PROJECTS = {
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
    const { files, programs = [], install, env, path, file, text, verify } = kind;
    const [own, ...system] = project.env.PATH.split(":");
    project.useSandbox();
    Object.assign(project.env, MACHINE, env?.(project), { EDIT_FILE: file, EDIT_TEXT: text });
    project.env.PATH = [path?.(project) ?? [], own, programs.map(folderOf), system].flat().join(":");
    for (const [name, content] of Object.entries(files)) project.write(name, content);
    await project.paste(
      `${typeof install === "function" ? install() : install} && rm .forge/config.yaml && forge init`,
    );
    const written = project.read(".forge/config.yaml");
    project.commit({
      ".forge/config.yaml": `${written.replace(/\{ use: human \}/, JSON.stringify(AGENT))}sandbox: { write: [${project.shared}] }\n`,
    });
    project.git("push -q");
    project.agent({
      a: {
        engineer: ({ write, round }) =>
          write(process.env.EDIT_FILE, process.env.EDIT_TEXT.replace(/VALUE(?!:)/, round === 1 ? "-2" : "2")),
      },
    });

    await project.ok("doctor");
    await project.landed({ a: { allow: [file], verify: [verify] } });
    await project.paste("git push");

    expect(project.calls("engineer")[1].prompt).toContain("with it wave 1 fails");
    expect(await project.json("show", "a")).toMatchObject({ isolation: "sandbox", proof: { fails_before: true } });
    expect(project.git("status --porcelain")).toBe("");
  },
);
