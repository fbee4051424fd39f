import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import type { AgentConfig } from "../../rules/generated/formats.ts";
import type { HomeLink } from "../../sandbox/home.ts";
import type { Login } from "../adapter.ts";

// The login of an agent program that forge knows nothing about.

const INTERPRETER = /^(env|(ba|da|z)?sh|node|npx|bunx?|deno|tsx|python[\d.]*|uvx?|ruby|perl)$/;

export const programName = (run = ""): string | undefined =>
  run
    .split(/[\s"']+/)
    .map((word) => basename(word))
    .find((word) => /^[a-z][\w-]*$/.test(word) && !INTERPRETER.test(word));

/** The folders that are named after it, and the usual providers' keys. */
export function anyProgramsLogin({ run }: AgentConfig): Login {
  const name = programName(run);
  const isInstalled = name !== undefined && !/^(git|gh|ssh|aws|docker|npm|cargo|go|config|local|cache)$/.test(name);
  const folders = isInstalled ? [`.${name}`, `.config/${name}`, `.local/share/${name}`] : [];
  return {
    folders: folders
      .map((folder): HomeLink => [folder, join(homedir(), folder)])
      .filter(([, path]) => existsSync(path)),
    variables:
      /^(ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|GOOGLE_API|AZURE_OPENAI|OPENROUTER|MISTRAL|DEEPSEEK|GROQ|XAI|DASHSCOPE|MOONSHOT|AIDER|AMP|COPILOT|CURSOR|OPENCODE)_/,
  };
}
