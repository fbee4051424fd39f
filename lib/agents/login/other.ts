import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { ECOSYSTEMS, ofAllEcosystems } from "../../ecosystems/all.ts";
import type { AgentConfig } from "../../rules/generated/formats.ts";
import { type Route, routesIn } from "../../rules/network.ts";
import { isInterpreter } from "../../rules/review/test-files.ts";
import { isProxyKey, splitOffProxy } from "../../rules/secrets/settings.ts";
import { sameInHome } from "../../sandbox/home.ts";
import { ANY_PUBLIC } from "../../sandbox/network/plan.ts";
import { smallFilesAt } from "../../secrets/granted.ts";
import type { Login } from "../adapter.ts";

// The login of an agent program that forge knows nothing about.

const startsAnother = (word: string) => isInterpreter(word) || ["env", ...ofAllEcosystems("launchers")].includes(word);

/** The home has folders of these names, which are no agent's. */
const NO_AGENTS = [
  ..."git gh ssh aws docker config local cache".split(" "),
  ...ECOSYSTEMS.flatMap(({ tools = {} }) => Object.keys(tools)),
];

export const programName = (run = ""): string | undefined =>
  run
    .split(/[\s"']+/)
    .map((word) => basename(word))
    .find((word) => /^[a-z][\w-]*$/.test(word) && !startsAnother(word));

export const USUAL_PROVIDERS =
  /^(ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|GOOGLE_(API|GEMINI|VERTEX)|AZURE_OPENAI|OPENROUTER|MISTRAL|DEEPSEEK|GROQ|XAI|DASHSCOPE|MOONSHOT|AIDER|AMP|COPILOT|CURSOR|OPENCODE|OLLAMA)_(?!.*REFRESH)/;

const commandText = ({ run = "", args = [] }: AgentConfig) => [run, ...args].join(" ");

export const variablesNamedBy = (agent: AgentConfig): Set<string> => new Set(commandText(agent).split(/\W+/));

const IS_SETTINGS = /(\.(jsonc?|toml|ya?ml|env)|\/config)$/;

/** A model on the person's own machine or network is named in the agent's command, its variables or its settings. */
function namedRoutes(agent: AgentConfig, places: readonly string[]): Route[] {
  const named = variablesNamedBy(agent);
  const isOwn = (name: string) => (USUAL_PROVIDERS.test(name) || named.has(name)) && !isProxyKey(name);
  const values = Object.entries(process.env).flatMap(([name, value = ""]) => (isOwn(name) ? value : []));
  const files = places.flatMap(smallFilesAt).filter(({ file }) => IS_SETTINGS.test(file));
  const settings = files.map(({ text }) => splitOffProxy(text, {}).rest);
  return [commandText(agent), ...values, ...settings].flatMap(routesIn);
}

/** The folders that are named after it, and the usual providers' keys. */
export function anyProgramsLogin(agent: AgentConfig, checkout: string): Login {
  const name = programName(agent.run);
  const isInstalled = name !== undefined && !NO_AGENTS.includes(name);
  const names = isInstalled ? [`.${name}`, `.config/${name}`, `.local/share/${name}`] : [];
  const folders = sameInHome(names.map((folder) => join(homedir(), folder)).filter((path) => existsSync(path)));
  const inProject = isInstalled
    ? [`.${name}`, `${name}.json`, `${name}.jsonc`].map((path) => join(checkout, path))
    : [];
  return {
    folders,
    variables: USUAL_PROVIDERS,
    routes: [ANY_PUBLIC, ...namedRoutes(agent, [...folders.map(([, path]) => path), ...inProject])],
  };
}
