// What people do to a repository, as fast-check commands. Each gets the model, the team, and a few random numbers.
import fc from "fast-check";
import { expect } from "vitest";
import { parse } from "yaml";
import { routesOf } from "../support/project.js";
import { expectNoRedStaging, expectSoundState } from "./promises.js";

const pick = (items, number) => items[number % items.length];
const idsIn = (model, ...states) => model.cards.filter(({ state }) => states.includes(state)).map(({ id }) => id);
const openIds = (model) => idsIn(model, "ready", "blocked", "running", "parked", "passed", "staged", "abandoned");
const cardFile = (id) => `.forge/cards/${id}.yaml`;

const BEHAVIOURS = ["works", "works", "shares", "shares", "parks", "breaks", "keeps breaking"];
const WORDS = ["redo", "unblock", "abandon", "defer", "revise"];
const RUNS = ["run auto", "run autonomy", "run autonomy", "run auto --wave 1"];

/** A change of the plan that makes it invalid is taken back, as a person would after forge had refused it. */
async function changePlan(team, file, text, commits) {
  const { me } = team;
  const before = me.has(file) ? me.read(file) : undefined;
  const put = (content) => (content === undefined ? me.has(file) && me.remove(file) : me.write(file, content));
  put(text);
  team.transcript.push(`(${file} is now: ${text})`);
  if ((await team.view("check")).refused) {
    put(before);
    team.transcript.push("(That was refused, and taken back.)");
  } else if (commits) await team.type("git add .forge/cards .forge/answers; git add .forge/cards; git commit -qm Plan");
}

function editCard(team, id, fields, commits) {
  const file = cardFile(id);
  if (!team.me.has(file)) return undefined;
  return changePlan(team, file, JSON.stringify({ ...parse(team.me.read(file)), ...fields }, null, 1), commits);
}

/** A person who meets a conflict gives up. */
const tryGit = (team, words, abort, where) => team.type(`git ${words} || git ${abort}`, { where });

async function runAndCheck(team, words) {
  const { status } = await team.type(`forge ${words}`);
  if (status !== 2) expectNoRedStaging(team);
}

