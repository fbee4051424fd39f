import { join } from "node:path";
import { onTestFinished } from "vitest";
import { modelServer } from "./model-server.js";

export const program = (name) => join(import.meta.dirname, "programs/node_modules/.bin", name);

export const DONE = { output: { status: "done", summary: "Done.", question: null, station: null } };

/** A card that passes, as a model that follows its charter would play it. */
export function usualMoves({ role, card, prompt }) {
  if (role === "engineer") return [{ write: `src/${card}.txt`, text: `made for ${card}\n` }, DONE];
  const evidence = [{ kind: "file", ref: `src/${card}.txt:1`, quote: `made for ${card}` }];
  if (role === "reviewer")
    return [{ output: { verdict: "approve", criteria: [{ id: "AC1", met: true, evidence }], findings: [] } }];
  const [, decision_id] = /^decision_id: (\S+)/m.exec(prompt);
  return [
    {
      output: {
        decision_id,
        decision: "pass",
        reason: "Fine.",
        station: null,
        options: [],
        lesson: null,
        rule_suggestion: null,
      },
    },
  ];
}

/** Starts the scripted model, points the project's empty environment at it with made-up keys, and returns each agent's config. */
export async function withModel(project, script = () => undefined) {
  const { url, turns, close } = await modelServer((turn) => script(turn) ?? usualMoves(turn));
  onTestFinished(close);
  project.write("../.gemini/settings.json", JSON.stringify({ security: { auth: { selectedType: "gemini-api-key" } } }));
  Object.assign(project.env, {
    ...{
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "made-up",
      CLAUDE_CODE_MAX_RETRIES: "0",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    },
    ...{ MOCK_KEY: "made-up", GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "made-up" },
  });
  const openCode = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: `${url}/v1`, apiKey: "made-up" },
    models: { one: {}, two: {} },
  };
  project.write(
    "../.config/opencode/opencode.json",
    JSON.stringify({ model: "mock/one", provider: { mock: openCode } }),
  );
  project.write("../.qwen/settings.json", JSON.stringify({ security: { auth: { selectedType: "openai" } } }));
  const acp = (command) => ({ use: "acp", run: command, price: { call: 0.25 } });
  const provider = `model_providers.mock={name="mock",base_url="${url}/v1",env_key="MOCK_KEY",wire_api="responses",request_max_retries=0,stream_max_retries=0}`;
  const agents = {
    claude: { use: "claude", run: program("claude") },
    codex: {
      use: "codex",
      run: program("codex"),
      args: ["-c", 'model_provider="mock"', "-c", provider],
      price: { input: 1, cached_input: 0.5, output: 10 },
    },
    opencode: acp(`OPENCODE_DISABLE_MODELS_FETCH=1 ${program("opencode")} acp`),
    gemini: acp(`${program("gemini")} --acp --skip-trust -m gemini-2.5-pro`),
    qwen: acp(`${program("qwen")} --acp --openai-base-url ${url}/v1 --openai-api-key made-up -m one`),
    plain: {
      use: "plain",
      run: `${program("gemini")} -m gemini-2.5-pro --approval-mode yolo --skip-trust -p "Do as the input says."`,
      price: { call: 0.25 },
    },
  };
  return { agents, turns };
}
