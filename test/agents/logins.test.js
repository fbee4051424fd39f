// Subscriptions on the real Claude Code and Codex, against a provider that takes each refresh token once.
import { statSync } from "node:fs";
import { describe, expect } from "vitest";
import { AGENT, test } from "../support/project.js";
import { LOGIN_FILES, withProvider } from "./provider.js";
import { DONE, program, usualMoves } from "./support.js";

const OWN_SESSION = {
  claude: ["-p"],
  codex: ["exec", "--skip-git-repo-check", "-"],
};

/** A provider, a login with so many seconds left, and the real program as the engineer. */
async function subscribed(project, use, seconds, script = () => undefined) {
  const provider = await withProvider(project, (turn) => (turn.role ? script(turn) : [{ say: "At your service." }]));
  provider.logIn(use, seconds);
  const engineer = { use, run: program(use), price: { call: 0.1 } };
  project.config({ agents: { default: AGENT, engineer } });
  const ownSession = async () => {
    const { text } = await project.start([program(use), ...OWN_SESSION[use]], { input: "Hello", cwd: project.folder });
    expect(text).toContain("At your service.");
  };
  /** The person's program works now, and can renew once more. No refresh token was ever sent twice. */
  const expectLoggedIn = async () => {
    await ownSession();
    const before = provider.renewals;
    provider.delayMs = 0;
    provider.age(use);
    await ownSession();
    expect(provider).toMatchObject({ renewals: before + 1, reused: [] });
  };
  return { provider, ownSession, expectLoggedIn };
}

describe.for(["claude", "codex"])("a subscription of %s", (use) => {
  const [loginFile] = LOGIN_FILES[use];

  test("is left untouched while it is not due, and no refresh token is inside", async ({ project }) => {
    project.useSandbox();
    project.env.CLAUDE_CODE_OAUTH_REFRESH_TOKEN = `refresh-${"0".repeat(32)}`;
    project.commit({
      "search.sh": `env; cat /proc/*/environ; grep --exclude-dir=node_modules -rhao 'refresh-[0-9a-f]\\{32\\}' ~/.. /tmp ${project.folder}; echo searched`,
    });
    const { provider } = await subscribed(project, use, 3600, (turn) => [
      { shell: "sh search.sh 2>&1 | grep -a -o -e 'refresh-[0-9a-f]\\{32\\}' -e searched" },
      ...usualMoves(turn),
    ]);
    const before = statSync(project.path(loginFile)).ctimeMs;
    await project.night({ a: {} });

    expect(provider.turns.at(-1).results[0]).toContain("searched");
    expect(provider.turns.at(-1).results[0]).not.toContain("refresh-");
    expect(statSync(project.path(loginFile)).ctimeMs).toBe(before);
  });

  test.for([
    ["in the sandbox", true, 0],
    ["with the sandbox off", false, 0],
    ["by a slow token server", true, 8000],
  ])("that is due is renewed once for three cards, %s", async ([, isSandboxed, delayMs], { project }) => {
    if (isSandboxed) project.useSandbox();
    let during;
    const { provider, ownSession, expectLoggedIn } = await subscribed(project, use, 100, async () => {
      during ??= ownSession();
      await during;
    });
    provider.delayMs = delayMs;
    const run = await project.night({ a: {}, b: {}, c: {} });

    expect([run.calls, provider.renewals]).toEqual([9, 1]);
    await expectLoggedIn();
  });

  test("that the person's own program renews in mid-call stays good", async ({ project }) => {
    project.useSandbox();
    const { provider, ownSession, expectLoggedIn } = await subscribed(project, use, 3600, async () => {
      if (provider.renewals > 0) return;
      provider.age(use);
      await ownSession();
    });
    await project.night({ a: {} });

    expect(provider.renewals).toBe(1);
    provider.reused.length = 0;
    await expectLoggedIn();
  });

  test("whose token ends in mid-call is renewed, and the same call goes on", async ({ project }) => {
    project.useSandbox();
    const { provider, expectLoggedIn } = await subscribed(project, use, 3600, async (turn) => {
      if (provider.renewals === 0) {
        provider.age(use);
        await expect.poll(() => provider.renewals).toBe(1);
      }
      return [{ shell: "sleep 2" }, ...usualMoves(turn)];
    });
    const run = await project.night({ a: {} });

    expect(run.calls).toBe(3);
    expect(new Set(provider.turns.map(({ authorization }) => authorization)).size).toBe(2);
    await expectLoggedIn();
  });

  test("whose token is ended before its successor has come costs a call, and not the night", async ({ project }) => {
    project.useSandbox();
    const { provider, expectLoggedIn } = await subscribed(project, use, 3600, async () => {
      if (provider.renewals > 0) return;
      provider.delayMs = 10_000;
      provider.age(use);
      await expect.poll(() => provider.renewals).toBe(1);
    });
    project.env.CLAUDE_CODE_MAX_RETRIES = "0";
    await project.night({ a: {} });

    await expectLoggedIn();
  });

  test.for(["forge", "forge and the call", "an interrupted run"])(
    "survives the end of %s during a renewal",
    async (ended, { project }) => {
      project.useSandbox();
      const { provider, expectLoggedIn } = await subscribed(project, use, -10);
      provider.delayMs = 4000;
      project.cards({ a: {} });
      const first = project.forge("run", "autonomy");
      await expect.poll(() => provider.renewals).toBe(1);
      const { child } = JSON.parse(project.read(`.git/forge/benches/${project.busyWorktrees()[0]}`));
      first.child.kill(ended === "an interrupted run" ? "SIGINT" : "SIGKILL");
      if (ended === "forge and the call") process.kill(-child.pid, "SIGKILL");
      await first;
      await project.ok("unlock");
      await project.ok("run", "autonomy");

      expect([await project.states(), provider.renewals]).toEqual([{ a: "staged" }, 1]);
      await expectLoggedIn();
    },
  );

  test("outlasts a short outage of the token server", async ({ project }) => {
    project.useSandbox();
    const { provider } = await subscribed(project, use, -10);
    provider.isDown = true;
    project.cards({ a: {} });
    const run = project.exits(0, "run", "autonomy");
    await expect.poll(() => provider.turnedAway).toBeGreaterThan(1);
    provider.isDown = false;
    await run;

    expect(provider).toMatchObject({ renewals: 1, reused: [] });
  });

  test("that the person has logged out of stops the run, and parks nobody", async ({ project }) => {
    project.useSandbox();
    await subscribed(project, use, 3600);
    project.remove(loginFile);
    project.env.CLAUDE_CODE_MAX_RETRIES = "0";
    await project.night({ a: {} }, 3);

    expect(await project.states()).toEqual({ a: "ready" });
  });

  test("that has been revoked stops the run, and parks nobody", async ({ project }) => {
    project.useSandbox();
    const { provider } = await subscribed(project, use, -10, () => [DONE]);
    provider.revoke();
    project.env.CLAUDE_CODE_MAX_RETRIES = "0";
    const run = await project.night({ a: {} }, 3);

    expect(run.stop.reason).toContain("login");
    expect(await project.states()).toEqual({ a: "ready" });
  });
});
