// Codex's login: a ChatGPT subscription or an API key, both in auth.json.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { readText } from "../../os/files.ts";
import type { AgentConfig } from "../../rules/generated/formats.ts";
import { parsed } from "../../rules/text.ts";
import type { Access, ReadCredentials, Subscription } from "./login.ts";

const LOGIN_FILE = "auth.json";
/** Codex renews a token that does not say when it ends once it is this old. */
const OLDEST_MS = 8 * 24 * 3600_000;

const folder = () => process.env.CODEX_HOME || join(homedir(), ".codex");

interface StoredLogin {
  auth_mode?: string;
  OPENAI_API_KEY?: string | null;
  tokens?: { id_token?: string; access_token?: string; account_id?: string };
  last_refresh?: string;
}

const readLogin = () => parsed<StoredLogin>(readText(join(folder(), LOGIN_FILE)) ?? "") ?? {};

function endOf(token: string, renewedAt = ""): number {
  const claims = Buffer.from(token.split(".")[1] ?? "", "base64url").toString();
  const seconds = parsed<{ exp?: number }>(claims)?.exp;
  return seconds === undefined ? Date.parse(renewedAt) + OLDEST_MS || Number.POSITIVE_INFINITY : seconds * 1000;
}

function readAccess(): Access | undefined {
  const { auth_mode, last_refresh, tokens: { id_token, access_token, account_id } = {} } = readLogin();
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
  place: folder(),
  file: LOGIN_FILE,
  read: readAccess,
  pollMs: 200,
  renewal: { args: ["debug", "models", "-c", 'model_provider="openai"', "-c", 'cli_auth_credentials_store="file"'] },
});

export const credentials: ReadCredentials = (_, standIn) => {
  const { auth_mode, OPENAI_API_KEY } = readLogin();
  const env = { CODEX_HOME: standIn };
  if (process.env.CODEX_API_KEY) return { env };
  const usesKey = OPENAI_API_KEY && auth_mode !== "chatgpt";
  if (usesKey) return { env, files: { [LOGIN_FILE]: JSON.stringify({ OPENAI_API_KEY }) } };
  return { env, subscription: subscription() };
};

export function lacksLogin({ args = [] }: AgentConfig): string | undefined {
  const hasOwnProvider = args.some((arg) => /model_provider|--oss/.test(arg));
  const hasLogin = existsSync(join(folder(), LOGIN_FILE)) || process.env.CODEX_API_KEY || hasOwnProvider;
  return hasLogin ? undefined : "codex login, or set CODEX_API_KEY";
}