const STEPS = {
  async add(model, team, [behaviour, wave, need, commits]) {
    const id = `card-${++model.added}`;
    const title = pick(BEHAVIOURS, behaviour);
    const card = {
      title,
      wave: pick([1, 1, 2, 3, undefined], wave),
      needs: need % 3 === 0 ? [pick(openIds(model), need >> 2) ?? []].flat() : [],
      acceptance: ["It exists"],
      allow: title === "shares" ? ["src"] : [`src/${id}.txt`],
      verify: [`test -f src/${id}.txt`],
    };
    await changePlan(team, cardFile(id), JSON.stringify(card, null, 1), commits % 2);
  },
  async edit(model, team, [card, version, commits]) {
    const id = pick(openIds(model), card);
    model.excuse(id);
    await editCard(team, id, { acceptance: [`It exists, version ${version % 2}`] }, commits % 2);
  },
  move: (model, team, [card, wave, commits]) =>
    editCard(team, pick(openIds(model), card), { wave: 1 + (wave % 4) }, commits % 2),
  async delete(model, team, [card, commits]) {
    const id = pick(model.cards, card)?.id;
    model.excuse(id);
    await changePlan(team, cardFile(id), undefined, commits % 2);
  },
  run: (_, team, [mode]) => runAndCheck(team, pick(RUNS, mode)),
  "run one card": (model, team, [card]) => runAndCheck(team, `run autonomy --card ${pick(openIds(model), card)}`),
  async answer(model, team, [card, word, preferParked]) {
    const id = (preferParked % 2 && pick(idsIn(model, "parked"), card)) || pick(openIds(model), card);
    model.excuse(id);
    await team.type(`forge answer ${id} ${pick(WORDS, word)} --why 'Once more.'`);
  },
  async "answer by file"(model, team, [card, word, commits]) {
    const park = pick((await team.view("queue")).parked, card);
    if (!park) return;
    model.excuse(park.card);
    const answer = { version: 1, to: park.card, answer: pick(WORDS, word), follows: park.follows, by: "A reviewer" };
    await changePlan(team, `.forge/answers/reply-${++model.added}.yaml`, JSON.stringify(answer), commits % 2);
  },
  async override(model, team, [card]) {
    const id = pick(idsIn(model, "parked"), card);
    await team.type(`script -qec 'forge answer ${id} override --why Fine' /dev/null`);
  },
  merge: (model, team, [card, all]) =>
    team.type(`forge merge ${(all % 2 && pick(idsIn(model, "passed"), card)) || "--all"}`),
  land: (_, team, [wave]) => team.type(`forge land ${pick(["--all", "--all", 1, 2], wave)}`),
  push: (_, team, [what]) =>
    team.type(`git push -q origin ${pick(["HEAD:main", "HEAD:main", "forge/wave-1:main", "forge/wave-2:main"], what)}`),
  async start(model, team, [card, here, works]) {
    const id = pick(idsIn(model, "ready"), card);
    const { stdout, status } = await team.type(`forge start ${id} --json ${here % 4 === 0 ? "--here" : ""}`);
    if (status === 0 && works % 4 > 0) team.me.write(`${JSON.parse(stdout).path}/src/${id}.txt`, "made by hand\n");
  },
  finish: (model, team, [card]) => team.type(`forge finish ${pick(idsIn(model, "running"), card)}`),
  async gate(model, team, [card, commits]) {
    const { stdout, status } = await team.type(`forge gate ${pick(idsIn(model, "ready"), card)} --json`);
    if (status === 0 && commits % 2) await team.type(JSON.parse(stdout).commands.join(" && "));
  },
  async "follow the queue"(model, team, [entry]) {
    const route = pick(routesOf(await team.view("queue")), entry);
    model.excuse(/^forge answer (\S+)/.exec(route)?.[1]);
    if (route) await team.type(route);
  },
  async revert(model, team, [card]) {
    const id = pick(idsIn(model, "done"), card);
    const commit = team.me.git(`log -1 --format=%H --no-merges --diff-filter=A -- .forge/receipts/${id}.yaml`);
    model.excuse(id);
    if (commit) await tryGit(team, `revert --no-edit ${commit}`, "revert --abort");
  },
  reset: (_, team, [depth]) =>
    team.type(
      `git merge-base --is-ancestor origin/main HEAD~${1 + (depth % 3)} && git reset -q --keep HEAD~${1 + (depth % 3)}`,
    ),
  rebase: (_, team) => tryGit(team, "pull -q --rebase origin main", "rebase --abort"),
  squash: (_, team) =>
    team.type(
      "git diff --quiet HEAD && git reset -q --soft $(git merge-base HEAD origin/main) && git commit -qm Squashed",
    ),
  "look at another branch": (model, team, [card]) =>
    team.type(
      `git switch -qC other origin/main && { forge answer ${model.excuse(pick(openIds(model), card))} abandon; git switch -q main || git switch -qf main; }`,
    ),
  "merge a card's branch by hand": (model, team, [card]) =>
    tryGit(
      team,
      `merge -q --no-edit forge/card/${pick(idsIn(model, "passed", "staged", "parked"), card)}`,
      "merge --abort",
    ),
  "commit code": (model, team, [file]) => {
    const path = pick(["src/shared.txt", "src/base.txt"], file);
    return team.type(
      `git diff --quiet HEAD ${path} && echo line ${++model.added} >> ${path} && git commit -qm Code ${path}`,
    );
  },
  "delete the caches": (_, team) =>
    team.type(
      "git for-each-ref --format='delete %(refname)' 'refs/heads/forge/wave-*' | git update-ref --stdin; rm -rf .git/forge/cache",
    ),
  async teammate(model, team, [deed, card]) {
    const where = team.mate;
    const deeds = [
      "echo more >> src/shared.txt && git commit -qam Code",
      `forge answer ${pick(openIds(model), card)} redo`,
      ...(team.sharesCards ? ["forge work", "forge work", "forge collect"] : []),
    ];
    if (pick(deeds, deed).includes("redo")) model.excuse(pick(openIds(model), card));
    await team.type(`git fetch -q && git reset -q --hard origin/main && ${pick(deeds, deed)} && git push -q`, {
      where,
    });
  },
  async kill(_, team, [words, effect, unlocks]) {
    const command = pick(["run autonomy", "run autonomy", "run auto", "land --all", "merge --all"], words);
    await team.typeAndKill(command, 1 + (effect % (command.startsWith("run") ? 400 : 60)));
    // The views can be compared only once the agents that outlived it have ended.
    await expect.poll(async () => JSON.stringify(await team.view("status"))).not.toContain("outlived");
    if (unlocks % 4 > 0) await team.type("forge unlock");
  },
};

/** The steps that move work forward come more often, or few sequences would get as far as a landing. */
const WEIGHTS = { add: 7, run: 6, "follow the queue": 4, land: 2, push: 3, kill: 3, answer: 2, teammate: 2 };

const command = (name, numbers) => ({
  check: (model) => name === "add" || model.cards.length > 0,
  async run(model, team) {
    model.steps += 1;
    await STEPS[name](model, team, numbers);
    // A reset or a pull can take away what a card that is not yet committed needs. Its author then drops that card.
    if ((await team.view("check")).refused)
      await team.type("git checkout -q HEAD .forge; git clean -qf .forge/cards .forge/answers");
    await expectSoundState(model, team);
  },
  toString: () => `${name}(${numbers})`,
});

const numbers = fc.noBias(fc.array(fc.nat(9999), { minLength: 4, maxLength: 4 }));

export const steps = Object.keys(STEPS).flatMap((name) =>
  Array.from({ length: WEIGHTS[name] ?? 1 }, () => numbers.map((drawn) => command(name, drawn))),
);
