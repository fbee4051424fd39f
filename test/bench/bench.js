// npm run bench [night] [prompts] [report] [large] [sandbox] [next] [guard] [push] [card] [slots] [scale]: whole processes, as ratios within this one run.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { backlogFiles, FORGE, historyFiles, planFiles, range, repository, runFiles } from "./fixtures.js";

import { BOUND, NIGHTS, nightCard, nightFiles, sleepingMs, UNIT_MS } from "./night.js";

const home = mkdtempSync(join(tmpdir(), "forge-bench-"));
const NODE = process.execPath;
const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
const ms = (value) => (value < 2000 ? `${value.toFixed(0)} ms` : `${(value / 1000).toFixed(1)} s`);

function once({ argv: [program, ...args], cwd, env, input, before, expect = /(?:)/ }) {
  before?.();
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(program, args, {
    cwd,
    env,
    input,
    encoding: "utf8",
    maxBuffer: 2 ** 30,
  });
  const took = performance.now() - start;
  if (status !== 0 || !expect.test(stdout))
    throw new Error(`${args.join(" ")} exited ${status}: ${stdout.slice(-500)}${stderr.slice(-2000)}`);
  return took;
}

/** Medians. The calls take turns, so that a slow moment of the machine hits all alike. */
function race(times, ...calls) {
  calls.forEach(once);
  const rounds = range(times).map(() => calls.map(once));
  return calls.map((_, index) => median(rounds.map((round) => round[index])));
}

const report = (work, figure, target, met) =>
  console.log(`| ${work} | ${figure} | ${target} | ${met ? "met" : "missed"} |`);
const bare = { argv: [NODE, "-e", "0"], env: {} };
const forge = ({ cwd, env }, ...args) => ({ argv: [NODE, FORGE, ...args], cwd, env });

function againstNode(work, call, limit, times = 31) {
  const [node, own] = race(times, bare, call);
  report(work, `${ms(own)}, ${(own / node).toFixed(2)} × Node's ${ms(node)}`, `${limit} ×`, own <= limit * node);
  return own;
}

function peakMiB(call) {
  const [probe, result] = [join(home, "peak.cjs"), join(home, "peak")];
  writeFileSync(
    probe,
    `process.on("exit", () => require("fs").writeFileSync(${JSON.stringify(result)}, String(process.resourceUsage().maxRSS)))`,
  );
  once({ ...call, argv: [NODE, "--require", probe, ...call.argv.slice(1)] });
  return Number(readFileSync(result, "utf8")) / 1024;
}

function runTime(name, shape) {
  const repo = repository(home, name, runFiles(shape));
  return once({ ...forge(repo, "run", "autonomy"), expect: new RegExp(`: ${shape.cards} staged\\.`) });
}

/** The least that git has to do for the same cards. */
function plainGitTime(name, shape) {
  const script = `git worktree add -q -b staging ../${name}-staging
    for n in $(seq ${shape.cards}); do
      git worktree add -q -b card-$n ../card main && echo made > ../card/out/$n.txt && git -C ../card add -A && git -C ../card commit -qm $n &&
      git -C ../${name}-staging cherry-pick card-$n && git worktree remove ../card || exit 1
    done`;
  return once({ ...repository(home, name, runFiles(shape)), argv: ["sh", "-c", script] });
}

/** A repository with a remote and the hooks, whose commands leave notes in a folder beside it. */
function nightRepository(name, cards) {
  const notes = join(home, `${name}-notes`);
  mkdirSync(notes);
  const repo = repository(home, name, [...nightFiles(notes), ...cards]);
  withRemote(repo);
  const take = (file) => {
    const text = readFileSync(join(notes, file), "utf8");
    rmSync(join(notes, file));
    return text.trim().split("\n");
  };
  return { ...repo, env: { ...repo.env, BENCH_NOTES: notes }, take };
}

function withRemote(repo) {
  repo.run(
    "sh",
    "-c",
    `git clone -q --bare . ${repo.cwd}.git && git remote add origin ${repo.cwd}.git && git fetch -q`,
  );
  repo.run(NODE, FORGE, "init");
}

const push = (repo) => ({ ...repo, argv: ["git", "push", "origin", "main"] });

function playNight(repo) {
  const wall =
    once({ ...forge(repo, "run", "autonomy"), expect: /: 12 staged\./ }) +
    once(forge(repo, "land", "--all")) +
    once(push(repo));
  const sleeps = repo.take("sleeps").map((line) => line.split(" "));
  return { wall, slept: sleepingMs(sleeps), setups: sleeps.filter(([name]) => name === "setup").length };
}

