// A night in which everything is a sleep, so that its length can be held against its lower bound.
import { stringify } from "yaml";
import { range } from "./fixtures.js";

export const UNIT_MS = 250;
/** The greater of the critical path and the cards' work over the slots, in units. */
export const BOUND = 66;

const sleep = (name, units) => `sh tools/sleep.sh ${name} ${(units * UNIT_MS) / 1000}`;

/** Notes when each sleep began, and how long it was. */
const SLEEP = 'echo "$1 $(date +%s%3N) $2" >> "$BENCH_NOTES/sleeps"; sleep "$2"\n';

const AGENT = `read -r request
case $FORGE_ROLE in
engineer)
  if [ $((\${FORGE_CARD##*-} % 4)) = 2 ]; then ${sleep("engineer", 30)}; else ${sleep("engineer", 10)}; fi
  seq -f "made line %g of this card, which is long enough to count" \${DIFF_LINES:-1} > "src/$FORGE_CARD.txt"
  output='{"status":"done","summary":"","question":null,"station":null}' ;;
reviewer)
  ${sleep("reviewer", 3)}
  output='{"verdict":"approve","findings":[],"criteria":[{"id":"AC1","met":true,"evidence":[{"kind":"file","ref":"src/'$FORGE_CARD'.txt:1","quote":"made"}]}]}' ;;
manager)
  ${sleep("manager", 1)}
  id=\${request#*'"decision_id":"'}
  output='{"decision_id":"'\${id%%'"'*}'","decision":"pass","reason":"Fine.","station":null,"options":[],"lesson":null,"rule_suggestion":null}' ;;
esac
printf '%s\\n' "$request" >> "$BENCH_NOTES/requests"
echo '{"cost_usd":0,"output":'"$output"'}'
`;

/** forge refuses a command that is folded over several lines. */
const yamlOf = (value) => stringify(value, { lineWidth: 0 });

export const nightCard = (n, { wave, allow, verify = sleep("verify", 1) }) => [
  `.forge/cards/card-${n}.yaml`,
  yamlOf({
    title: `Card number ${n}`,
    wave,
    acceptance: ["Its file exists"],
    allow,
    verify: `${verify} && test -f src/card-${n}.txt`,
  }),
];

export const NIGHTS = {
  "all cards allow `src`, and edit different files": (first) =>
    range(12).map((n) => nightCard(first + n, { wave: 1 + first, allow: "src" })),
  "independent cards in waves of 5, 4 and 3": (first) =>
    range(12).map((n) =>
      nightCard(first + n, {
        wave: first + [0, 5, 9].filter((start) => n >= start).length,
        allow: `src/card-${first + n}.txt`,
      }),
    ),
};

export const nightFiles = (notes) => [
  [
    ".forge/config.yaml",
    yamlOf({
      version: 1,
      agents: { default: { use: "command", run: "sh tools/agent.sh" } },
      setup: `${sleep("setup", 2)} && mkdir -p node_modules && cp package-lock.json node_modules/`,
      smoke: sleep("smoke", 1),
      test: sleep("test", 4),
      budget: { run_calls: 1000, run_time: "1h" },
      sandbox: { write: [notes] },
    }),
  ],
  [".gitignore", "node_modules\n"],
  ["AGENTS.md", "A rule that every agent has to know about.\n".repeat(95)],
  ["package-lock.json", "{}\n"],
  ["src/README", "The cards write here.\n"],
  ["tools/sleep.sh", SLEEP],
  ["tools/agent.sh", AGENT],
];

/** The time in which anything slept, in milliseconds. */
export function sleepingMs(sleeps) {
  let total = 0;
  let until = 0;
  for (const [, start, seconds] of sleeps.toSorted((a, b) => a[1] - b[1])) {
    const end = Number(start) + seconds * 1000;
    total += Math.max(end - Math.max(Number(start), until), 0);
    until = Math.max(until, end);
  }
  return total;
}
