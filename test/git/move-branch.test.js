import { cpSync, lstatSync, readdirSync, readlinkSync } from "node:fs";
import { expect } from "vitest";
import { GIT, isRunning, quote, SLOW, test } from "../support/project.js";

/** A wave with every kind of change. Its `.dat` files go through a filter that can be told to misbehave. */
async function stageWave(project) {
  project.write(
    "../bin/smudge",
    `#!/bin/sh
    [ "$PWD" = ${quote(project.root)} ] && [ "$1" = "$AT" ] && eval "$THEN"
    [ -e "$HOME/broken" ] && exit 1
    exec tr a-z A-Z`,
    0o755,
  );
  project.write("../bin/clean", '#!/bin/sh\n[ -e "$HOME/unclean" ] && exit 1\nexec tr A-Z a-z', 0o755);
  project.git("config filter.up.smudge 'exec smudge %f' && git config filter.up.clean clean");
  project.git("config filter.up.required true");
  const old = "b.dat m.dat z.dat changed gone script to-folder to-file/inner to-link/inner".split(" ");
  project.commit({
    ".gitattributes": "*.dat filter=up\n",
    staged: "0",
    unstaged: "0",
    ...Object.fromEntries(old.map((name) => [`src/${name}`, "OLD\n"])),
  });
  project.agent({
    a: {
      engineer: ({ sh, work }) =>
        work() ??
        void sh(`cd src && rm -r gone to-folder to-file to-link && mkdir -p to-folder new/deep && chmod +x script
          ln -s new to-link && echo MORE >> changed
          for name in b.dat m.dat z.dat to-file to-folder/inner new/inner new/deep/file; do echo NEW TEXT > $name; done`),
    },
  });
  await project.night({ a: { allow: ["src/**"] } });
  for (const name of ["staged", "unstaged", "untracked"]) project.write(name, "mine");
  project.git("add staged");
  return look(project);
}

const MINE = "M  staged\n M unstaged\n?? untracked";

function filesIn(project, folder) {
  return readdirSync(project.path(folder)).flatMap((name) => {
    const path = `${folder}/${name}`;
    const stats = lstatSync(project.path(path));
    if (path === "./.git") return [];
    if (stats.isSymbolicLink()) return `${path} -> ${readlinkSync(project.path(path))}`;
    return stats.isDirectory() ? [path, ...filesIn(project, path)] : `${path} ${stats.mode} ${project.read(path)}`;
  });
}

const look = (project) => ({
  files: filesIn(project, "."),
  index: project.git("ls-files --stage -t"),
  head: project.git("rev-parse HEAD"),
  leftovers: readdirSync(project.path(".git"), { recursive: true }).filter((name) =>
    /^(?!forge).*\.lock$|^index\.|^forge\/move/.test(name),
  ),
});

/** Runs forge as the leader of a process group, as a shell does. The scripts find its id in FORGE. */
const inOwnGroup = (project, words, env) =>
  project.start(["perl", "-e", "setpgrp; $ENV{FORGE} = $$; exec @ARGV", "forge", ...words.split(" ")], { env });

const landUntil = (project, file, action) => inOwnGroup(project, "land 1", { AT: `src/${file}`, THEN: action });

const KILL_ALL = "kill -KILL -$FORGE";

/** Puts a script in git's place, which runs `$THEN` before the calls that match `$CALL`. */
function shimGit(project) {
  project.remove("../bin/git");
  const script = `#!/bin/sh\nreal() { ${GIT} "$@"; }\ncase "$*" in $CALL) eval "$THEN";; esac\nexec ${GIT} "$@"`;
  project.write("../bin/git", script, 0o755);
}

const REF_UPDATE = "*update-ref -m forge refs/heads/main*";
const landUntilRef = (project, action) => inOwnGroup(project, "land 1", { CALL: REF_UPDATE, THEN: action });

async function expectLanded(project) {
  expect(await project.states()).toEqual({ a: "done" });
  expect(project.git("status --porcelain")).toBe(MINE);
  expect(project.read("src/z.dat")).toBe("NEW TEXT\n");
  expect(look(project).leftovers).toEqual([]);
}

