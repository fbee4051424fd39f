// Claude Code's login, wherever the person keeps it. Their settings are not loaded in a run, so what those hold of it is handed on.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { readText } from "../os/files.ts";
import { parsed } from "../rules/text.ts";
import { sameInHome } from "../sandbox/home.ts";
import type { Login } from "./adapter.ts";

const folder = () => process.env.CLAUDE_CONFIG_DIR ?? join(homedir(), ".claude");
const credentials = () => join(folder(), ".credentials.json");
const jsonIn = <Value>(file: string): Partial<Value> => parsed<Value>(readText(file)?.trim() ?? "") ?? {};

const ABOUT_THE_PROVIDER = /^(ANTHROPIC_|AWS_|CLOUD_ML_|VERTEX_|CLAUDE_CODE_(USE_|SKIP_\w+_AUTH|OAUTH_TOKEN))/;
const IS_A_LOGIN = /^(ANTHROPIC_(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_(OAUTH_TOKEN|USE_(BEDROCK|VERTEX|FOUNDRY)))$/;

function readSettings(): { apiKeyHelper?: string; env: Record<string, string> } {
  const { apiKeyHelper, env = {} } = jsonIn<{ apiKeyHelper: string; env: object }>(join(folder(), "settings.json"));
  const own = Object.entries(env).filter(([name]) => ABOUT_THE_PROVIDER.test(name));
  return { apiKeyHelper, env: Object.fromEntries(own.map(([name, value]) => [name, String(value)])) };
}

/** Of its state file only the account is handed on. The rest describes every project that the person has worked on. */
function readAccount() {
  const { oauthAccount, primaryApiKey } = jsonIn<Record<string, unknown>>(
    join(process.env.CLAUDE_CONFIG_DIR ?? homedir(), ".claude.json"),
  );
  return { oauthAccount, primaryApiKey };
}

export function login(): Login {
  const { CLAUDE_CODE_USE_BEDROCK, CLAUDE_CODE_USE_VERTEX } = { ...process.env, ...readSettings().env };
  const folders = ["Library/Keychains", CLAUDE_CODE_USE_BEDROCK && ".aws", CLAUDE_CODE_USE_VERTEX && ".config/gcloud"];
  return {
    files: [
      [".claude/.credentials.json", credentials()],
      ...sameInHome(folders.flatMap((name) => (name ? join(homedir(), name) : []))),
    ].filter((link): link is [string, string] => existsSync(link[1] ?? "")),
    homeFiles: { ".claude.json": JSON.stringify(readAccount()) },
    variables: CLAUDE_CODE_USE_BEDROCK ? /^(ANTHROPIC|CLAUDE|AWS)_/ : /^(ANTHROPIC|CLAUDE)_/,
  };
}

const HELPER_MS = 30_000;

/** The key helper is the person's own command, and needs what the sandbox hides. So it runs here, once for each call. */
export function loginVariables(): Record<string, string> {
  const { apiKeyHelper, env } = readSettings();
  if (!apiKeyHelper) return env;
  const options = { shell: true, cwd: homedir(), encoding: "utf8", timeout: HELPER_MS } as const;
  const { status, stdout } = spawnSync(apiKeyHelper, options);
  return status === 0 ? { ...env, ANTHROPIC_API_KEY: stdout.trim(), ANTHROPIC_AUTH_TOKEN: stdout.trim() } : env;
}

export function lacksLogin(): string | undefined {
  const hasVariable = Object.entries({ ...process.env, ...loginVariables() }).some(
    ([name, value]) => value && IS_A_LOGIN.test(name),
  );
  const hasAccount = existsSync(credentials()) || Object.values(readAccount()).some(Boolean);
  return hasVariable || hasAccount ? undefined : "claude auth login, or set ANTHROPIC_API_KEY";
}
