// Faults that no single file shows.
import { suggest } from "../nearest.ts";
import type { Problem } from "../refusal.ts";
import type { Card } from "../state/facts.ts";
import type { State } from "../state/state.ts";

function cardProblems({ graph, facts, deleted }: State, card: Card, broken: ReadonlySet<string>): Problem[] {
  const problems: Problem[] = [];
  const add = (field: Problem["field"], problem: string, cure: string) =>
    problems.push({ file: card.file, field, problem, cure });
  const wave = graph.waveOf(card);
  card.needs.forEach((id, index) => {
    const need = graph.cards.get(id);
    if (facts.records.landed.has(id) || deleted.includes(id) || broken.has(id)) return;
    if (!need)
      add(
        ["needs", index],
        `There is no card "${id}".`,
        suggest(id, [...graph.cards.keys()], "Add that card, or remove the need."),
      );
    else if (wave !== null && (graph.waveOf(need) ?? 0) > wave) {
      add(
        ["needs", index],
        `It is in wave ${wave}, but needs ${id} from the later wave ${graph.waveOf(need)}.`,
        `Give ${id} "wave: ${wave}", or move this card to a later wave.`,
      );
    }
  });
  if (card.draft || card.kind === "change" || broken.size > 0) return problems;
  const partners = graph.partners(card.id).flatMap((id) => graph.cards.get(id) ?? []);
  if (partners.length === 0) {
    if (card.kind === "red")
      add(["kind"], "No green card needs this red one.", `Add a card with "kind: green" and "needs: [${card.id}]".`);
    else if (!card.needs.some((id) => !graph.cards.has(id)))
      add(["kind"], "A green card must need a red one.", "Add its red card to needs, or remove kind.");
  }
  for (const red of partners.filter(({ id }) => card.needs.includes(id))) {
    if (graph.waveOf(red) === wave || facts.records.landed.has(red.id)) continue;
    add(["wave"], `It is one unit with ${red.id}, which is in another wave.`, "Give both cards the same wave.");
  }
  return problems;
}

function renamedCards({ tidied, cards }: State): Problem[] {
  if (tidied.length === 0) return [];
  const orphans = new Map(tidied.map(({ card, fingerprint }) => [fingerprint, card]));
  return [...cards.values()].flatMap(({ card, state }) => {
    const old = state !== "done" && orphans.get(card.fingerprint);
    const cure = `Give it its name back: git mv ${card.file} .forge/cards/${old}.yaml`;
    return old
      ? [
          {
            file: card.file,
            line: 1,
            problem: `This is the done card ${old} under a new name, and would be done twice.`,
            cure,
          },
        ]
      : [];
  });
}

/** `broken` holds the ids of cards whose files could not be read, so that one fault is not reported twice. */
export function planProblems(state: State, broken: ReadonlySet<string> = new Set()): Problem[] {
  const problems: Problem[] = [];
  for (const { card, state: is } of state.cards.values()) {
    if (is === "done") continue;
    problems.push(...(state.facts.plan.cardAmbiguities?.get(card.id) ?? []));
    if (card.needs.length > 0 || card.kind !== "change") problems.push(...cardProblems(state, card, broken));
  }
  for (const cycle of state.graph.cycles) {
    const ids = [...cycle, ...cycle.slice(0, 1)].map(({ id }) => id);
    problems.push({
      file: cycle[0]?.file,
      field: ["needs"],
      problem: `These needs form a cycle: ${ids.join(" → ")}.`,
      cure: "Remove one of them.",
    });
  }
  return [...problems, ...renamedCards(state)];
}
