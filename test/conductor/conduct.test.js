/** @module-tag slow */
import { readdirSync } from "node:fs";
import { expect } from "vitest";
import { stringify } from "yaml";
import { historyFiles } from "../bench/fixtures.js";
import { isRunning, test } from "../support/project.js";

const FOLDER = ".forge/features/greet";
const ids = async (hub) => (await hub.waiting()).map(({ id }) => id);

/** A feature with an approved design, and one service. */
async function feature(hub, fields = {}) {
  const api = await hub.sibling("api");
  for (const page of ["idea", "vision", "stories", "research", "design", "contracts/wire.v1"])
    hub.write(`${FOLDER}/${page}.md`, "Text.");
  hub.write(
    `${FOLDER}/feature.yaml`,
    stringify({ budget_usd: 10, services: [{ name: "api", path: "../api" }], ...fields }),
  );
  hub.commit();
  await hub.ok("answer", "greet.design", "approve");
  hub.agent({ "*": { cards: ({ proposal }) => ({ cards: [proposal("part")] }) } });
  return api;
}

/** The forge that a service pins, replaced by a script. */
const pin = (service, source) =>
  service.write(
    "node_modules/forge-harness/bin/forge.cjs",
    `require("fs").appendFileSync("../launches", process.pid + "\\n"); ${source}`,
  );
const launches = (hub) => hub.read("../launches").trim().split("\n");

test("one feature goes from an idea to landed code in a library, a service and a client", async ({ project: hub }) => {
  const repos = [await hub.sibling("library"), await hub.sibling("service"), await hub.sibling("client")];
  hub.agent({
    "*": {
      design: () => ({ contracts: [{ name: "greeting", text: "greet(name) returns a string." }] }),
      cards: ({ proposal, context: { service, contracts } }) =>
        service === "service" && contracts.greeting === 1
          ? { dispute: { contract: "greeting", reason: "It needs a language." } }
          : { cards: [proposal(`${service}-v${contracts.greeting}`)] },
    },
  });
  const walkthrough = hub
    .read(new URL("../../docs/services.md", import.meta.url).pathname)
    .split("## A feature, start to end")[1]
    .split("\n## ")[0];
  const [services] = /(?<=```yaml\n)[\s\S]*?(?=```)/.exec(walkthrough);
  hub.write(`${FOLDER}/feature.yaml`, services);
  const seen = [];
  for (const [script] of walkthrough.matchAll(/(?<=```sh\n)[\s\S]*?(?=```)/g)) {
    await hub.paste(`set -e\n${script}`);
    seen.push((await ids(hub)).join());
  }

  expect(seen).toEqual([
    "greet.brainstorm",
    "greet.design",
    "library/library-v1",
    "service/greet.greeting",
    "library/library-v2",
    "",
  ]);
  expect(await Promise.all(repos.map((repo) => repo.states()))).toEqual([
    { "library-v1": "done", "library-v2": "done" },
    { "service-v2": "done" },
    { "client-v2": "done" },
  ]);
  expect(await hub.json("conduct", "greet")).toMatchObject({ is: "finished" });
});

test("a rejected dispute goes back to the planner, and a parked card is answered from the one queue", async ({
  project: hub,
}) => {
  const api = await feature(hub);
  hub.agent({
    "*": {
      cards: ({ proposal, lessons }) =>
        lessons.length > 0 ? { cards: [proposal("part")] } : { dispute: { contract: "wire", reason: "No." } },
    },
    part: { engineer: () => ({ status: "blocked" }) },
  });
  await hub.ok("conduct", "greet");
  api.git("rm -rq .forge/waits && git commit -qm Tidy");
  expect(await hub.refused("answer", "api/greet.wire", "approve")).toContain("one of: reject");

  await hub.ok("answer", "api/greet.wire", "reject");
  await hub.exits(1, "conduct", "greet");
  await hub.paste((await hub.parked())["api/part"].route);
  expect(await api.states()).toEqual({ part: "ready" });
});

