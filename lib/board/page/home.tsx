// The first page: what needs a person, what is running, and the run.
import { groupBy } from "../../rules/lists.ts";
import type { Overview, RunRow } from "../data.ts";
import { Log } from "./log.tsx";
import { Pill, useFolded } from "./parts.tsx";
import { Entries } from "./queue.tsx";
import { cardLink, type Route, useArrival } from "./route.ts";
import { isServed } from "./source.ts";

const ROLES = ["engineer", "reviewer", "manager", "auditor"];

function Timeline({ run: { started, ended, timeline } }: { run: RunRow }) {
  const start = Date.parse(started);
  const length = Math.max(Date.parse(ended) - start, 1);
  const share = (ms: number) => `${((100 * ms) / length).toFixed(2)}%`;
  const lanes = groupBy(timeline, ({ card }) => card);
  const [shown, more] = useFolded([...lanes], 100, "card");
  if (lanes.size === 0) return null;
  return (
    <>
      <div class="timeline">
        {shown.map(([card, calls]) => (
          <div key={card} class="lane">
            <a href={/^wave-\d+$/.test(card) ? `#${card}` : cardLink(card)}>{card}</a>
            <svg height="12" role="img" aria-label={`The agent calls of ${card}`}>
              {calls.map(({ role, from, to }) => (
                <rect
                  key={from}
                  class={role}
                  x={share(Date.parse(from) - start)}
                  width={share(Math.max(Date.parse(to) - Date.parse(from), length / 300))}
                  height="12"
                  rx="2"
                />
              ))}
            </svg>
          </div>
        ))}
      </div>
      {more}
      <p class="quiet">
        {ROLES.map((role) => (
          <span key={role} class={`key ${role}`}>
            {role}
          </span>
        ))}
      </p>
    </>
  );
}

function Run({ run }: { run: RunRow }) {
  const [notes, more] = useFolded([...run.warnings, ...run.suggestions], 8, "note");
  return (
    <article>
      <p>{run.summary}</p>
      {run.ending && <p class="minus">{run.ending}</p>}
      <dl class="facts">
        {run.gauges.map(({ name, used, limit, share }) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              {used} {limit && <span class="quiet">of {limit}</span>}
              {share !== undefined && <progress aria-label={name} value={share} />}
            </dd>
          </div>
        ))}
      </dl>
      <Timeline run={run} />
      {notes.length > 0 && (
        <ul>
          {notes.map((note) => (
            <li key={note}>{note}</li>
          ))}
        </ul>
      )}
      {more}
    </article>
  );
}

export function Home({
  overview: { entries, cards, live, run, readiness },
  route,
}: {
  overview: Overview;
  route: Route;
}) {
  const running = cards.filter(({ step }) => step !== undefined);
  useArrival(route, true);
  return (
    <>
      <section>
        <h2 tabIndex={-1}>What needs you</h2>
        {route.card && <p class="minus">There is no card {route.card}.</p>}
        {entries.length === 0 && <p class="quiet">Nothing needs you.</p>}
        <Entries entries={entries} />
      </section>
      <section hidden={running.length === 0}>
        <h2>Running</h2>
        {running.map(({ id, title, step }) => (
          <article key={id}>
            <h3>
              <Pill tone="running">{step}</Pill> <a href={cardLink(id)}>{id}</a> <span class="title">{title}</span>
            </h3>
            {isServed && <Log card={id} isLive />}
          </article>
        ))}
      </section>
      <section>
        <h2>{live ? "This run" : "The last run"}</h2>
        {run ? <Run run={run} /> : <p class="quiet">There has been no run yet.</p>}
        <p class="quiet">{readiness}</p>
      </section>
    </>
  );
}
