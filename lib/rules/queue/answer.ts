// The one decision about an answer, whether it came as a command or as a file. Each answer removes its cause.

import { dollars } from "../amounts.ts";
import type { Effect } from "../effects.ts";
import { unique } from "../lists.ts";
import { designFile, featureFolder, featureIn, servicesFile } from "../plan/features.ts";
import { cardIn } from "../state/find.ts";
import type { State } from "../state/state.ts";
import { oneLine } from "../text.ts";
import { decideCardAnswer, hasStrayWork } from "./answer-card.ts";
import type { AnswerDecision, AnswerRequest } from "./answer-request.ts";
import { answerRecord, refuseAnswer, wordAmong } from "./answer-request.ts";
import type { OpenItem } from "./item.ts";
import { RECORDS_ONLY } from "./item.ts";
import { planningItems } from "./planning-items.ts";
import { refuseIfOutdated } from "./stamps.ts";
import { waveItems } from "./wave-items.ts";

type ItemOf<Kind extends OpenItem["kind"]> = Extract<OpenItem, { kind: Kind }>;

function reasonForRejection({ to, why }: AnswerRequest): string {
  const problem = "A rejection goes back to the planner, and needs its reason.";
  return why?.trim() || refuseAnswer("answer", problem, `forge answer ${to} reject --why "…"`);
}

function answerDesign({ feature = "", code }: ItemOf<"design-review">, request: AnswerRequest): Effect[] {
  const review = request.word === "approve" ? { approved: code } : { rejected: reasonForRejection(request) };
  const fields = { approved: undefined, rejected: undefined, ...review, by: request.by };
  return [{ kind: "edit", file: designFile(feature), fields }];
}

function answerDecision({ decision }: ItemOf<"decision">, request: AnswerRequest): Effect[] {
  const accepts = request.word === "accept";
  const note = accepts ? request.why?.trim() : reasonForRejection(request);
  const fields = { status: accepts ? "accepted" : "rejected", ...(note && { note }) };
  return [{ kind: "edit", file: decision.file, fields }];
}

/** Accepting makes the drafts real, abandons the old card, and points its dependents at them. */
function answerSplit(state: State, { replaces, drafts }: ItemOf<"split">, request: AnswerRequest): Effect[] {
  if (request.word === "reject") return drafts.map(({ file }) => ({ kind: "delete", file }));
  const ids = drafts.map(({ id }) => id);
  const why = request.why ?? `Replaced by ${ids.join(", ")}.`;
  const abandon = { ...request, to: replaces, word: "abandon", why };
  const dependents = [...state.cards.values()].filter(
    ({ card, state: is }) => is !== "done" && card.needs.includes(replaces),
  );
  return [
    ...(state.cards.has(replaces) ? decideCardAnswer(state, abandon).effects : []),
    ...drafts.map(({ file }): Effect => ({ kind: "edit", file, fields: { draft: undefined } })),
    ...dependents.map(({ card }): Effect => {
      const needs = unique(card.needs.flatMap((need) => (need === replaces ? ids : need)));
      return { kind: "edit", file: card.file, fields: { needs } };
    }),
  ];
}

function raiseBudget(state: State, item: OpenItem, usd: number | undefined, spentUsd: number): Effect[] {
  if (usd === undefined || usd <= spentUsd)
    refuseAnswer("usd", `The new budget has to be above the ${dollars(spentUsd)} that is spent.`, item.route);
  const feature = featureIn(state, item.feature ?? "");
  return feature ? [{ kind: "edit", file: servicesFile(feature), fields: { budget_usd: usd } }] : [];
}

function acceptDrafts({ feature = "", missing }: ItemOf<"brainstorm">): Effect[] {
  const stems = missing.map((page) => `${featureFolder(feature)}/${page}`);
  return stems.map((stem) => ({ kind: "rename", file: `${stem}.draft.md`, to: `${stem}.md` }));
}

/** Drafts, a design, a decision and a split are answered in their own documents. */
function documentEdits(state: State, item: OpenItem, request: AnswerRequest): Effect[] | undefined {
  if (item.kind === "brainstorm") return acceptDrafts(item);
  if (item.kind === "design-review") return answerDesign(item, request);
  if (item.kind === "decision") return answerDecision(item, request);
  return item.kind === "split" ? answerSplit(state, item, request) : undefined;
}

function decideItemAnswer(state: State, item: OpenItem, request: AnswerRequest): AnswerDecision {
  if (item.words.length === 0) refuseAnswer("to", `${item.id} takes no word.`, item.route);
  const word = wordAmong(request.word, item.words, item.kind === "goal" ? "a missed goal" : item.id);
  const spentUsd = request.spentUsd ?? (item.kind === "recorded" ? item.wait.usd : undefined) ?? 0;
  const usd = word === "ack" ? (request.usd ?? spentUsd) : request.usd;
  const answered = { kind: "item", word, item, usd } as const;
  const record = answerRecord(request, { to: item.id, answer: word, follows: item.follows, usd });

  const edits = documentEdits(state, item, request);
  // The document is the record. An answer in a file or a comment needs one more, to say that it has been carried out.
  if (edits) return { answered, effects: request.file || request.written ? [...edits, record] : edits };
  return { answered, effects: [...(word === "raise" ? raiseBudget(state, item, usd, spentUsd) : []), record] };
}

/** What can be answered, besides the cards. */
export const answerableItems = (state: State): OpenItem[] => [
  ...planningItems(state),
  ...waveItems(state, RECORDS_ONLY, false),
];

/** The open item that an answer to this id is meant for, unless that is a card. */
export function itemFor(state: State, { to, word }: Pick<AnswerRequest, "to" | "word">): OpenItem | undefined {
  const isCard = state.cards.has(to) || hasStrayWork(state, to) || state.facts.workers.has(to);
  // A feature and a card can have the same name.
  if (isCard && word !== "resume") return undefined;
  return answerableItems(state).find((item) => item.id === to && !(isCard && item.kind !== "stopped-feature"));
}

export function decideAnswer(state: State, request: AnswerRequest): AnswerDecision {
  const { to } = request;
  const item = itemFor(state, request);
  refuseIfOutdated(state, request, item);
  if (item) return decideItemAnswer(state, item, request);
  if (!hasStrayWork(state, to) && !state.facts.workers.has(to)) {
    if (/^wave-\d|\./.test(to) || (featureIn(state, to) && !state.cards.has(to)))
      refuseAnswer("to", `Nothing is waiting under the id "${oneLine(to, 80)}".`, "See what is: forge queue");
    cardIn(state, to);
  }
  return decideCardAnswer(state, request);
}
