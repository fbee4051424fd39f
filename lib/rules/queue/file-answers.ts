// Answers that people write by hand. Each goes through `decideAnswer`, like the command. Its effects count at once, and
// the next write carries them out and leaves a record that adopts the file. From then on the file is only history.

import type { Effect } from "../effects.ts";
import { suggest } from "../nearest.ts";
import { designFile, featureFolder, servicesFile } from "../plan/features.ts";
import { digest, fingerprint } from "../plan/fingerprint.ts";
import type { Problem } from "../refusal.ts";
import { Refusal } from "../refusal.ts";
import { CHAIN_WORDS, heads } from "../state/chain.ts";
import type { Answer, Facts, Plan } from "../state/facts.ts";
import type { State } from "../state/state.ts";
import { deriveState } from "../state/state.ts";
import { decideAnswer, itemFor } from "./answer.ts";
import { chainIdsOf, hasStrayWork } from "./answer-card.ts";
import type { AnswerRequest } from "./answer-request.ts";
import { refuseAnswer, wordAmong } from "./answer-request.ts";

export interface FileAnswers {
  /** The facts as they are with every such answer carried out. */
  facts: Facts;
  /** For each answer, what the next write has to do. */
  owed: { file: string; effects: Effect[] }[];
  problems: Problem[];
}

const fileOf = ({ id }: Answer) => `.forge/answers/${id}.yaml`;

const needsFollows = (ids: readonly string[]): never =>
  refuseAnswer(
    "follows",
    "It does not name the record that it answers.",
    `It needs the line: follows: [${ids.join(", ")}]`,
  );

const looksLikeRecordId = (id: string) => /[0-9a-f]{4}$/.test(id);

/** An answer to something that has since gone is history, unless what it follows shows that its `to` is mistyped. */
function checkStray({ cards, facts, deleted }: State, { to, answer, follows }: Answer): void {
  const { parks, waits } = facts.records;
  const meant =
    parks.find(({ id }) => follows.includes(id))?.card ?? waits.find(({ name }) => follows.includes(name))?.id;
  if (meant !== undefined && meant !== to)
    refuseAnswer("to", `It follows a record of ${meant}.`, `Write: to: ${meant}`);
  if ([...CHAIN_WORDS, "defer"].includes(answer) && follows.length === 0 && !deleted.includes(to))
    refuseAnswer("to", `There is no card "${to}".`, suggest(to, [...cards.keys()], "Name a card's id."));
}

/** Whether the file answers the question that is open now. It refuses one that does not say which question it answers. */
function isCurrent(state: State, answer: Answer): boolean {
  const { id, to, follows } = answer;
  const item = itemFor(state, { to, word: answer.answer });
  if (item) {
    if (item.words.length === 0) return false;
    if (follows.some((one) => item.follows.includes(one))) return true;
    if (follows.length > 0 && follows.every(looksLikeRecordId)) return false;
    wordAmong(answer.answer, item.words, to);
    return needsFollows(item.follows);
  }
  const view = state.cards.get(to);
  if (!view) {
    checkStray(state, answer);
    return false;
  }
  const known = chainIdsOf(state, to);
  if (view.state === "done")
    return follows.includes(state.facts.records.landed.get(to) ?? "") && hasStrayWork(state, to);
  if (follows.includes(id) || view.links.some((link) => link.follows.includes(id)))
    refuseAnswer("follows", "The file has the name of an earlier record of this card.", "Give it a name of its own.");
  const mustFollow = known.length > 0 && answer.answer !== "override";
  if (mustFollow && !follows.some((one) => known.includes(one))) needsFollows(heads(view.links).map((link) => link.id));
  return true;
}

function requestOf(file: Answer): AnswerRequest {
  const { to, answer: word, why, option, rounds, usd, allow, by = "A person", at } = file;
  // Every clone that carries the answer out writes the same records, so they merge without conflict.
  return { to, word, why, option, rounds, usd, allow, by, at, via: "file", file, code: digest(["adopts", file.id], 8) };
}

function withPlanEdit(plan: Plan, effect: Effect): Plan {
  if (effect.kind === "delete") return { ...plan, cards: plan.cards.filter(({ file }) => file !== effect.file) };
  if (effect.kind === "rename") {
    const renamed = (name: string, page: string) =>
      `${featureFolder(name)}/${page}` === effect.file ? page.replace(".draft", "") : page;
    return {
      ...plan,
      features: plan.features.map((one) => ({ ...one, files: one.files.map((page) => renamed(one.name, page)) })),
    };
  }
  if (effect.kind !== "edit") return plan;
  const edited = <Value>(file: string, value: Value) => (file === effect.file ? { ...value, ...effect.fields } : value);
  return {
    ...plan,
    cards: plan.cards.map((card) => {
      const now = edited(card.file, card);
      return now === card ? card : { ...now, fingerprint: fingerprint(now) };
    }),
    decisions: plan.decisions.map((decision) => edited(decision.file, decision)),
    features: plan.features.map((feature) => ({
      ...feature,
      design: feature.design && edited(designFile(feature.name), feature.design),
      conduct: feature.conduct && edited(servicesFile(feature), feature.conduct),
    })),
  };
}

function withoutAnswers(facts: Facts, answers: readonly Answer[]): Facts {
  const isKept = ({ id }: Answer) => !answers.some((answer) => answer.id === id);
  return {
    ...facts,
    plan: { ...facts.plan, answers: facts.plan.answers.filter(isKept) },
    records: { ...facts.records, answers: facts.records.answers.filter(isKept) },
  };
}

/** `broken` holds the ids of cards whose files could not be read. */
export function applyFileAnswers(facts: Facts, open: readonly Answer[], broken: ReadonlySet<string>): FileAnswers {
  const state = deriveState(withoutAnswers(facts, open));
  const owed: FileAnswers["owed"] = [];
  const problems: Problem[] = [];
  const refused: Answer[] = [];
  for (const answer of open.filter(({ to }) => !broken.has(to))) {
    try {
      if (isCurrent(state, answer)) owed.push({ file: fileOf(answer), ...decideAnswer(state, requestOf(answer)) });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      problems.push(...error.problems.map((problem) => ({ field: ["to"], ...problem, file: fileOf(answer) })));
      refused.push(answer);
    }
  }
  const effects = owed.flatMap((one) => one.effects);
  const adopting = effects.flatMap((effect) =>
    effect.kind === "record" && effect.record === "answer" ? { ...effect.value, id: effect.id } : [],
  );
  const { plan, records } = withoutAnswers(facts, refused);
  return {
    facts: {
      ...facts,
      plan: effects.reduce(withPlanEdit, plan),
      records: { ...records, answers: [...records.answers, ...adopting] },
    },
    owed,
    problems,
  };
}