test("a service that exits 0 with no fact on disk becomes exactly one stuck entry", async ({ project: hub }) => {
  const api = await feature(hub);
  pin(api, "");
  for (const _ of [1, 2]) await hub.exits(1, "conduct", "greet");
  expect(await hub.waiting()).toMatchObject([{ kind: "stuck", reason: expect.stringContaining("exited 0") }]);
  expect([launches(hub).length, readdirSync(hub.path(".forge/waits")).length]).toEqual([1, 1]);
  expect(await hub.refused("answer", "greet.api.stuck", "try", "harder")).toContain("retry, stop");

  await hub.ok("answer", "greet.api.stuck", "stop");
  await hub.exits(3, "conduct", "greet");
  api.remove("node_modules");
  await hub.ok("answer", "greet", "resume");
  await hub.ok("conduct", "greet");
  expect(await ids(hub)).toEqual(["api/part"]);
});

test("a step that keeps failing is stuck, and retry resets the count", async ({ project: hub }) => {
  pin(await feature(hub, { step_failures: 2 }), 'console.log("No login."); process.exit(2)');
  await hub.exits(1, "conduct", "greet");
  const [{ reason, follows }] = await hub.waiting();
  expect([reason, launches(hub).length]).toEqual([expect.stringContaining("No login."), 2]);

  hub.write(".forge/answers/mine.yaml", `version: 1\nto: greet.api.stuck\nanswer: retry\nfollows: ${follows}\n`);
  expect(await ids(hub)).toEqual([]);
  await hub.exits(1, "conduct", "greet");
  expect(launches(hub)).toHaveLength(4);
});

test("the conductor can be ended at any moment, and neither kills nor doubles a slow step", async ({
  project: hub,
}) => {
  pin(
    await feature(hub, { step_time: "2s" }),
    'setInterval(() => require("fs").existsSync("../launches") || process.exit(), 100)',
  );
  const first = hub.forge("conduct", "greet");
  await hub.flagged("launches");
  first.child.kill("SIGKILL");
  await first;
  await hub.exits(1, "conduct", "greet");

  expect((await hub.waiting())[0].reason).toContain("left running");
  expect(launches(hub).map(isRunning)).toEqual([true]);
});

test.for([
  ["a launch whose process is gone", (api) => pin(api, 'process.kill(process.ppid, "SIGKILL")'), "process is gone"],
  ["an unreadable service", (api) => api.write(".forge/cards/bad.yaml", "{"), "cannot be read"],
  [
    "an answer that did not end its wait",
    (api) => {
      api.write(`${FOLDER}/design.md`, "Unread.");
      api.write(".forge/answers/mine.yaml", "version: 1\nto: greet.design\nanswer: approve\nfollows: the-design\n");
    },
    "does not name the record that it answers",
  ],
])("%s is stuck", async ([, spoil, reason], { project: hub }) => {
  spoil(await feature(hub));
  await hub.exits(1, "conduct", "greet");

  expect((await hub.waiting()).filter(({ kind }) => kind === "stuck")).toMatchObject([
    { reason: expect.stringContaining(reason) },
  ]);
});

test("overspend is one breaker entry; after ack only a further rise fires, and raise writes the budget", async ({
  project: hub,
}) => {
  const api = await feature(hub, { budget_usd: 0.1 });
  for (const _ of [1, 2]) await hub.exits(3, "conduct", "greet");
  expect([await ids(hub), await api.states()]).toEqual([["greet.budget"], { part: "ready" }]);

  await hub.ok("answer", "greet.budget", "ack");
  await hub.exits(3, "conduct", "greet");
  expect([(await hub.waiting())[0].reason, await api.states()]).toEqual([
    "greet has cost $0.50, and its limit is $0.20.",
    { part: "passed" },
  ]);

  const typed = hub.read(`${FOLDER}/feature.yaml`);
  hub.write(`${FOLDER}/feature.yaml`, typed.replace("0.1", "1"));
  expect(await ids(hub)).toEqual(["api/part"]);
  hub.write(`${FOLDER}/feature.yaml`, typed);
  await hub.refused("answer", "greet.budget", "raise", "0.3");
  await hub.ok("answer", "greet.budget", "raise", "5");
  expect(hub.git("show --format= HEAD")).toMatch(/\+answer: raise[\s\S]*\+budget_usd: 5/);
  await hub.ok("conduct", "greet");
});

