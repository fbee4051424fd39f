// What every adapter owes, tried on the real programs and on the scripted `command` agent alike.
import { describe, expect } from "vitest";
import { AGENT, test } from "../support/project.js";
import { DONE, withModel } from "./support.js";

/** Makes the adapter the engineer. `moves` is what its model does, and `scripted` the same for the command agent. */
async function asEngineer(project, use, moves, scripted) {
  const { agents, turns } = await withModel(project, () => moves);
  project.config({ agents: { default: AGENT, engineer: agents[use] ?? AGENT }, review: { rounds: 1 } });
  project.agent({ "*": scripted ? { engineer: scripted } : {} });
  return () => (use === "command" ? project.calls("engineer") : turns);
}

describe.for(["claude", "codex", "opencode", "gemini", "qwen", "plain", "command"])("the %s agent", (use) => {
  test("gets the card and the project's instructions, edits the worktree, and has its cost counted", async ({
    project,
  }) => {
    project.commit({ "CLAUDE.md": "Indent with tabs." });
    const turns = await asEngineer(project, use);
    const run = await project.night({ a: { notes: "many words ".repeat(30_000) } });

    expect(turns()[0].prompt).toMatch(/Indent with tabs[\s\S]*# The card: a[\s\S]{300000}/);
    expect(project.files("forge/wave-1")).toContain("src/a.txt");
    expect(run.unpriced_calls).toBe(0);
    expect(run.cost_usd).toBeGreaterThan(0.2);
  });

  test("gets no pass for saying done", async ({ project }) => {
    await asEngineer(project, use, [DONE], () => {});
    await project.night({ a: {} }, 1);

    expect((await project.parked()).a.cause).toBe("no-change");
  });

  test("turns a failing service into trouble with the environment", async ({ project }) => {
    await asEngineer(
      project,
      use,
      [{ status: 400, error: { type: "invalid_request_error", message: "Out of order." } }],
      ({ raw }) => raw("", 1),
    );
    await project.night({ a: {} }, 1);

    expect((await project.parked()).a).toMatchObject({ cause: "environment", rounds: [] });
  });

  test.skipIf(use === "plain")("parks on a question in prose", async ({ project }) => {
    await asEngineer(project, use, [{ say: "Red or blue?" }], ({ raw }) => raw("Red or blue?"));
    await project.night({ a: {} }, 1);

    expect((await project.parked()).a).toMatchObject({ cause: "question", question: { text: "Red or blue?" } });
  });

  test.skipIf(use === "plain")("stops on a failed login, and parks nobody", async ({ project }) => {
    await asEngineer(
      project,
      use,
      [{ status: 401, error: { type: "authentication_error", message: "Invalid key." } }],
      ({ raw }) => raw('{"error":"login"}', 1),
    );

    expect((await project.night({ a: {} }, 3)).stop.reason).toContain("login");
    expect(await project.states()).toEqual({ a: "ready" });
  });
});
