import type { Key, Relay } from "./login.ts";
import { keyFor } from "./login.ts";

// Where Claude Code sends its requests, and with which keys, by its variables.

type Variables = Record<string, string | undefined>;

const CLOUDS = ["BEDROCK", "VERTEX", "FOUNDRY", "ANTHROPIC_AWS"];

const MODEL_PATHS =
  /^(POST \/v1\/messages(\/count_tokens)?|GET \/v1\/models(\/[^/]+)?|POST \/model\/[^/]+\/(invoke[\w-]*|count-tokens)|POST \/projects\/.+\/models\/[^/]+:\w*[rR]awPredict)$/;

export const cloudOf = (env: Variables): string | undefined =>
  CLOUDS.find((cloud) => /^(1|true|yes|on)$/i.test(env[`CLAUDE_CODE_USE_${cloud}`] ?? ""));

export interface Provider {
  baseVariable: string;
  /** Unknown for most clouds, unless the person has set it. */
  base?: string;
  keyVariables: string[];
}

function usualBase(cloud: string, { ANTHROPIC_FOUNDRY_RESOURCE, AWS_REGION = "us-east-1" }: Variables) {
  if (cloud === "BEDROCK") return `https://bedrock-runtime.${AWS_REGION}.amazonaws.com`;
  const isFoundry = cloud === "FOUNDRY" && ANTHROPIC_FOUNDRY_RESOURCE;
  return isFoundry ? `https://${ANTHROPIC_FOUNDRY_RESOURCE}.services.ai.azure.com/anthropic` : undefined;
}

export function providerOf(env: Variables): Provider {
  const cloud = cloudOf(env);
  const prefix = cloud ? `ANTHROPIC_${cloud.replace("ANTHROPIC_", "")}` : "ANTHROPIC";
  const baseVariable = `${prefix}_BASE_URL`;
  const keyVariables = [`${prefix}_API_KEY`, `${prefix}_AUTH_TOKEN`];
  if (!cloud) return { baseVariable, base: env[baseVariable] || "https://api.anthropic.com", keyVariables };
  if (cloud === "BEDROCK") keyVariables.push("AWS_BEARER_TOKEN_BEDROCK");
  // A company's gateway in front of a cloud takes this one.
  if (env[baseVariable]) keyVariables.push("ANTHROPIC_AUTH_TOKEN");
  return { baseVariable, base: env[baseVariable] || usualBase(cloud, env), keyVariables };
}

/** A gateway's key often goes in a header of its own, so each of those headers gets a placeholder too. */
function customHeaders(typed = ""): { keys: Key[]; text: string } {
  const headers = [...typed.matchAll(/^\s*([^:\s]+)\s*:\s*(.*?)\s*$/gm)].map(([, name = "", value = ""]) => ({
    name,
    key: keyFor(() => value, [name.toLowerCase()]),
  }));
  const text = headers.map(({ name, key }) => `${name}: ${key.placeholder}`).join("\n");
  return { keys: headers.map(({ key }) => key), text };
}

/** `values` gives each key by the variable that Claude Code takes it from. Returns the variables with their placeholders. */
export function relayFor(base: string, values: Map<string, () => string>, headers: string | undefined) {
  const keys = [...values].map(([name, value]) => ({ name, key: keyFor(value) }));
  const custom = customHeaders(headers);
  const relay: Relay = { base, paths: MODEL_PATHS, keys: [...keys.map(({ key }) => key), ...custom.keys] };
  const placeholders = Object.fromEntries(keys.map(({ name, key }) => [name, key.placeholder]));
  return { relay, env: { ...placeholders, ...(headers && { ANTHROPIC_CUSTOM_HEADERS: custom.text }) } };
}
