// The dispatcher's decisions, made by the real rules, over random plans, failures and orders of finishing.
import fc from "fast-check";
import { expect, test } from "vitest";
import { unsignedEvidence } from "../lib/landing/evidence.ts";
import { conditionsOf, mayPublish, verificationOf } from "../lib/rules/review/conditions.ts";
import { parkForm } from "../lib/rules/review/park-form.ts";
import { mayRetry } from "../lib/rules/review/rounds.ts";
import { budgetSpent, failuresTrip } from "../lib/rules/schedule/breaker.ts";
import { closingKey, decideSteps } from "../lib/rules/schedule/schedule.ts";
import { judgedIds } from "../lib/rules/state/checkpoint.ts";
import { historyOf } from "../lib/rules/state/history.ts";
import { foundationOf, stagingOf, topsOf, unitOf } from "../lib/rules/state/stack.ts";
import { deriveState } from "../lib/rules/state/state.ts";
import { cardOf, configOf, factsOf, TALLY } from "./support/facts.js";

const FILES = ["a/x.ts", "a/y.ts", "b/x.ts", "c.ts", "d.ts"];
/** What each glob covers, written out, so that overlap is not judged by the code under test. */
const GLOBS = {
  ...Object.fromEntries(FILES.map((file) => [file, [file]])),
  a: FILES.slice(0, 2),
  "*/x.ts": [FILES[0], FILES[2]],
  "*.ts": FILES.slice(3),
};
const DEFAULTS = configOf();

const plans = fc.record({
  cards: fc.array(
    fc.record({
      wave: fc.integer({ min: 1, max: 3 }),
      allow: fc.constantFrom(...Object.keys(GLOBS)),
      need: fc.nat(20),
      priority: fc.nat(2),
    }),
    { minLength: 1, maxLength: 9, size: "max" },
  ),
  checkpoints: fc.array(fc.constantFrom(null, null, null, { run: "check" }, { manual: "look" }), {
    minLength: 3,
    maxLength: 3,
  }),
  parallel: fc.integer({ min: 1, max: 4 }),
  merges: fc.boolean(),
  calls: fc.integer({ min: 3, max: 120 }),
  dice: fc.noShrink(fc.array(fc.nat(999), { minLength: 61, maxLength: 61 })),
});

function check(holds, rule) {
  if (!holds) throw new Error(rule);
}

class Night {
  active = new Map();
  closed = new Set();
  outcomes = [];
  spend = { usd: 0, calls: 0, unpricedCalls: 0, silentCalls: 0, awakeMs: 0 };
  everStaged = new Set();
  serial = 0;

  constructor({ cards, checkpoints, parallel, merges, calls, dice }) {
    const sorted = cards.toSorted((a, b) => a.wave - b.wave);
    const plan = sorted.map(({ wave, allow, need, priority }, index) =>
      cardOf(`c${index}`, { wave, priority, allow: [allow], needs: need < index ? [`c${need}`] : [] }),
    );
    this.facts = factsOf(plan, { ...DEFAULTS, budget: { run_calls: calls } });
    for (const [index, checkpoint] of checkpoints.entries())
      if (checkpoint) this.facts.plan.waves.set(index + 1, { goals: [], checkpoint });
    Object.assign(this, { parallel, merges, roll: (sides) => dice[this.serial++ % dice.length] % sides });
  }

  trail(view) {
    const { follows, attempt } = historyOf(view);
    return {
      id: `r${this.serial++}`,
      card: view.id,
      follows,
      attempt,
      fingerprint: view.card.fingerprint,
      lessons: [],
      rounds: [],
      tally: TALLY,
    };
  }

  fail(view, cause, retried) {
    const { records, plan } = this.facts;
    if (mayRetry({ cause }, retried)) {
      check(!records.retries.some(({ card }) => card === view.id), "no card is retried twice");
      records.retries.push({ ...this.trail(view), cause, reason: "" });
      return;
    }
    records.parks.push({
      ...this.trail(view),
      ...parkForm(view.id, { cause, reason: "" }),
      needs: view.card.needs,
      wave: view.wave,
    });
    this.outcomes.push({ card: view.id, parked: true, cause, signature: String(this.roll(2)) });
    if (failuresTrip(this.outcomes, plan.config.breaker)) this.stop ??= "breaker";
  }

