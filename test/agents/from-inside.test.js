// forge from inside the real Claude Code: the MCP server, and the plugin.
import { expect } from "vitest";
import { PACKAGE, test } from "../support/project.js";
import { program, withModel } from "./support.js";

const claude = (project, ...args) =>
  project.start([
    program("claude"),
    "-p",
    "Work the next card.",
    "--allowedTools",
    "Bash,Write,mcp__forge,mcp__plugin_forge_forge",
    ...args,
  ]);

test("Claude Code takes a card from next to finish, through the server that init has registered", async ({
  project,
}) => {
  project.cards({ a: {} });
  await project.ok("init", "--mcp");
  const { turns } = await withModel(project, ({ results }) => [
    { tool: "mcp__forge__next", input: {} },
    { tool: "mcp__forge__start", input: { id: "a" } },
    { write: `${/"path": ?"(.*?)"/.exec(results[1])?.[1]}/src/a.txt`, text: "mine\n" },
    { tool: "mcp__forge__finish", input: { id: "a" } },
    { say: "Done." },
  ]);
  await claude(project, "--mcp-config", ".mcp.json");

  expect(turns.at(-1).results[0]).toContain("Do a");
  expect(await project.states()).toEqual({ a: "passed" });
});

test("the plugin is valid, and brings the skills, the guard and the server", async ({ project }) => {
  project.cards({ a: {} });
  const moves = [{ shell: "git reset --hard" }, { tool: "mcp__plugin_forge_forge__next", input: {} }, { say: "Done." }];
  const { turns } = await withModel(project, () => moves);
  for (const file of ["plugin", "marketplace"])
    await project.paste(`${program("claude")} plugin validate ${PACKAGE}/.claude-plugin/${file}.json`);
  await claude(project, "--plugin-dir", PACKAGE);

  const { results, texts } = turns.at(-1);
  expect(results).toEqual([expect.stringContaining("forge: git reset"), expect.stringContaining("Do a")]);
  expect(texts.join()).toContain("forge:forge-next");
});
