import { request } from "node:http";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { serveBoard } from "../support/board.js";
import { test } from "../support/project.js";

/** `fetch` would not let a test choose its Host. */
const send = (url, path, { body, ...options } = {}) =>
  new Promise((resolve, reject) => {
    const sent = request(new URL(path, url), options, async (response) =>
      resolve({ status: response.statusCode, text: await text(response) }),
    );
    sent.on("error", reject).end(body);
  });

const get = async (url, path) => JSON.parse((await send(url, path)).text);
const overviewAt = async (url) => (await get(url, "/update")).overview;

function post(url, asked, headers) {
  const own = { origin: url.origin, authorization: `Bearer ${url.searchParams.get("token")}` };
  return send(url, "/act", { method: "POST", headers: { ...own, ...headers }, body: JSON.stringify(asked) });
}

test("acting takes the token, and the board's own Host and Origin", async ({ project }) => {
  await project.night({ a: {} });
  const url = await serveBoard(project);
  const [{ id, stamp }] = (await overviewAt(url)).entries;
  const land = { id, stamp, args: ["land", "1"] };

  const strangers = [
    { authorization: "" },
    { authorization: `Bearer ${"x".repeat(32)}` },
    { origin: "https://other.example" },
    { origin: "null" },
    { host: "rebound.example", origin: "http://rebound.example" },
  ];
  for (const headers of strangers) expect((await post(url, land, headers)).status).toBe(403);
  expect((await send(url, "/", { headers: { host: "rebound.example" } })).status).toBe(403);
  expect((await send(url, "/")).text).not.toContain(url.searchParams.get("token"));
  expect(await project.states()).toEqual({ a: "staged" });

  expect(JSON.parse((await post(url, land)).text).ok).toBe(true);
  expect(await project.states()).toEqual({ a: "done" });
});

test("it does only what the page offers, to a card that is as the person saw it", async ({ project }) => {
  project.agent({ a: { reviewer: ({ reject }) => reject("style") } });
  await project.night({ a: {} }, 1);
  const url = await serveBoard(project);
  const [{ id, stamp }] = (await overviewAt(url)).entries;
  const works = async (args) => JSON.parse((await post(url, { id, stamp, args, note: "Why not." })).text).ok;

  expect([await works(["answer", "a", "override"]), await works(["clean"])]).toEqual([false, false]);
  project.cards({ a: { acceptance: ["Something else"] } });
  expect(await works(["answer", "a", "abandon"])).toBe(false);
  expect((await project.states()).a).not.toBe("abandoned");
});

test("a slip in a card leaves the last good view, with the problem", async ({ project }) => {
  project.cards({ a: {} });
  const url = await serveBoard(project);
  project.write(".forge/cards/a.yaml", "title: [oops\n");
  expect(await get(url, "/update")).toMatchObject({
    overview: { cards: [{ id: "a" }] },
    problems: expect.stringContaining(".forge/cards/a.yaml:"),
  });
});

test("a large diff hides no file", async ({ project }) => {
  project.agent({
    a: {
      engineer: ({ write, work }) => {
        work();
        for (const name of "bcdefgh") write(`src/${name}.txt`, `A line of ${name}.\n`.repeat(2000));
      },
    },
  });
  await project.night({ a: { allow: ["src/*"] } });
  const [{ files }] = await get(await serveBoard(project), "/details?card=a");
  expect(files.map(({ path, added }) => `${path} ${added}`)).toEqual([
    "src/a.txt 1",
    ...[..."bcdefgh"].map((name) => `src/${name}.txt 2000`),
  ]);
});

test("an earlier run is shown against its own budget", async ({ project }) => {
  await project.night({ a: {} });
  project.config({ budget: { run_calls: 7 } });
  const { run } = await overviewAt(await serveBoard(project));
  expect(run.gauges.map(({ limit }) => limit)).toContain("1000");
});

test("after a crash the timeline ends at the last event, and the report says what was done", async ({ project }) => {
  project.agent({ a: { reviewer: ({ flag, until }) => flag("reviewing") ?? until("never") } });
  project.cards({ a: {} });
  const night = project.forge("run", "autonomy");
  await project.flagged("reviewing");
  night.child.kill("SIGKILL");
  process.kill(project.calls("reviewer")[0].pid);
  await night;
  const crashedAt = Date.now();

  const { run } = await overviewAt(await serveBoard(project));
  expect(run.timeline.map(({ role }) => role)).toEqual(["engineer"]);
  expect(Math.max(...[run.ended, ...run.timeline.map(({ to }) => to)].map(Date.parse))).toBeLessThan(crashedAt);
  expect((await project.forge("report")).stdout).toMatch(/\ba\b.*reviewer/);
});
