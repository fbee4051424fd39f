import { expect } from "vitest";
import { SLOW, test } from "../support/project.js";

const waits = {
  a: { engineer: ({ work, flag, until }) => flag("working") ?? until("go").then(work) },
  b: { engineer: () => ({ status: "blocked" }) },
};

test("done survives a rebase, a squash merge and a fresh clone", async ({ project }) => {
  project.git("switch -qc night");
  await project.landed({ a: {}, b: {} });
  project.git("switch -q main");
  project.commit({ "other.txt": "meanwhile" });
  project.git("rebase -q main night");
  expect(await project.states()).toEqual({ a: "done", b: "done" });

  project.git("switch -q main && git merge -q --squash night && git commit -qm Night");
  await project.paste("git push");
  expect(await project.clone("fresh").json("status")).toMatchObject({
    cards: [{ state: "done" }, { state: "done" }],
    waves: [{ state: "landed" }],
  });
});

test("a receipt counts only in a commit", async ({ project }) => {
  await project.night({ a: {} }, 0, "auto");
  project.write(".forge/receipts/a.yaml", project.git("show forge/card/a:.forge/receipts/a.yaml"));
  await project.night({ b: {} }, 0, "auto");

  expect(await project.states()).toEqual({ a: "passed", b: "passed" });
  expect(project.git("status --porcelain")).toBe("?? .forge/receipts/");
});

test.for(["redo", "abandon", "deleted"])(
  "after %s, a card's old work never lands, though a later wave was built on it",
  SLOW,
  async (word, { project }) => {
    await project.night({ a: {}, keep: {}, later: { wave: 2 } });
    if (word === "deleted") project.remove(".forge/cards/a.yaml");
    else await project.ok("answer", "a", word);
    expect(await project.failing("2")).toContain("finished");
    await project.landed({});

    expect(project.git("log -p main")).not.toContain("+a, attempt 1");
    expect(project.has("src/a.txt")).toBe(word === "redo");
    expect(await project.states()).toMatchObject({ keep: "done", later: "done" });
    expect(project.calls(undefined, "later")).toHaveLength(3);
    await project.paste("git push");
  },
);

test("reverted work is parked, and never lands again by itself", SLOW, async ({ project }) => {
  await project.night({ a: {}, b: { wave: 2 } });
  await project.ok("land", "1");
  project.git("revert --no-edit HEAD HEAD~");
  await project.night({});
  await project.ok("land", "2");

  expect((await project.parked()).a.cause).toBe("reverted");
  expect(project.files("main")).toEqual(["src/b.txt", "src/base.txt"]);
  await project.paste("git push");
  await project.ok("answer", "a", "redo");
  await project.landed({});
  await project.paste("git push");
});

test("an edit voids an unlanded receipt, and leaves a landed card done", async ({ project }) => {
  await project.night({ a: {}, b: { wave: 2 } });
  await project.ok("land", "1");
  project.cards({ a: { acceptance: ["More"] }, b: { wave: 2, acceptance: ["More"] } });

  expect(await project.states()).toEqual({ a: "done", b: "ready" });
  expect((await project.json("check")).hints.join()).toContain("a was edited after it landed");
  await project.exits(1, "land", "2");
});

test("a done card cannot be renamed, and its id is not reused", async ({ project }) => {
  await project.landed({ "do-a": {} });
  project.git("mv .forge/cards/do-a.yaml .forge/cards/other.yaml");
  expect(await project.refused("check")).toContain("done card do-a under a new name");
  project.remove(".forge/cards/other.yaml");
  expect((await project.json("add", "Do a")).id).toBe("do-a-2");
});

test("a wave lands whole, or around a parked card that is moved to a later wave", async ({ project }) => {
  project.agent({ b: waits.b });
  await project.night({ a: {}, b: {} }, 1);
  const before = project.git("rev-parse main");
  expect(await project.failing("1")).toEqual(["finished", "unparked"]);
  await project.exits(1, "land", "1");
  expect(project.git("rev-parse main")).toBe(before);

  project.cards({ b: { wave: 2 } });
  await project.ok("land", "1");
  expect(project.git("status --porcelain")).toBe("");
});

test("green is judged on exactly the tree that lands, and a pass is reused only for that tree", async ({ project }) => {
  project.config({ test: 'echo >> "$HOME/ran"; test ! -f broken' });
  await project.night({ a: {} });
  await project.ok("verify", "1");
  // Once on base, and once on the wave.
  expect(project.read("../ran")).toHaveLength(2);
  await project.ok("verify", "1", "--fresh");
  expect(project.read("../ran")).toHaveLength(3);

  project.commit({ broken: "" });
  expect(await project.failing("1")).toEqual(["green"]);
});

test("a wave that conflicts with base is not clean", async ({ project }) => {
  await project.night({ a: {} });
  project.commit({ "src/a.txt": "mine\n" });
  expect(await project.failing("1")).toContain("clean");

  await project.landed({});
  expect(project.read("src/a.txt")).toBe("a, attempt 1\n");
  expect(project.calls("engineer")[1].prompt).toContain("conflicts with other work, in src/a.txt");
});

