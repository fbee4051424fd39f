// The model, and what has to hold after every step and at the end.
import { expect } from "vitest";
import { quote, routesOf } from "../support/project.js";

export class Model {
  /** What `forge status` said after the last step. */
  cards = [];
  /** The cards that have passed, and that nobody has asked to have done again. */
  paid = new Set();
  /** The blob of every piece of work that has ever passed. */
  passedWork = new Set();
  /** Cards that a person has edited, answered or reverted. A reset or a pull can bring that back at any later time. */
  excused = new Set();
  freshStarts = 0;
  published = "";
  added = 0;
  steps = 0;

  excuse(id) {
    this.excused.add(id);
    return id;
  }
}

const idsOf = (cards, state) => cards.filter((card) => card.state === state).map(({ id }) => id);

async function expectViewsToAgree(model, team) {
  const status = await team.view("status");
  expect(status.problems).toBeUndefined();
  const ready = idsOf(status.cards, "ready").sort();
  const next = (await team.view("next")).cards.map(({ id }) => id);
  const parked = (await team.view("queue")).parked.map(({ card }) => card);
  const [firstTurn] = (await team.view("run", "auto", "--dry-run")).schedule;

  expect(next.sort()).toEqual(ready);
  expect(parked.sort()).toEqual(idsOf(status.cards, "parked").sort());
  expect(ready).toEqual(expect.arrayContaining(firstTurn?.cards ?? []));
  expect(firstTurn !== undefined).toBe(ready.length > 0);
  model.cards = status.cards.filter(({ id }) => team.me.has(`.forge/cards/${id}.yaml`));
  const shown = model.cards[model.steps % model.cards.length];
  if (shown) expect(await team.view("show", shown.id)).toMatchObject(shown);
}

async function expectPaidWorkKept(model, team) {
  const { me, mate } = team;
  const starts = me.has("../fresh-starts") ? me.read("../fresh-starts").trim().split("\n") : [];
  for (const id of starts.slice(model.freshStarts).filter((one) => model.paid.has(one) && !model.excused.has(one))) {
    // A card that cannot mend what it broke for its wave gets its one retry, from a clean slate.
    expect(me.has(`.forge/cards/${id}.yaml`) && me.read(`.forge/cards/${id}.yaml`), `${id} was paid for twice`).toMatch(
      /break/,
    );
  }
  model.freshStarts = starts.length;

  const reachable = [me, mate].map((clone) => clone.git("rev-list --all --objects")).join();
  expect([...model.passedWork].filter((blob) => !reachable.includes(blob))).toEqual([]);
  for (const id of [...idsOf(model.cards, "passed"), ...idsOf(model.cards, "staged")]) {
    model.paid.add(id);
    const blob = me.git(`rev-parse -q --verify forge/card/${id}:src/${id}.txt || true`);
    if (blob) model.passedWork.add(blob);
  }
}

function expectRemoteGreenAndSigned(model, { me }) {
  if (model.published === me.published()) return;
  model.published = me.published();
  const remote = (words) => me.git(`-C ${quote(me.remote)} ${words} || true`);
  const files = remote("ls-tree -r --name-only main").split("\n");
  const landings = remote("log -p --format= main -- .forge/landings");

  expect(remote("grep -l bad main -- src")).toBe("");
  expect(files.filter((file) => file.startsWith(".forge/unfinished/"))).toEqual([]);
  for (const [, id] of files.flatMap((file) => [...file.matchAll(/^src\/(card-\d+)\.txt$/g)])) {
    const receipt = `main:.forge/receipts/${id}.yaml`;
    const isSolo = remote(`show ${receipt}`).includes("\nsolo: true");
    expect(isSolo || landings.includes(remote(`rev-parse ${receipt}`)), `${id} is signed`).toBe(true);
  }
}

export async function expectSoundState(model, team) {
  await expectViewsToAgree(model, team);
  await expectPaidWorkKept(model, team);
  expectRemoteGreenAndSigned(model, team);
}

/** No run that ends by itself leaves staging red, unless base is. */
export function expectNoRedStaging({ me }) {
  const isRed = (branch) => me.git(`grep -l bad ${branch} -- src || true`) !== "";
  const staging = me.git("for-each-ref --format='%(refname)' 'refs/heads/forge/wave-*'").split("\n").filter(Boolean);
  if (!isRed("HEAD")) expect(staging.filter(isRed)).toEqual([]);
}

const MOST_ROUTES = 60;

/** Doing only what the queue prints empties the queue, and what is then on base can be published. */
export async function expectQueueToLeadOut(model, team) {
  for (let pasted = 0; ; pasted++) {
    const [route] = routesOf(await team.view("queue"));
    if (!route) break;
    expect(pasted, "The queue does not lead out").toBeLessThan(MOST_ROUTES);
    model.excuse(/^forge answer (\S+)/.exec(route)?.[1]);
    await team.type(route);
    await expectSoundState(model, team);
  }
  const { status } = await team.type("forge verify --range origin/main..HEAD");
  expect(status, "What is on base can be published").toBe(0);
}
