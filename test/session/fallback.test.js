import { expect } from "vitest";
import { AGENT, SLOW, test } from "../support/project.js";

const FALLBACK = { ...AGENT, run: `SPARE=1 ${AGENT.run}` };

const withFallback = (project, fallback = FALLBACK) =>
  project.config({ parallel: 1, agents: { default: AGENT, engineer: { ...AGENT, fallback } } });

test("a fallback goes on with the work during a usage limit, and hands back afterwards", SLOW, async ({ project }) => {
  withFallback(project);
  project.agent({
    a: {
      engineer: ({ write, read, raw }) => {
        if (process.env.SPARE)
          return new Promise((done) => setTimeout(done, 3000)).then(() => write("src/a.txt", read("src/half.txt")));
        write("src/half.txt", "The first half.\n");
        return raw(JSON.stringify({ error: "usage-limit", resets_at: Date.now() / 1000 + 3 }));
      },
    },
  });
  await project.night({ a: { allow: ["src/*"] }, b: { needs: ["a"] } });
  const engineerOf = async (id) => (await project.json("show", id)).receipt.by.engineer;

  expect([await engineerOf("a"), await engineerOf("b")]).toEqual(["command (fallback)", "command"]);
  expect(project.git("show forge/wave-1:src/a.txt")).toBe("The first half.");
  expect((await project.ok("report")).stdout).toContain("engineer, command (fallback): 1 call, $0.10");
});

test.for([
  ["keeps failing", ({ raw, work }) => (process.env.SPARE ? work() : raw("", 1)), 5],
  ["has lost its login", ({ raw, work }) => (process.env.SPARE ? work() : raw('{"error":"login"}', 1)), 3],
])("it takes over from an agent that %s", SLOW, async ([, engineer, calls], { project }) => {
  withFallback(project);
  project.agent({ "*": { engineer } });
  await project.night({ a: {}, b: {} });

  expect(project.calls("engineer").length).toBe(calls);
});

test("a fallback that cannot start is found before anyone is paid", async ({ project }) => {
  withFallback(project, { use: "acp", run: "no-such-agent acp" });
  project.cards({ a: {} });

  expect(await project.refused("run", "autonomy")).toContain("engineer's fallback cannot start");
  expect(project.calls()).toEqual([]);
});

test("an engineer gets the instructions of its own folders, and the project's rules", async ({ project }) => {
  project.commit({
    "src/AGENTS.md": "Above. @../docs/style.md",
    "docs/style.md": "Imported.",
    "src/ui/deep/CLAUDE.md": "Below.",
    "src/db/CLAUDE.md": "Beside.",
    ".claude/rules/tests.md": "Ruled.",
  });
  await project.night({ a: { allow: ["src/a.txt", "src/ui/**"] } });

  expect(
    project
      .calls("engineer")[0]
      .prompt.match(/(Above|Imported|Below|Beside|Ruled)\./g)
      .sort(),
  ).toEqual(["Above.", "Below.", "Imported.", "Ruled."]);
});

test("a lock from before the machine was renamed is known to be stale", async ({ project }) => {
  project.agent({ a: { engineer: ({ flag, until, work }) => flag("working") ?? until("go").then(work) } });
  project.cards({ a: {} });
  const night = project.forge("run", "autonomy");
  await project.flagged("working");
  night.child.kill("SIGKILL");
  project.flag("go");
  await night;
  project.write(
    ".git/forge/run.lock",
    JSON.stringify({ ...JSON.parse(project.read(".git/forge/run.lock")), host: "on-another-network" }),
  );

  expect((await project.json("queue")).alert_routes).toContain("forge unlock");
});
