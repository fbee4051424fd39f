// API keys on the real Claude Code and Codex: the provider gets the key, and nothing inside has it.
import { randomBytes } from "node:crypto";
import { describe, expect } from "vitest";
import { AGENT, test } from "../support/project.js";
import { withProvider } from "./provider.js";
import { program, usualMoves } from "./support.js";

const KEY = `made0up1${randomBytes(12).toString("hex")}`;
const GATEWAY = "https://gateway.test/team";
const ownProvider = (more) => [
  "-c",
  'model_provider="own"',
  "-c",
  `model_providers.own={name="own",base_url="${GATEWAY}/v1",${more}}`,
];

/** Each has the person's variables, their files, the agent's arguments, and the host that has to be asked. */
const LOGINS = {
  claude: {
    "in a variable, and in a second one": {
      env: { ANTHROPIC_API_KEY: KEY, MY_OWN: `is ${KEY}` },
      host: "api.anthropic.com",
    },
    "for the person's gateway": { env: { ANTHROPIC_AUTH_TOKEN: KEY, ANTHROPIC_BASE_URL: GATEWAY } },
    "with a line break, for a gateway that has moved": {
      env: { ANTHROPIC_API_KEY: `${KEY}\n`, ANTHROPIC_BASE_URL: "https://gateway.test/old" },
    },
    "in its settings": {
      files: { "../.claude/settings.json": { env: { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: GATEWAY } } },
    },
    "from a login to the Console": { files: { "../.claude.json": { primaryApiKey: KEY } }, host: "api.anthropic.com" },
    "in a header of its own": {
      env: {
        ANTHROPIC_AUTH_TOKEN: "unused",
        ANTHROPIC_CUSTOM_HEADERS: `x-api-key: ${KEY}`,
        ANTHROPIC_BASE_URL: GATEWAY,
      },
    },
    "for Foundry": {
      env: { CLAUDE_CODE_USE_FOUNDRY: "1", ANTHROPIC_FOUNDRY_API_KEY: KEY, ANTHROPIC_FOUNDRY_BASE_URL: GATEWAY },
    },
  },
  codex: {
    "in a variable": { env: { CODEX_API_KEY: KEY, OPENAI_API_KEY: KEY }, host: "api.openai.com" },
    "in its login file": {
      files: { "../.codex/auth.json": { OPENAI_API_KEY: KEY, tokens: null } },
      host: "api.openai.com",
    },
    "for the person's gateway": { env: { CODEX_API_KEY: KEY }, args: ["-c", `openai_base_url=${GATEWAY}/v1`] },
    "for another provider, under a plain name": { env: { PLAIN: KEY }, args: ownProvider('env_key="PLAIN"') },
    "in a header of its own": {
      env: { OWN_API_KEY: KEY },
      args: ownProvider('env_http_headers={"x-api-key"="OWN_API_KEY"}'),
    },
  },
};

/** It prints the files that hold the key. The key is put together here, so that this file is not among them. */
const searchFor = (folder) => `key=${KEY.slice(0, 9)}; key=\${key}${KEY.slice(9)}
env | grep -a "$key" | cut -d= -f1
grep -rlas --exclude-dir=node_modules "$key" /proc/[0-9]*/environ /proc/[0-9]*/cmdline ~/.. /tmp ${folder} | grep -v cmdline
echo nothing more`;

async function withKey(project, use, { env, files = {}, args }, script) {
  const provider = await withProvider(project, script);
  provider.accept(KEY);
  Object.assign(project.env, env);
  for (const [path, content] of Object.entries(files)) project.write(path, JSON.stringify(content));
  const agents = { default: AGENT, engineer: { use, run: program(use), args, price: { call: 0.1 } } };
  return { provider, agents };
}

