// Writing cards that a person will go on to edit.
import { Document, isScalar, isSeq } from "yaml";
import type { PlanEffect } from "../rules/effects.ts";
import type { CardFile } from "../rules/generated/formats.ts";
import { planProblems } from "../rules/plan/check.ts";
import { lacksOf } from "../rules/plan/lacks.ts";
import type { Problem } from "../rules/refusal.ts";
import type { Card } from "../rules/state/facts.ts";
import { deriveState, type State } from "../rules/state/state.ts";
import { plain, slug } from "../rules/text.ts";
import { cardPath } from "./layout.ts";
import { parseEntry } from "./parse.ts";

export type NewCard = Partial<CardFile> & { id: string; title: string };

/** YAML of the fields that say something. */
export function handYaml(fields: object): string {
  const said = Object.entries(fields).filter(
    ([, value]) => (value ?? "") !== "" && value !== false && !(Array.isArray(value) && value.length === 0),
  );
  const document = new Document(
    Object.fromEntries(said),
    (_, value) => (typeof value === "string" ? plain(value).replace(/[\ufffd\p{Cs}]/gu, "?") : value),
    { aliasDuplicateObjects: false },
  );
  // Without quotes, each word of such a path would be forbidden as well.
  const forbidden = document.get("forbid");
  for (const path of isSeq(forbidden) ? forbidden.items.filter(isScalar) : []) {
    if (/[\s,]/.test(String(path.value))) path.type = "QUOTE_DOUBLE";
  }
  return document.toString({ lineWidth: 0 });
}

const EXAMPLES: Record<string, string> = {
  acceptance: "acceptance:\n  - What must be true afterwards",
  allow: "allow: [src/thing.ts, test/thing.test.ts]",
  verify: "verify: [a command that fails until the card is done]",
};

function cardText({ id: _, kind, ...fields }: NewCard): string {
  const lacks = lacksOf({
    acceptance: fields.acceptance ?? [],
    allow: fields.allow ?? [],
    verify: fields.verify ?? [],
  });
  const todo =
    lacks.length > 0
      ? `\nThis draft lacks ${lacks.join(", ")}. Fill that in, and remove the draft line.\n${lacks.map((field) => EXAMPLES[field]).join("\n")}`
      : "";
  const body = handYaml({ ...fields, kind: kind === "change" ? undefined : kind });
  return `# yaml-language-server: $schema=../schemas/card.json\n${body}${todo && `${todo.replace(/\n/g, "\n# ")}\n`}`;
}

/** An id that has records is not reused. */
export const takenIds = ({ cards, deleted, facts }: State): Set<string> =>
  new Set([...cards.keys(), ...deleted, ...facts.records.landed.keys()]);

export function freeId(text: string, taken: ReadonlySet<string>): string {
  const stem = (slug(text) || "card").replace(/^wave-\d+$/, "$&-card");
  let id = stem;
  for (let n = 2; taken.has(id); n++) id = `${stem}-${n}`;
  return id;
}

/** What `forge check` would say if the cards were added. */
export function problemsOfNew(state: State, added: readonly NewCard[]): Problem[] {
  const taken = takenIds(state);
  const entries = added.map((card) =>
    parseEntry(cardPath(card.id), { kind: "card", id: card.id }, Buffer.from(cardText(card))),
  );
  const twins = added
    .filter(({ id }) => taken.has(id) || !taken.add(id))
    .map(({ id }) => ({ problem: `The id ${id} is taken.`, cure: "Choose another." }));
  const own = [...twins, ...entries.flatMap(({ problems, ambiguities }) => problems ?? ambiguities ?? [])];
  if (own.length > 0) return own;
  const { plan } = state.facts;
  return planProblems(
    deriveState({
      ...state.facts,
      plan: { ...plan, cards: [...plan.cards, ...entries.map(({ value }) => value as Card)] },
    }),
  );
}

export const cardFiles = (cards: readonly NewCard[]): PlanEffect[] =>
  cards.map((card) => ({ kind: "create", file: cardPath(card.id), text: cardText(card) }));
