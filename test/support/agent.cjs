// The scripted agent of the tests. A test gives it functions by card and task; where it gives none, the card passes.
const { execSync } = require("node:child_process");
const fs = require("node:fs");
const { dirname, join } = require("node:path");

const folder = process.env.TEST_FOLDER;
const request = JSON.parse(fs.readFileSync(0, "utf8"));
const { task, card, criteria, prompt, verdict, decision_id } = request;
const log = (event) =>
  fs.appendFileSync(
    join(folder, "calls.jsonl"),
    `${JSON.stringify({ event, id: card?.id, pid: process.pid, slot: process.env.FORGE_SLOT, cwd: process.cwd(), atMs: Date.now(), ...request })}\n`,
  );

function write(path, text) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, text);
}

function evidence() {
  const [, ref, quote] = /^\+\+\+ b\/(.*?)\t?\n@@.*\n(?:[ -].*\n)*\+(.*)/m.exec(prompt) ?? [];
  return [{ kind: "file", ref: `${ref}:1`, quote: quote ?? "" }];
}

const USUAL = {
  engineer: () => ({ status: "done", summary: "The engineer's own words.", question: null, station: null }),
  reviewer: () => ({
    verdict: "approve",
    criteria: criteria.map(({ id }) => ({ id, met: true, evidence: evidence() })),
    findings: [],
  }),
  manager: () => ({
    decision_id,
    decision: verdict === "pass" ? "pass" : "correct",
    reason: "So it is.",
    station: null,
    options: [],
    lesson: null,
    rule_suggestion: null,
  }),
  auditor: () => ({ goals: criteria.map(({ id }) => ({ id, met: true, reason: "It is there." })) }),
  brainstorm: () => ({ vision: "A vision.", stories: "Some stories." }),
  research: () => ({ research: "What the repository shows." }),
  design: () => ({ design: "A design.", decisions: [], contracts: [] }),
  cards: () => ({ cards: [], waves: [], dispute: null }),
};

const tools = {
  ...request,
  write,
  read: (path) => fs.readFileSync(path, "utf8"),
  sh: (command) => execSync(command, { encoding: "utf8", stdio: "pipe" }),
  work: () => write(`src/${card.id}.txt`, `${card.id}, attempt ${request.attempt}\n`),
  reject: (...families) => ({
    verdict: "reject",
    findings: families.map((family) => ({ severity: "serious", family, text: `Trouble with ${family}.` })),
  }),
  proposal: (id, more) => ({
    id,
    title: `Do ${id}`,
    goal: "",
    wave: 1,
    kind: "change",
    needs: [],
    acceptance: ["It exists"],
    must_not_break: [],
    allow: [`src/${id}.txt`],
    verify: [`test -f src/${id}.txt`],
    ...more,
  }),
  flag: (name) => write(join(folder, name), ""),
  flagged: (name) => fs.existsSync(join(folder, name)),
  /** Ends with the test, so that no agent is left behind. */
  async until(name, tick = () => {}) {
    while (!tools.flagged(name)) {
      if (!fs.existsSync(folder)) process.exit(1);
      tick();
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  },
  raw(text, status = 0) {
    fs.writeSync(1, text);
    process.exit(status);
  },
};

async function answer() {
  log("start");
  const script = require(join(folder, "script.cjs"));
  const own = script[card?.id]?.[task] ?? script["*"]?.[task] ?? (task === "engineer" ? tools.work : () => {});
  const { cost_usd = 0.1, ...output } = (await own(tools)) ?? {};
  log("end");
  console.log(JSON.stringify({ output: { ...USUAL[task](), ...output }, cost_usd }));
}

answer();
