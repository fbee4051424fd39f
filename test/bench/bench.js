// npm run bench [next] [guard] [push] [card] [slots] [scale]: whole processes, as ratios within this one run.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { backlogFiles, FORGE, historyFiles, planFiles, range, repository, runFiles } from "./fixtures.js";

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

const BENCHES = {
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
      next("large", planFiles(10000)),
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
      "12 ×",
      many <= 12 * few,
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
