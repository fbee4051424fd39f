import { symlinkSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished } from "vitest";
import { AGENT, test } from "../support/project.js";

/** Starts the server as an agent would, from what init has registered. */
async function connect(project) {
  await project.ok("init", "--mcp");
  const client = new Client({ name: "test", version: "1" });
  const server = JSON.parse(project.read(".mcp.json")).mcpServers.forge;
  await client.connect(new StdioClientTransport({ ...server, cwd: project.path("src"), env: project.env }));
  onTestFinished(() => client.close());
  return { client, call: (name, input = {}, options) => client.callTool({ name, arguments: input }, options) };
}

test("a card goes from add to finish, with typed results and progress", async ({ project }) => {
  const { client, call } = await connect(project);
  const result = async (...args) => (await call(...args)).structuredContent;
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual([
    "next",
    "show",
    "queue",
    "add",
    "start",
    "finish",
  ]);

  const card = {
    title: "--help $(me)",
    acceptance: ["It exists"],
    allow: ["src/a.txt"],
    verify: ["test -f src/a.txt"],
  };
  const { id } = await result("add", card);
  expect((await result("next")).cards).toMatchObject([{ id, title: card.title }]);
  const { path } = await result("start", { id });
  expect(await result("finish", { id })).toMatchObject({ passed: false, cause: "no-change" });

  project.write(`${path}/src/a.txt`, "mine\n");
  const steps = [];
  expect((await result("finish", { id }, { onprogress: ({ message }) => steps.push(message) })).passed).toBe(true);
  expect(steps.join()).toContain("reviewer");
  expect([(await result("show", { id })).state, (await result("queue")).waiting[0].kind]).toEqual(["passed", "merge"]);
  expect(await call("show", { id: "ghost" })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("no card") }],
  });
});

test("finish does not stand in for a person's review", async ({ project }) => {
  project.config({ agents: { default: AGENT, reviewer: { use: "human" } } });
  project.cards({ a: {} });
  const { call } = await connect(project);
  project.write(`${(await call("start", { id: "a" })).structuredContent.path}/src/a.txt`, "mine\n");

  expect([(await call("finish", { id: "a" })).isError, await project.states()]).toEqual([true, { a: "running" }]);
});

test("init registers it for the agents that are installed, and --remove undoes that", async ({ project }) => {
  for (const name of ["codex", "opencode"]) symlinkSync("/bin/false", project.path(`../bin/${name}`));
  const own = '{\n\t"mcp": {\n\t\t"other": {}\n\t}\n}\n';
  project.write("opencode.json", own);
  await project.ok("init", "--mcp");
  expect([project.has(".mcp.json"), Object.keys(JSON.parse(project.read("opencode.json")).mcp)]).toEqual([
    false,
    ["other", "forge"],
  ]);
  expect(project.read(".codex/config.toml")).toContain("[mcp_servers.forge]");

  await project.ok("init", "--remove");
  expect([project.read("opencode.json"), project.has(".codex/config.toml")]).toEqual([own, false]);
});
