// Actions that meet each other, a run, or what a person does with git.
import { expect } from "vitest";
import { SLOW, test } from "../support/project.js";

const blocked = { engineer: () => ({ status: "blocked" }) };
const slow = { engineer: ({ work, flag, until }) => flag("working") ?? until("go").then(work) };
const WAIT_FOR_GO = 'touch "$HOME/checking"; until test -f "$HOME/go"; do sleep 0.05; done';

test("an answer outranks a merge that was under way", async ({ project }) => {
  project.config({ smoke: `test ! -f src/a.txt || { ${WAIT_FOR_GO}; false; }` });
  await project.night({ a: {} }, 0, "auto");
  const merge = project.forge("merge", "a");
  await project.flagged("checking");
  await project.ok("answer", "a", "abandon");
  project.flag("go");
  await merge;

  expect(await project.states()).toEqual({ a: "abandoned" });
});

test("what another branch lacks is no reason to touch a card", async ({ project }) => {
  project.cards({ b: {} });
  project.commit();
  project.git("branch other");
  project.cards({ a: {} });
  const { path } = await project.json("start", "a");
  project.write(`${path}/src/a.txt`, "mine");
  await project.paste("git switch -q other && forge answer b abandon && git switch -q main");

  expect(project.read(`${path}/src/a.txt`)).toBe("mine");
  await project.ok("finish", "a");
});

test("a merge is a record, and outlasts an edit that is taken back", async ({ project }) => {
  await project.night({ a: {}, b: {} }, 0, "auto");
  await project.ok("merge", "a");
  project.cards({ a: { acceptance: ["More"] } });
  await project.paste("forge answer b abandon && git checkout -q .forge/cards/a.yaml");

  expect(await project.states()).toEqual({ a: "staged", b: "abandoned" });
  await project.ok("land", "1");
});

test("deleting every staging branch, worktree and cache changes no state", async ({ project }) => {
  project.agent({ c: blocked });
  await project.night({ a: {}, b: { wave: 2 }, c: { wave: 2 } }, 1);
  const look = async () => [await project.json("status"), await project.json("queue")];
  const before = await look();
  await project.paste(`git branch -D forge/wave-1 forge/wave-2 && rm -rf .git/forge/cache "$FORGE_HOME"`);

  expect(await look()).toEqual(before);
  await project.ok("land", "1");
  expect(project.files("forge/wave-2")).toEqual(["src/a.txt", "src/b.txt", "src/base.txt"]);
});

test.for(["redo", "unblock", "abandon", "defer"])(
  "%s in a file has the checks and the effects of the command",
  async (word, { project }) => {
    project.agent({ a: blocked });
    await project.night({ a: {}, b: {} }, 1);
    const { follows } = (await project.parked()).a;
    const text = `version: 1\nto: a\nanswer: ${word}\nby: A reviewer\n`;
    project.write(".forge/answers/mine.yaml", text);
    expect(await project.refused("status")).toContain(`follows: [${follows}]`);

    const look = async () => (await project.json("status")).cards.map(({ id, wave, state }) => [id, wave, state]);
    project.write(".forge/answers/mine.yaml", `${text}follows: [${follows}]\n`);
    const byFile = await look();
    project.remove(".forge/answers/mine.yaml");
    await project.ok("answer", "a", word);
    expect(await look()).toEqual(byFile);
  },
);

test("all views agree on a card that has passed the gate, and its spend is recorded", async ({ project }) => {
  project.cards({ a: {} });
  project.commit();
  await project.ok("gate", "a");

  expect(await project.states()).toEqual({ a: "running" });
  expect((await project.json("next")).cards).toEqual([]);
  expect((await project.json("run", "auto", "--dry-run")).schedule).toEqual([]);
  expect(await project.json("report")).toMatchObject({ mode: "gate", calls: 3, cost_usd: 0.3 });
  await project.followQueue();
  expect(await project.states()).toEqual({ a: "done" });
});

test("finish records what its reviewer and manager cost", async ({ project }) => {
  project.cards({ a: {} });
  project.write(`${(await project.json("start", "a")).path}/src/a.txt`, "mine\n");
  await project.ok("finish", "a");

  expect(await project.json("report")).toMatchObject({ calls: 2, cost_usd: 0.2 });
});

test("a card that landed without a written wave stays in the one that it had", async ({ project }) => {
  project.cards({ a: { wave: undefined } });
  await project.paste((await project.json("gate", "a")).commands.join(" && "));
  project.cards({ b: { wave: 2 } });

  expect((await project.json("show", "a")).wave).toBe(1);
});

test("a standing answer that is saved during a run is committed", async ({ project }) => {
  project.agent({
    a: slow,
    b: { engineer: ({ work, defaults }) => (defaults.colour ? work() : { question: { topic: "colour", text: "?" } }) },
  });
  const night = project.night({ a: {}, b: {} }, 1);
  await expect.poll(project.states).toMatchObject({ b: "parked" });
  await project.ok("answer", "b", "unblock", "--why", "Blue", "--save-default");
  project.flag("go");
  await night;

  expect(project.git("status --porcelain")).toBe("");
  expect(project.git("show main:.forge/defaults.yaml")).toBe("colour: Blue");
  expect(await project.states()).toEqual({ a: "staged", b: "staged" });
});