test("a landing that is killed among the files is taken back by the queue, which leads on", async ({ project }) => {
  const before = await stageWave(project);
  expect((await landUntil(project, "z.dat", KILL_ALL)).status).toBe("SIGKILL");
  expect([project.read("src/m.dat"), project.has("src/z.dat")]).toEqual(["NEW TEXT\n", false]);

  expect((await project.ok("queue")).stderr).toBe("An interrupted move of main has been taken back.\n");
  expect(look(project)).toEqual(before);
  await project.followQueue();
  await expectLanded(project);
});

test("a filter that keeps failing leaves the checkout as it was", SLOW, async ({ project }) => {
  const before = await stageWave(project);
  const { status, stderr } = await landUntil(project, "z.dat", 'touch "$HOME/broken"');

  expect([status, stderr]).toEqual([2, expect.stringContaining("smudge filter up failed")]);
  expect(look(project)).toEqual(before);
});

test("the queue's command makes way for a receipt", async ({ project }) => {
  await project.night({ a: {} });
  project.write(".forge/receipts/a.yaml", "stray");
  await project.followQueue();

  expect(await project.states()).toEqual({ a: "done" });
  expect(project.git("show stash^3:.forge/receipts/a.yaml")).toBe("stray");
});

test.for([
  ["Ctrl-C", "kill -INT -$FORGE"],
  ["a kill of git alone", "kill -KILL $PPID"],
])("after %s, the landing takes itself back", SLOW, async ([, action], { project }) => {
  const before = await stageWave(project);

  expect((await landUntil(project, "z.dat", action)).stderr).toContain("git was interrupted");
  expect(look(project)).toEqual(before);
});

test("a command that dies of Ctrl-C leaves no lock on the index", SLOW, async ({ project }) => {
  await project.night({ a: { verify: ["false"] } }, 1);
  shimGit(project);
  const before = look(project);
  const env = { CALL: REF_UPDATE, THEN: "kill -INT -$FORGE" };

  expect((await inOwnGroup(project, "answer a abandon", env)).status).toBe("SIGINT");
  expect(look(project).leftovers).toEqual([]);
  expect(look(project).head).toBe(before.head);
  expect(project.git("diff --cached --name-only -- .forge/parked")).toBe("");
});

test("a git that outlives forge is waited for, and named if it hangs", SLOW, async ({ project }) => {
  const before = await stageWave(project);
  const hang = 'echo $PPID > "$HOME/git"; kill -KILL $FORGE; until [ ! -e "$HOME/hold" ]; do sleep 0.1; done; sleep 1';
  project.flag("hold");
  await landUntil(project, "m.dat", hang);
  const orphan = project.read("../git").trim();

  expect(await project.refused("status")).toContain(`kill ${orphan}`);
  project.remove("../hold");
  await project.ok("status");
  expect(isRunning(orphan)).toBe(false);
  expect(look(project)).toEqual(before);
});

test("files that are cut short are replaced, and their bytes are kept", SLOW, async ({ project }) => {
  const before = await stageWave(project);
  await landUntil(project, "z.dat", KILL_ALL);
  project.write("src/z.dat", "NEW T");
  project.write("src/new/inner", "NEW");
  project.write("src/to-file", "");
  const [, folder] = /kept in (.*)\./.exec((await project.ok()).stderr);

  expect(look(project)).toEqual(before);
  expect([project.read(`${folder}/src/z.dat`), project.read(`${folder}/src/new/inner`)]).toEqual(["NEW T", "NEW"]);
});

test("with no filter that works, the old files still come back", SLOW, async ({ project }) => {
  const before = await stageWave(project);
  const { stderr } = await landUntil(project, "z.dat", 'touch "$HOME/broken" "$HOME/unclean"');

  expect(look(project)).toEqual(before);
  expect(project.read(`${/kept in (.*)\.\)/.exec(stderr)[1]}/src/b.dat`)).toBe("NEW TEXT\n");
});

