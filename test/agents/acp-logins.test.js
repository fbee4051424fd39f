// forge shows an ACP agent its own login folder, and the agent renews its login there. None of that may harm the login.
import { describe, expect } from "vitest";
import { AGENT, test } from "../support/project.js";
import { LOGIN_FILES, withProvider } from "./provider.js";
import { DONE, program } from "./support.js";

const selected = (selectedType) => ({ security: { auth: { selectedType } } });

const PROGRAMS = {
  opencode: {
    run: `OPENCODE_DISABLE_MODELS_FETCH=1 ${program("opencode")} acp`,
    settings: ["../.config/opencode/opencode.json", { model: "openai/gpt-5.5" }],
  },
  qwen: { run: `${program("qwen")} --acp`, settings: ["../.qwen/settings.json", selected("qwen-oauth")] },
  gemini: {
    run: `${program("gemini")} --acp --skip-trust -m gemini-2.5-pro`,
    settings: ["../.gemini/settings.json", selected("oauth-personal")],
  },
};

describe.for(Object.keys(PROGRAMS))("a login of %s that is due", (name) => {
  async function due(project, sandbox, onTurn = () => {}) {
    project.useSandbox();
    const provider = await withProvider(project, ({ card }) => {
      onTurn();
      return [{ shell: `echo made > src/${card}.txt` }, DONE];
    });
    const { run, settings } = PROGRAMS[name];
    provider.logIn(name, -10);
    project.write(settings[0], JSON.stringify(settings[1]));
    project.config({ sandbox, agents: { default: AGENT, engineer: { use: "acp", run, price: { call: 0.1 } } } });
    const expectUnharmed = () => {
      expect(provider.reused).toEqual([]);
      expect(provider.wouldRenew(project.read(LOGIN_FILES[name][0]))).toBe(true);
    };
    return { provider, expectUnharmed };
  }

  test("is renewed once for three cards, by a slow token server", async ({ project }) => {
    const { provider, expectUnharmed } = await due(project);
    provider.delayMs = 3000;
    const run = await project.night({ a: {}, b: {}, c: {} });

    expect(run.calls).toBe(9);
    expectUnharmed();
  });

  test("and then ends in mid-call is renewed again", async ({ project }) => {
    let hasEnded = false;
    const { provider, expectUnharmed } = await due(project, undefined, () => {
      if (hasEnded) return;
      hasEnded = true;
      provider.endTokens();
      provider.age(name);
    });
    await project.night({ a: {} });

    expect(provider.renewals).toBeGreaterThan(1);
    expectUnharmed();
  });

  test("is left as it was if the sandbox refuses its provider", async ({ project }) => {
    const { expectUnharmed } = await due(project, { hosts: [] });
    project.cards({ a: {} });

    expect(JSON.parse((await project.forge("run", "auto", "--json")).stdout).warnings.join()).toContain(
      "a: The sandbox refused",
    );
    expectUnharmed();
  });

  test.for(["SIGKILL", "SIGINT"])("survives a %s to forge during its renewal", async (signal, { project }) => {
    const { provider, expectUnharmed } = await due(project);
    provider.delayMs = 4000;
    project.cards({ a: {} });
    const first = project.forge("run", "autonomy");
    await expect.poll(() => provider.renewals).toBe(1);
    first.child.kill(signal);
    await first;
    await project.paste("forge unlock && forge run autonomy");

    expectUnharmed();
  });
});
