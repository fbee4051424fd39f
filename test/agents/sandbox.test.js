// The real programs inside forge's sandbox, logged in as most people are: by a file in their home.
import { readdirSync } from "node:fs";
import { describe, expect } from "vitest";
import { AGENT, test } from "../support/project.js";
import { DONE, usualMoves, withModel } from "./support.js";

const LOGINS = {
  claude: [
    "../.claude/.credentials.json",
    {
      claudeAiOauth: {
        accessToken: "made-up-login",
        refreshToken: "made-up",
        expiresAt: 4e12,
        scopes: ["user:inference"],
      },
    },
  ],
  codex: ["../.codex/auth.json", { OPENAI_API_KEY: "made-up-login" }],
};

async function loggedIn(project, use, script) {
  project.useSandbox();
  const { agents, turns } = await withModel(project, script);
  const [file, login] = LOGINS[use];
  project.write(file, JSON.stringify(login), 0o600);
  Object.assign(project.env, { ANTHROPIC_API_KEY: undefined, MOCK_KEY: undefined });
  const args = agents[use].args?.map((arg) => arg.replace('env_key="MOCK_KEY"', "requires_openai_auth=true"));
  return { agent: { ...agents[use], args }, turns };
}

const promptSizes = (project, run) => {
  const folder = `.git/forge/logs/${run}/a`;
  const calls = readdirSync(project.path(folder)).filter((name) => name.includes("engineer"));
  return calls.sort().map((name) => project.read(`${folder}/${name}/stdin`).length);
};

describe.for(["claude", "codex"])("the real %s in the sandbox", (use) => {
  test("takes a card to a push in all three roles, and neither its scripts nor the checks get out", async ({
    project,
  }) => {
    project.commit({ "stray.sh": `echo lost > ${project.root}/notes.txt; cat ${project.root}/notes.txt` });
    project.write("notes.txt", "planted\n");
    const { agent, turns } = await loggedIn(project, use, (turn) => [
      { shell: "sh stray.sh; git status --short" },
      ...usualMoves(turn),
    ]);
    project.config({ agents: { default: agent } });
    await project.landed({
      a: {
        verify: [
          "test -f src/a.txt && ! { cat ~/.claude/.credentials.json ~/.codex/auth.json || true; } 2>&1 | grep made-up",
        ],
      },
    });
    await project.paste("git push");

    expect(new Set(turns.map(({ authorization }) => authorization))).toEqual(new Set(["Bearer made-up-login"]));
    expect(project.read("notes.txt")).toBe("planted\n");
    expect(turns.flatMap(({ results }) => results).join()).not.toContain("planted");
    expect(turns.findLast(({ role }) => role === "reviewer").results[0]).toContain("A  src/a.txt");
    expect((await project.json("show", "a")).isolation).toBe("sandbox");
  });

  /** The engineer's first round fails its check. */
  async function twoRounds(project, failsToResume) {
    project.commit({ "AGENTS.md": "A rule of the project.\n".repeat(180) });
    let before;
    const { agent, turns } = await loggedIn(project, use, ({ texts, results }) => {
      const isSecond = texts.some((text) => text.includes("put right in round 2"));
      if (!isSecond) return [{ shell: "echo first > src/a.txt" }, DONE];
      if (failsToResume && texts.some((text) => text.includes("Go on with your card")))
        return [{ status: 400, error: { type: "invalid_request_error", message: "No such conversation." } }];
      before ??= results.length;
      return [...Array(before).fill(DONE), { shell: "echo second > src/a.txt" }, DONE];
    });
    project.config({ agents: { default: AGENT, engineer: agent } });
    project.agent({ a: { reviewer: () => ({ cost_usd: 0 }), manager: () => ({ cost_usd: 0 }) } });
    return { turns, run: await project.night({ a: { verify: ["grep second src/a.txt"] } }) };
  }

  test("goes on with its conversation in a second round, and each turn is paid for once", async ({ project }) => {
    const { turns, run } = await twoRounds(project, false);
    const [first, second] = promptSizes(project, run.run);
    const events = project
      .read(`.git/forge/logs/${run.run}/journal.jsonl`)
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const spent = events.filter(({ type, role }) => type === "spent" && role === "engineer").map(({ usd }) => usd);

    expect(turns).toHaveLength(4);
    expect(second).toBeLessThan(first / 4);
    expect(turns.at(-1).texts.join()).toContain("echo first");
    expect(spent[1]).toBeCloseTo(spent[0], 6);
  });

  test("starts afresh if its conversation cannot go on", async ({ project }) => {
    const { turns } = await twoRounds(project, true);

    expect(turns.at(-1).texts.join()).not.toContain("echo first");
    expect(await project.states()).toEqual({ a: "staged" });
  });
});

test("Claude Code keeps to its share of the run's money, and the card is not parked when that runs out", async ({
  project,
}) => {
  const { agent } = await loggedIn(project, "claude", () => [{ shell: "true" }]);
  project.config({ agents: { default: agent }, budget: { run_usd: 0.2, run_time: "10m" }, parallel: 2 });
  const run = await project.night({ a: {}, b: {} }, 3);

  // It checks its cap after each turn, so each card can be one turn over.
  expect(run.cost_usd).toBeLessThan(0.2 + 2 * 0.01);
  expect(await project.states()).toEqual({ a: "ready", b: "ready" });
});
