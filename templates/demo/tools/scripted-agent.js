// A script that stands in for a model. It speaks forge's `command` protocol: one JSON request in, one JSON document out.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { SCRIPT } from "./script.js";

const { role, card, attempt, round, criteria, verdict, decision_id } = JSON.parse(readFileSync(0, "utf8"));
if (role !== "auditor" && !SCRIPT[card?.id]) {
  console.error("Error: this script is no model. It cannot plan, and knows only the cards of the demo.");
  process.exit(1);
}
const { file, name, drafts = [], code, expect, exported, drops } = SCRIPT[card?.id] ?? {};
const source = `src/${file}.js`;

function engineer() {
  // The first attempt goes through the flawed drafts. After a person's answer, it gets it right.
  writeFileSync(source, `${(attempt === 1 && drafts[round - 1]) || code}\n`);
  const imports = `import assert from "node:assert/strict";\nimport test from "node:test";\nimport { ${name} } from "../${source}";`;
  writeFileSync(
    `test/${file}.test.js`,
    `${imports}\n\ntest(${JSON.stringify(card.title)}, () => {\n  assert.deepEqual(${expect});\n});\n`,
  );
  const line = `export { ${name} } from "./${file}.js";\n`;
  if (exported && !readFileSync("src/index.js", "utf8").includes(line)) appendFileSync("src/index.js", line);
  if (drops)
    writeFileSync("src/index.js", (round === 1 ? "" : drops) + readFileSync("src/index.js", "utf8").replace(drops, ""));
  return { status: "done", summary: `Wrote ${source}.`, question: null, station: null };
}

function reviewer() {
  const text = readFileSync(source, "utf8").trim();
  const local = /\b(getFullYear|getMonth|getDate|toLocaleDateString)\b/.exec(text)?.[0];
  const evidence = [{ kind: "file", ref: `${source}:${text.split("\n").length}`, quote: text.split("\n").at(-1) }];
  return {
    verdict: local ? "reject" : "approve",
    criteria: criteria.map(({ id }) => ({ id, met: true, evidence })),
    findings: local
      ? [{ severity: "serious", family: "time-zone", text: `${local}() depends on the server's time zone.` }]
      : [],
  };
}

function manager() {
  const decision = { decision_id, lesson: null, rule_suggestion: null, station: null, options: [] };
  if (verdict === "pass") return { ...decision, decision: "pass", reason: "It does what the card asks." };
  const options = [
    { answer: "unblock", text: "Use UTC for every date." },
    { answer: "abandon", text: "Ship the site without it." },
  ];
  return {
    ...decision,
    decision: "escalate",
    station: "decompose",
    reason: "The card names no time zone.",
    options,
    rule_suggestion: "Say which time zone dates are in.",
  };
}

const auditor = () => ({
  goals: criteria.map(({ id }) => ({
    id,
    met: /postUrl/.test(readFileSync("src/index.js", "utf8")),
    reason: "See src/index.js.",
  })),
});

console.log(JSON.stringify({ output: { engineer, reviewer, manager, auditor }[role](), cost_usd: 0 }));
