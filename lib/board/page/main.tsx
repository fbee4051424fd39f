// The board in the browser. Preact changes only what differs, so an update disturbs no scroll, focus, selection or note.
import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Outcome, Overview } from "../data.ts";
import { Announce } from "./actions.tsx";
import { CardPage } from "./card.tsx";
import { Home } from "./home.tsx";
import { Pill } from "./parts.tsx";
import { Plan } from "./plan.tsx";
import { type Route, useRoute } from "./route.ts";
import { canAct, useUpdate } from "./source.ts";
import { WavePage } from "./wave.tsx";

function Page({ overview, route }: { overview: Overview; route: Route }) {
  const card = overview.cards.find(({ id }) => id === route.card);
  const wave = overview.waves.find((one) => one.wave === route.wave);
  if (card) return <CardPage key={card.id} card={card} overview={overview} route={route} />;
  return wave ? (
    <WavePage key={wave.id} wave={wave} overview={overview} route={route} />
  ) : (
    <Home overview={overview} route={route} />
  );
}

function Board() {
  const { overview, problems, isOffline } = useUpdate();
  const { name, branch, live, entries } = overview;
  const route = useRoute();
  const [outcome, setOutcome] = useState<Outcome>();
  useEffect(() => {
    document.title = `${entries.length > 0 ? `(${entries.length}) ` : ""}${name} · forge`;
  }, [name, entries.length]);
  return (
    <Announce.Provider value={setOutcome}>
      <header>
        <h1>
          <a href="#home">{name}</a>
        </h1>
        <code class="quiet">{branch}</code>
        {live && <Pill tone="running">a run is under way</Pill>}
        {!canAct && <Pill tone="draft">read-only</Pill>}
        <button type="button" class="plain to-search" onClick={() => document.getElementById("search")?.focus()}>
          Find a card
        </button>
        <a class="needs" href="#home">
          {entries.length === 0 ? "Nothing needs you" : `${entries.length} for you`}
        </a>
      </header>
      <div class="columns">
        <main>
          <Page overview={overview} route={route} />
        </main>
        <Plan overview={overview} route={route} />
      </div>
      <aside class="notices" aria-label="Notices" aria-live="polite">
        {isOffline && <pre class="parked">forge board has ended, so this page no longer changes.</pre>}
        {problems && <pre class="parked">{`This is the last good view.\n${problems}`}</pre>}
        {outcome && (
          <pre class={outcome.ok ? "done" : "parked"}>
            <button type="button" class="plain" onClick={() => setOutcome(undefined)}>
              Close
            </button>
            {outcome.text}
          </pre>
        )}
      </aside>
    </Announce.Provider>
  );
}

render(<Board />, document.getElementById("board") ?? document.body);
