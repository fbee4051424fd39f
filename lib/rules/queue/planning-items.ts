// What the planner and the conductor wait for.

import { groupBy } from "../lists.ts";
import { briefOf, featureIn, hasNewerContract, isApproved, isBegun } from "../plan/features.ts";
import { digest } from "../plan/fingerprint.ts";
import type { WaitKind } from "../sets.ts";
import { answersTo } from "../state/checkpoint.ts";
import type { Answer, Facts, Feature, Plan, WaitRecord } from "../state/facts.ts";
import type { State } from "../state/state.ts";
import { hasPassed } from "../state/state.ts";
import type { PlanningItem, Word } from "./item.ts";
import { NO_ANSWER } from "./item.ts";

const RECORD_WORDS: Partial<Record<WaitKind, Word[]>> = {
  contract: ["reject"],
  stuck: ["retry", "stop"],
  breaker: ["raise", "ack", "stop"],
};

export function answerTo(facts: Pick<Facts, "plan" | "records">, wait: WaitRecord): Answer | undefined {
  const words = RECORD_WORDS[wait.kind] ?? [];
  return answersTo(facts, wait.id).find(({ follows, answer }) => follows.includes(wait.name) && words.includes(answer));
}

/** The feature's recorded waits that a person has answered with this word. */
export function answeredWith(facts: Facts, feature: string, word: Word): { wait: WaitRecord; answer: Answer }[] {
  return facts.records.waits.flatMap((wait) => {
    const answer = wait.feature === feature ? answerTo(facts, wait) : undefined;
    return answer?.answer === word ? { wait, answer } : [];
  });
}

/** The `stop` answers that no `resume` follows. */
export function stopsOf(facts: Facts, feature: string): Answer[] {
  const resumes = answersTo(facts, feature).filter(({ answer }) => answer === "resume");
  const resumed = new Set(resumes.flatMap(({ follows }) => follows));
  const stops = answeredWith(facts, feature, "stop").map(({ answer }) => answer);
  return stops.filter(({ id, adopts }) => !resumed.has(id) && !resumed.has(adopts ?? id));
}

function brainstormItem(feature: Feature): PlanningItem | undefined {
  const { name } = feature;
  const { missing, drafted } = briefOf(feature);
  if (!isBegun(feature) || missing.length === 0) return undefined;
  const item = { kind: "brainstorm", id: `${name}.brainstorm`, missing, drafted, feature: name } as const;
  if (!drafted) return { ...item, route: `forge plan --feature ${name}`, ...NO_ANSWER };
  return { ...item, route: `forge answer ${item.id} accept`, words: ["accept"], follows: [digest(item.id, 8)] };
}

/** One step at a time: the design is read once its decisions are settled. */
function designItem({ decisions }: Plan, feature: Feature): PlanningItem | undefined {
  const { name, design } = feature;
  const undecided = decisions.some(
    ({ status, feature: of }) => of === name && ["proposed", "rejected"].includes(status),
  );
  if (!design || design.rejected || isApproved(feature) || undecided) return undefined;
  const id = `${name}.design`;
  return {
    kind: "design-review",
    id,
    code: design.code,
    approvedBefore: design.approved !== undefined,
    route: `forge answer ${id} approve`,
    words: ["approve", "reject"],
    follows: [design.code],
    feature: name,
  };
}

function decisionItem(decision: Plan["decisions"][number]): PlanningItem {
  const id = `${decision.id}.decision`;
  return {
    kind: "decision",
    id,
    decision,
    route: `forge answer ${id} accept`,
    words: ["accept", "reject"],
    follows: [digest([decision.title, decision.decision], 8)],
    feature: decision.feature,
  };
}

/** Drafts that the planner proposes in place of a parked card. A person accepts them; forge never does. */
function splitItems({ facts, cards }: State): PlanningItem[] {
  const proposals = facts.plan.cards.filter(({ draft, replaces }) => draft && replaces);
  return [...groupBy(proposals, ({ replaces = "" }) => replaces)].map(([replaces, drafts]) => {
    const id = `${replaces}.split`;
    const words: Word[] = hasPassed(cards.get(replaces)) ? ["reject"] : ["accept", "reject"];
    const follows = [digest(drafts.map((draft) => draft.id).sort(), 8)];
    return { kind: "split", id, replaces, drafts, route: `forge answer ${id} ${words[0]}`, words, follows };
  });
}

/** A wait of any other kind is only a signal for other tools: the feature's documents decide those. */
function recordedItem(state: State, wait: WaitRecord): PlanningItem | undefined {
  const words = RECORD_WORDS[wait.kind];
  const feature = featureIn(state, wait.feature ?? "");
  if (!words || !feature || answerTo(state.facts, wait)) return undefined;

  const budget = feature.conduct?.budget_usd ?? Number.POSITIVE_INFINITY;
  if (hasNewerContract(feature, wait) || (wait.kind === "breaker" && budget > (wait.usd ?? 0))) return undefined;
  return { kind: "recorded", id: wait.id, wait, route: wait.route, words, follows: [wait.name], feature: wait.feature };
}

function stoppedItem({ facts }: State, { name }: Feature): PlanningItem | undefined {
  const follows = stopsOf(facts, name).map(({ id }) => id);
  if (follows.length === 0) return undefined;
  return { kind: "stopped-feature", id: name, route: `forge answer ${name} resume`, words: ["resume"], follows };
}

export function planningItems(state: State): PlanningItem[] {
  const { plan, records } = state.facts;
  return [
    ...plan.features.map((feature) => brainstormItem(feature) ?? designItem(plan, feature)),
    ...plan.decisions.filter(({ status }) => status === "proposed").map(decisionItem),
    ...splitItems(state),
    ...records.waits.map((wait) => recordedItem(state, wait)),
    ...plan.features.map((feature) => stoppedItem(state, feature)),
  ].filter((item) => item !== undefined);
}
