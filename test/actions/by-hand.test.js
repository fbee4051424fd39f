import { expect } from "vitest";
import { validators } from "../../lib/rules/generated/compiled.js";
import { SLOW, test } from "../support/project.js";

test("with no agent at all, a person takes a card from next to a push", async ({ project }) => {
  project.config({ agents: { default: { use: "human" } } });
  project.cards({ a: { wave: undefined }, b: { wave: undefined, needs: ["a"] } });
  const { path } = await project.json("start", (await project.json("next")).cards[0].id);
  expect(await project.states()).toEqual({ a: "running", b: "blocked" });

  project.write(`${path}/outside.txt`, "x");
  expect(await project.sh("forge finish a", { cwd: path })).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("outside.txt is not among"),
  });
  await project.paste(
    `cd ${path} && git add outside.txt && git mv outside.txt src/a.txt && git commit -qm Mine && forge finish a`,
  );
  expect((await project.json("show", "a")).receipt).toMatchObject({
    by: { engineer: "human", reviewer: "human", manager: "human" },
    files: ["src/a.txt"],
  });

  const second = await project.json("start", "b");
  await project.paste(
    `cp ${second.path}/src/a.txt ${second.path}/src/b.txt && forge finish b && forge merge --all && forge land 1 && git push`,
  );
  expect(await project.clone("fresh").states()).toEqual({ a: "done", b: "done" });
});

test("--here works on the person's own branch, beside their other changes, with agents as judges", async ({
  project,
}) => {
  project.cards({ a: {}, unfinished: {} });
  project.agent({ a: { reviewer: ({ round, reject }) => (round === 1 ? reject("typo") : undefined) } });
  project.git("switch -qc mine");
  project.write("notes.txt", "private");
  await project.ok("start", "a", "--here");
  project.write("src/a.txt", "by hand\n");

  expect((await project.exits(1, "finish", "a")).stdout).toContain("Trouble with typo");
  await project.ok("finish", "a", "--here");
  expect(await project.states()).toEqual({ a: "done", unfinished: "ready" });
  expect(project.git("status --porcelain")).toBe("?? notes.txt");
  await project.paste("git push origin mine:main");
});

test("finish --here takes work that was committed without forge start", async ({ project }) => {
  project.cards({ a: {} });
  project.commit();
  project.git("switch -qc mine");
  project.commit({ "src/a.txt": "by hand\n" });
  await project.ok("finish", "a", "--here");

  expect((await project.json("show", "a")).receipt.files).toEqual(["src/a.txt"]);
});

test("the gate commits nothing, and its printed commands give a commit that can be pushed", async ({ project }) => {
  project.cards({ a: { title: "It's $(touch pwned) `here`", allow: ["src"] }, unfinished: {} });
  project.agent({
    a: {
      engineer: ({ work, write, sh }) =>
        work() ??
        write("src/[id] x.txt", "x\n") ??
        void sh("rm src/base.txt; mkdir src/base.txt; echo x > src/base.txt/x"),
    },
  });
  project.write("staged.txt", "mine");
  project.git("add staged.txt");
  const look = () => project.git("for-each-ref && git diff --cached");
  const before = look();
  const { stdout } = await project.ok("gate", "a");
  expect([look(), await project.states()]).toEqual([before, { a: "running", unfinished: "ready" }]);

  await project.paste(`set -e\n${stdout.split("paste:")[1]}\ngit push`);
  expect(project.git("log -1 --format=%s && git status --porcelain")).toBe("It's $(touch pwned) `here`\nA  staged.txt");
  expect(await project.clone("fresh").states()).toEqual({ a: "done", unfinished: "ready" });
});

test("a failed gate leaves the tree with a recovery brief, and --recheck judges a tweak by hand", async ({
  project,
}) => {
  project.config({ review: { rounds: 1 } });
  project.cards({ a: { verify: ["grep tweaked src/a.txt"] } });
  const failed = JSON.parse((await project.exits(1, "gate", "a", "--json")).stdout);
  expect(failed).toMatchObject({
    passed: false,
    commands: [],
    recovery: [{ command: "forge gate a --recheck" }, { command: "git clean --force -- src/a.txt" }],
  });
  expect([project.has("src/a.txt"), project.has(".forge/receipts/a.yaml"), await project.parked()]).toEqual([
    true,
    false,
    {},
  ]);
  expect(await project.refused("gate", "a")).toContain("--recheck");

  project.write("src/a.txt", "tweaked\n");
  const report = await project.json("gate", "a", "--recheck");
  expect(report).toMatchObject({ passed: true, files: ["src/a.txt"] });
  expect(project.calls("engineer")).toHaveLength(1);
  expect(validators["gate-report"](report)).toBe(true);
  for (const claim of Object.keys(report.safety))
    expect(validators["gate-report"]({ ...report, safety: { ...report.safety, [claim]: true } })).toBe(false);
});

