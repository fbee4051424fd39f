import { readdirSync } from "node:fs";
import { expect } from "vitest";
import { SLOW, test } from "../support/project.js";

const FOLDER = ".forge/features/search";
const kinds = async (project) => (await project.waiting()).map(({ kind }) => kind);

async function upToTheDesign(project) {
  await project.ok("plan", "Search");
  await project.paste((await project.waiting())[0].route);
  await project.ok("plan");
}

test("an idea becomes cards, with one wait at each human step", SLOW, async ({ project }) => {
  project.agent({
    "*": {
      design: ({ lessons }) => ({
        design: `A design. ${lessons}`,
        decisions: [
          {
            title: "Which index?",
            decision: "A trie",
            why: "Prefixes.",
            rejected: [{ option: "SQL", why: "Heavy." }],
            open: true,
          },
        ],
      }),
      cards: ({ proposal, round }) => ({
        cards: [
          proposal("index", round === 1 ? { verify: ["npm run no-such-script"], allow: ["source/base.txt"] } : {}),
          proposal("query", { wave: 5, needs: ["index"], acceptance: [..."abcdefgh"] }),
        ],
        waves: [{ wave: 1, title: "The index", goals: ["It finds"], checkpoint: "test -f src/index.txt" }],
      }),
    },
  });
  await project.landed({ earlier: {} });
  for (const _ of [1, 2]) await project.ok("plan", "Search");
  expect([await kinds(project), project.read(`${FOLDER}/vision.draft.md`), project.calls("brainstorm").length]).toEqual(
    [["brainstorm"], "A vision.\n", 1],
  );

  await project.paste((await project.waiting())[0].route);
  await project.ok("plan");
  expect([project.read(`${FOLDER}/vision.md`), project.has(`${FOLDER}/vision.draft.md`)]).toEqual([
    "A vision.\n",
    false,
  ]);
  expect((await project.ok("queue")).stdout).toMatch(/Which index\?.*\n.*A trie\n.*Prefixes\.\n.*SQL \(Heavy\.\)/);
  expect(await kinds(project)).toEqual(["decision"]);
  await project.paste((await project.waiting())[0].route);
  expect(await project.refused("answer", "search.design", "reject")).toContain("needs its reason");
  await project.ok("answer", "search.design", "reject", "--why", "Too slow.");
  await project.ok("plan", "--feature", "search");
  expect([await kinds(project), project.read(`${FOLDER}/design.md`)]).toEqual([
    ["design-review"],
    expect.stringContaining("Too slow."),
  ]);

  await project.ok("answer", "search.design", "approve");
  expect((await project.ok("plan")).stderr).toContain("query looks too big");
  expect(project.calls("cards")[1].prompt).toMatch(/src\/base\.txt does[\s\S]*no script "no-such-script"/);
  expect((await project.json("status")).cards).toMatchObject([
    { id: "earlier" },
    { id: "index", wave: 2 },
    { id: "query", wave: 3 },
  ]);
  expect(project.git("status --porcelain")).toBe("");
  await project.landed({});
  expect(await project.states()).toMatchObject({ index: "done", query: "done" });
});

test("a wait ends when its fact appears, by hand too, whatever becomes of its file", async ({ project }) => {
  await project.ok("plan", "Search");
  const [signal] = readdirSync(project.path(".forge/waits"));
  project.git(`rm -q .forge/waits/${signal} && git commit -qm Tidy`);
  expect(await kinds(project)).toEqual(["brainstorm"]);
  project.git("revert --no-edit HEAD");
  for (const page of ["vision", "stories"]) project.write(`${FOLDER}/${page}.md`, "Mine.");
  expect(await kinds(project)).toEqual([]);

  await project.ok("plan");
  const [approval] = /approved: \w+/.exec((await project.waiting())[0].reason);
  const design = project.read(`${FOLDER}/design.md`).replace("---\n", `---\n${approval}\n`);
  project.write(`${FOLDER}/design.md`, design.replaceAll("\n", "\r\n"));
  expect([await kinds(project), readdirSync(project.path(".forge/waits")).length]).toEqual([[], 2]);
  project.write(`${FOLDER}/design.md`, `${design}One more thing.`);
  expect(await kinds(project)).toEqual(["design-review"]);

  project.write(".forge/decisions/store.yaml", "title: Which store?\nstatus: proposed\n");
  expect(await kinds(project)).toContain("decision");
  project.write(".forge/decisions/store.yaml", "title: Which store?\nstatus: accepted\n");
  expect(await kinds(project)).not.toContain("decision");
});

