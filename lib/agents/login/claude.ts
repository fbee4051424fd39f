// Claude Code's login, wherever the person keeps it. Their settings are not loaded in a run, so what those hold of it is handed on.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { readText } from "../../os/files.ts";
import { parsed } from "../../rules/text.ts";
import { sameInHome } from "../../sandbox/home.ts";
import type { Login } from "../adapter.ts";
import { HAS_KEYCHAIN, isInKeychain, readKeychain } from "./keychain.ts";
import type { Access, ReadCredentials, Subscription } from "./login.ts";

const LOGIN_FILE = ".credentials.json";
const KEY_ITEM = "Claude Code";
const LOGIN_ITEM = "Claude Code-credentials";

const folder = () => process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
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
    join(process.env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json"),
  );
  return { oauthAccount, primaryApiKey };
}

export function login(): Login {
  const { CLAUDE_CODE_USE_BEDROCK, CLAUDE_CODE_USE_VERTEX } = { ...process.env, ...readSettings().env };
  const folders = [CLAUDE_CODE_USE_BEDROCK && ".aws", CLAUDE_CODE_USE_VERTEX && ".config/gcloud"];
  return {
    folders: sameInHome(folders.flatMap((name) => (name ? join(homedir(), name) : [])).filter(existsSync)),
    variables: CLAUDE_CODE_USE_BEDROCK ? /^(ANTHROPIC|CLAUDE|AWS)_(?!.*REFRESH)/ : /^(ANTHROPIC|CLAUDE)_(?!.*REFRESH)/,
  };
}

interface StoredLogin {
  accessToken?: string;
  expiresAt?: number;
  scopes?: string[];
  subscriptionType?: string;
  rateLimitTier?: string;
}

/** Only known fields are handed on. The same file holds the logins of the person's MCP servers. */
function readAccess(): Access | undefined {
  const stored = readKeychain(LOGIN_ITEM) ?? readText(join(folder(), LOGIN_FILE)) ?? "";
  const { accessToken, expiresAt, scopes, subscriptionType, rateLimitTier } =
    parsed<{ claudeAiOauth?: StoredLogin }>(stored)?.claudeAiOauth ?? {};
  if (!accessToken) return undefined;
  return {
    token: accessToken,
    endsAtMs: expiresAt ?? Number.POSITIVE_INFINITY,
    text: JSON.stringify({ claudeAiOauth: { accessToken, expiresAt, scopes, subscriptionType, rateLimitTier } }),
  };
}

/** `claude auth status` renews too, but exits before a slow server has answered, and so loses the login. */
const WAITS_FOR_INPUT = [
  ...["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"],
  ...["--setting-sources", "", "--strict-mcp-config", "--no-session-persistence"],
];

const subscription = (env: NodeJS.ProcessEnv): Subscription => ({
  place: folder(),
  file: LOGIN_FILE,
  read: readAccess,
  pollMs: HAS_KEYCHAIN ? 3000 : 200,
  renewal: { args: WAITS_FOR_INPUT, env: { ...env, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" } },
});

const HELPER_MS = 30_000;

/** The key helper is the person's own command, and needs what the sandbox hides. So it runs here, once for each call. */
function loginVariables(): Record<string, string> {
  const { apiKeyHelper, env } = readSettings();
  if (!apiKeyHelper) return env;
  const options = { shell: true, cwd: homedir(), encoding: "utf8", timeout: HELPER_MS } as const;
  const { status, stdout } = spawnSync(apiKeyHelper, options);
  return status === 0 ? { ...env, ANTHROPIC_API_KEY: stdout.trim(), ANTHROPIC_AUTH_TOKEN: stdout.trim() } : env;
}

const hasLoginIn = (env: NodeJS.ProcessEnv) =>
  Object.entries({ ...process.env, ...env }).some(([name, value]) => value && IS_A_LOGIN.test(name));

export const credentials: ReadCredentials = (_, standIn) => {
  const env = loginVariables();
  const account = readAccount();
  return {
    env: { ...env, CLAUDE_CONFIG_DIR: standIn },
    files: {
      ".claude.json": JSON.stringify({ ...account, primaryApiKey: account.primaryApiKey ?? readKeychain(KEY_ITEM) }),
    },
    subscription: hasLoginIn(env) ? undefined : subscription(env),
  };
};

export function lacksLogin(): string | undefined {
  const hasAccount = existsSync(join(folder(), LOGIN_FILE)) || Object.values(readAccount()).some(Boolean);
  const hasLogin = hasLoginIn(loginVariables()) || hasAccount || [LOGIN_ITEM, KEY_ITEM].some(isInKeychain);
  return hasLogin ? undefined : "claude auth login, or set ANTHROPIC_API_KEY";
}
