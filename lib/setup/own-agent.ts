// The guard, the skills and the instructions for a person's own agent.

import { join } from "node:path";
import { packaged, template } from "../os/build.ts";
import { namesIn } from "../os/files.ts";
import { type Edit, keepingCrlf, markedBlock, ownFile, starterFile } from "./edits.ts";
import { hookScript } from "./git-hooks.ts";
import type { Settings } from "./json-settings.ts";
import { jsonEdit, withEntry } from "./json-settings.ts";

export const SETTINGS = { claude: ".claude/settings.json", codex: ".codex/hooks.json" };
export type OwnAgent = keyof typeof SETTINGS;

export const GUARD_SCRIPT = ".forge/hooks/pre-tool-use";

/** Codex lets a call through when a hook exits 2 in silence. */
export const GUARD_COMMAND = `sh "\${CLAUDE_PROJECT_DIR:-$(git rev-parse --show-toplevel)}/${GUARD_SCRIPT}" || { echo "Denied by forge's guard." >&2; exit 2; }`;

function settingsEdit(root: string, agent: OwnAgent): Edit {
  const entry = {
    matcher: agent === "claude" ? "*" : ".*",
    hooks: [{ type: "command", command: GUARD_COMMAND, timeout: 20, onFailure: "block" }],
  };
  function change(settings: Settings, isWanted: boolean): Settings {
    const others = [settings.hooks?.PreToolUse ?? []]
      .flat()
      .filter((one) => !JSON.stringify(one).includes(GUARD_SCRIPT));
    const all = isWanted ? [...others, entry] : others;
    return withEntry(settings, "hooks", "PreToolUse", all.length > 0 ? all : undefined);
  }
  return jsonEdit(root, SETTINGS[agent], { sign: GUARD_SCRIPT, change });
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

/** Formatters of Markdown want an empty line on both sides of each marker. */
export function agentsSection(root: string): Edit {
  const open = "<!-- forge -->";
  const body = `\n${template("agents-section.md")}\n`;
  const block = markedBlock(join(root, "AGENTS.md"), [open, "<!-- /forge -->"], body, (text) => text.length);
  return keepingCrlf({
    ...block,
    add: (text) => block.add(text && !text.includes(open) ? text.replace(/\n{0,2}$/, "\n\n") : text),
    remove: (text) => (text.includes(open) ? block.remove(text)?.replace(/\n\n$/, "\n") : text),
  });
}