describe.for(["claude", "codex"])("a key of %s", (use) => {
  test.for(Object.entries(LOGINS[use]))("%s is nowhere inside", async ([, login], { project }) => {
    project.useSandbox();
    project.commit({ "search.sh": searchFor(project.folder) });
    const { provider, agents } = await withKey(project, use, login, (turn) => [
      { shell: "sh search.sh" },
      ...usualMoves(turn),
    ]);
    project.config({ agents });
    const run = await project.night({
      a: { verify: ["test -f src/a.txt", 'test "$(sh search.sh)" = "nothing more"'] },
    });

    expect(provider.turns.at(-1).results[0]).toMatch(/("output":"|^tool_result |^toolu\S+ tool_result )nothing more/);
    expect([...new Set(provider.asked.map(({ host }) => host))]).toEqual([login.host ?? "gateway.test"]);
    expect(run.warnings.filter((warning) => warning.includes("refused"))).toEqual([]);
  });

  test.for([
    ["on the machine's network", true],
    ["with the sandbox off", false],
  ])("is kept from the agent %s too", async ([, isSandboxed], { project }) => {
    if (isSandboxed) project.useSandbox();
    const [login] = Object.values(LOGINS[use]);
    const { provider, agents } = await withKey(project, use, login, (turn) => [{ shell: "env" }, ...usualMoves(turn)]);
    delete project.env.NO_PROXY;
    project.config({ agents, sandbox: { network: "host" } });
    await project.night({ a: {} });

    expect(provider.turns.at(-1).results[0]).toContain("FORGE_ROLE");
    expect(provider.turns.at(-1).results[0]).not.toContain(KEY);
  });
});

test.for([
  ["claude", { env: { ANTHROPIC_CUSTOM_HEADERS: `x-gateway-api-key: Bearer ${KEY}`, ANTHROPIC_BASE_URL: GATEWAY } }],
  [
    "codex",
    {
      env: { GATEWAY_API_KEY: KEY },
      args: ownProvider('requires_openai_auth=true,env_http_headers={"x-gateway-api-key"="GATEWAY_API_KEY"}'),
    },
  ],
])("the key of a gateway before a subscription of %s stays outside too", async ([use, login], { project }) => {
  project.useSandbox();
  const { provider, agents } = await withKey(project, use, login, (turn) => [{ shell: "env" }, ...usualMoves(turn)]);
  provider.logIn(use, 3600);
  project.config({ agents });
  await project.night({ a: {} });

  const { headers, results } = provider.turns.at(-1);
  expect([headers["x-gateway-api-key"], results[0]]).toEqual([
    expect.stringContaining(KEY),
    expect.not.stringContaining(KEY),
  ]);
});

test("the relay adds the key on the model's paths only, and no other host can be reached", async ({ project }) => {
  project.useSandbox();
  const ask = (path, header = "x-api-key: $ANTHROPIC_API_KEY") =>
    `curl -s --path-as-is -o /dev/null -w '%{http_code} ' -d {} -H "${header}" "$ANTHROPIC_BASE_URL${path}"`;
  const tries = [
    ask("/v1/organizations/api_keys"),
    ask("/v1/messages/../files"),
    ask("/v1/messages/batches"),
    ask("/v1/messages", "anthropic-version: $ANTHROPIC_API_KEY"),
    "curl -s -o /dev/null -w '%{http_connect}' https://gateway.test",
  ];
  project.commit({ "try.sh": tries.join("\n") });
  const { provider, agents } = await withKey(project, "claude", { env: { ANTHROPIC_API_KEY: KEY } }, (turn) => [
    { shell: "sh try.sh" },
    ...usualMoves(turn),
  ]);
  project.config({ agents });
  const run = await project.night({ a: {} });

  expect(provider.turns.at(-1).results[0]).toContain("404 404 404 404 403");
  expect(run.warnings.join()).toContain("a: The sandbox refused gateway.test");
});

test("a provider's error does not bring the key in", async ({ project }) => {
  project.useSandbox();
  const error = { type: "authentication_error", message: `The key ${KEY} is closed.` };
  const { agents } = await withKey(project, "claude", { files: { "../.claude.json": { primaryApiKey: KEY } } }, () => [
    { status: 401, error },
  ]);
  project.env.CLAUDE_CODE_MAX_RETRIES = "0";
  project.config({ agents });
  const run = await project.night({ a: {} }, 3);

  expect(run.stop.kind).toBe("breaker");
  expect(project.git("log -p --all; cat $(find .git/forge -type f)")).not.toContain(KEY);
});
