import { openRepo } from "../../git/repo.ts";
import { blocks, lines, section } from "../../messages/layout.ts";
import { readWorktrees, refuseInsideRun } from "../../project/worktree-notes.ts";
import type { Ci } from "../../setup/ci.ts";
import { CI_FILES, ciSteps } from "../../setup/ci.ts";
import { init, uninit } from "../../setup/init.ts";
import { command, commaSeparated, oneOf } from "../command.ts";
import { print } from "../output.ts";

const brief = (files: readonly string[]) => [
  ...new Set(files.map((file) => file.replace(/^(\.forge\/schemas\/).*/, "$1"))),
];

export default command({
  description: "Write .forge/ and install the git hooks; safe to repeat",
  args: {
    guard: {
      type: "string",
      valueHint: "claude,codex",
      description: "Add the guard to your own agent's project settings",
    },
    skills: { type: "boolean", description: "Install the skills for Claude Code" },
    "agents-md": { type: "boolean", description: "Add a section on forge to AGENTS.md" },
    mcp: { type: "boolean", description: "Register forge mcp with the agents that are installed" },
    ci: {
      type: "enum",
      options: Object.keys(CI_FILES),
      description:
        "Write the CI job; github-night adds a scheduled night, and github-team a workflow for many machines",
    },
    remove: { type: "boolean", description: "Undo init; cards and records stay" },
  },
  async run(args, { all }) {
    const repo = await openRepo(process.cwd());
    refuseInsideRun(repo, "init");
    if (args.remove) {
      const { changed, keptPlan } = await uninit(repo);
      return print(
        blocks(
          section("Removed forge from", brief(changed)) || "There was nothing to remove.",
          keptPlan && ".forge/ holds your plan, and stays.",
          readWorktrees(repo).length > 0 && "forge's worktrees are still there. To remove them: forge clean",
        ),
      );
    }
    const guard = commaSeparated(all("guard")).map((agent) => oneOf(agent, ["claude", "codex"] as const, "--guard"));
    const ci = args.ci as Ci | undefined;
    const { changed, kept, linterCures, found } = await init(repo, {
      guard,
      skills: args.skills ?? false,
      mcp: args.mcp ?? false,
      agentsMd: args["agents-md"] ?? false,
      ci,
    });
    const noAgent = found?.agent === "human";
    print(
      blocks(
        section("Wrote", brief(changed)) ||
          (kept.length + linterCures.length === 0 && "Everything is in place already."),
        section("Kept, though it differs from forge's template. For a new copy, move it aside and repeat this.", kept),
        found &&
          section("Found", [
            `agent: ${noAgent ? "none, so you are the engineer (forge start, forge finish)" : found.agent}`,
            `setup: ${found.setup.join(" && ") || "none"}`,
            `test:  ${found.test.join(" && ") || "none; set test in .forge/config.yaml"}`,
          ]),
        found && section("Left out. If a card could break one of these, add it to test.", found.leftOut),
        section("Left to you, so that forge's files cannot fail your checks", linterCures),
        lines(
          guard.includes("codex") && "Codex skips a hook until you trust it: start codex here, and accept it.",
          ci && ciSteps(repo.root, ci),
        ),
        section("Next", [
          noAgent
            ? 'forge add "Your first card"   then fill it in'
            : 'forge do "<a sentence>"       writes one card, and runs it',
          "forge doctor                  proves the set-up",
          noAgent
            ? "forge next                    then forge start <card>"
            : "forge run autonomy            and in the morning: forge queue",
        ]),
      ),
    );
  },
});