test("what the person writes after the crash stays where it is", SLOW, async ({ project }) => {
  await stageWave(project);
  await landUntil(project, "m.dat", KILL_ALL);
  const edited = ["src/b.dat", "src/changed", "src/gone", "src/z.dat", ".forge/receipts/a.yaml"];
  for (const path of edited) project.write(path, "MINE\n");

  expect((await project.ok("status")).stderr).toMatch(/Your changes to .*src\/b\.dat.* stay/);
  expect(edited.map(project.read)).toEqual(edited.map(() => "MINE\n"));
  expect(project.read("src/m.dat")).toBe("OLD\n");
  await project.followQueue();
  await expectLanded(project);
});

test.for([
  ["commits", "git commit -q --allow-empty --only -m Mine"],
  ["switches branch", "git switch -qc other"],
  ["stages the half", "git add src .forge"],
])("the person %s after the crash, and loses nothing", SLOW, async ([, command], { project }) => {
  const before = await stageWave(project);
  await landUntil(project, "z.dat", KILL_ALL);
  await project.paste(`rm .git/index.lock && ${command}`);
  const head = project.git("rev-parse HEAD");
  await project.ok("status");

  expect(look(project)).toEqual({ ...before, head });
});

test("a file that the person has committed since is left to them", SLOW, async ({ project }) => {
  await stageWave(project);
  await landUntil(project, "z.dat", KILL_ALL);
  await project.paste("rm .git/index.lock && git commit -qm Mine src/changed");
  const [comparison] = /git diff HEAD \w+/.exec((await project.ok("status")).stderr);

  expect((await project.paste(comparison)).stdout).toContain("src/z.dat");
  expect([project.read("src/changed"), project.git("status --porcelain")]).toEqual(["OLD\nMORE\n", MINE]);
});

test("the files of a merge that the person has begun since are left alone", SLOW, async ({ project }) => {
  await stageWave(project);
  await landUntil(project, "z.dat", KILL_ALL);
  await project.paste(
    "rm .git/index.lock && git reset --hard && git clean -fd && git merge --no-ff --no-commit forge/wave-1",
  );
  const merging = look(project);

  expect((await project.ok("status")).stderr).toContain("is given up");
  expect(look(project)).toEqual({ ...merging, leftovers: [] });
});

test("a take-back of the index that is killed is never finished without its files", SLOW, async ({ project }) => {
  await stageWave(project);
  shimGit(project);
  project.write(".git/refs/heads/main.lock", "");
  expect((await inOwnGroup(project, "land 1", { CALL: "* reset *--no-refresh*", THEN: `${KILL_ALL} $$` })).status).toBe(
    "SIGKILL",
  );
  project.remove(".git/refs/heads/main.lock");

  await expectLanded(project);
});

test("another git's locks are never removed", SLOW, async ({ project }) => {
  const before = await stageWave(project);
  project.write(".git/index.lock", "");
  expect(await project.refused("land", "1")).toContain("another git holds");
  project.remove(".git/index.lock");
  await landUntil(project, "z.dat", KILL_ALL);
  project.write(".git/index.lock", "");
  project.write(".git/refs/heads/main.lock", `${before.head}\n`);
  project.write(".git/HEAD.lock", "");

  expect(await project.refused("status")).toContain("another git holds");
  project.remove(".git/index.lock");
  await project.ok("status");
  expect(look(project).leftovers.sort()).toEqual(["HEAD.lock", "refs/heads/main.lock"]);
});

// The hook runs while git holds the locks of the refs.
const IN_TRANSACTION = `shift 9; exec ${GIT} -c core.hooksPath="$HOME/hooks" "$@"`;

test.for([
  ["before the ref", KILL_ALL],
  ["while git holds the ref's locks", IN_TRANSACTION],
  ["before the outbox is cleared", `real "$@"; ${KILL_ALL}`],
])("a landing that is killed %s is finished", SLOW, async ([, action], { project }) => {
  await stageWave(project);
  shimGit(project);
  project.write("../hooks/reference-transaction", `#!/bin/sh\n${KILL_ALL}`, 0o755);

  expect((await landUntilRef(project, action)).status).toBe("SIGKILL");
  expect(project.has(".git/HEAD.lock")).toBe(action === IN_TRANSACTION);
  await expectLanded(project);
  expect(await project.followQueue()).toEqual([]);
  await project.ok("undo", "1");
  expect(project.git("status --porcelain")).toBe(MINE);
});

