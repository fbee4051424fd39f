/** @module-tag slow */
import { expect } from "vitest";
import { test } from "../support/project.js";

function share(project, cards, config = {}) {
  project.config({ team: { remote: "origin", stale: "1h" }, ...config });
  project.cards(cards);
  project.commit();
  project.git("push -q");
}

test("four clones race for 40 cards, and each is done exactly once", async ({ project }) => {
  const ids = Array.from({ length: 40 }, (_, n) => `card-${n}`);
  share(project, Object.fromEntries(ids.map((id) => [id, {}])), { parallel: 1 });
  const clones = [1, 2, 3, 4].map((n) => project.clone(`clone-${n}`));
  // Two are workers, which do one card at a time, and two are teammates' own runs.
  const asWorker = async (clone) => ((await clone.json("work")).cards.length > 0 ? asWorker(clone) : undefined);
  await Promise.all(clones.map((clone, index) => (index < 2 ? asWorker(clone) : clone.ok("run", "auto"))));

  const calls = project.calls("engineer");
  expect(calls.map(({ id }) => id).sort()).toEqual(ids.toSorted());
  expect(new Set(calls.map(({ cwd }) => /clone-\d/.exec(cwd)[0])).size).toBe(4);
  await project.ok("collect");
  await project.paste("forge land 1 && git push && forge collect");
  expect(project.files("origin/main")).toHaveLength(41);
  expect(project.git("ls-remote --refs origin")).toMatch(/^\w+\trefs\/heads\/main$/);
});

test("a killed worker's claim is reported, only a person releases it, and nothing is lost", async ({ project }) => {
  share(project, { a: {}, b: {} }, { team: { stale: "3s" } });
  project.agent({
    a: { reviewer: ({ flag, until }) => flag("reviewing") ?? until("go") },
    b: { engineer: ({ work }) => work() ?? { status: "blocked" } },
  });
  const [doomed, other] = [project.clone("doomed"), project.clone("other")];
  const worker = doomed.forge("work", "a");
  await project.flagged("reviewing");
  await other.exits(1, "work");
  await project.paste("sleep 3");
  expect(await project.refused("unlock", "--card", "a")).toContain("not stale");
  worker.child.kill("SIGKILL");
  project.flag("go");

  await expect.poll(project.waiting).toMatchObject([{ id: "a", kind: "stuck" }]);
  await project.ok("run", "auto");
  expect(await project.states()).toEqual({ a: "running", b: "parked" });
  expect((await project.ok("diff", "b")).stdout).toContain("+b, attempt 1");

  await project.paste((await project.waiting())[0].route);
  await doomed.paste("forge unlock && forge work a");
  expect([await project.states(), project.calls("engineer", "a").length]).toEqual([{ a: "passed", b: "parked" }, 1]);
});

test("a card that has landed elsewhere is not done again by a clone that is behind", async ({ project }) => {
  share(project, { a: {} });
  const behind = project.clone("behind");
  await project.landed({});
  await project.paste("git push && forge collect");

  expect((await behind.ok("work")).stderr).toContain("Pull to see it");
  expect(project.calls("engineer")).toHaveLength(1);
});

test("an override reaches the team with its branch, and the collector never lands", async ({ project }) => {
  share(project, { a: { verify: ["false"] }, b: { wave: 2 } }, { review: { rounds: 1 }, auto_merge: true });
  await project.exits(1, "work", "a");
  await project.terminal(["answer", "a", "override", "--why", "The check is wrong"]);
  const other = project.clone("other");
  expect(await other.states()).toEqual({ a: "passed", b: "ready" });

  await other.paste("forge answer a abandon && git push && forge work && forge collect");
  expect([await other.states(), other.git("ls-remote origin")]).toEqual([
    { a: "abandoned", b: "staged" },
    expect.stringContaining("forge/wave-2"),
  ]);
});

test("a remote that goes away trips the breaker, and running cards finish", async ({ project }) => {
  share(project, { a: {}, b: {} }, { parallel: 1 });
  project.agent({ a: { engineer: ({ work, sh }) => work() ?? void sh('mv "$HOME/project.git" "$HOME/away.git"') } });

  expect((await project.night({}, 3, "auto")).stop.reason).toContain("Recovery keeps failing");
  await project.paste("mv ../away.git ../project.git && forge collect");
  expect(await project.clone("other").states()).toEqual({ a: "staged", b: "ready" });
});

