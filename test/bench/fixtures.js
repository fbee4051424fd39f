// The repositories that the benchmark measures in.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "yaml";

export const FORGE = join(import.meta.dirname, "../../bin/forge.cjs");

const environment = (home) => ({
  PATH: process.env.PATH,
  HOME: home,
  FORGE_HOME: join(home, "forge"),
  GIT_CONFIG_NOSYSTEM: "1",
  ...Object.fromEntries(
    ["AUTHOR", "COMMITTER"].flatMap((who) => [
      [`GIT_${who}_NAME`, "Bench"],
      [`GIT_${who}_EMAIL`, "bench@example.com"],
    ]),
  ),
});

export const range = (n) => Array.from({ length: n }, (_, index) => index);

export function repository(home, name, files) {
  const cwd = join(home, name);
  for (const [path, text] of files) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  }
  const run = (program, ...args) =>
    execFileSync(program, args, { cwd, env: environment(home), encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 30 });
  run("sh", "-c", "git init -qb main && git add -A && git -c gc.auto=0 commit -qm Start && git gc -q");
  return { cwd, env: environment(home), run };
}

const card = (n, wave, needs) =>
  `title: Card number ${n}\nwave: ${wave}\n${needs ? `needs: [card-${n - 1}]\n` : ""}acceptance:\n  - The file of card ${n} exists\nallow: [out/card-${n}.txt]\nverify: [test -f out/card-${n}.txt]\n`;

/** Waves of 100 cards, in which every other card needs the one before it. */
export const planFiles = (cards) => [
  [".forge/config.yaml", "version: 1\n"],
  ...range(cards).map((n) => [`.forge/cards/card-${n}.yaml`, card(n, 1 + Math.floor(n / 100), n % 2)]),
];

export const backlogFiles = (tasks) => [
  [
    "backlog/config.yml",
    'project_name: "Bench"\ndefault_status: "To Do"\nstatuses: ["To Do", "In Progress", "Done"]\nremote_operations: false\ncheck_active_branches: false\ntask_prefix: "task"\n',
  ],
  ...range(tasks).map((n) => [
    `backlog/tasks/task-${n + 1} - Task-number-${n}.md`,
    `---\nid: TASK-${n + 1}\ntitle: Task number ${n}\nstatus: To Do\nassignee: []\ncreated_date: '2026-01-01'\nlabels: []\ndependencies: [${n % 2 ? `TASK-${n}` : ""}]\n---\n\n## Acceptance Criteria\n- [ ] #1 The file of task ${n} exists\n`,
  ]),
];

const blobId = (text) =>
  createHash("sha1")
    .update(`blob ${Buffer.byteLength(text)}\0${text}`)
    .digest("hex");

/** Receipts and landings for the first `landed` cards, and parks and answers that bring the other records to `records`. */
export function historyFiles(landed, records, perWave = 100) {
  const at = "2026-01-01T00:00:00.000Z";
  const tally = { usd: 1, calls: 3, unpriced_calls: 0, seconds: 60, flaky: 0, recoveries: 0, extra_rounds: 0 };
  const rounds = ["scope", "checks", "review", "passed"].map((outcome, index) => ({
    attempt: 1,
    round: index + 1,
    outcome,
    reviewed: false,
    detail: "The manager: once more.",
    findings: [],
  }));
  const trail = (n) => ({
    version: 1,
    card: `card-${n}`,
    follows: [],
    at,
    run: "bench",
    attempt: 1,
    fingerprint: n.toString(16).padStart(16, "0"),
    lessons: [],
    rounds,
    tally,
  });
  const receipts = range(landed).map((n) => {
    const terms = {
      title: `Card number ${n}`,
      wave: 1 + Math.floor(n / 100),
      kind: "change",
      allow: ["out"],
      forbid: [],
      verify: ["true"],
      parent: "0".repeat(40),
      built_on: [],
      files: [],
      change: "0",
    };
    const proof = {
      by: { engineer: "command", reviewer: "command", manager: "command" },
      retried: false,
      checks: [],
      criteria: [],
      decision: { id: "d", reason: "Fine." },
    };
    return stringify({ ...trail(n), ...terms, ...proof });
  });
  const landings = range(landed / perWave).map((index) => {
    const signed = range(perWave)
      .map((n) => index * perWave + n)
      .map((n) => ({ card: `card-${n}`, receipt: blobId(receipts[n]), fingerprint: trail(n).fingerprint }));
    return [
      `.forge/landings/${index + 1}-0.yaml`,
      stringify({
        version: 1,
        wave: index + 1,
        at,
        signed_by: "Bench",
        tree: "0".repeat(40),
        receipts: signed,
        accepted: [],
      }),
    ];
  });
  const options = [
    { id: "A", answer: "redo", text: "Again." },
    { id: "B", answer: "abandon", text: "Drop it." },
  ];
  const answered = range((records - landings.length) / 2).flatMap((index) => {
    const n = index * 10;
    const form = {
      reason: "The check failed.",
      station: "implementation",
      cause: "checks",
      route: `forge answer card-${n} redo`,
      options,
      recommended: "A",
      needs: [],
      wave: 1,
    };
    return [
      [`.forge/parked/card-${n}-p.yaml`, stringify({ ...trail(n), ...form })],
      [
        `.forge/answers/card-${n}-a.yaml`,
        stringify({ version: 1, to: `card-${n}`, answer: "redo", follows: [`card-${n}-p`], by: "Bench", at }),
      ],
    ];
  });
  return [...receipts.map((text, n) => [`.forge/receipts/card-${n}.yaml`, text]), ...landings, ...answered];
}

/** An agent in plain sh, so that its own start costs next to nothing. */
const AGENT = `read -r request
[ "$1" = 0 ] || sleep "$1"
case $FORGE_ROLE in
engineer) echo made > "out/$FORGE_CARD.txt"; output='{"status":"done","summary":"","question":null,"station":null}' ;;
reviewer) output='{"verdict":"approve","findings":[],"criteria":[{"id":"AC1","met":true,"evidence":[{"kind":"file","ref":"out/'$FORGE_CARD'.txt:1","quote":"made"}]}]}' ;;
manager) id=\${request#*'"decision_id":"'}; output='{"decision_id":"'\${id%%'"'*}'","decision":"pass","reason":"Fine.","station":null,"options":[],"lesson":null,"rule_suggestion":null}' ;;
esac
echo '{"cost_usd":0,"output":'"$output"'}'
`;

/** Independent cards in one wave, beside `files` other files. */
export const runFiles = ({ cards, files = 0, parallel, seconds = 0 }) => [
  [
    ".forge/config.yaml",
    stringify({
      version: 1,
      agents: { default: { use: "command", run: `sh agent.sh ${seconds}` } },
      parallel,
      budget: { run_calls: 10000, run_time: "2h" },
    }),
  ],
  ["agent.sh", AGENT],
  ["out/README", "The cards write here.\n"],
  ...range(cards).map((n) => [`.forge/cards/card-${n}.yaml`, card(n, 1, false)]),
  ...range(files).map((n) => [`src/part-${n % 100}/file-${n}.js`, `export const value = ${n};\n`.repeat(20)]),
];
