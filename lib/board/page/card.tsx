// One card's page.
import type { CardDetail, CardRow, Overview } from "../data.ts";
import { useActing } from "./actions.tsx";
import { FileCount, Files } from "./diff.tsx";
import { Checks, Criteria, Highlights, Rounds } from "./evidence.tsx";
import { Log } from "./log.tsx";
import { Fold, Pill } from "./parts.tsx";
import { Entries } from "./queue.tsx";
import { cardLink, type Route, useArrival } from "./route.ts";
import { canAct, isServed, useDetails } from "./source.ts";

export function Standing({ card: { why, step, heldBy } }: { card: CardRow }) {
  return (
    <>
      {step ?? why}{" "}
      {heldBy && (
        <>
          At the root: <a href={cardLink(heldBy)}>{heldBy}</a>.
        </>
      )}
    </>
  );
}

function CardActions({ card, detail: { actions } }: { card: CardRow; detail: CardDetail }) {
  const { button, noteField } = useActing(card);
  if (!canAct || actions.length === 0) return null;
  return (
    <div class="actions">
      {noteField(actions)}
      <div class="buttons">{actions.map((action) => button(action, action.args[0] === "merge"))}</div>
    </div>
  );
}

function Sections({ card, detail, target }: { card: CardRow; detail: CardDetail; target: string }) {
  const { id, goal, notes, facts, checks, proof, files, rounds, history } = detail;
  const isLive = card.state === "running";
  return (
    <>
      {facts.length > 0 && (
        <dl class="facts">
          {facts.map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
      )}
      <section>
        <h3>Acceptance</h3>
        {[goal, notes].map((text) => text && <p class="prose">{text}</p>)}
        <Criteria detail={detail} />
      </section>
      {(checks.length > 0 || proof) && (
        <section>
          <h3>Checks</h3>
          <Checks detail={detail} target={target} />
        </section>
      )}
      {files.length > 0 && (
        <section>
          <h3>
            {isLive ? "So far: " : ""}
            <FileCount files={files} />
          </h3>
          <Files card={id} files={files} target={target} />
        </section>
      )}
      {rounds.length + history.length > 0 && (
        <section>
          <h3>Rounds</h3>
          <Rounds detail={detail} />
        </section>
      )}
      {isServed && (
        <Fold class="file" summary="The log" startsOpen={isLive} content={() => <Log card={id} isLive={isLive} />} />
      )}
    </>
  );
}

export function CardPage({ card, overview, route }: { card: CardRow; overview: Overview; route: Route }) {
  const { id, title, state, wave, needs } = card;
  const [detail] = useDetails([card]) ?? [];
  const entries = overview.entries.filter((entry) => entry.card === id && entry.kind !== "merge");
  useArrival(route, detail !== undefined);
  return (
    <div id={`card-${id}`}>
      <h2 tabIndex={-1}>{title}</h2>
      <p class="byline">
        <Pill tone={state} /> <code>{id}</code>{" "}
        {wave !== null && (
          <>
            in <a href={`#wave-${wave}`}>wave {wave}</a>
          </>
        )}
        {needs.map((need, index) => (
          <>
            {index === 0 ? ", after " : ", "}
            <a href={cardLink(need)}>{need}</a>
          </>
        ))}
        .{" "}
        {state !== "parked" && (
          <span class="quiet">
            <Standing card={card} />
          </span>
        )}
      </p>
      {detail && <Highlights detail={detail} />}
      <Entries entries={entries} isLinked={false} />
      {detail && entries.length === 0 && <CardActions card={card} detail={detail} />}
      {detail && <Sections card={card} detail={detail} target={route.target} />}
    </div>
  );
}
