// Plain values for the pure rules.
import { parseEntry } from "../../lib/store/parse.ts";

export const read = (kind, text, id = "a") => parseEntry(`.forge/${kind}s/${id}.yaml`, { kind, id }, Buffer.from(text));

const configOf = (fields = {}) => read("config", JSON.stringify({ version: 1, ...fields })).value;

export const cardOf = (id, fields = {}) => ({
  ...{
    id,
    file: `${id}.yaml`,
    title: id,
    fingerprint: id,
    wave: 1,
    needs: [],
    kind: "change",
    priority: 2,
    draft: false,
  },
  ...{ acceptance: ["It works"], must_not_break: [], allow: [`${id}.ts`], forbid: [], verify: ["true"], ...fields },
});

export const TALLY = { usd: 1, calls: 3, unpriced_calls: 0, seconds: 60, flaky: 0, recoveries: 0, extra_rounds: 0 };

export function factsOf(cards, config = configOf()) {
  return {
    plan: { config, cards, waves: new Map(), defaults: {}, decisions: [], features: [], answers: [] },
    records: {
      landed: new Map(),
      unsigned: [],
      reverted: [],
      markers: [],
      landings: [],
      parks: [],
      retries: [],
      merges: [],
      answers: [],
      audits: [],
      waits: [],
    },
    passed: [],

    workers: new Map(),
  };
}
