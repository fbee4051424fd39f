import { expect } from "vitest";
import { test } from "./support/project.js";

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
