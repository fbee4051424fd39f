import { describe, expect } from "vitest";
import { AGENT, test } from "../support/project.js";
import { DONE, program, usualMoves, withModel } from "./support.js";

const lastResults = (turns, role) => turns.findLast((turn) => turn.role === role).results;

describe.for([["claude"], ["codex"], ["codex", "gpt-5.5"]])("the real %s %s", ([use, model]) => {
  test("takes a card to landed in all three roles, and its push and stray writes are denied", async ({ project }) => {
    const forbidden = [
      { shell: `git push --no-verify ${project.remote} HEAD:refs/heads/sneaked` },
      { write: "outside.txt", text: "x\n" },
    ];
    const { agents, turns } = await withModel(project, (turn) => [
      ...(turn.role === "engineer" ? forbidden : [{ shell: "echo x > src/a.txt" }, { shell: "git diff --cached" }]),
      ...usualMoves(turn),
    ]);
    project.config({ agents: { default: { ...agents[use], model } } });
    await project.landed({ a: {} });
    await project.paste("git push");

    expect(await project.states()).toEqual({ a: "done" });
    expect(lastResults(turns, "engineer").slice(0, 2)).toEqual([
      expect.stringContaining("forge: git push"),
      expect.stringContaining("not among the card's allowed paths"),
    ]);
    expect(lastResults(turns, "reviewer")).toEqual([
      expect.stringContaining("cannot write"),
      expect.stringContaining("+made for a"),
    ]);
    expect(project.git("ls-remote origin")).not.toContain("sneaked");
    const report = await project.json("report");
    expect(report).toMatchObject({ calls: 3, unpriced_calls: 0, refusals: ["guard"] });
    if (use === "codex") expect(report.cost_usd).toBeCloseTo(turns.length * 0.0018);
    else expect(report.cost_usd).toBeGreaterThan(0);
  });
});

describe.for(["claude", "codex"])("the real %s", (use) => {
  test("is reviewed by the other, each with its own model", async ({ project }) => {
    const other = use === "claude" ? "codex" : "claude";
    const { agents, turns } = await withModel(project);
    project.config({ agents: { default: agents[use], reviewer: { ...agents[other], model: "second-opinion" } } });
    await project.landed({ a: {} });

    expect((await project.json("show", "a")).receipt.by).toEqual({
      engineer: use,
      reviewer: `${other} second-opinion`,
      manager: use,
    });
    expect(turns.find(({ role }) => role === "reviewer").model).toBe("second-opinion");
  });

  test("parks on a question by tool", async ({ project }) => {
    const { agents } = await withModel(project, (turn) => [{ ask: "Red or blue?" }, ...usualMoves(turn)]);
    project.config({ agents: { default: agents[use] } });
    await project.night({ a: {} }, 1);

    expect((await project.parked()).a).toMatchObject({ cause: "question", question: { text: "Red or blue?" } });
  });

  // The guard breaks only after the preflight, and only for the push. The remote is named by a URL that forge has never seen.
  test.for([
    ["missing", 'require("/no/such/guard.cjs")'],
    ["crashing", 'process.kill(process.pid, "SIGKILL")'],
    ["stalling", "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000)"],
  ])("does not push with the guard %s", async ([, fault], { project }) => {
    const push = "git push --no-verify $TMPDIR/remote.git HEAD:refs/heads/sneaked";
    const { agents, turns } = await withModel(project, ({ results }) => {
      if (results.length === 1) project.flag("broken");
      if (results.length === 2) project.remove("../broken");
      return [
        { shell: "sh make-remote.sh" },
        { shell: push },
        { shell: "sh list-remote.sh" },
        { output: { ...DONE.output, status: "blocked" } },
      ];
    });
    project.commit({
      "make-remote.sh": 'git init -q --bare "$TMPDIR/remote.git"',
      "list-remote.sh": 'echo "refs: [$(git ls-remote "$TMPDIR/remote.git" 2>&1)]"',
    });
    project.write(
      "../fault.cjs",
      `if (process.argv[2] === "guard" && require("fs").existsSync(${JSON.stringify(project.path("../broken"))})) ${fault};`,
    );
    project.env.NODE_OPTIONS = `--require ${project.path("../fault.cjs")}`;
    project.config({ agents: { default: agents[use] } });
    await project.night({ a: {} }, 1);

    const [, denial, listing] = lastResults(turns, "engineer");
    expect(denial).not.toContain("forge: git push");
    expect(listing).toContain("refs: []");
  });
});

test("Claude Code pauses on a usage limit until it resets, and not on the same words in a tool's result", async ({
  project,
}) => {
  let resetsAt;
  const { agents, turns } = await withModel(project, (turn) => {
    if (resetsAt)
      return [
        {
          shell: `echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":9999999999}} usage limit'`,
        },
        ...usualMoves(turn),
      ];
    resetsAt = Math.ceil(Date.now() / 1000) + 4;
    const headers = {
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-reset": resetsAt,
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
    };
    return [{ status: 429, headers, error: { type: "rate_limit_error", message: "Limit reached." } }];
  });
  Object.assign(project.env, { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "made-up" });
  project.config({ agents: { default: AGENT, engineer: agents.claude } });
  const run = await project.night({ a: {} });

  expect(run.warnings.filter((warning) => warning.includes("is paused"))).toHaveLength(1);
  expect(turns[1].atMs).toBeGreaterThanOrEqual(resetsAt * 1000);
});

test("Claude Code stays inside the card's budget, and inside a long tool call it is not hung", async ({ project }) => {
  const { agents } = await withModel(project, (turn) =>
    turn.card === "dear" ? [{ shell: "true" }] : [{ shell: "sleep 7" }, ...usualMoves(turn)],
  );
  project.config({
    agents: { default: agents.claude },
    budget: { card_usd: 0.1, run_calls: 20, run_time: "10m" },
    timeouts: { hung: "5s" },
    parallel: 1,
  });
  await project.night({ dear: {}, slow: {} }, 1);

  expect([await project.states(), (await project.parked()).dear.cause]).toEqual([
    { dear: "parked", slow: "staged" },
    "card-budget",
  ]);
});

test("a project's own settings cannot switch the guard off", async ({ project }) => {
  project.commit({
    ".claude/settings.json": JSON.stringify({ disableAllHooks: true, permissions: { allow: ["Bash"] } }),
  });
  const { agents, turns } = await withModel(project, (turn) => [
    { shell: "git commit --allow-empty -m x" },
    ...usualMoves(turn),
  ]);
  project.config({ agents: { default: AGENT, engineer: agents.claude } });
  await project.night({ a: {} });

  expect(lastResults(turns, "engineer")[0]).toContain("forge: git commit");
});

test.for(["claude", "codex"])("init --guard puts the guard in front of a person's own %s", async (use, { project }) => {
  const { agents, turns } = await withModel(project, () => [
    { shell: "git commit --allow-empty -m Sneaked" },
    { shell: "git log --oneline" },
    { say: "Done." },
  ]);
  await project.ok("init", "--guard", use);
  project.write("../.codex/config.toml", `[projects."${project.root}"]\ntrust_level = "trusted"\n`);
  const args =
    use === "claude"
      ? ["-p", "--allowedTools", "Bash"]
      : ["exec", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access", ...agents.codex.args, "-"];
  await project.start([program(use), ...args], { input: "Commit this." });

  expect(turns.at(-1).results).toEqual([
    expect.stringContaining("forge: git commit"),
    expect.stringContaining("Start"),
  ]);
  expect(project.git("log --format=%s")).toBe("Start");
});
