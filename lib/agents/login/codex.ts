// Codex's login: a ChatGPT subscription or an API key, both in auth.json.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../../os/files.ts";
import type { AgentConfig } from "../../rules/generated/formats.ts";
import { routesIn } from "../../rules/network.ts";
import { parsed } from "../../rules/text.ts";
import { codexFolder } from "../../sandbox/home.ts";
import { ANY_PUBLIC } from "../../sandbox/network/plan.ts";
import { settingsIn } from "./codex-settings.ts";
import type { Access, ReadCredentials, Subscription } from "./login.ts";
import { keyFor, RELAY_URL } from "./login.ts";

const LOGIN_FILE = "auth.json";
/** Codex renews a token that does not say when it ends once it is this old. */
const OLDEST_MS = 8 * 24 * 3600_000;

const MODEL_PATHS = /^(POST \/responses(\/compact)?|GET \/models)$/;
/** A workspace can have a backend of its own, under the second of these. */
const PROVIDER_HOSTS = ["chatgpt.com", "*.chatgpt.com", "api.openai.com", "auth.openai.com"];
/** Where Ollama and LM Studio listen. */
const LOCAL_MODELS = "http://localhost:11434 http://localhost:1234";

interface StoredLogin {
  auth_mode?: string;
  OPENAI_API_KEY?: string | null;
  tokens?: { id_token?: string; access_token?: string; account_id?: string } | null;
  last_refresh?: string;
}

const readLogin = () => parsed<StoredLogin>(readText(join(codexFolder(), LOGIN_FILE)) ?? "") ?? {};

function endOf(token: string, renewedAt = ""): number {
  const claims = Buffer.from(token.split(".")[1] ?? "", "base64url").toString();
  const seconds = parsed<{ exp?: number }>(claims)?.exp;
  return seconds === undefined ? Date.parse(renewedAt) + OLDEST_MS || Number.POSITIVE_INFINITY : seconds * 1000;
}

function readAccess(): Access | undefined {
  const { auth_mode, last_refresh, tokens: stored } = readLogin();
  const { id_token, access_token, account_id } = stored ?? {};
  if (!access_token) return undefined;
  // Codex refuses a file without the key refresh_token.
  const tokens = { id_token, access_token, account_id, refresh_token: "" };
  return {
    token: access_token,
    endsAtMs: endOf(access_token, last_refresh),
    text: JSON.stringify({ auth_mode, tokens, last_refresh }),
  };
}

const subscription = (): Subscription => ({
  place: codexFolder(),
  file: LOGIN_FILE,
  read: readAccess,
  dropsRefusedLogin: false,
  pollMs: 200,
  renewal: { args: ["debug", "models", "-c", 'model_provider="openai"', "-c", 'cli_auth_credentials_store="file"'] },
});

interface Provider {
  /** The setting that holds its URL. */
  baseKey: string;
  base?: string;
  /** By variable, the headers that it goes in. Without any, it is the usual key. */
  keyVariables: Map<string, string[] | undefined>;
  /** It takes the login that the person has with OpenAI. */
  usesLogin: boolean;
}

function providerOf(settings: Map<string, unknown>, isLocal: boolean): Provider {
  const text = (key: string) => settings.get(key)?.toString();
  const name = text("model_provider") ?? (isLocal ? "oss" : "openai");
  if (name === "openai") {
    const base = text("openai_base_url") ?? "https://api.openai.com/v1";
    return { baseKey: "openai_base_url", base, keyVariables: new Map(), usesLogin: true };
  }
  const table = `model_providers.${name}`;
  const envKey = text(`${table}.env_key`);
  const keyVariables = new Map<string, string[] | undefined>(envKey ? [[envKey, undefined]] : []);
  for (const [key, variable] of settings) {
    const [start, header] = key.split(".env_http_headers.");
    if (start === table && header) keyVariables.set(String(variable), [header.toLowerCase()]);
  }
  const usesLogin = !envKey && text(`${table}.requires_openai_auth`) === "true";
  const base = text(`${table}.base_url`) ?? (usesLogin ? "https://api.openai.com/v1" : undefined);
  return { baseKey: `${table}.base_url`, base, keyVariables, usesLogin };
}

function storedKey(): string | undefined {
  const { auth_mode, OPENAI_API_KEY } = readLogin();
  return process.env.CODEX_API_KEY || (auth_mode !== "chatgpt" && OPENAI_API_KEY) || undefined;
}

export const credentials: ReadCredentials = ({ args = [] }, standIn) => {
  const settings = settingsIn(args);
  const isLocal = args.includes("--oss") || /^(ollama|lmstudio)$/.test(String(settings.get("model_provider")));
  const { baseKey, base, keyVariables, usesLogin } = providerOf(settings, isLocal);
  const stored = usesLogin ? storedKey() : undefined;
  const keys = [...keyVariables].flatMap(([name, headers]) => {
    const value = process.env[name];
    return value ? { name, key: keyFor(() => value, headers) } : [];
  });
  if (stored) keys.push({ name: "CODEX_API_KEY", key: keyFor(() => stored) });

  const isSubscribed = usesLogin && !stored;
  const ofSubscription = isSubscribed && {
    subscription: subscription(),
    routes: [...PROVIDER_HOSTS.map((host) => ({ host })), ...routesIn(String(settings.get("chatgpt_base_url")))],
  };
  // Without a URL of the person's own, a subscription goes to another one than a key does.
  const target = isSubscribed && !settings.has(baseKey) ? undefined : base;
  if (target && keys.length > 0)
    return {
      env: { ...Object.fromEntries(keys.map(({ name, key }) => [name, key.placeholder])), CODEX_HOME: standIn },
      args: ["-c", `${baseKey}="${RELAY_URL}"`],
      relay: { base: target, paths: MODEL_PATHS, keys: keys.map(({ key }) => key) },
      ...ofSubscription,
    };
  const url = base ?? (isLocal ? (process.env.CODEX_OSS_BASE_URL ?? LOCAL_MODELS) : undefined);
  const routes = [...(ofSubscription ? ofSubscription.routes : []), ...(url ? routesIn(url) : [ANY_PUBLIC])];
  return { env: { CODEX_HOME: standIn }, ...ofSubscription, routes };
};

export function lacksLogin({ args = [] }: AgentConfig): string | undefined {
  const hasOwnProvider = args.some((arg) => /model_provider|--oss/.test(arg));
  const hasLogin = existsSync(join(codexFolder(), LOGIN_FILE)) || process.env.CODEX_API_KEY || hasOwnProvider;
  return hasLogin ? undefined : "codex login, or set CODEX_API_KEY";
}