test(
  "a ref that cannot move takes the index and the files back, in a sparse checkout too",
  SLOW,
  async ({ project }) => {
    await stageWave(project);
    project.git("sparse-checkout set --no-cone '/*' '!/src/gone' '!/src/m.dat' '!/src/new'");
    project.write(".git/refs/heads/main.lock", "");
    const before = look(project);

    expect(await project.refused("land", "1")).toContain("main.lock");
    expect(look(project)).toEqual(before);
  },
);

test("a copy of the repository recovers by itself, and leaves the first alone", SLOW, async ({ project }) => {
  await stageWave(project);
  await landUntil(project, "z.dat", KILL_ALL);
  const crashed = look(project);
  cpSync(project.root, project.path("../copy"), { recursive: true, verbatimSymlinks: true });
  await project.ok("-C", "../copy", "status");

  expect(project.git("-C ../copy status --porcelain")).toBe(MINE);
  expect(look(project)).toEqual(crashed);
});

test("a staging branch that is checked out elsewhere is recovered there", SLOW, async ({ project }) => {
  await project.night({ a: {} });
  project.git("worktree add -q ../reading forge/wave-1");
  project.commit({ later: "" });
  shimGit(project);
  const env = { CALL: "*update-ref -m forge refs/heads/forge/wave-1 *", THEN: KILL_ALL };
  expect((await inOwnGroup(project, "merge --all", env)).status).toBe("SIGKILL");
  await project.ok("status");

  expect([project.has("../reading/later"), project.git("-C ../reading status --porcelain")]).toEqual([true, ""]);
  expect(project.git("rev-parse refs/forge/staging/wave-1")).toBe(project.git("rev-parse forge/wave-1"));
});

/** Kills forge before its n-th change to a file, counted from when a move has its journal. */
const KILL_AT_CHANGE = `const fs = require("node:fs");
  let left = Number(process.env.CHANGES);
  for (const name of ["linkSync", "renameSync", "rmSync", "rmdirSync", "symlinkSync"]) {
    const real = fs[name];
    fs[name] = (...args) => {
      const counts = fs.existsSync(".git/forge/move.json") && (name !== "rmSync" || fs.existsSync(args[0]));
      const isFolder = name !== "rmdirSync" || fs.lstatSync(args[0]).isDirectory();
      if (counts && isFolder && --left === 0) process.kill(process.pid, "SIGKILL");
      return real(...args);
    };
  }`;

test.for(["land 1", "status"])(
  "forge %s can be killed before each of its steps",
  { ...SLOW, timeout: 600_000 },
  async (words, { project }) => {
    const before = await stageWave(project);
    if (words === "status") await landUntil(project, "z.dat", KILL_ALL);
    project.write("../kill.cjs", KILL_AT_CHANGE);
    await project.paste("cp -a . ../start");
    for (let changes = 1; ; changes++) {
      await project.paste("find . -mindepth 1 -delete && cp -a ../start/. .");
      const env = { CHANGES: changes, NODE_OPTIONS: `--require ${project.path("../kill.cjs")}` };
      const { status } = await inOwnGroup(project, words, env);
      if ((await project.states()).a === "done") await expectLanded(project);
      else expect(look(project), `killed at ${changes}`).toEqual(before);
      if (status !== "SIGKILL") return expect([status, changes > 20]).toEqual([0, true]);
    }
  },
);

test("a file that does not fit on the disk is taken back", SLOW, async ({ project }) => {
  project.agent({ a: { engineer: ({ write }) => write("src/a.txt", "a line of text\n".repeat(40_000)) } });
  await project.night({ a: {} });
  shimGit(project);
  const before = look(project);
  const env = { CALL: "*trustctime*", THEN: "trap '' XFSZ; ulimit -f 100" };

  expect((await inOwnGroup(project, "land 1", env)).stderr).toContain("unable to write file src/a.txt");
  expect(look(project)).toEqual(before);
  expect(project.has(".git/forge/kept")).toBe(false);
});