test("a planner cannot approve its own design, and cards that do not hold are never written", async ({ project }) => {
  project.agent({
    "*": {
      design: () => ({ design: "---\napproved: yes\n---\nTrust me." }),
      cards: ({ proposal }) => ({ cards: [proposal("a", { needs: ["ghost"] })] }),
    },
  });
  await upToTheDesign(project);
  expect(await kinds(project)).toEqual(["design-review"]);
  await project.ok("answer", "search.design", "approve");

  expect(await project.refused("plan")).toContain('There is no card "ghost"');
  expect(await project.states()).toEqual({});
});

test("a requirements file can be the idea, and a person can be the planner", async ({ project }) => {
  project.config({ agents: { default: { use: "human" } } });
  project.write("Search.md", "\ufeffPosts can be searched.\r\n");
  await project.ok("plan", "Search.md");

  expect([project.read(`${FOLDER}/idea.md`), project.read(`${FOLDER}/vision.draft.md`)]).toEqual([
    "Posts can be searched.\n",
    expect.stringContaining("## The problem"),
  ]);
});

test("plan waves gives the cards that have none one wave, and no barrier for their needs", async ({ project }) => {
  project.cards({ a: { wave: undefined }, b: { wave: undefined, needs: ["a"] } });
  await project.ok("plan", "waves");

  expect((await project.json("status")).cards).toMatchObject([{ wave: 1 }, { wave: 1 }]);
  expect(project.read(".forge/cards/b.yaml")).toContain("wave: 1");
});

test("a split is a proposal, which only a person accepts", SLOW, async ({ project }) => {
  project.agent({
    big: {
      engineer: () => ({ status: "blocked" }),
      cards: ({ proposal }) => ({ cards: [proposal("left"), proposal("right")] }),
    },
  });
  await project.night({ big: {}, after: { needs: ["big"] } }, 1);
  await project.ok("plan", "--split", "big");
  await project.night({});
  expect(await project.states()).toEqual({ big: "parked", after: "blocked", left: "draft", right: "draft" });

  await project.paste((await project.waiting())[0].route);
  await project.landed({});
  expect(await project.states()).toEqual({ big: "abandoned", after: "done", left: "done", right: "done" });
});

test("readiness shows each figure, with cost counted from a card's first attempt", SLOW, async ({ project }) => {
  project.agent({ b: { engineer: ({ work, attempt }) => (attempt === 1 ? { status: "blocked" } : work()) } });
  await project.night({ a: {}, b: {} }, 1);
  await project.ok("answer", "b", "redo");
  await project.landed({});

  expect(await project.json("readiness")).toMatchObject({
    level: 1,
    no_touch_share: 0.5,
    reverts: 0,
    usd_per_card: 0.35,
    escalations: { by_cause: { blocked: 1 }, by_station: { decompose: 1 } },
  });
  expect((await project.ok("readiness")).stdout).toContain("50% of 2 cards closed with no touch, 0 reverted");
});

test(
  "a split that nobody accepted holds up no landing, and cannot replace work that has passed",
  SLOW,
  async ({ project }) => {
    project.agent({
      big: {
        engineer: ({ attempt, work }) => (attempt === 1 ? { status: "blocked" } : work()),
        cards: ({ proposal }) => ({ cards: [proposal("half")] }),
      },
    });
    await project.night({ big: {} }, 1);
    await project.paste("forge plan --split big && forge answer big unblock && forge run autonomy");
    expect(await project.refused("answer", "big.split", "accept")).toContain("reject");

    await project.ok("land", "1");
    await project.paste((await project.waiting())[0].route);
    expect(await project.states()).toEqual({ big: "done" });
  },
);

test("a feature with no idea is refused before the planner is paid", async ({ project }) => {
  project.write(".forge/features/bare/feature.yaml", "services: [{ name: api, path: ../api }]\n");

  expect(await project.refused("plan", "--feature", "bare")).toContain("has no idea yet");
  expect(project.calls()).toEqual([]);
});
