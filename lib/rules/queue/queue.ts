// What needs a person, as every view shows it.
import type { Option, Question } from "../generated/formats.ts";
import { groupBy } from "../lists.ts";
import { optionCommand } from "../review/park-form.ts";
import { serious } from "../review/rounds.ts";
import type { Cause, Station } from "../sets.ts";
import { heads, lastAttempt } from "../state/chain.ts";
import type { State } from "../state/state.ts";
import { type MissedGoal, missedGoals } from "./goals.ts";
import { type Wait, waitsOf } from "./waits.ts";

export interface Parked {
  card: string;
  service?: string;
  title: string;
  wave: number | null;
  station: Station;
  cause: Cause;
  reason: string;
  route: string;
  options: (Option & { command: string })[];
  recommended: string;
  question?: Question;
  /** The serious findings of each round, or else what failed in it. */
  rounds: { attempt: number; round: number; outcome: string; findings: string[] }[];
  /** The run that parked it. Its logs are on the machine that made it. */
  run?: string;
  /** The cards that wait for it. */
  blocks: string[];
  /** What an answer written by hand has to list. */
  follows: string[];
}

export interface Queue {
  alerts: string[];
  parked: Parked[];
  waiting: (Wait & { service?: string })[];
  missed_goals: MissedGoal[];
  /** Cards that wait for one that will never come, such as an abandoned card, and drafts that hold up a wave. */
  stranded: { card: string; reason: string }[];
}

export type QueueChange = Record<"parks" | "resolves" | "lands", { card: string; title: string; state: string }[]>;

/** What a change does to the queue. There is no `before` for the first commits of a branch. */
export function queueChange(before: State | undefined, after: State): QueueChange {
  const row = (card: string) => ({
    card,
    title: (after.cards.get(card) ?? before?.cards.get(card))?.card.title ?? "",
    state: after.cards.get(card)?.state ?? "abandoned",
  });
  const newly = (state: string) =>
    [...after.cards.values()].filter(
      (view) =>
        view.state === state &&
        (before?.cards.get(view.id)?.state !== state || before.cards.get(view.id)?.links.length !== view.links.length),
    );
  const resolved = [...(before?.cards.values() ?? [])].filter(({ id, park }) => park && !after.cards.get(id)?.park);
  const rows = (views: readonly { id: string }[]) => views.map(({ id }) => row(id));
  return { parks: rows(newly("parked")), resolves: rows(resolved), lands: rows(newly("done")) };
}

export function queueOf(state: State, alerts: string[] = []): Queue {
  const views = [...state.cards.values()];
  const held = groupBy(
    views.filter(({ state: is, live }) => is === "blocked" && !live),
    ({ heldBy }) => heldBy,
  );
  const parked = views.flatMap(({ id, card, wave, park, links }): Parked[] => {
    if (!park) return [];
    const { station, cause, reason, route, recommended, question } = park;
    const rounds = park.rounds.map(({ attempt, round, outcome, findings, detail }) => {
      const named = serious(findings).map(({ family, text }) => `${family}: ${text}`);
      return { attempt, round, outcome, findings: named.length > 0 ? named : [detail] };
    });
    const options = park.options.map((option) => ({ ...option, command: optionCommand(park, option) }));
    const blocks = (held.get(id) ?? []).map((view) => view.id);
    return [
      {
        card: id,
        title: card.title,
        wave,
        station,
        cause,
        reason,
        route,
        options,
        recommended,
        question,
        rounds,
        run: lastAttempt(links)?.run ?? undefined,
        blocks,
        follows: heads(links).map((link) => link.id),
      },
    ];
  });
  const stranded = [...held].flatMap(([root, blocked]) =>
    state.cards.get(root ?? "")?.park ? [] : blocked.map(({ id, why }) => ({ card: id, reason: why })),
  );
  for (const { wave, cards, ended } of state.waves) {
    if (!ended || !cards.some(({ receipt }) => receipt)) continue;
    const reason = `It is a draft, and keeps wave ${wave} from landing. Finish it, or take it out of the wave.`;
    for (const { id, state: is } of cards) if (is === "draft") stranded.push({ card: id, reason });
  }
  return {
    alerts,
    parked,
    waiting: waitsOf(state),
    missed_goals: missedGoals(state).filter(({ triage }) => triage === "untriaged"),
    stranded,
  };
}