test("foreign commits on staging never land, and are saved to a ref", async ({ project }) => {
  await project.night({ a: {} });
  project.git("switch -q forge/wave-1");
  project.commit({ "smuggled.txt": "x" }, "Smuggled");
  project.git("switch -q main");
  expect(await project.failing("1")).toEqual(["in-scope"]);

  await project.ok("merge", "--all");
  await project.ok("land", "1");
  expect(project.has("smuggled.txt")).toBe(false);
  expect(project.git("for-each-ref --format='%(subject)' refs/forge/saved")).toBe("Smuggled");
});

test("a card's commit that is amended after it passed does not land", async ({ project }) => {
  await project.night({ a: {} }, 0, "auto");
  project.git(
    "switch -q forge/card/a && echo unreviewed >> src/a.txt && git commit -qa --amend --no-edit && git switch -q main",
  );
  await project.ok("merge", "a");

  expect(await project.failing("1")).toEqual(["in-scope"]);
});

test("landing leaves staged, unstaged, untracked and ignored files as they are", async ({ project }) => {
  project.commit({ ".gitignore": "ignored\n", staged: "0", unstaged: "0" });
  await project.night({ a: {} });
  for (const name of ["staged", "unstaged", "untracked", "ignored"]) project.write(name, "mine");
  project.git("add staged && git update-ref ORIG_HEAD HEAD~ && git config merge.autoStash true");
  const look = () =>
    project.git("status --porcelain --ignored && git diff HEAD && git rev-parse ORIG_HEAD && git stash list");
  const before = look();
  await project.ok("land", "1");

  expect(look()).toBe(before);
  expect(project.has("src/a.txt")).toBe(true);
});

test.for(["untracked", "ignored"])("landing declines rather than overwrite an %s file", async (kind, { project }) => {
  await project.night({ a: {} });
  project.write("src/a.txt", "mine");
  if (kind === "ignored") project.write(".git/info/exclude", "a.txt");

  expect(await project.refused("land", "1")).toContain("overwrite your src/a.txt");
  expect([project.read("src/a.txt"), await project.states()]).toEqual(["mine", { a: "staged" }]);
});

test.for([
  ["amends", "git commit -q --amend -m Amended", "true"],
  ["switches branch", "git switch -qc other", "git switch -q main"],
  ["has a rebase open", "GIT_SEQUENCE_EDITOR='sed -i.bak s/^pick/edit/' git rebase -qi HEAD~", "git rebase --continue"],
])(
  "a person %s in mid-run, and no record is lost or lands on the wrong branch",
  SLOW,
  async ([, during, after], { project }) => {
    project.agent(waits);
    const night = project.night({ a: {}, b: {} }, 1);
    await project.flagged("working");
    await expect.poll(project.states).toMatchObject({ b: "parked" });
    expect(project.git("rev-list --count main")).toBe("2");
    await project.paste(during);
    const theirs = project.git("rev-parse HEAD");
    project.flag("go");
    await night;
    if (after !== "true") expect(project.git("rev-parse HEAD")).toBe(theirs);
    await project.paste(after);

    expect(await project.states()).toEqual({ a: "staged", b: "parked" });
    await project.ok("answer", "b", "abandon");
    await project.ok("land", "1");
    expect(project.git("ls-files .forge/parked .forge/runs").split("\n")).toHaveLength(2);
  },
);

test("a run works from a branch other than the default one", async ({ project }) => {
  project.git("switch -qc feature");
  project.commit({ "only-here": "" });
  await project.landed({ a: { verify: ["test -f only-here"] }, b: { wave: 2, verify: ["test -f src/a.txt"] } });

  expect([project.files("feature").length, project.files("main").length]).toEqual([3, 1]);
});

test(
  "with pull_requests, a night's branch is squash-merged, and a teammate's clone shows the same queue",
  SLOW,
  async ({ project }) => {
    project.config({ pull_requests: true });
    project.commit();
    project.git("push -q");
    project.write(
      `${project.remote}/hooks/update`,
      '#!/bin/sh\n[ "$1" != refs/heads/main ] || [ -n "$MERGE_BUTTON" ]',
      0o755,
    );
    project.agent({ b: { engineer: ({ work }) => work() ?? { status: "blocked" } } });
    await project.night({ a: {}, b: { wave: 2 }, c: { wave: 2, needs: ["b"] } }, 1);
    await project.ok("land", "1");
    const branch = project.git("branch --show-current");
    expect([branch, project.git("rev-parse main")]).toEqual([
      expect.stringMatching(/^forge\/night-/),
      project.published(),
    ]);
    await project.paste(`git push -u origin ${branch}`);
    expect((await project.sh("git push origin HEAD:main")).stderr).toContain("hook declined");

    const host = project.clone("host");
    host.git(`switch -q --detach origin/${branch}`);
    await host.ok("verify", "--range", "origin/main..HEAD");
    expect((await host.ok("queue", "--markdown", "--range", "origin/main..HEAD")).stdout).toMatch(
      /\*\*Parks\*\*\n\n- `b`[\s\S]*\*\*Lands\*\*\n\n- `a`/,
    );
    await host.paste(
      `git switch main && git merge --squash origin/${branch} && git commit --no-edit && MERGE_BUTTON=1 git push`,
    );

    const teammate = project.clone("teammate");
    expect([await teammate.states(), await teammate.json("queue")]).toEqual([
      await project.states(),
      await project.json("queue"),
    ]);
    await teammate.ok("answer", "b", "redo");
    expect((await teammate.json("queue", "--range", "origin/main..HEAD")).change.resolves).toMatchObject([
      { card: "b", state: "ready" },
    ]);
  },
);

