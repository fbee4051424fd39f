// Claude Code's login, wherever the person keeps it. Their settings are not loaded in a run, so what those hold of it is handed on.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { readText } from "../../os/files.ts";
import { routesIn } from "../../rules/network.ts";
import { credentialsIn, isProxyKey } from "../../rules/secrets/settings.ts";
import { isSecretVariable } from "../../rules/secrets/values.ts";
import { parsed } from "../../rules/text.ts";
import { claudeFolder, sameInHome } from "../../sandbox/home.ts";
import { ANY_PUBLIC } from "../../sandbox/network/plan.ts";
import { IS_MAC } from "../../sandbox/policy.ts";
import type { Login } from "../adapter.ts";
import { cloudOf, type Provider, providerOf, relayFor } from "./claude-keys.ts";
import { isInKeychain, readKeychain } from "./keychain.ts";
import type { Access, ReadCredentials, Subscription } from "./login.ts";
import { RELAY_URL } from "./login.ts";

const LOGIN_FILE = ".credentials.json";
const KEY_ITEM = "Claude Code";
const LOGIN_ITEM = "Claude Code-credentials";

const jsonIn = <Value>(file: string): Partial<Value> => parsed<Value>(readText(file)?.trim() ?? "") ?? {};

const ABOUT_THE_PROVIDER =
  /^(ANTHROPIC_|AWS_|CLOUD_ML_|VERTEX_|CLAUDE_CODE_(USE_|SKIP_\w+_AUTH|OAUTH_TOKEN$|CLIENT_)|NODE_EXTRA_CA_CERTS$|(HTTPS?|NO)_PROXY$)/i;
/** The secret variables that it gets as they are. No key is among them. */
const HANDED_ON = /^(CLAUDE_CODE_(OAUTH_TOKEN|CLIENT_KEY\w*)|ANTHROPIC_(CUSTOM_HEADERS|\w*BASE_URL))$/;
const CLOUD_LOGINS: Record<string, { folder: string; variables?: string }> = {
  BEDROCK: { folder: ".aws", variables: "^AWS_" },
  ANTHROPIC_AWS: { folder: ".aws", variables: "^(ANTHROPIC_)?AWS_" },
  VERTEX: { folder: ".config/gcloud" },
};
const PROVIDER_HOSTS = ["api.anthropic.com", "platform.claude.com"];

function readSettings(): { apiKeyHelper?: string; env: Record<string, string> } {
  const { apiKeyHelper, env = {} } = jsonIn<{ apiKeyHelper: string; env: object }>(
    join(claudeFolder(), "settings.json"),
  );
  const own = Object.entries(env).filter(([name]) => ABOUT_THE_PROVIDER.test(name));
  return { apiKeyHelper, env: Object.fromEntries(own.map(([name, value]) => [name, String(value)])) };
}

