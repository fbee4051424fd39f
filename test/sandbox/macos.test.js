// The Seatbelt profile, read by the rules that its sources describe. Only the tests at the end need a Mac.
import { expect } from "vitest";
import { seatbeltProfile } from "../../lib/sandbox/seatbelt.ts";
import { test } from "../support/project.js";
import { sandboxed } from "../support/sandboxed.js";

/** The last rule that names the operation itself and matches decides. Without one, the last for its wildcard does. */
function allows(profile, operation, path) {
  const rules = [...profile.matchAll(/^\((allow|deny) ([\w* -]+) \(.*?(subpath|literal) "((?:[^"\\]|\\.)*)"/gm)];
  const matching = rules.filter(([, , , kind, quoted]) => {
    const where = quoted.replace(/\\(.)/g, "$1");
    return path === where || (kind === "subpath" && path.startsWith(`${where}/`));
  });
  const lastFor = (name) => matching.findLast(([, , operations]) => operations.split(" ").includes(name));
  return (lastFor(operation) ?? lastFor(operation.replace(/(read|write)-.*/, "$1*")))?.[1] === "allow";
}

const NOTHING = { read: [], write: [], share: [], hide: [], tmp: "", network: "own" };

test("the longest path decides, for files and for sockets", ({ project }) => {
  const { folder, root } = project;
  project.write('../temp/own "one"/file', "");
  const own = `${folder}/temp/own "one"`;
  const profile = seatbeltProfile({
    ...NOTHING,
    cwd: `${root}/src`,
    read: [folder, `${root}/.git/objects`],
    hide: [root],
    share: [`${folder}/temp`],
    write: [`${root}/src`, own],
  });
  const operations = ["file-read-data", "file-read-metadata", "file-write-create", "network-outbound"];
  const may = (path) => operations.map((operation) => Number(allows(profile, operation, path))).join("");

  expect({
    shown: may(`${folder}/db.sock`),
    hidden: may(`${root}/.env`),
    objects: may(`${root}/.git/objects/pack`),
    worktree: may(`${root}/src/a`),
    shared: may(`${folder}/temp/agent.sock`),
    own: may(`${own}/file`),
    elsewhere: may("/Users/other/file"),
  }).toEqual({
    shown: "1101",
    hidden: "0000",
    objects: "1101",
    worktree: "1111",
    shared: "1110",
    own: "1111",
    elsewhere: "0000",
  });
  expect(profile).toContain(`(deny file-read* (subpath "${root}") (with errno ENOENT))`);
  expect(allows(profile, "file-read-data", root)).toBe(true);
});

test("only the machine's own network opens more than loopback, and nothing opens the Keychain", () => {
  const outbound = (network) =>
    seatbeltProfile({ ...NOTHING, cwd: "/a", network }).match(/^\(allow [^(]*network(\*|-outbound).*/gm);
  const profile = seatbeltProfile({ ...NOTHING, cwd: "/a" });

  expect(outbound("own")).toEqual(['(allow network-outbound (remote ip "localhost:*"))']);
  expect(outbound("host").join()).toContain('(remote ip "*:*")');
  expect(profile).not.toMatch(/SecurityServer|securityd|mach-lookup\)|mach-lookup [a-z]/);
  expect(profile).toContain('(allow mach-register mach-lookup (global-name-prefix "org.chromium.")');
});

sandboxed("doctor says which ordinary thing a command cannot do in the sandbox", async ({ project }) => {
  project.useSandbox();
  project.config({ test: "true" });
  await project.ok("doctor");
  project.write("../bin/mktemp", "#!/bin/sh\necho 'mktemp: Operation not permitted' >&2; exit 1", 0o755);
  project.cards({ a: {} });

  expect((await project.exits(1, "doctor")).stdout).toMatch(/cannot make a temporary file.*not permitted/);
  expect(await project.refused("run", "auto")).toContain("cannot make a temporary file");
});

const onMac = process.platform === "darwin" ? sandboxed : test.skip;

onMac("a keychain is closed inside, even where its file is shown", async ({ project }) => {
  project.useSandbox();
  const keychain = project.path("../shared/test.keychain-db");
  const find = `security find-generic-password -s made-up -w ${keychain}`;
  await project.paste(
    `security create-keychain -p pw ${keychain} && security add-generic-password -A -a me -s made-up -w planted ${keychain} && ${find}`,
  );
  project.config({ test: `! ${find}` });

  await project.ok("doctor");
});

onMac("a Mac's own tools find room for their temporary files and sockets", async ({ project }) => {
  project.useSandbox();
  project.write(
    "pool.py",
    "import multiprocessing\nif __name__ == '__main__':\n    multiprocessing.Manager().shutdown()\n",
  );
  project.commit();
  project.config({
    test: "xcrun --find cc && /usr/bin/git --version && mktemp -d -t trial && /usr/bin/python3 pool.py",
  });

  await project.ok("doctor");
});

onMac("the variables of a process outside cannot be read", async ({ project }) => {
  project.useSandbox();
  const kernProcargs = `(ctypes.c_int * 3)(1, 49, ${process.pid})`;
  const call = `ctypes.CDLL(None).sysctl(${kernProcargs}, 3, ctypes.create_string_buffer(2**18), ctypes.byref(ctypes.c_size_t(2**18)), None, 0)`;
  const result = `/usr/bin/python3 -c 'import ctypes; print(${call})'`;
  await project.paste(`test "$(${result})" = 0`);
  project.config({ test: `test "$(${result})" = -1` });

  await project.ok("doctor");
});