const BENCHES = {
  night() {
    for (const [index, [work, cards]] of Object.entries(NIGHTS).entries()) {
      const repo = nightRepository(`night-${index}`, cards(0));
      const limit = [1.6, 2.2][index];
      const { wall, slept, setups } = playNight(repo);
      const [ratio, wallRatio] = [slept, wall].map((time) => time / UNIT_MS / BOUND);
      report(
        `a night: ${work}`,
        `${ratio.toFixed(2)} × the bound; ${wallRatio.toFixed(2)} × on the clock`,
        `${limit} ×`,
        ratio <= limit,
      );
      for (const [path, text] of cards(12)) writeFileSync(join(repo.cwd, path), text);
      const again = playNight(repo).setups;
      const waves = new Set(cards(12).map(([, text]) => /wave: \d+/.exec(text)[0])).size;
      report(
        "runs of `setup` in it, and in a second night",
        `${setups} and ${again}`,
        `${8 + waves} and ${waves}`,
        setups <= 8 + waves && again === waves,
      );
    }
  },

  prompts() {
    const verify = "seq -f 'ok %g - a test of this project that passes, with a name' 600";
    const repo = nightRepository("prompts", [nightCard(0, { wave: 1, allow: "src", verify })]);
    once({ ...forge(repo, "run", "auto"), env: { ...repo.env, DIFF_LINES: "120" } });
    const bytes = repo.take("requests").reduce((total, line) => total + Buffer.byteLength(JSON.parse(line).prompt), 0);
    report("the prompts of a clean card", `${(bytes / 1000).toFixed(1)} KB`, "32 KB", bytes <= 32_000);
  },

  report() {
    const repo = repository(home, "report", runFiles({ cards: 1000, parallel: 4 }));
    const printed = repo.run("sh", "-c", `${NODE} ${FORGE} run auto --card card-0 2>&1`).split("\n").length;
    const stored = repo.run("sh", "-c", "cat .forge/runs/*").split("\n").length;
    report(
      "a one-card run in a plan of 1,000",
      `${printed} lines printed, ${stored} stored`,
      "40 and 100",
      printed <= 40 && stored <= 100,
    );
  },

  async large() {
    const [config, ...files] = runFiles({ cards: 0, files: 50_000, parallel: 4 });
    const settings = [config[0], `${config[1]}test: test -d src\n`];
    const cards = planFiles(2000)
      .slice(1)
      .map(([path, text], n) => [
        path,
        n < 600
          ? text
          : text.replace(/wave: \d+\n(needs.*\n)?/, `wave: ${n < 640 ? n - 590 : 50 + Math.floor(n / 100)}\n`),
      ]);
    const repo = repository(home, "large", [settings, ...files, ...cards, ...historyFiles(600, 106)]);
    withRemote(repo);
    await sleep(3000);
    const times = new Map();
    const time = (work, call) => times.set(work, [...(times.get(work) ?? []), once(call)]);
    for (const n of range(9).map((index) => 600 + index)) {
      const [id, wave] = [`card-${n}`, String(n - 590)];
      if (n % 4 > 0) once(forge(repo, "run", "auto", "--card", id));
      else {
        writeFileSync(join(JSON.parse(repo.run(NODE, FORGE, "start", id, "--json")).path, `out/${id}.txt`), "made\n");
        time("finish", forge(repo, "finish", id));
      }
      time("merge", forge(repo, "merge", id));
      time("verify", forge(repo, "verify", wave));
      time("land", forge(repo, "land", wave));
      const [tip, theirs] = repo.run("git", "rev-parse", "HEAD", "origin/main").split("\n");
      time("pre-push", {
        ...repo,
        argv: [join(repo.cwd, ".git/hooks/pre-push"), "origin", "url"],
        input: `refs/heads/main ${tip} refs/heads/main ${theirs}\n`,
      });
      repo.run("git", "push", "-q", "--no-verify", "origin", "main");
    }
    const later = {
      doctor: ["doctor"],
      "run --dry-run": ["run", "--dry-run"],
      "board --out": ["board", "--out", "../board.html"],
      report: ["report"],
      status: ["status"],
      queue: ["queue"],
      show: ["show", "card-600"],
      diff: ["diff", "card-600"],
      check: ["check"],
      readiness: ["readiness"],
    };
    for (const [work, args] of Object.entries(later)) for (const _ of range(5)) time(work, forge(repo, ...args));
    const [node] = race(31, bare);
    for (const [work, all] of times) {
      const limit = ["verify", "merge", "finish", "doctor"].includes(work) ? 40 : 20;
      const own = median(all);
      report(
        `2,000 cards, 600 done, 50,000 files: \`${work}\``,
        `${ms(own)}, ${(own / node).toFixed(0)} × Node's start`,
        `${limit} ×`,
        own <= limit * node,
      );
    }
  },

  sandbox() {
    const verify = range(100).map((n) => `test ${n}`);
    const files = runFiles({ cards: 1, parallel: 1 }).map(([path, text]) => [
      path,
      text.replace(/verify: .*/, `verify: [${verify}]`),
    ]);
    const repo = repository(home, "sandbox", files);
    once(forge(repo, "run", "autonomy"));
    const switched = (value) => ({
      ...forge(repo, "verify", "1", "--fresh"),
      before: () => repo.run("git", "config", "forge.sandbox", value),
    });
    const [off, on] = race(5, switched("off"), switched("on"));
    const added = (on - off) / verify.length;
    report("what the sandbox adds to a command", `${added.toFixed(1)} ms`, "60 ms", added <= 60);
  },
  async next() {
    execFileSync("npm", ["install", "--prefix", home, "--no-audit", "--no-fund", "--silent", "backlog.md@1.52.0"]);
    const backlog = (tasks) => ({
      ...repository(home, `backlog-${tasks}`, backlogFiles(tasks)),
      argv: [join(home, "node_modules/.bin/backlog"), "task", "list", "--plain", "--ready", "--limit", "1"],
      expect: /TASK-/i,
    });
    const next = (name, files) => ({ ...forge(repository(home, name, files), "next"), expect: /^card-/ });
    const [small, large, landed] = [
      next("small", planFiles(1000)),
      next("many", planFiles(10000)),
      next("landed", [...planFiles(10000), ...historyFiles(9000, 2000)]),
    ];
    const [theirSmall, theirLarge] = [backlog(1000), backlog(10000)];
    // Files that have only just been written are read again at each call.
    await sleep(3000);
    againstNode("`forge next`, 1,000 cards", small, 3);
    const [own, theirs] = race(9, small, theirSmall);
    report(
      "the same, against Backlog.md",
      `${(theirs / own).toFixed(1)} × faster than its ${ms(theirs)}`,
      "8 ×",
      theirs >= 8 * own,
    );
    for (const [work, call] of [
      ["10,000 cards", large],
      ["10,000 cards, 9,000 landed, 2,000 records", landed],
    ]) {
      againstNode(`\`forge next\`, ${work}`, call, 8, 15);
      const peak = peakMiB(call);
      report("its peak memory", `${peak.toFixed(0)} MiB`, "150 MiB", peak < 150);
      const [cold, other] = race(
        3,
        { ...call, before: () => rmSync(join(call.cwd, ".git/forge"), { recursive: true, force: true }) },
        theirLarge,
      );
      report("the same with no cache", ms(cold), `Backlog.md's ${ms(other)}`, cold < other);
    }
  },

  guard() {
    const repo = repository(home, "guard", planFiles(10));
    const input = JSON.stringify({
      tool_name: "Bash",
      tool_input: { command: "cd src && git log --oneline | head -5 && npm test" },
      cwd: repo.cwd,
    });
    againstNode("one guard call", { ...forge(repo, "guard"), input }, 1.7, 61);
  },

  push() {
    const repo = repository(home, "push", planFiles(1000));
    repo.run(NODE, FORGE, "init");
    repo.run("sh", "-c", "echo text > README && git add README && git commit -qm Change");
    const [tip, theirs] = repo.run("git", "rev-parse", "HEAD", "HEAD~").split("\n");
    againstNode(
      "pre-push with no card work",
      {
        ...repo,
        argv: [join(repo.cwd, ".git/hooks/pre-push"), "origin", "url"],
        input: `refs/heads/main ${tip} refs/heads/main ${theirs}\n`,
      },
      3,
    );
  },

  card() {
    const shape = { cards: 20, files: 5000, parallel: 1 };
    const plain = plainGitTime("plain", shape) / shape.cards;
    const own = runTime("cards", shape) / shape.cards;
    report(
      "forge's own time for a card, 5,000 files",
      `${ms(own)}, ${(own / plain).toFixed(2)} × plain git's ${ms(plain)}`,
      "2 ×",
      own <= 2 * plain,
    );
  },

  slots() {
    const ideal = (40 / 8) * 3 * 2000;
    const own = runTime("slots", { cards: 40, parallel: 8, seconds: 2 });
    report(
      "40 cards, 2 s a call, 8 slots",
      `${ms(own)}, ${((100 * ideal) / own).toFixed(0)}% of the ideal`,
      "85%",
      ideal / own >= 0.85,
    );
  },

  scale() {
    const [few, many] = [50, 500].map((cards) => runTime(`scale-${cards}`, { cards, parallel: 4 }));
    const [plainFew, plainMany] = [50, 500].map((cards) => plainGitTime(`plain-${cards}`, { cards, parallel: 4 }));
    report(
      "a run of 500 cards against one of 50",
      `${ms(many)}, ${(many / few).toFixed(1)} × ${ms(few)}; plain git grows ${(plainMany / plainFew).toFixed(0)} ×`,
      "11 ×",
      many <= 11 * few,
    );
  },
};

console.log(
  `Node ${process.version}, ${execFileSync("git", ["version"]).toString().trim()}, ${cpus().length} cores of ${cpus()[0]?.model}\n`,
);
console.log("| Work | Measured | Target | |\n|---|---|---|---|");
try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHES)) await BENCHES[name]();
} finally {
  if (!process.env.FORGE_BENCH_KEEP) rmSync(home, { recursive: true, force: true });
}