/** Of its state file only the account is handed on. The rest describes every project that the person has worked on. */
function readAccount() {
  const { oauthAccount, primaryApiKey } = jsonIn<{ oauthAccount: object; primaryApiKey: string }>(
    join(process.env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json"),
  );
  return { oauthAccount, primaryApiKey };
}

/** Its settings come before the person's variables. */
const readVariables = (): NodeJS.ProcessEnv => ({ ...process.env, ...readSettings().env });

/** forge knows too little of a cloud's login to keep it outside, so that is shown as it is. */
export function login(): Login {
  const env = readVariables();
  const cloud = CLOUD_LOGINS[cloudOf(env) ?? ""];
  const folders = cloud ? [join(homedir(), cloud.folder)] : [];
  return {
    folders: sameInHome(folders.filter((path) => existsSync(path))),
    read: [env.NODE_EXTRA_CA_CERTS, env.CLAUDE_CODE_CLIENT_CERT, env.CLAUDE_CODE_CLIENT_KEY].flatMap(
      (path) => path || [],
    ),
    variables: cloud?.variables ? new RegExp(`${HANDED_ON.source}|${cloud.variables}`) : HANDED_ON,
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
  const stored = readKeychain(LOGIN_ITEM) ?? readText(join(claudeFolder(), LOGIN_FILE)) ?? "";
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

const subscription = (): Subscription => ({
  place: claudeFolder(),
  file: LOGIN_FILE,
  read: readAccess,
  dropsRefusedLogin: true,
  pollMs: IS_MAC ? 3000 : 200,
  renewal: { args: WAITS_FOR_INPUT, env: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" } },
});

const HELPER_MS = 30_000;
/** Claude Code itself asks the helper again after this long. */
const HELPER_KEY_MS = 5 * 60_000;

/** The key helper is the person's own command, and needs what the sandbox hides. Returns nothing if it gives no key. */
function helperKey(command: string | undefined): (() => string) | undefined {
  if (!command) return undefined;
  let [key, askedAtMs] = ["", 0];
  const value = () => {
    if (Date.now() - askedAtMs < HELPER_KEY_MS) return key;
    const { status, stdout } = spawnSync(command, {
      shell: true,
      cwd: homedir(),
      encoding: "utf8",
      timeout: HELPER_MS,
    });
    [key, askedAtMs] = [status === 0 ? stdout.trim() : key, Date.now()];
    return key;
  };
  return value() ? value : undefined;
}

/** The keys that Claude Code would use, by the variable that each can be given in. */
function readKeys(env: NodeJS.ProcessEnv, { keyVariables }: Provider): Map<string, () => string> {
  const helper = helperKey(readSettings().apiKeyHelper);
  const asked = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"];
  return new Map(
    keyVariables.flatMap((name) => {
      if (helper && asked.includes(name)) return [[name, helper] as const];
      return env[name] ? [[name, () => env[name] ?? ""] as const] : [];
    }),
  );
}

/** A login to the Console leaves a key, beside tokens that are no good for the model. */
function storedKey(): string | undefined {
  if (readAccess()?.text.includes("user:inference")) return undefined;
  return readAccount().primaryApiKey || readKeychain(KEY_ITEM);
}

export const credentials: ReadCredentials = (_, standIn) => {
  const fromSettings = readSettings().env;
  // The relay, the proxy and a renewal all take the person's proxy and certificates from here.
  const env = Object.assign(process.env, fromSettings);
  const provider = providerOf(env);
  const keys = readKeys(env, provider);
  const isCloud = cloudOf(env) !== undefined;
  const usesStoredLogin = keys.size === 0 && !isCloud && !env.CLAUDE_CODE_OAUTH_TOKEN;
  const stored = usesStoredLogin && storedKey();
  if (stored) keys.set("ANTHROPIC_API_KEY", () => stored);

  const { variables } = login();
  const mayHave = ([name, value]: [string, string]) =>
    variables.test(name) || !isSecretVariable({ name, value }) || isProxyKey(name);
  const own = { ...Object.fromEntries(Object.entries(fromSettings).filter(mayHave)), CLAUDE_CONFIG_DIR: standIn };
  const files = { ".claude.json": JSON.stringify({ oauthAccount: readAccount().oauthAccount }) };
  const hosts = isCloud ? [ANY_PUBLIC] : PROVIDER_HOSTS.map((host) => ({ host }));
  const withoutKey = keys.size === 0 && { routes: hosts, subscription: usesStoredLogin ? subscription() : undefined };
  // A subscription that goes through a gateway anyway can go through the relay, which keeps the gateway's key outside.
  const hasGatewayKey =
    !isCloud && env[provider.baseVariable] && credentialsIn(env.ANTHROPIC_CUSTOM_HEADERS ?? "").length > 0;
  if (!provider.base || (withoutKey && !hasGatewayKey))
    return { env: own, files, ...withoutKey, routes: [...hosts, ...routesIn(provider.base ?? "")] };

  const { relay, env: placeholders } = relayFor(provider.base, keys, env.ANTHROPIC_CUSTOM_HEADERS);
  // Claude Code refuses to have both a resource and a base URL.
  const address = { [provider.baseVariable]: RELAY_URL, ANTHROPIC_FOUNDRY_RESOURCE: undefined };
  return { env: { ...own, ...placeholders, ...address }, files, relay, ...withoutKey };
};

export function lacksLogin(): string | undefined {
  const env = readVariables();
  const hasVariable = env.CLAUDE_CODE_OAUTH_TOKEN || cloudOf(env) || readKeys(env, providerOf(env)).size > 0;
  const hasAccount = existsSync(join(claudeFolder(), LOGIN_FILE)) || Object.values(readAccount()).some(Boolean);
  const hasLogin = hasVariable || hasAccount || [LOGIN_ITEM, KEY_ITEM].some(isInKeychain);
  return hasLogin ? undefined : "claude auth login, or set ANTHROPIC_API_KEY";
}