test("a command that is typed in a started worktree acts on the checkout", async ({ project }) => {
  project.cards({ a: {}, b: {} });
  const { path } = await project.json("start", "a");
  await project.paste(`cd ${path} && forge answer b abandon`);

  expect(await project.states()).toEqual({ a: "running", b: "abandoned" });
});

test("no card inherits what smoke left behind for another", async ({ project }) => {
  project.commit({ ".gitignore": "out/\n" });
  project.config({ smoke: "mkdir out && touch out/built" });
  await project.night({ a: {}, b: {} });

  expect(await project.states()).toEqual({ a: "staged", b: "staged" });
});

test("a landing that is reset away is offered again, and not paid for again", async ({ project }) => {
  await project.landed({ a: {} });
  project.git("reset -q --hard HEAD~2");
  await project.night({});
  await project.followQueue();

  expect(await project.states()).toEqual({ a: "done" });
  expect(project.calls()).toHaveLength(3);
});

test("a person merges, lands, starts, finishes, adds and mends a card during a run", SLOW, async ({ project }) => {
  project.config({ parallel: 2 });
  project.agent({ slow, typo: { engineer: ({ work, card }) => (card.notes ? work() : { status: "blocked" }) } });
  project.cards({ first: {}, mine: { wave: 2, draft: true }, slow: { wave: 2 }, typo: { wave: 2 } });
  const night = project.forge("run", "auto");
  await project.flagged("working");
  await expect.poll(project.states).toMatchObject({ typo: "parked" });
  await project.paste("forge merge first && forge land 1");

  await project.ok("add", "Late", "--wave", "2", "--acceptance", "Yes", "--allow", "src/late.txt", "--verify", "true");
  project.cards({ typo: { wave: 2, acceptance: ["It is mended"], notes: "Mended." }, mine: { wave: 3 } });
  project.commit();
  await expect.poll(project.states).toMatchObject({ typo: "passed", late: "passed" });
  expect((await project.json("report")).cards.map(({ id }) => id).sort()).toEqual(["first", "late", "slow", "typo"]);

  await project.paste("forge start mine --here && echo mine > src/mine.txt && forge finish mine");
  project.flag("go");
  await night;
  await project.followQueue();
  expect(new Set(Object.values(await project.states()))).toEqual(new Set(["done"]));
  await project.paste("git push");
});

test.for([
  [
    "a started card and an earlier one wait for each other",
    async (project) => {
      project.cards({ a: { wave: 2 } });
      await project.ok("start", "a");
      project.cards({ b: { allow: ["src/a.txt", "src/b.txt"] } });
      await project.night({});
      await project.followQueue();
      expect((await project.states()).b).toBe("done");
      await project.ok("answer", "a", "redo");
    },
  ],
  [
    "a card's branch was merged by hand, and the card was edited",
    async (project) => {
      await project.night({ a: {} }, 0, "auto");
      await project.sh("git merge --no-edit forge/card/a");
      project.cards({ a: { acceptance: ["More"] } });
    },
  ],
  [
    "parked work was merged by hand",
    async (project) => {
      project.agent({ a: { engineer: ({ work, attempt }) => work() ?? (attempt === 1 ? { status: "blocked" } : {}) } });
      await project.night({ a: {} }, 1);
      await project.sh("git merge --no-edit forge/card/a");
    },
  ],
  [
    "base has gained the file of a staged card",
    async (project) => {
      await project.night({ a: {} });
      project.commit({ "src/a.txt": "mine\n" });
    },
  ],
  [
    "a commit on base has turned a staged wave red",
    async (project) => {
      project.config({ test: "test ! -f src/a.txt -o ! -f strict || grep -q mended src/a.txt" });
      project.agent({ a: { engineer: ({ write, round }) => write("src/a.txt", round > 1 ? "mended\n" : "first\n") } });
      await project.night({ a: {} });
      project.commit({ strict: "" });
    },
  ],
  [
    "an untracked file of the person's stands where a card adds its own",
    async (project) => {
      await project.night({ a: {} });
      project.write("src/a.txt", "mine\n");
    },
  ],
  [
    "the person has renamed a file that a card changes",
    async (project) => {
      project.agent({ a: { engineer: ({ work, write }) => work() ?? write("src/base.txt", "changed\n") } });
      await project.night({ a: { allow: ["src"] } });
      project.git("mv src/base.txt src/moved.txt");
    },
  ],
])("the queue leads out when %s", SLOW, async ([, arrange], { project }) => {
  await arrange(project);
  await project.followQueue();
  await project.night({});
  await project.followQueue();

  expect(new Set(Object.values(await project.states()))).toEqual(new Set(["done"]));
  await project.paste("git push");
});