test("a remembered pass does not skip a command that a later one builds on", async ({ project }) => {
  await project.night({ a: { verify: ["touch built", 'test -f built && test ! -f "$HOME/down"'] } });
  project.commit({ other: "" });
  project.flag("down");
  await project.exits(1, "verify", "1");
  project.remove("../down");

  await project.ok("land", "1");
});

test("the cards of an open pull request are not paid for again on the publish branch", SLOW, async ({ project }) => {
  project.config({ pull_requests: true });
  project.cards({ a: {} });
  project.commit();
  await project.landed({});
  const branch = project.git("branch --show-current");
  project.git("switch -q main");
  expect(await project.refused("run", "auto")).toContain(`${branch} has landed a`);

  project.git(`merge -q --squash ${branch} && git commit -qm Merge`);
  await project.night({ b: { wave: 2 } });
  expect(project.calls("engineer").map(({ id }) => id)).toEqual(["a", "b"]);
});

/** Wave 1's only card parks, and is answered once wave 2 has been staged without it. */
async function lateFirstWave(project, cards, script = {}) {
  project.agent({ ...script, a: { engineer: () => ({ status: "blocked" }) } });
  await project.night(cards, 1);
  project.agent(script);
  await project.ok("answer", "a", "redo");
}

test(
  "a card that passes late keeps its place before a later wave, whose card bears the conflict",
  SLOW,
  async ({ project }) => {
    const shared = { allow: ["src/both.txt"], verify: ["true"] };
    const append = {
      engineer: ({ sh, card, round }) =>
        void sh(round === 1 ? `echo ${card.id} >> src/both.txt` : "sed -i '/^[<=>]/d' src/both.txt"),
    };
    await lateFirstWave(project, { a: shared, o: {}, b: { ...shared, wave: 2 } }, { a: append, b: append });
    await project.landed({});

    expect(project.read("src/both.txt")).toBe("a\nb\n");
    expect(project.calls("engineer").flatMap(({ id }) => (id === "o" ? [] : id))).toEqual(["a", "b", "a", "b"]);
  },
);

test(
  "a later wave is tested with a card that passed late, and its own card bears the red",
  SLOW,
  async ({ project }) => {
    project.config({ test: "test ! -f src/a.txt -o ! -f src/b.txt" });
    await lateFirstWave(project, { a: {}, b: { wave: 2 } });
    await project.night({}, 1);

    expect(await project.states()).toEqual({ a: "staged", b: "parked" });
    expect(await project.failing("1")).toEqual([]);
  },
);

test("a checkpoint runs again once a card has joined an earlier wave", SLOW, async ({ project }) => {
  project.wave(2, { checkpoint: { run: "test ! -f src/a.txt" } });
  await lateFirstWave(project, { a: {}, b: { wave: 2 } });

  expect((await project.night({}, 3)).stop.kind).toBe("checkpoint-failed");
  await project.ok("land", "1");
  expect(await project.waiting()).toMatchObject([{ id: "wave-2", kind: "checkpoint" }]);
});

test(
  "a manual checkpoint's pass outlasts the landing of the waves under it, and the deletion of their cards",
  SLOW,
  async ({ project }) => {
    project.wave(2, { checkpoint: { manual: "Look" } });
    await project.night({ a: {}, b: { wave: 2 } }, 3);
    await project.paste(
      "forge answer wave-2 pass && forge land 1 && rm .forge/cards/a.yaml && forge land 2 && git push",
    );

    expect(await project.states()).toEqual({ b: "done" });
  },
);

test("a wave does not land while a teammate's answer has forked one of its cards", SLOW, async ({ project }) => {
  await project.night({ a: {}, b: {} });
  project.git("push -q");
  await project.clone("teammate").paste("forge answer a abandon && git push");
  project.git("pull -q");
  expect(await project.failing("1")).toEqual(["unparked"]);

  await project.paste("forge answer a abandon && forge land 1");
});

test("a draft that keeps its wave from landing is in the queue", SLOW, async ({ project }) => {
  await project.night({ a: {}, b: { draft: true } });

  expect((await project.json("queue")).stranded).toMatchObject([{ card: "b" }]);
  expect((await project.exits(1, "land", "1")).stdout).toContain("b is a draft");
  await project.paste("mv .forge/cards/b.yaml .. && forge land 1 && mv ../b.yaml .forge/cards");
  await project.landed({ c: { wave: 2 } });
});
