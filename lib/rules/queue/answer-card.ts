// What an answer to a card does.
import type { Effect } from "../effects.ts";
import type { AnswerFile } from "../generated/formats.ts";
import { unique } from "../lists.ts";
import { globFault, normalGlob } from "../plan/glob-syntax.ts";
import { refuse } from "../refusal.ts";
import { allIds } from "../state/chain.ts";
import type { CardView, State } from "../state/state.ts";
import { cardsWithoutWave, hasPassed, unsignedInBase, withoutWorker } from "../state/state.ts";
import { listed } from "../text.ts";
import type { AnswerDecision, AnswerRequest } from "./answer-request.ts";
import { answerRecord, refuseAnswer, wordAmong } from "./answer-request.ts";
import { parkedItem, wordsFor } from "./card-items.ts";
import type { Word } from "./item.ts";

/** Whether base holds work of the card that nobody has signed off, because somebody merged it by hand. */
export const hasStrayWork = (state: State, id: string): boolean =>
  state.facts.records.markers.includes(id) || unsignedInBase(state).some(({ card }) => card === id);

/** The records that an answer to the card has to follow. */
export function chainIdsOf(state: State, id: string): string[] {
  const inBase = unsignedInBase(state).filter(({ card }) => card === id);
  return allIds([...(state.chains.get(id) ?? []), ...inBase]);
}

/** Nothing restarts a card, or removes its worktree, while its agent lives. */
function refuseWhileWorked({ facts }: State, id: string, { word, endAgent }: AnswerRequest): void {
  const worker = facts.workers.get(id);
  if (!worker || worker.kind === "person" || worker.kind === "gated") return;
  if (worker.kind === "stale-claim") refuse(`${id} is claimed by ${worker.owner}.`, `forge unlock --card ${id}`);
  if (worker.kind === "ahead") refuse(`${id} has passed on newer commits of ${worker.remote}.`, "git pull --rebase");
  if (worker.kind === "run" || worker.kind === "claim") refuse(`${id} is running.`, "Wait for it, or: forge stop");
  if (!endAgent)
    refuse(`The agent of ${id} is still alive.`, `End it yourself, or: forge answer ${id} ${word} --end-agent`);
}

/** Returns the text of the chosen option. */
function checkOption(state: State, view: CardView, { word, option }: AnswerRequest): string | undefined {
  if (option === undefined) return undefined;
  const item = view.park && parkedItem(state, view, view.park);
  const chosen = item?.kind === "parked" ? item.offers.find(({ id }) => id === option.toUpperCase()) : undefined;
  if (!chosen)
    refuseAnswer("option", `${view.id} has no option ${option}.`, `See its options with: forge show ${view.id}`);
  if (chosen.answer !== word)
    refuseAnswer("option", `Option ${chosen.id} is a ${chosen.answer}, not a ${word}.`, chosen.command);
  if (chosen.kind === "allow") refuseAnswer("option", `Option ${chosen.id} has to name its paths.`, chosen.command);
  return chosen.kind === "recorded" ? chosen.text : undefined;
}

function checkOverride(state: State, { id, card }: CardView, { why, via }: AnswerRequest): void {
  const command = `forge answer ${id} override --why "…"`;
  if (via === "file")
    refuseAnswer("answer", "An override cannot be given in a file.", `Delete it, and run in a terminal: ${command}`);
  if (via === "comment") refuse("An override cannot be given in a comment.", `Run it in a terminal: ${command}`);
  if (!why?.trim()) refuse("An override needs a written reason.", command);
  if (via !== "terminal") refuse("An override needs a terminal.", "Run it yourself, in your own shell.");
  const isUnmet = (need: string) => !state.facts.records.landed.has(need) && !hasPassed(state.cards.get(need));
  const unmet = state.graph.needsOf(card).filter(isUnmet);
  if (unmet.length > 0) refuse(`${id} needs ${listed(unmet)}, which has not passed.`, "Deal with that first.");
}

/** The edits of the plan that go with `unblock`: wider paths, and a standing answer. */
function unblockEdits({ id, card, park }: CardView, request: AnswerRequest, reply: string | undefined): Effect[] {
  const { allow = [], saveDefaultIn } = request;
  const edits: Effect[] = [];
  const fault = allow.map((path) => globFault(normalGlob(path))).find(Boolean);
  if (fault) refuseAnswer("allow", fault.problem, fault.cure);
  if (allow.length > 0)
    edits.push({ kind: "edit", file: card.file, fields: { allow: unique([...card.allow, ...allow.map(normalGlob)]) } });
  if (!saveDefaultIn) return edits;
  const topic = park?.question?.topic;
  if (!topic || !reply)
    refuse(
      "--save-default needs a parked question, and a reply to it.",
      `forge answer ${id} unblock --why "…" --save-default`,
    );
  return [...edits, { kind: "edit", file: saveDefaultIn, fields: { [topic]: reply } }];
}

