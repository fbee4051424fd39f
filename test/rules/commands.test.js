// The verdict on a command, from a real shell and without a project.
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test as base, expect } from "vitest";
import { argvFor } from "../../lib/rules/plan/commands.ts";
import { newFolder, removeFolder, SLOW } from "../support/project.js";

const test = base.extend("folder", ({ task: _ }, { onCleanup }) => {
  const folder = newFolder();
  onCleanup(() => removeFolder(folder));
  writeFileSync(join(folder, "words"), "one\ntwo\n");
  mkdirSync(join(folder, "tmp"));
  return folder;
});

function run(command, folder, PATH = `${folder}/bin:/usr/bin:/bin`) {
  const [program, ...args] = argvFor(command);
  const env = { PATH, TMPDIR: join(folder, "tmp") };
  return spawnSync(program, args, { cwd: folder, env, encoding: "utf8", timeout: 20_000 });
}

const FAILS_IN_A_PIPE = [
  "false | awk 1",
  "false | tee /dev/null",
  "false | head -50",
  "true && false 2>&1 | tail -5",
  "(echo FAIL; false) | grep -v warn",
  "(cd . && false | tee /dev/null)",
  "echo x | false | cat",
  "false |& cat",
  "false |\n  cat",
  "time false | cat",
  "(false | cat); echo done",
  "{ false | cat; } 2>/dev/null | cat",
  "{ exit 3; } | cat",
  "check() { false | cat; }; check",
  "for n in 1 2; do test $n = 2 | cat; done",
  "case x in x) false | cat ;; esac",
  'test "$(false | wc -l)" -eq 0',
  'echo "`false | cat`"',
  "cat <<END\n$(false | cat)\nEND",
  "cat <(false | cat)",
  "false | cat & wait",
  'false | cat; echo "$?"',
  "false | cat; test $? = 0",
  "false | cat # $? PIPESTATUS set +e",
  "set +e; false | cat",
  "trap 'exit 0' EXIT; false | cat",
  "false | cat; exec true",
  "grep x missing | wc -l",
  "grep x < missing | wc -l",
  "(exit 141) | cat",
  "(exit 201) | cat",
  "(seq 100000; exit 1) | head -1",
  `node -e 'process.stdout.write("x\\n".repeat(1e6)); process.exitCode = 1' | head -1`,
  "! false | grep -q x",
  "! false | grep -q x || exit 1",
  "if false | grep -q x; then exit 1; fi",
  "false | grep -q x && exit 1; echo fine",
  "false | grep -q x && exit 1 || true",
  "false | cat || exit 1",
  "for n in 1 2; do { echo $n; false; } | grep -q 1 || echo none; done",
  "until { echo ok; false; } | grep -q ok; do break; done",
  // `pipefail` would make a pass of each of these.
  "! { echo x; false; } | grep -q x",
  "if { echo x; false; } | grep -q x; then exit 1; fi",
  "{ echo x; false; } | grep -q x && exit 1; true",
  "{ echo x; false; } | grep -q x || exit 0; exit 1",
];

test.for(FAILS_IN_A_PIPE)("%j fails, and says that it did so inside a pipe", (command, { folder }) => {
  const { status, stderr } = run(command, folder);

  expect(stderr).toContain("inside a pipe");
  expect(status).toBeGreaterThan(0);
});

test.for([
  "true\nfalse; echo done",
  "false\ntrue",
  "true && false && true\ntrue",
  "! true\ntrue",
  "set -x\nfalse\ntrue",
  "for n in 1 2; do\n  test $n = 2\ndone\ntrue",
  "true; false # why\ntrue",
  'false\necho "$?"',
  "true\nfalse; status=$?; echo $status",
  "false; status=$?; echo cleaned; exit $status",
  "false\ntrue\ntest $? = 0",
  "false\necho 'set +e'",
  "true\n(set +e; true); false; echo done",
  "set +e; set -e; ! true; echo done",
  "true\n(false; echo done)",
  "true\ncheck() { ! true; echo done; }; check",
  "true\nfor n in 1 2; do test $n = 2; done",
  "true\nfor n in 1 2; do test $n = 2 && true; done",
  "true\nfalse && exit 0; echo failed",
  "true | false",
  "echo x | grep y",
  "! yes | grep -q y",
  "if seq 100000 | grep -q 5; then exit 1; fi",
  "! grep none words | wc -l",
  "set -o pipefail; grep none words | wc -l",
  "set -e; { false; true; } | cat",
])("%j fails", (command, { folder }) => {
  const { status, stderr } = run(command, folder);

  expect(stderr).not.toMatch(/syntax|not found|cannot read/i);
  expect(status).toBeGreaterThan(0);
});

