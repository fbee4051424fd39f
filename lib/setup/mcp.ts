// Registering forge's MCP server in the project's settings of each agent.
import { join } from "node:path";
import { which } from "../os/which.ts";
import { unique } from "../rules/lists.ts";
import { type Edit, markedBlock, ownFile } from "./edits.ts";
import { hookScript } from "./git-hooks.ts";
import { jsonEdit, withEntry } from "./json-settings.ts";

const SCRIPT = ".forge/hooks/mcp";
/** The agent may have been started in a folder below the root. */
const SERVER = { command: "sh", args: ["-c", `exec sh "$(git rev-parse --show-toplevel)/${SCRIPT}"`] };

const inJson =
  (path: string, section = "mcpServers", server: object = SERVER) =>
  (root: string) =>
    jsonEdit(root, path, {
      sign: SCRIPT,
      change: (settings, isWanted) => withEntry(settings, section, "forge", isWanted ? server : undefined),
    });

const shared = inJson(".mcp.json");

const REGISTRATIONS: Record<string, (root: string) => Edit> = {
  claude: shared,
  copilot: shared,
  gemini: inJson(".gemini/settings.json"),
  qwen: inJson(".qwen/settings.json"),
  opencode: inJson("opencode.json", "mcp", { type: "local", command: [SERVER.command, ...SERVER.args] }),
  codex: (root) =>
    markedBlock(
      join(root, ".codex/config.toml"),
      ["# forge", "# /forge"],
      `[mcp_servers.forge]\ncommand = "${SERVER.command}"\nargs = ${JSON.stringify(SERVER.args)}\ntool_timeout_sec = 3600`,
      (text) => text.length,
    ),
};

/** For the agents that are installed, or with `all` for every one. Where none is, it writes the file that most of them read. */
export function mcpEdits(root: string, { all = false } = {}): Edit[] {
  const found = Object.entries(REGISTRATIONS).flatMap(([program, register]) =>
    all || which(program, root) ? register : [],
  );
  const edits = unique(found.length > 0 ? found : [shared]).map((register) => register(root));
  return [ownFile(join(root, SCRIPT), hookScript("mcp"), true), ...edits];
}
