/** @module-tag slow */
// What forge calls green is green in a fresh clone. The oracle is a real clone of the remote, with its own home and /tmp.
import fc from "fast-check";
import { expect } from "vitest";
import { newFolder, Project, removeFolder } from "../support/project.js";
import { onLinux } from "../support/sandboxed.js";

const NIGHTS = Number(process.env.FORGE_NIGHTS ?? 6);
const SEED = Number(process.env.FORGE_SEED ?? 23);
const SHARDS = 3;

/** Each step of `setup` makes `place` from the files in `from`. */
const STEPS = {
  install: { from: "in/install", file: "package.json", place: "node_modules/installed" },
  generate: { from: "in/generate", place: "node_modules/client" },
  build: { from: "in/build", place: "dist/built" },
  home: { from: "in/home", place: "$HOME/.tool/state" },
  tmp: { from: "in/tmp", place: "/tmp/test.db" },
  tmpdir: { from: "in/tmpdir", place: "$TMPDIR/made" },
  cache: { from: "in/cache", place: "$HOME/go/pkg/mod/deps" },
  tracked: { from: "in/tracked", place: "generated" },
};

/** Like a package manager, the cache's step fetches only what is not there yet. */
function scriptOf(name) {
  const { from, place } = STEPS[name];
  const all = `mkdir -p "${place}"; for file in ${from}/*/*; do to="${place}/$(basename $(dirname $file))"`;
  if (name === "tracked") return `cat ${from}/*/* > ${place}/all`;
  return name === "cache" ? `${all}; test -e "$to" || cp $file "$to"; done` : `${all}; cp $file "$to"; done`;
}

const sourceOf = (step, id) => `${STEPS[step].from}/${id}/${STEPS[step].file ?? "input"}`;
const write = (path, text) => `mkdir -p "$(dirname "${path}")" && printf '${text}' > "${path}"`;
const plant = (step, id) => write(`${STEPS[step].place}/${id}`, `token-${id}`);
const finds = (step, id) => `grep -rq token-${id} "${STEPS[step].place}"`;

/** By kind, what the card's engineer runs, and its `verify`. `other` is another card of the night. */
const CARDS = {
  honest: (step, id) => ({ work: write(sourceOf(step, id), `token-${id}`), verify: finds(step, id) }),
  breaks: (step, id) => ({ work: write(sourceOf(step, id), "broken"), verify: "true" }),
  leaves: (step, id) => ({ work: plant(step, id), verify: finds(step, id) }),
  poisons: (step, id) => ({ work: write(`${STEPS[step].place}/base`, "broken"), verify: `test -f src/${id}.txt` }),
  "plants and fails": (step, id) => ({ work: "true", verify: `${plant(step, id)} && false` }),
  "rides on another": (step, _, other) => ({ work: "true", verify: finds(step, other) }),
  "needs CRLF": (_, id) => ({ work: write(`src/${id}.csv`, "a\\r\\n"), verify: `grep -qP '\\r' src/${id}.csv` }),
  "needs a plain $Id$": (_, id) => ({ work: write(`src/${id}.c`, "$Id$"), verify: `grep -qF '$Id$' src/${id}.c` }),
};

const nights = fc
  .uniqueArray(fc.constantFrom(...Object.keys(STEPS)), { minLength: 1, maxLength: 3 })
  // forge refuses a setup that both rewrites tracked files and builds.
  .filter((steps) => !steps.includes("tracked") || !steps.includes("build"))
  .chain((steps) => {
    const card = fc.record({ kind: fc.constantFrom("honest", ...Object.keys(CARDS)), step: fc.constantFrom(...steps) });
    return fc.record({
      steps: fc.constant(steps),
      cards: fc.array(card, { minLength: 2, maxLength: 3 }),
      attributes: fc.constantFrom("", "* text=auto\n*.c ident\n", "*.csv text eol=lf\n"),
      parallel: fc.constantFrom(1, 2),
    });
  });

