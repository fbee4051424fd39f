// Registering forge's MCP server in the project's settings of each agent.
import { join } from "node:path";
import { readText } from "../os/files.ts";
import { which } from "../os/which.ts";
import { referencesTo } from "../rules/handed-on.ts";
import { unique } from "../rules/lists.ts";
import { type Edit, markedBlock, ownFile } from "./edits.ts";
import { hookScript } from "./git-hooks.ts";
import { jsonEdit, withEntry } from "./json-settings.ts";
import { serverVariables } from "./mcp-variables.ts";

const SCRIPT = ".forge/hooks/mcp";
/** The agent may have been started in a folder below the root. */
const SERVER = { command: "sh", args: ["-c", `exec sh "$(git rev-parse --show-toplevel)/${SCRIPT}"`] };

/** A day. `finish` runs checks and reviews, and forge's own timeouts are what ends those. */
const TIMEOUT_MS = 24 * 3600_000;

interface Entry {
  timeout?: number;
  env?: object;
  [key: string]: unknown;
}

/** What a person has added to forge's entry stays, such as a variable or a timeout of their own. */
function upgraded(old: Entry | undefined, fresh: Entry): Entry {
  const kept = JSON.stringify(old ?? {}).includes(SCRIPT) ? old : undefined;
  const env = fresh.env ? { ...fresh.env, ...kept?.env } : kept?.env;
  return { ...kept, ...fresh, timeout: kept?.timeout ?? TIMEOUT_MS, env };
}

function inJson(root: string, path: string, section: string, entry: Entry): Edit {
  return jsonEdit(root, path, {
    sign: SCRIPT,
    change(settings, isWanted) {
      const old = settings[section]?.forge as Entry | undefined;
      return withEntry(settings, section, "forge", isWanted ? upgraded(old, entry) : undefined);
    },
  });
}

const withVariables = (root: string): Entry => ({ ...SERVER, env: referencesTo(serverVariables(root)) });

/** Codex passes on a dozen variables, and those that `env_vars` names. The names that are there already stay. */
function inCodex(root: string): Edit {
  const file = join(root, ".codex/config.toml");
  const [, block = ""] = /^# forge\r?$(.*?)^# \/forge/ms.exec(readText(file) ?? "") ?? [];
  const [, list = ""] = /^env_vars\s*=\s*\[(.*?)\]/ms.exec(block) ?? [];
  const earlier = [...list.matchAll(/["'](\w+)["']/g)].map(([, name = ""]) => name);
  const lines = [
    "[mcp_servers.forge]",
    `command = "${SERVER.command}"`,
    `args = ${JSON.stringify(SERVER.args)}`,
    `tool_timeout_sec = ${TIMEOUT_MS / 1000}`,
    "env_vars = [",
    ...unique([...earlier, ...serverVariables(root)]).map((name) => `  "${name}",`),
    "]",
  ];
  return markedBlock(file, ["# forge", "# /forge"], lines.join("\n"), (text) => text.length);
}

const inShared = (root: string) => inJson(root, ".mcp.json", "mcpServers", SERVER);

/** Claude Code, Qwen Code and OpenCode pass on their whole environment. */
const REGISTRATIONS: Record<string, (root: string) => Edit> = {
  claude: inShared,
  // Copilot promises only PATH. It reads the same file as Claude Code, which this entry suits too.
  copilot: (root) => inJson(root, ".mcp.json", "mcpServers", withVariables(root)),
  // Gemini CLI withholds each variable that looks secret, unless the entry refers to it.
  gemini: (root) => inJson(root, ".gemini/settings.json", "mcpServers", withVariables(root)),
  qwen: (root) => inJson(root, ".qwen/settings.json", "mcpServers", SERVER),
  opencode: (root) =>
    inJson(root, "opencode.json", "mcp", { type: "local", command: [SERVER.command, ...SERVER.args] }),
  codex: inCodex,
};

/** For the agents that are installed, or with `all` for every one. Where none is, it writes the file that most of them read. */
export function mcpEdits(root: string, { all = false } = {}): Edit[] {
  const found = Object.entries(REGISTRATIONS).flatMap(([program, register]) =>
    all || which(program, root) ? register(root) : [],
  );
  // Of two agents that share a file, the later one's entry counts.
  const byFile = new Map(found.map((edit) => [edit.file, edit]));
  const edits = found.length > 0 ? [...byFile.values()] : [inShared(root)];
  return [ownFile(join(root, SCRIPT), hookScript("mcp"), true), ...edits];
}