test.for([
  "yes | head -1",
  "yes | cat | head -1 | tr -d x",
  "seq 100000 | grep -q 5",
  `node -e 'process.stdout.write("x\\n".repeat(1e6))' | head -1`,
  "python3 -c 'for n in range(100000): print(n)' | head -1",
  "grep none words | wc -l",
  "cat words | LC_ALL=C grep none 2>/dev/null | wc -l",
  "set -eu; grep none < words | wc -l",
  "! grep none words | grep -v one",
  "! cat words | grep -q none",
  "cat words | grep -q none && exit 1; echo fine",
  "{ false || true; } | cat",
  "true | cat\nfalse | cat || true",
  "(cd . && false | cat) || :",
  "false | grep -q x || echo install",
  "until cat up | grep -q ok; do echo ok > up; done",
  "while ! cat up | grep -q ok; do echo ok > up; done",
  "false | cat & echo started",
  "yes | cat > /dev/null & sleep 0.1; kill $!; wait",
  "cat <<END | grep -q x\nx\nEND\ntest -f \\\n  words",
  "cat words | while read -r word; do test -n $word; done",
  'test "$(cat words|sed 1q)" = one',
  "true | cat; test $PIPESTATUS = 0",
  "false || echo $? | grep -q 1",
  "false; true",
  "test -f missing && . ./missing; test -f words",
  "false\ntest $? = 1",
  "false; if [ $? -ne 1 ]; then exit 1; fi",
  "false; case $? in 1) ;; *) exit 1 ;; esac",
  'false; status=$?; echo cleaned; [ "$status" = 1 ]',
  "set +e\nfalse\ntrue",
  "for n in 1 2; do test $n = 2 && exit 0; done; exit 1",
  "for n in 1 2; do (true) done; test $# = 0",
  "echo `echo \\`echo x\\``",
])("%j passes", (command, { folder }) => {
  const { status, stderr } = run(command, folder);

  expect(status, stderr).toBe(0);
});

test("a slow writer that never ends is ended once its reader has seen enough", SLOW, ({ folder }) => {
  expect(run("while echo x; do sleep 0.1; done | head -1", folder).status).toBe(0);
});

test("a hidden failure gives its status and its cure, and leaves no file", ({ folder }) => {
  expect(run("sh -c 'exit 7' | cat; echo more", folder)).toMatchObject({
    status: 7,
    stdout: "more\n",
    stderr:
      "[forge: sh -c 'exit 7' ended with status 7 inside a pipe, which your own shell does not report. If that is fine, write: { sh -c 'exit 7' || true; } | …]\n",
  });
  expect(readdirSync(join(folder, "tmp"))).toEqual([]);
});

test("a line that fails ends the command, and after a semicolon the cleaning up still runs", ({ folder }) => {
  expect(run("false\necho more", folder)).toMatchObject({ status: 1, stdout: "" });
  expect(run("true\nfalse; echo more", folder)).toMatchObject({ status: 1, stdout: "more\n" });
});

test.for(["touch ran\nif true; then", "touch ran; echo `false | grep \\\\.`"])(
  "%j cannot be read, and is not run",
  (command, { folder }) => {
    expect(run(command, folder)).toMatchObject({ status: 2, stderr: expect.stringContaining("cannot read") });
    expect(readdirSync(folder)).not.toContain("ran");
  },
);

test("pipes are judged on a system without bash", ({ folder }) => {
  for (const name of ["mktemp", "cat", "rm", "cut", "uniq", "sed", "head", "sleep", "yes"]) {
    const path = run(`command -v ${name}`, folder).stdout.trim();
    symlinkSync(path, join(folder, "bin", name));
  }
  const statusOf = (command) => run(command, folder, join(folder, "bin")).status;

  expect(["false | cat", "yes | head -1", "false | false || echo"].map(statusOf)).toEqual([1, 0, 0]);
});
