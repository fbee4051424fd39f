// The guard, the skills and the instructions for a person's own agent.
import { join } from "node:path";
import { packaged, template } from "../os/build.ts";
import { namesIn } from "../os/files.ts";
import { messageOf, Refusal } from "../rules/refusal.ts";
import { lineAt } from "../store/yaml-document.ts";
import { type Edit, markedBlock, ownFile, starterFile } from "./edits.ts";
import { hookScript } from "./git-hooks.ts";

export const SETTINGS = { claude: ".claude/settings.json", codex: ".codex/hooks.json" };
export type OwnAgent = keyof typeof SETTINGS;

export const GUARD_SCRIPT = ".forge/hooks/pre-tool-use";

/** Codex lets a call through when a hook exits 2 in silence. */
export const GUARD_COMMAND = `sh "\${CLAUDE_PROJECT_DIR:-$(git rev-parse --show-toplevel)}/${GUARD_SCRIPT}" || { echo "Denied by forge's guard." >&2; exit 2; }`;

type Settings = { hooks?: { PreToolUse?: unknown[] } };

function settingsEdit(root: string, agent: OwnAgent): Edit {
  const file = join(root, SETTINGS[agent]);
  const entry = {
    matcher: agent === "claude" ? "*" : ".*",
    hooks: [{ type: "command", command: GUARD_COMMAND, timeout: 20, onFailure: "block" }],
  };
  const rewrite = (text: string, added: unknown[]) => {
    try {
      const settings: Settings = JSON.parse(text.replace(/^\ufeff/, "").trim() || "{}");
      const PreToolUse = [
        ...(settings.hooks?.PreToolUse ?? []).filter((one) => !JSON.stringify(one).includes(GUARD_SCRIPT)),
        ...added,
      ];
      const hooks = { ...settings.hooks, PreToolUse: PreToolUse.length > 0 ? PreToolUse : undefined };
      const whole = { ...settings, hooks: Object.values(hooks).some(Boolean) ? hooks : undefined };
      return `${JSON.stringify(whole, null, /^[ \t]+/m.exec(text)?.[0] ?? 2)}\n`;
    } catch (error) {
      const line = lineAt(text, Number(/position (\d+)/.exec(messageOf(error))?.[1] ?? 0));
      throw new Refusal({
        file: SETTINGS[agent],
        line,
        problem: `These settings cannot be read: ${messageOf(error)}`,
        cure: "Correct them, and run forge init again.",
      });
    }
  };
  const without = (text: string) => (text.includes(GUARD_SCRIPT) ? rewrite(text, []) : text);
  return {
    file,
    add: (text = "") => rewrite(text, [entry]),
    remove: (text) => (text.includes(GUARD_SCRIPT) && without(text) === "{}\n" ? undefined : without(text)),
  };
}

export const guardEdits = (root: string, agents: readonly OwnAgent[]): Edit[] =>
  agents.length > 0
    ? [
        ownFile(join(root, GUARD_SCRIPT), hookScript("pre-tool-use"), true),
        ...agents.map((agent) => settingsEdit(root, agent)),
      ]
    : [];

export const skillEdits = (root: string): Edit[] =>
  namesIn(packaged("templates", "skills")).map((name) =>
    starterFile(join(root, ".claude/skills", name, "SKILL.md"), template("skills", name, "SKILL.md")),
  );

export const agentsSection = (root: string): Edit =>
  markedBlock(
    join(root, "AGENTS.md"),
    ["<!-- forge -->", "<!-- /forge -->"],
    template("agents-section.md"),
    (text) => text.length,
  );
