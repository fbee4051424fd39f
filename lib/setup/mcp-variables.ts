// The variables that the MCP server needs, for the agents that pass on only what their settings name.

import { join } from "node:path";
import { USUAL_PROVIDERS } from "../agents/login/other.ts";
import { anyEcosystem, isPackageVariable } from "../ecosystems/all.ts";
import { readText } from "../os/files.ts";
import type { Config } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import { keyVariables } from "../secrets/granted.ts";
import { CONFIG } from "../store/layout.ts";
import { parseEntry } from "../store/parse.ts";

/** These are named whether or not they are set, because the settings are shared with other people's machines. */
const ALWAYS = [
  "FORGE_HOME HOME TMPDIR XDG_STATE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME",
  "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy",
  "NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSL_CERT_DIR",
  "SSH_AUTH_SOCK GNUPGHOME GIT_CONFIG_GLOBAL GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL",
  "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL ANTHROPIC_CUSTOM_HEADERS",
  "CLAUDE_CONFIG_DIR CLAUDE_CODE_OAUTH_TOKEN",
  "CODEX_HOME CODEX_API_KEY CODEX_ACCESS_TOKEN CODEX_CA_CERTIFICATE OPENAI_API_KEY OPENAI_BASE_URL",
  "GEMINI_API_KEY GOOGLE_API_KEY",
].flatMap((line) => line.split(" "));

/**
 * A cloud's login, git's settings, certificates, and where a toolchain is. git's numbered settings are left out, because it
 * refuses to start when it gets only some of them.
 */
const SETS_UP_THE_MACHINE =
  /^(AWS|GOOGLE|CLOUD_ML|VERTEX|GIT_(SSH|SSL|CONFIG_(NO)?SYSTEM))(_|$)|_CA_BUNDLE$|_(HOME|ROOT)$/;
/** The shell or forge gives a command these itself. */
const SET_FOR_A_COMMAND = /^(PATH|(OLD)?PWD|FORGE_\w+)$/;

const isOfAToolchain = (name: string) =>
  isPackageVariable(name) || anyEcosystem("toolVariables", name) || anyEcosystem("movesTheHome", name);

/** A launcher that has started `forge init` has set dozens of its own, in lower case. */
const isWanted = (name: string) =>
  (USUAL_PROVIDERS.test(name) || SETS_UP_THE_MACHINE.test(name) || isOfAToolchain(name)) &&
  (name === name.toUpperCase() || name.endsWith("_registry"));

/** Those that the config's commands use, and those that it lets agents and commands see. */
function namedInConfig(root: string): string[] {
  const bytes = Buffer.from(readText(join(root, CONFIG)) ?? "");
  const config = parseEntry(CONFIG, { kind: "config", id: "config" }, bytes).value as Config | undefined;
  if (!config) return [];
  const used = [...JSON.stringify(config).matchAll(/\$\{?([A-Z_][A-Z\d_]+)\b/g)].map(([, name = ""]) => name);
  return [...config.sandbox.env, ...keyVariables(config), ...used.filter((name) => !SET_FOR_A_COMMAND.test(name))];
}

/** Only names. Of this shell's variables, those are added that belong to a provider, a package manager or a toolchain. */
export function serverVariables(root: string): string[] {
  const particular = [...namedInConfig(root), ...Object.keys(process.env).filter(isWanted)];
  return unique([...ALWAYS, ...particular.filter((name) => /^[a-z_]\w*$/i.test(name)).sort()]);
}
