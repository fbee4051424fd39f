// The providers of subscriptions, behind a proxy on loopback. Like the real ones, they take each refresh token once.
import { randomBytes } from "node:crypto";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { personsProxy } from "../support/servers.js";
import { scriptedModel } from "./model-server.js";
import { usualMoves } from "./support.js";

const NAMES = [
  ...["api.anthropic.com", "platform.claude.com", "gateway.test"],
  ...["chatgpt.com", "auth.openai.com", "api.openai.com"],
  ...["chat.qwen.ai", "dashscope.aliyuncs.com", "*.googleapis.com"],
];

const ACCOUNT = { "https://api.openai.com/auth": { chatgpt_account_id: "account", chatgpt_plan_type: "plus" } };

const WORKSPACES = {
  accounts: [
    { id: "account", workspace_backend_origin: "https://chatgpt.com", account_routing_override: "NO_CONSTRAINT" },
  ],
  account_ordering: ["account"],
};

const GOOGLE_PROJECT = { currentTier: { id: "standard-tier" }, cloudaicompanionProject: "project" };

const encoded = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const signed = (claims) =>
  [encoded({ alg: "RS256" }), encoded({ ...ACCOUNT, ...claims }), randomBytes(24).toString("base64url")].join(".");

/** Each program's login file, from a pair of tokens. */
export const LOGIN_FILES = {
  claude: [
    "../.claude/.credentials.json",
    ({ access_token, refresh_token, endMs }) => ({
      claudeAiOauth: {
        accessToken: access_token,
        refreshToken: refresh_token,
        expiresAt: endMs,
        scopes: ["user:inference", "user:profile"],
      },
      mcpOAuth: { other: { refreshToken: `refresh-${"f".repeat(32)}` } },
    }),
  ],
  codex: [
    "../.codex/auth.json",
    ({ access_token, refresh_token, id_token }) => ({
      OPENAI_API_KEY: null,
      tokens: { id_token, access_token, refresh_token, account_id: "account" },
      last_refresh: new Date().toISOString(),
    }),
  ],
  opencode: [
    "../.local/share/opencode/auth.json",
    ({ access_token, refresh_token, endMs }) => ({
      openai: { type: "oauth", access: access_token, refresh: refresh_token, expires: endMs, accountId: "account" },
    }),
  ],
  qwen: [
    "../.qwen/oauth_creds.json",
    ({ access_token, refresh_token, endMs }) => ({
      access_token,
      refresh_token,
      token_type: "Bearer",
      expiry_date: endMs,
    }),
  ],
  gemini: [
    "../.gemini/oauth_creds.json",
    ({ access_token, refresh_token, endMs }) => ({
      access_token,
      refresh_token,
      token_type: "Bearer",
      expiry_date: endMs,
    }),
  ],
};

export async function withProvider(project, script = () => undefined) {
  const { turns, answer } = scriptedModel(async (turn) => (await script(turn)) ?? usualMoves(turn));
  const ends = new Map();
  const unspent = new Set();
  const provider = {
    turns,
    /** How long the next token lasts, and how long the token server takes after it has spent a refresh token. */
    lifeSeconds: 3600,
    delayMs: 0,
    isDown: false,
    turnedAway: 0,
    renewals: 0,
    /** Refresh tokens that were sent a second time. */
    reused: [],
    accept: (key) => ends.set(key, Number.POSITIVE_INFINITY),
    endTokens: () => ends.clear(),
    revoke: () => unspent.clear(),
    wouldRenew: (login) => [...unspent].some((token) => login.includes(token)),
    logIn(name, seconds) {
      const [file, contentOf] = LOGIN_FILES[name];
      project.write(file, JSON.stringify(contentOf(issue(seconds))), 0o600);
    },
    /** Brings the present token of the person's login file to its end. */
    age(name) {
      const [file, contentOf] = LOGIN_FILES[name];
      const [refresh_token] = /refresh-[\da-f]{32}/.exec(project.read(file));
      project.write(file, JSON.stringify(contentOf({ ...tokensFor(-10), refresh_token })));
    },
  };

  function tokensFor(seconds) {
    const endMs = Date.now() + seconds * 1000;
    const access_token = signed({ exp: Math.floor(endMs / 1000) });
    ends.set(access_token, endMs);
    return { access_token, id_token: signed({ email: "tester@example.com" }), expires_in: seconds, endMs };
  }

  function issue(seconds) {
    const refresh_token = `refresh-${randomBytes(16).toString("hex")}`;
    unspent.add(refresh_token);
    return { ...tokensFor(seconds), refresh_token, token_type: "Bearer", scope: "user:inference user:profile" };
  }

  const reply = (response, status, body) =>
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));

  async function renew(request, response) {
    const [token] = /refresh-[\da-f]{32}/.exec(await text(request)) ?? [];
    provider.turnedAway += Number(provider.isDown);
    if (provider.isDown) return reply(response, 503, {});
    // Google alone takes a refresh token any number of times.
    const isGoogle = request.headers.host.includes("googleapis");
    if (!(isGoogle ? unspent.has(token) : unspent.delete(token))) {
      if (token) provider.reused.push(token);
      const isOpenAi = request.headers.host.includes("openai");
      return reply(response, isOpenAi ? 401 : 400, {
        error: isOpenAi ? { code: "refresh_token_reused", message: "Used before." } : "invalid_grant",
      });
    }
    provider.renewals += 1;
    // A renewal also ends the access token before it.
    if (!isGoogle) ends.clear();
    await setTimeout(provider.delayMs);
    return reply(response, 200, issue(provider.lifeSeconds));
  }

  provider.asked = await personsProxy(project, NAMES, (request, response) => {
    if (/\/token$/.test(request.url)) return renew(request, response);
    if (request.url.startsWith("/old/"))
      return response.writeHead(307, { location: request.url.replace("old", "team") }).end();
    const token = request.headers["x-api-key"] ?? request.headers.authorization?.replace("Bearer ", "");
    const isGood = ends.get(token) > Date.now();
    if (isGood && request.url.endsWith("/accounts/check")) return reply(response, 200, WORKSPACES);
    if (isGood && request.url.endsWith(":loadCodeAssist")) return reply(response, 200, GOOGLE_PROJECT);
    if (isGood && /tokeninfo|userinfo/.test(request.url)) return reply(response, 200, { expires_in: 3600, scope: "" });
    if (isGood) return answer(request, response);
    const error = { type: "authentication_error", code: "token_expired", message: "The token has expired." };
    return reply(response, 401, { type: "error", error });
  });
  return provider;
}
