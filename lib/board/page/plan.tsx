// The list of all waves and cards, with its search and its filter.

import { useState } from "preact/hooks";
import { count } from "../../rules/amounts.ts";
import { groupBy } from "../../rules/lists.ts";
import type { CardRow, Overview, WaveRow } from "../data.ts";
import { Pill, useFolded } from "./parts.tsx";
import { cardLink, type Route } from "./route.ts";

function Row({ card: { id, title, state, heldBy, marks }, isOpen }: { card: CardRow; isOpen: boolean }) {
  return (
    <li>
      <a href={cardLink(id)} class={`row ${state}`} aria-current={isOpen ? "page" : undefined}>
        <span class="name">{id}</span>
        {marks > 0 && <Pill tone="flaky">{marks} to see</Pill>}
        <span class="state">{heldBy ? `blocked by ${heldBy}` : state}</span>
        <span class="title">{title}</span>
      </a>
    </li>
  );
}

interface GroupProps {
  wave?: WaveRow;
  cards: readonly CardRow[];
  route: Route;
  foldsLanded: boolean;
}

/** In a plan with more cards than this, those of landed waves start folded. */
const FEW_CARDS = 30;

function Group({ wave, cards, route, foldsLanded }: GroupProps) {
  const [shown, more] = useFolded(cards, wave?.state === "landed" && foldsLanded ? 0 : 15, "card");
  return (
    <section>
      <h2 class="group">
        {wave ? (
          <a href={`#${wave.id}`} aria-current={route.wave === wave.wave ? "page" : undefined}>
            Wave {wave.wave}
            {wave.title && `: ${wave.title}`}
          </a>
        ) : (
          "Drafts"
        )}{" "}
        {wave && <Pill tone={wave.state} />}
      </h2>
      {shown.length > 0 && (
        <ul>
          {shown.map((card) => (
            <Row key={card.id} card={card} isOpen={route.card === card.id} />
          ))}
        </ul>
      )}
      {more}
    </section>
  );
}

export function Plan({ overview: { cards, waves }, route }: { overview: Overview; route: Route }) {
  const [query, setQuery] = useState("");
  const [state, setState] = useState("");
  const words = query.toLowerCase().split(/\s+/);
  const matches = cards.filter(
    (card) =>
      (state === "" || card.state === state) &&
      words.every((word) => `${card.id} ${card.title}`.toLowerCase().includes(word)),
  );
  const byWave = groupBy(matches, ({ wave }) => wave);
  // What is still to do comes first, and then what has landed, newest first.
  const ordered = [
    ...waves.filter((wave) => wave.state !== "landed"),
    undefined,
    ...waves.filter((wave) => wave.state === "landed").reverse(),
  ];
  const [groups, more] = useFolded(
    ordered.filter((wave) => byWave.has(wave?.wave ?? null)),
    12,
    "wave",
  );
  const isSearching = query !== "" || state !== "";
  const states = [...new Set([...cards.map((card) => card.state), state])].filter(Boolean).sort();
  return (
    <nav aria-label="Waves and cards">
      <div class="find">
        <input
          id="search"
          type="search"
          placeholder={`Search ${count(cards.length, "card")}`}
          aria-label="Search the cards"
          value={query}
          onInput={({ currentTarget }) => setQuery(currentTarget.value)}
        />
        <select
          aria-label="Filter by state"
          value={state}
          onChange={({ currentTarget }) => setState(currentTarget.value)}
        >
          <option value="">all</option>
          {states.map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
      </div>
      <p class="quiet" role="status">
        {isSearching && `${count(matches.length, "card")} found`}
      </p>
      {groups.map((wave) => (
        <Group
          key={`${wave?.id} ${isSearching}`}
          wave={wave}
          cards={byWave.get(wave?.wave ?? null) ?? []}
          route={route}
          foldsLanded={!isSearching && cards.length > FEW_CARDS}
        />
      ))}
      {more}
    </nav>
  );
}