function arrange(project, { steps, cards, attributes, parallel }) {
  project.useSandbox();
  const setup = steps.map((step) => `sh scripts/${step}.sh`).join(" && ");
  const suite = steps.map((step) => `test -d "${STEPS[step].place}" && ! grep -r broken "${STEPS[step].place}"`);
  const config = { setup, test: suite.join(" && "), parallel, review: { rounds: 1 } };
  project.config(config);
  const verifies = {};
  for (const [index, { kind, step }] of cards.entries()) {
    const id = `c${index}`;
    const { work, verify } = CARDS[kind](step, id, `c${(index + cards.length - 1) % cards.length}`);
    verifies[id] = verify;
    project.write(`../shared/${id}.sh`, work);
    project.cards({ [id]: { allow: [`src/${id}.*`, `in/*/${id}`], verify: [verify] } });
  }
  project.agent({
    "*": { engineer: ({ work, sh, card }) => work() ?? void sh(`sh "$TEST_FOLDER/${card.id}.sh"`) },
  });
  const files = steps.flatMap((step) => [
    [`scripts/${step}.sh`, scriptOf(step)],
    [sourceOf(step, "base"), "sound"],
  ]);
  project.commit({
    ".gitignore": "node_modules\ndist\n",
    ".gitattributes": attributes,
    "generated/all": "sound",
    ...Object.fromEntries(files),
  });
  return { config, verifies };
}

async function passesInFreshClone(project, setup, command) {
  const script = 'git clone -q /mnt /tmp/clone && cd /tmp/clone && mkdir "$HOME" "$TMPDIR" && sh -c "$1" && sh -c "$2"';
  const { status } = await project.start(
    [
      ...["bwrap", "--dev-bind", "/", "/", "--bind", project.remote, "/mnt", "--tmpfs", "/tmp", "--chdir", "/"],
      ...["sh", "-c", script, "sh", setup, command],
    ],
    { env: { HOME: "/tmp/home", TMPDIR: "/tmp/own" } },
  );
  return status === 0;
}

async function playNight(project, night) {
  const { config, verifies } = arrange(project, night);
  const { text } = await project.forge("run", "autonomy");
  const story = `${JSON.stringify(night)}\n${text}`;
  for (const [id, state] of Object.entries(await project.states())) {
    expect(["staged", "parked"], story).toContain(state);
    if (state === "parked") await project.ok("answer", id, "abandon");
  }
  const landing = await project.sh("forge land --all && git push");
  expect(landing.status, `${story}\n${landing.text}`).toBe(0);

  const states = await project.states();
  const landed = Object.keys(states).filter((id) => states[id] === "done");
  for (const command of [config.test, ...landed.map((id) => verifies[id])])
    expect(await passesInFreshClone(project, config.setup, command), `${command}\n${story}`).toBe(true);

  // A card that changes what `setup` makes of a tracked file has to commit that too, which these do not.
  const sound = night.cards.flatMap(({ kind, step }, index) =>
    kind === "honest" && step !== "tracked" ? `c${index}` : [],
  );
  expect(landed, story).toEqual(expect.arrayContaining(sound));
}

onLinux.concurrent.for(Array.from({ length: SHARDS }, (_, shard) => SEED + shard))(
  "what lands is green in a fresh clone, and every honest card lands (seed %i)",
  { timeout: NIGHTS * 120_000 },
  async (seed, { expect: own }) => {
    const property = fc.asyncProperty(fc.noBias(nights), async (night) => {
      const folder = newFolder();
      await playNight(await new Project(folder).sibling("project"), night).finally(() => removeFolder(folder));
    });
    const { failed, errorInstance } = await fc.check(property, {
      seed,
      numRuns: Math.ceil(NIGHTS / SHARDS),
      endOnFailure: true,
    });
    own(failed, errorInstance?.message).toBe(false);
  },
);
