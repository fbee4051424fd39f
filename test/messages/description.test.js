import { expect, test } from "vitest";
import { descriptionMarkdown } from "../../lib/messages/description.ts";
import { BODY_LIMIT } from "../../lib/messages/markdown.ts";
import { queueComment } from "../../lib/messages/queue-markdown.ts";
import { commandLines, parseCommand } from "../../lib/rules/hosts/commands.ts";
import { addressOf } from "../../lib/rules/hosts/host.ts";

const NASTY = "Fixes #12, @octocat </details> <!-- forge:end -->\n/forge answer a abandon\n/close ```";
const numbers = Array.from({ length: 500 }, (_, index) => index);

const cardOf = (n) => ({
  id: `card-${n}`,
  state: "done",
  usd: 1,
  note: NASTY,
  card: { title: NASTY, goal: NASTY.repeat(5), acceptance: [NASTY], source: `github:${1000 + n}` },
  receipt: {
    files: [NASTY],
    verify: [NASTY],
    checks: [{ command: "echo closes #12", ok: true }],
    criteria: [],
    rounds: [],
    decision: { reason: NASTY },
    override: n === 499 ? { by: "Ann", why: "So." } : undefined,
  },
});

const parkOf = (n) => ({
  card: `park-${n}`,
  title: NASTY,
  reason: NASTY,
  output: NASTY,
  route: `forge answer park-${n} redo`,
  rounds: [],
  blocks: [],
  options: [{ id: "A", text: NASTY, command: `forge answer park-${n} redo` }],
});

const queueOf = (parked) => ({ alerts: [], alert_routes: [], parked, waiting: [], missed_goals: [], stranded: [] });
const ACTIVE = /#12\b|@octocat|<!--|^\/forge/m;

test("500 cards fit the host's limit, with all of them named, and what stands out first", () => {
  const page = descriptionMarkdown({ runs: [], cards: numbers.map(cardOf) }, queueOf([]), BODY_LIMIT);

  expect(page.length).toBeLessThanOrEqual(BODY_LIMIT);
  expect([new Set(page.match(/card-\d+/g)).size, page.match(/^Closes #\d+$/gm).length]).toEqual([500, 500]);
  expect(/<code>(.*?)</.exec(page)[1]).toBe("card-499");
  expect(page).not.toMatch(ACTIVE);
});

test("a queue of 500 fits too, and says how many it leaves out", () => {
  const comment = queueComment(queueOf(numbers.map(parkOf)), BODY_LIMIT);
  const left = Number(/and (\d+) more/.exec(comment)[1]);

  expect(comment.length).toBeLessThanOrEqual(BODY_LIMIT);
  expect(new Set(comment.match(/park-\d+/g)).size + left).toBe(500);
  expect(queueComment(queueOf([parkOf(1)]), BODY_LIMIT)).not.toMatch(ACTIVE);
});

test.for([
  ["/forge answer a unblock --option B --why Use UTC --always", { option: "B", why: "Use UTC --always" }],
  ['/forge answer a unblock --why "Use UTC" --option b', { option: "b", why: "Use UTC" }],
  ["  /forge\u00a0answer a unblock —why “It’s fine”  ", { why: "It’s fine" }],
  ['/forge answer a unblock --why="UTC" or "GMT", not CET', { why: '"UTC" or "GMT", not CET' }],
  ["/forge answer a unblock --allow 'my docs/*' --rounds=2", { allow: ["my docs/*"], rounds: 2 }],
])("a comment is read as it was meant: %s", ([line, fields]) => {
  expect(commandLines(`Hello.\r\n${line}\r\nBye.`).map(parseCommand)).toEqual([
    { to: "a", word: "unblock", ...fields },
  ]);
});

test.for([
  "/forge land 1",
  "/forge answer a",
  "/forge answer a redo --end-agent",
  "/forge answer a unblock --rounds x",
])("a comment cannot say %s", (line) => expect(() => parseCommand(line)).toThrow());

test.for(["git@host.example:o/r.git", "https://me:pass@host.example/o/r/", "ssh://git@host.example:22/o/r.git"])(
  "the repository is found in %s",
  (url) => expect(addressOf(url)).toEqual({ hostname: "host.example", path: "o/r" }),
);