test("a machine whose claim was released keeps its outcome to itself", async ({ project }) => {
  share(project, { a: {} });
  project.agent({
    a: {
      engineer: ({ work, sh }) =>
        work() ?? (sh('git -C "$HOME/project.git" update-ref -d refs/forge/claims/a') || { status: "blocked" }),
    },
  });
  const { stderr } = await project.forge("work", "a");

  expect(stderr).toContain("Its work is kept under refs/forge/saved/a");
  expect(await project.clone("other").states()).toEqual({ a: "ready" });
});

test("each collector keeps the staging of those before it, and anyone can land what was collected", async ({
  project,
}) => {
  share(project, { a: {}, b: {}, c: { wave: 2 } });
  await project.paste("forge work a && forge collect");
  await project.clone("worker").paste("forge work b && forge work c");
  for (const name of ["first", "second"]) await project.clone(name).ok("collect");

  expect(await project.clone("third").states()).toEqual({ a: "staged", b: "staged", c: "staged" });
  await project.ok("land", "--all");
});

test("a clone that is behind leaves alone a card that was edited or parked since", async ({ project }) => {
  share(project, { edited: {}, parked: {}, same: {} });
  const behind = project.clone("behind");
  project.agent({ parked: { engineer: () => ({ status: "blocked" }) } });
  share(project, { edited: { acceptance: ["It is new"] } });
  await project.paste("forge work edited; forge run auto --card parked; git push && forge collect");

  expect((await behind.ok("next")).stderr).toContain("changed on origin/main");
  await behind.paste("forge work && forge work");
  expect(project.calls("engineer").map(({ id }) => id)).toEqual(["edited", "parked", "same"]);
});

test("a card in an open pull request stays staged for the team", async ({ project }) => {
  share(project, { a: {} }, { pull_requests: true });
  await project.paste("forge work && forge collect && forge land 1 && git push -u origin HEAD && forge collect");

  expect(await project.clone("other").states()).toEqual({ a: "staged" });
});

test("a clone that is behind does not judge work that was done on a newer base", async ({ project }) => {
  share(project, { a: { allow: ["src/base.txt"], verify: ["true"] } });
  project.agent({ a: { engineer: ({ sh }) => void sh("echo card >> src/base.txt") } });
  const behind = project.clone("behind");
  project.commit({ "src/base.txt": "newer\n" });
  await project.paste("git push && forge work");

  expect(await behind.refused("collect")).toContain("git pull");
  await behind.ok("run", "autonomy");
  await behind.paste((await behind.waiting())[0].route);
  expect([await behind.states(), project.calls("engineer").length]).toEqual([{ a: "passed" }, 1]);
});

test("workers leave a card whose wave could still shift, and the queue says so", async ({ project }) => {
  share(project, { a: { wave: undefined }, b: {} });
  await project.paste("forge work && forge work && forge collect");
  expect(await project.states()).toEqual({ a: "ready", b: "staged" });
  expect((await project.ok("queue")).stdout).toContain("forge plan waves");

  await project.paste("forge plan waves && git commit -am Waves && git push && forge work");
  expect((await project.clone("other").ok("diff", "a")).stdout).toContain("+a, attempt 1");
});

test("on a night's branch, the queue's pull brings in the base that a teammate worked on", async ({ project }) => {
  share(project, { a: {}, b: {} }, { pull_requests: true });
  const night = project.clone("night");
  await night.ok("run", "autonomy", "--card", "a");
  project.commit({ "notes.txt": "newer\n" });
  await project.paste("git push && forge work b");
  await night.paste((await night.waiting())[0].route);

  expect((await night.states()).b).toBe("passed");
});

test("work that is done again after a revert outlasts a publish branch that still has the old receipt", async ({
  project,
}) => {
  share(project, { a: {} });
  await project.landed({});
  await project.paste("git push && forge collect && git switch -c develop && git revert --no-edit HEAD~");
  await project.paste("forge answer a redo && git push -u origin develop && forge work && forge collect");

  expect(await project.clone("other", "--branch develop").states()).toEqual({ a: "staged" });
});

test("a card whose claim was released under its machine is not paid for again there", async ({ project }) => {
  share(project, { a: {} }, { team: { stale: "1s" } });
  project.agent({ a: { manager: ({ flag, until }) => flag("deciding") ?? until("go") } });
  const worker = project.clone("worker");
  const run = worker.forge("run", "auto");
  await project.flagged("deciding");
  run.child.kill("SIGSTOP");
  await expect.poll(async () => (await project.forge("unlock", "--card", "a")).status).toBe(0);
  project.flag("go");
  run.child.kill("SIGCONT");
  await run;

  expect(project.calls("engineer")).toHaveLength(1);
  expect(worker.git("for-each-ref refs/forge/saved/a")).not.toBe("");
});