test("autonomy is refused below L4 or when readiness cannot be read, and runs at L4", async ({ project: hub }) => {
  const api = await feature(hub);
  expect(await hub.refused("conduct", "greet", "autonomy")).toMatch(/api reads L0.*a wave has landed/);
  api.commit({ ".forge/receipts/broken.yaml": "{" });
  expect(await hub.refused("conduct", "greet", "autonomy")).toContain("The readiness of api cannot be read");
  expect(hub.calls()).toEqual([]);

  api.git("reset -q --hard HEAD~");
  api.commit(Object.fromEntries(historyFiles(100, 1)));
  await hub.ok("conduct", "greet", "autonomy");
  expect(await api.states()).toEqual({ part: "staged" });
});

test("a run that was killed while its agent works is stuck at once, and retry goes on from it", async ({
  project: hub,
}) => {
  const api = await feature(hub);
  hub.agent({
    "*": { cards: ({ proposal }) => ({ cards: [proposal("part")] }) },
    part: { engineer: ({ flag, until, work }) => work() ?? flag("working") ?? until("go") },
  });
  const conducting = hub.forge("conduct", "greet");
  await hub.flagged("working");
  process.kill(JSON.parse(api.read(".git/forge/run.lock")).pid, "SIGKILL");
  expect([(await conducting).status, await ids(hub)]).toEqual([1, ["greet.api.stuck"]]);

  hub.flag("go");
  await hub.paste("forge answer greet.api.stuck retry && forge conduct greet");
  expect([await ids(hub), hub.calls("engineer").length]).toEqual([["api/part"], 1]);
});

test("a service whose part is in an open pull request is not planned again", async ({ project: hub }) => {
  const api = await feature(hub);
  api.config({ pull_requests: true });
  api.commit();
  await hub.ok("conduct", "greet");
  await api.paste("forge merge --all && forge land --all && git switch main");

  expect(await hub.json("conduct", "greet")).toMatchObject({ is: "waiting", waiting: [{ id: "api/greet" }] });
  await hub.paste((await hub.waiting())[0].route);
  expect([(await hub.json("conduct", "greet")).is, hub.calls("cards").length]).toEqual(["finished", 1]);
});

test("an answer finds its repository when two features share a service's name", async ({ project: hub }) => {
  await feature(hub);
  const other = await hub.sibling("other");
  other.cards({ theirs: {} });
  hub.write(".forge/features/later/feature.yaml", "services: [{ name: api, path: ../other }]\n");
  await hub.ok("answer", "api/theirs", "abandon");

  expect(await other.states()).toEqual({ theirs: "abandoned" });
});

test("the conductor waits out a person's own run in a service", async ({ project: hub }) => {
  const api = await feature(hub);
  hub.agent({
    "*": { cards: ({ proposal }) => ({ cards: [proposal("part")] }) },
    own: { engineer: ({ flag, until, work }) => work() ?? flag("working") ?? until("go") },
  });
  const night = api.night({ own: {} });
  await hub.flagged("working");
  const conducting = hub.forge("conduct", "greet");
  await hub.paste("sleep 1 && touch ../go");
  await Promise.all([night, conducting]);

  expect(await api.states()).toEqual({ own: "staged", part: "passed" });
});

test("the one queue shows a card that another machine parked in a service", async ({ project: hub }) => {
  const api = await feature(hub);
  api.config({ team: {} });
  api.cards({ a: {} });
  api.commit();
  api.git("push -q");
  hub.agent({ a: { engineer: () => ({ status: "blocked" }) } });
  await api.clone("worker").exits(1, "work");

  expect(Object.keys(await hub.parked())).toEqual(["api/a"]);
});
