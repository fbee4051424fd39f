// What the ACP adapter owes beyond the contract, on the real programs.
import { describe, expect } from "vitest";
import { test } from "../support/project.js";
import { DONE, withModel } from "./support.js";

describe.for(["opencode", "gemini", "qwen"])("%s", (name) => {
  test("plays every role in the sandbox, goes on after a denial, and has a readable log", async ({ project }) => {
    project.useSandbox();
    const moves = [{ shell: "git push origin main" }, { shell: "echo made for a > src/a.txt" }, DONE];
    const { agents } = await withModel(project, ({ role }) => (role === "engineer" ? moves : undefined));
    project.config({ agents: { default: agents[name] } });
    const run = await project.night({ a: {} });

    expect(run.warnings.join()).toMatch(/guard denied 1 call.*pushes/);
    expect((await project.json("show", "a")).receipt.by.reviewer).toBe(`acp ${name}`);
    expect((await project.ok("logs", "a")).stdout).toContain("$ echo made for a");
  });
});