  finish({ kind, card, builtOn }, state) {
    const view = state.cards.get(card);
    if (kind === "work") {
      this.spend.calls += 3;
      const { retried } = historyOf(view);
      const cause = ["checks", "review", "question", "environment"][this.roll(12)];
      if (cause) return this.fail(view, cause, retried);
      const { allow, forbid, verify } = view.card;
      this.facts.passed = [
        ...this.facts.passed.filter((other) => other.card !== card),
        { ...this.trail(view), built_on: builtOn, retried, allow, forbid, verify, files: [], wave: view.wave },
      ];
      return this.outcomes.push({ card, parked: false });
    }
    if (view.state !== "passed") return;
    if (this.roll(8) === 0) return this.fail(view, "integration", view.receipt.retried);
    check(!this.everStaged.has(card), "no card is staged twice");
    this.everStaged.add(card);
    this.facts.staged.set(
      view.wave,
      new Set([...stagingOf(state, view.wave), ...unitOf(state, card)].map(({ id }) => id)),
    );
  }

  /** Offers every ended wave to the real conditions, red or not, as `forge land` could. */
  close(view, state) {
    const { records, plan } = this.facts;
    const { wave, cards } = view;
    const passes = this.roll(4) > 0;
    this.closed.add(closingKey(view));
    if (plan.waves.get(wave)?.checkpoint.run)
      records.audits.push({ wave, receipts: judgedIds(view), goals: [], checkpoint: { command: "check", ok: passes } });
    const judged = {
      commit: "",
      records,
      unreadable: [],
      state: deriveState({ ...this.facts, passed: stagingOf(state, wave) }),
    };
    const one = unsignedEvidence(judged, wave, []);
    const checks = [{ command: "test", ok: passes, output: "" }];
    check(!mayPublish(verificationOf(conditionsOf(one, checks))), "nothing lands unsigned");
    if (!mayPublish(verificationOf(conditionsOf({ ...one, signedBy: "auto_merge" }, checks)))) return;
    check(
      passes && cards.every((card) => card.state === "staged") && !plan.waves.get(wave)?.checkpoint.manual,
      "nothing lands red",
    );
    if (state.waves.some((other) => other.wave < wave && other.state !== "landed")) return;
    for (const { card, id } of one.receipts) records.landed.set(card, id);
    this.landings = (this.landings ?? 0) + 1;
  }

  start({ kind, card }, state) {
    const view = state.cards.get(card);
    if (kind === "work") {
      check(!this.stop, "nothing starts after a stop");
      const files = GLOBS[view.card.allow[0]];
      const others = [...this.active.keys()].flatMap((other) => GLOBS[state.cards.get(other).card.allow[0]]);
      check(!others.some((file) => files.includes(file)), "overlapping cards never run together");
      check(
        view.card.needs.every((need) => ["passed", "staged", "done"].includes(state.cards.get(need).state)),
        "needs come first",
      );
    }
    check(!this.active.has(card) && this.active.size < this.parallel, "one job for a card, and one for a slot");
    this.active.set(card, { kind, card, builtOn: topsOf(foundationOf(state, view)) });
  }

  run() {
    for (let turns = 0; turns < 300; turns++) {
      const state = deriveState(this.facts);
      const { closed, parallel, merges } = this;
      const spent = budgetSpent(this.spend, this.facts.plan.config.budget);
      const steps = decideSteps(state, {
        active: new Set(this.active.keys()),
        skipped: new Set(),
        closed,
        parallel,
        merges,
        works: true,
        closes: true,
        halted: Boolean(this.stop),
        spent,
      });
      for (const step of steps) {
        if (step.kind === "stop") this.stop = step.stop.kind;
        else if (step.kind === "close")
          this.close(
            state.waves.find(({ wave }) => wave === step.wave),
            state,
          );
        else this.start(step, state);
      }
      if (steps.length > 0) continue;
      if (this.active.size === 0) return state;
      const job = [...this.active.values()][this.roll(this.active.size)];
      this.active.delete(job.card);
      this.finish(job, state);
    }
    throw new Error("every run ends");
  }
}

test("over 3,000 random plans, the dispatcher's rules hold", () => {
  const seen = new Set();
  const property = fc.property(plans, (plan) => {
    const night = new Night(plan);
    const state = night.run();
    check(night.stop || [...state.cards.values()].every(({ live }) => !live), "nothing but a stop ends a run early");
    for (const event of [night.stop, night.landings && "landing", night.facts.records.retries[0]?.cause])
      if (event) seen.add(event);
  });
  fc.assert(property, { numRuns: 3000, seed: 20270101 });

  expect([...seen].sort()).toEqual([
    "breaker",
    "checkpoint-failed",
    "checkpoint-manual",
    "checks",
    "integration",
    "landing",
    "review",
  ]);
});
