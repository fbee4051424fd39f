import { symlinkSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished } from "vitest";
import { referencesTo, withHandedOn } from "../../lib/rules/handed-on.ts";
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

const SETTINGS = {
  claude: ".mcp.json",
  copilot: ".mcp.json",
  gemini: ".gemini/settings.json",
  qwen: ".qwen/settings.json",
  opencode: "opencode.json",
  codex: ".codex/config.toml",
};
const START = ["sh", "-c", 'exec sh "$(git rev-parse --show-toplevel)/.forge/hooks/mcp"'];
const [command, ...args] = START;

/** An agent's settings as version 0.1.0 wrote them. */
function releasedSettings(agent) {
  if (agent === "opencode") return JSON.stringify({ mcp: { forge: { type: "local", command: START } } });
  if (agent !== "codex") return JSON.stringify({ mcpServers: { forge: { command, args } } });
  return `# forge\n[mcp_servers.forge]\ncommand = "sh"\nargs = ${JSON.stringify(args)}\ntool_timeout_sec = 3600\n# /forge\n`;
}

const install = (project, agent) => symlinkSync("/bin/false", project.path(`../bin/${agent}`));

test.for(Object.keys(SETTINGS))(
  "init gives %s's old entry a day for a call, and no value",
  async (agent, { project }) => {
    install(project, agent);
    project.env.ANTHROPIC_API_KEY = "made-up-key";
    project.write(SETTINGS[agent], releasedSettings(agent));
    await project.ok("init", "--mcp");
    const written = project.read(SETTINGS[agent]);

    expect(written).toContain(agent === "codex" ? "tool_timeout_sec = 86400\n" : '"timeout": 86400000');
    expect(written).not.toContain("made-up-key");
    await project.ok("init", "--mcp");
    expect(project.read(SETTINGS[agent])).toBe(written);
  },
);

/** What the agent gives the server, if it passes on nothing but PATH, HOME and what its settings name. */
function environmentFrom(agent, text, env) {
  const named =
    agent === "codex"
      ? [...text.matchAll(/^ {2}"(\w+)",$/gm)].flatMap(([, name]) => (name in env ? [[name, env[name]]] : []))
      : Object.entries(JSON.parse(text).mcpServers.forge.env).map(([name, value]) => [
          name,
          value.replace(/\$\{(\w+):-\}/, (_, variable) => env[variable] ?? ""),
        ]);
  return { PATH: env.PATH, HOME: env.HOME, ...Object.fromEntries(named) };
}

test.for(["codex", "gemini", "copilot"])(
  "under %s, the tools have the person's variables",
  async (agent, { project }) => {
    install(project, agent);
    // The scripted reviewer needs TEST_FOLDER.
    project.config({ sandbox: { env: ["SHOP_TOKEN", "TEST_FOLDER"] } });
    Object.assign(project.env, { FORGE_HOME: project.path("../elsewhere"), PIP_INDEX_URL: "https://pip.example" });
    await project.ok("init", "--mcp");
    project.env.SHOP_TOKEN = "set-after-init";
    const checks = [
      "test -f src/a.txt",
      'test -n "$SHOP_TOKEN"',
      'test -n "$PIP_INDEX_URL"',
      "! printenv OPENAI_BASE_URL",
    ];
    project.cards({ a: { verify: [checks.join(" && ")] } });
    project.commit();
    const env = environmentFrom(agent, project.read(SETTINGS[agent]), project.env);
    const client = new Client({ name: "test", version: "1" });
    await client.connect(new StdioClientTransport({ command, args, cwd: project.root, env }));
    onTestFinished(() => client.close());
    const call = (name) => client.callTool({ name, arguments: { id: "a" } });

    const { path } = (await call("start")).structuredContent;
    project.write(`${path}/src/a.txt`, "mine\n");
    expect(path).toContain("/elsewhere/");
    expect(await call("finish")).toMatchObject({ structuredContent: { passed: true } });
  },
);

test("a reference that is not resolved is dropped, and an inherited value comes first", () => {
  const env = { ...referencesTo(["A"]), FORGE_MCP_B: "", FORGE_MCP_C: "given", FORGE_MCP_D: "given", D: "own", E: "" };

  expect(withHandedOn(env)).toEqual({ C: "given", D: "own", E: "" });
});

test("a repeated init keeps what a person has added to the entries", async ({ project }) => {
  for (const agent of ["codex", "gemini"]) install(project, agent);
  const own = { trust: true, timeout: 5000, env: { MINE: "1" } };
  project.write(SETTINGS.gemini, JSON.stringify({ mcpServers: { forge: { command, args, ...own } } }));
  project.write(SETTINGS.codex, releasedSettings("codex").replace("tool_", "env_vars = ['MINE']\ntool_"));
  await project.ok("init", "--mcp");

  expect(JSON.parse(project.read(SETTINGS.gemini)).mcpServers.forge).toMatchObject(own);
  expect(project.read(SETTINGS.codex)).toContain('env_vars = [\n  "MINE",\n  "FORGE_HOME",');
});