/** The card, its partners, and all that needs any of them go behind the last wave, in the order that they had. */
function decideDefer(state: State, view: CardView, request: AnswerRequest): AnswerDecision {
  const { graph } = state;
  const moving = new Set([view.id, ...graph.partners(view.id)]);
  for (let known = 0; known < moving.size; ) {
    known = moving.size;
    for (const card of graph.order) {
      if (!card.needs.some((need) => moving.has(need))) continue;
      for (const id of [card.id, ...graph.partners(card.id)]) moving.add(id);
    }
  }
  const views = [...state.cards.values()].filter(
    ({ id, wave, state: is }) => moving.has(id) && wave !== null && is !== "done",
  );
  const lastWave = lastWaveOf(state);
  const oldWaves = unique(views.map(({ wave }) => wave));
  const moves = views.map((one) => ({ view: one, wave: lastWave + 1 + oldWaves.indexOf(one.wave) }));
  const effects = moves.flatMap(({ view: { id, card, links }, wave }): Effect[] => [
    { kind: "edit", file: card.file, fields: { wave } },
    answerRecord(request, { to: id, answer: "defer", follows: allIds(links), wave }),
  ]);
  // A card without a written wave would otherwise follow them to the end.
  const pinned = cardsWithoutWave(state).filter(({ id }) => !moving.has(id));
  return {
    effects: [...pinned.map(pinWave), ...effects],
    answered: { kind: "deferred", moves: moves.map(({ view: { id }, wave }) => ({ card: id, wave })) },
  };
}

/** Writes down the wave that the card counts as being in. */
export const pinWave = ({ card, wave }: CardView): Effect => ({
  kind: "edit",
  file: card.file,
  fields: { wave: wave ?? undefined },
});

/** The highest number that any wave has, or has had. */
export function lastWaveOf({ waves, facts }: State): number {
  const known = [...waves, ...facts.records.landings].map(({ wave }) => wave);
  return [...known, ...facts.plan.waves.keys()].reduce((most, wave) => Math.max(most, wave), 0);
}

/** The answer's record, after all that has to make way for it. */
function closeTurn(
  state: State,
  id: string,
  request: AnswerRequest,
  fields: Partial<AnswerFile>,
  word: Word,
): Effect[] {
  const effects: Effect[] = [];
  // A file cannot be refused for coming at a bad moment. It counts, and the running attempt's result is dropped.
  if (request.via !== "file") {
    refuseWhileWorked(state, id, request);
    effects.push({ kind: "release", card: id });
  }
  if (state.facts.workers.get(id)?.kind === "gated")
    effects.push({ kind: "delete", file: `.forge/receipts/${id}.yaml` });
  if (hasStrayWork(state, id)) effects.push({ kind: "take-back", card: id });
  return [...effects, answerRecord(request, { to: id, answer: word, follows: chainIdsOf(state, id), ...fields })];
}

/** A file answers the park that it names, even if the card has been edited or has gone on since. */
function asAnswered(view: CardView, { file }: AnswerRequest): CardView {
  const named = view.links.flatMap((link) =>
    link.type === "park" && file?.follows.includes(link.id) ? link.record : [],
  );
  return view.park || named.length === 0 ? view : { ...view, park: named.at(-1) };
}

export function decideCardAnswer(state: State, request: AnswerRequest): AnswerDecision {
  const { to: id, rounds, allow, saveDefaultIn } = request;
  const idle = withoutWorker(state, id);
  const found = idle.cards.get(id);
  if (!found || found.state === "done") {
    if (found && !hasStrayWork(state, id))
      refuseAnswer("to", `${id} has landed, and takes no answer.`, "Revert its commit, or write a new card.");
    const word = wordAmong(
      request.word,
      ["redo", "abandon"],
      found ? "work that was merged by hand" : "a deleted card",
    );
    return { effects: closeTurn(state, id, request, {}, word), answered: { kind: "cards", word, cards: [id] } };
  }
  const view = asAnswered(found, request);
  const word = wordAmong(request.word, wordsFor(view), view.park ? "a parked card" : `a card that is ${view.state}`);
  const optionText = checkOption(idle, view, request);
  if (word !== "unblock" && (rounds !== undefined || allow !== undefined || saveDefaultIn))
    refuseAnswer(
      allow ? "allow" : "rounds",
      "rounds, allow and save-default go with unblock only.",
      `forge answer ${id} unblock`,
    );
  if (word === "revise" && !request.why?.trim())
    refuseAnswer("answer", "revise needs a note that says what to change.", `forge answer ${id} revise --why "…"`);
  if (word === "override") checkOverride(idle, view, request);
  if (word === "defer") return decideDefer(state, view, request);

  const partners = (word === "redo" || word === "abandon" ? state.graph.partners(id) : []).filter((partner) => {
    const other = state.cards.get(partner);
    return other?.state === "done" ? hasStrayWork(state, partner) : other !== undefined;
  });
  const effects = [
    ...closeTurn(state, id, request, { option: request.option?.toUpperCase(), rounds, allow }, word),
    ...partners.flatMap((partner) => closeTurn(state, partner, request, {}, word)),
    ...unblockEdits(view, request, request.why ?? optionText),
  ];
  return { effects, answered: { kind: "cards", word, cards: [id, ...partners] } };
}