test("a failing setup and a failed login are refusals that leave the card ready", async ({ project }) => {
  project.cards({ a: {} });
  project.agent({ a: { engineer: ({ raw }) => raw('{"error":"login"}') } });
  expect(await project.refused("gate", "a")).toContain("login");
  project.config({ setup: "echo offline; false" });
  expect(await project.refused("start", "a")).toContain("offline");

  expect([await project.states(), project.busyWorktrees()]).toEqual([{ a: "ready" }, []]);
});

test(
  "a gate's commit that is not the one that passed is refused, and a reverted one stays out",
  SLOW,
  async ({ project }) => {
    project.cards({ a: {} });
    const { commands } = await project.json("gate", "a");
    await project.night({});
    expect(project.calls("engineer")).toHaveLength(1);

    await project.paste(
      (await project.json("gate", "a", "--recheck")).commands.join(" && echo tweak >> src/a.txt && "),
    );
    const [, cure] = /undo its commit with (.*)/.exec((await project.sh("git push")).stderr);
    const { stdout } = await project.paste(cure.replace(", and run", " &&"));
    await project.paste(`${stdout.split("paste:")[1]}\ngit push && git revert --no-edit HEAD && git push`);

    expect([commands.length, (await project.parked()).a.cause]).toEqual([2, "reverted"]);
  },
);

test.for([
  [{ manual: "Look" }, "checkpoint-manual", "forge answer wave-1 pass"],
  [{ run: "test -f $HOME/mended" }, "checkpoint-failed", "touch $HOME/mended"],
  [
    { run: "test -f $HOME/fixed" },
    "checkpoint-failed",
    "! forge land 1 && touch $HOME/fixed && forge land 1 && git push",
  ],
])("cards committed by hand do not skip the checkpoint %j", SLOW, async ([checkpoint, stop, cure], { project }) => {
  project.wave(1, { checkpoint });
  project.cards({ a: {}, b: { wave: 2 } });
  project.commit();
  await project.paste("forge start a --here && echo mine > src/a.txt && forge finish a");

  expect((await project.night({}, 3)).stop.kind).toBe(stop);
  expect(await project.waiting()).toMatchObject([{ id: "wave-1", kind: "checkpoint" }]);
  expect(await project.refused("gate", "b")).toContain("checkpoint of wave 1");
  await project.paste(cure);
  expect((await project.night({})).cards).toMatchObject([{ id: "b", state: "staged" }]);
});

test("a card that waits for the gate's commit is not offered", async ({ project }) => {
  project.cards({ a: {} });
  project.commit();
  await project.ok("gate", "a");

  expect((await project.json("next")).cards).toEqual([]);
  expect((await project.json("show", "a")).why).toContain("waits for your commit");
});

test("a worktree that was deleted by hand has a way on", async ({ project }) => {
  project.cards({ a: {} });
  project.remove((await project.json("start", "a")).path);
  await project.paste(/forge answer a redo/.exec(await project.refused("finish", "a"))[0]);

  expect(await project.states()).toEqual({ a: "ready" });
});

test(
  "the checkpoint of a wave that was committed by hand is judged on the earlier waves too",
  SLOW,
  async ({ project }) => {
    project.wave(2, { checkpoint: { run: "test ! -f src/a.txt" } });
    project.cards({ a: {}, b: { wave: 2 } });
    project.commit();
    await project.paste("forge start b --here && echo mine > src/b.txt && forge finish b");
    await project.night({}, 3);

    expect(await project.refused("land", "2")).toContain("forge land 1");
    expect((await project.exits(1, "land", "--all")).stdout).toContain("Wave 2 is red");
  },
);

test("with no agent, each hint leads on: to forge add, and then to the draft's file", async ({ project }) => {
  project.config({ agents: { default: { use: "human" } } });
  expect((await project.ok()).stdout).toContain('forge add "');

  await project.ok("add", "First");
  const cure = "In .forge/cards/first.yaml, fill in acceptance, allow";
  expect((await project.ok()).stdout).toContain(cure);
  expect((await project.ok("next")).stdout).toContain(cure);
  expect(await project.refused("start", "first")).toContain(cure);
});
