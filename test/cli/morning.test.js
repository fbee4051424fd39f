import { describe, expect } from "vitest";
import { SLOW, test } from "../support/project.js";

describe("a bare forge", () => {
  test("leads from an empty plan to a push, one command at a time", SLOW, async ({ project }) => {
    const screen = async () => (await project.ok()).stdout;
    expect(await screen()).toContain('forge do "<a sentence>"');

    project.cards({ a: {}, b: {} });
    const pasted = [];
    while (!(await screen()).includes("Nothing needs you")) {
      pasted.push(/^Next\n.*\n\s+(.*)/m.exec(await screen())[1]);
      await project.paste(pasted.at(-1));
    }
    expect(pasted).toEqual(["forge run autonomy", "forge land 1", "git push"]);
    expect(await screen()).toContain("Cards: 2 done.");
  });

  test("fits one screen, however much waits", async ({ project }) => {
    project.agent({ "*": { engineer: () => ({ status: "blocked", summary: "A long story. ".repeat(50) }) } });
    await project.night(Object.fromEntries([..."abcdefghi"].map((id) => [id, {}])), 1);
    const lines = (await project.ok()).stdout.trimEnd().split("\n");
    expect(lines.length).toBeLessThanOrEqual(24);
    expect(lines).toContain("  … and 3 more: forge queue");
  });

  test("shows the help where there is no plan", async ({ project }) => {
    expect((await project.sh("forge", { cwd: project.folder })).text).toContain("init");
  });
});

describe("forge do", () => {
  test("takes a sentence to a passed card, and runs no other", async ({ project }) => {
    project.agent({ "*": { cards: ({ proposal }) => ({ cards: [proposal("greet", { wave: 7 })] }) } });
    project.cards({ other: {} });
    const { stdout } = await project.ok("do", "Greet", "the $USER");

    expect(project.calls("cards")[0].prompt).toContain("Greet the $USER");
    expect(stdout).toMatch(/greet: Do greet[\s\S]*It exists[\s\S]*test -f src\/greet\.txt/);
    expect(await project.states()).toEqual({ greet: "staged", other: "ready" });
  });

  test("ends at the landing, when its card is the only one", async ({ project }) => {
    project.agent({ "*": { cards: ({ proposal }) => ({ cards: [proposal("greet", { allow: ["src/*"] })] }) } });
    expect((await project.ok("do", "Greet")).stdout).toContain("forge land 1");
    await project.paste("forge land 1 && git push");

    await project.ok("do", "Greet again");
    expect((await project.json("status")).cards).toMatchObject([{ id: "greet" }, { id: "greet-2", wave: 2 }]);
  });

  test("has an ungrounded card mended before it is written", async ({ project }) => {
    project.agent({
      "*": { cards: ({ proposal, round }) => ({ cards: [proposal("a", round === 1 && { verify: ["npm run no"] })] }) },
    });
    await project.ok("do", "Do it");
    expect([project.calls("cards").length, project.read(".forge/cards/a.yaml")]).toEqual([
      2,
      expect.stringContaining("test -f"),
    ]);
  });

  test("sends larger work to forge plan", async ({ project }) => {
    expect(await project.refused("do", "Rebuild it all")).toContain("forge plan 'Rebuild it all'");
    expect([await project.states(), project.calls("engineer")]).toEqual([{}, []]);
  });
});

test("a running card's log can be followed, and its work so far can be read", async ({ project }) => {
  project.agent({
    a: {
      engineer: async ({ write, flag, until, work }) => {
        write("src/a.txt", "half\n");
        console.error("Thinking \u001b]0;title\u0007hard.");
        flag("half");
        await until("go");
        work();
      },
    },
  });
  const night = project.night({ a: { verify: ["cat src/a.txt"] } });
  await project.flagged("half");
  const following = project.forge("logs", "a", "-f");
  await expect.poll(following.output).toContain("Thinking hard.");

  expect((await project.ok("diff", "a")).stdout).toContain("+half");
  expect((await project.ok("diff", "a", "--stat")).stdout).toBe("src/a.txt  +1 -0\n1 file, +1 -0\n");
  project.flag("go");
  await night;

  const { status, stdout } = await following;
  expect([status, stdout.match(/Thinking/g).length]).toEqual([0, 1]);
  expect(stdout).toMatch(/engineer[\s\S]*cat src\/a\.txt[\s\S]*a, attempt 1[\s\S]*reviewer[\s\S]*manager/);
  expect((await project.json("diff", "1", "--stat")).files).toMatchObject([{ path: "src/a.txt", added: 1 }]);
});

test("show and report put first what a reviewer has to see", async ({ project }) => {
  project.agent({
    noted: { reviewer: () => ({ findings: [{ severity: "minor", family: "naming", text: "A poor name." }] }) },
    forced: { reviewer: ({ reject }) => reject("style") },
  });
  await project.night({ noted: {}, forced: {}, idle: { verify: ["true"] } }, 1);
  const report = (await project.ok("report")).stdout;
  expect(report).toContain("A poor name.");
  expect(report).toMatch(/idle.*passe[sd]/);
  expect((await project.ok("show", "noted")).stdout).toMatch(/A poor name\.[\s\S]*So it is\.[\s\S]*It exists/);

  await project.terminal(["answer", "forced", "override", "--why", "Good enough."]);
  expect((await project.ok("show", "forced")).stdout).toMatch(/[Oo]verrid.*Good enough\./);
});

test("land says when base is behind its remote", async ({ project }) => {
  await project.night({ a: {} });
  const teammate = project.clone("teammate");
  teammate.commit({ "src/theirs.txt": "theirs\n" });
  teammate.git("push -q");
  project.git("fetch -q");
  expect((await project.ok("land", "1")).text).toMatch(/behind origin\/main[\s\S]*git pull/);
});
