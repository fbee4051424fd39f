// One wave's page: all that would land, card by card.

import { count, dollars } from "../../rules/amounts.ts";
import { sum } from "../../rules/lists.ts";
import type { CardDetail, CardRow, Overview, WaveRow } from "../data.ts";
import { Standing } from "./card.tsx";
import { FileCount, Files } from "./diff.tsx";
import { Checks, Criteria, Highlights, Rounds } from "./evidence.tsx";
import { Fold, Pill, useFolded } from "./parts.tsx";
import { Entries } from "./queue.tsx";
import { cardLink, type Route, useArrival } from "./route.ts";
import { useDetails } from "./source.ts";

/** In a larger wave the diffs start folded. */
const FEW_CARDS = 8;

function CardInWave({ card, detail, opens }: { card: CardRow; detail?: CardDetail; opens: boolean }) {
  const evidence = (known: CardDetail) => (
    <div class="note">
      <Checks detail={known} target="" />
      <Rounds detail={known} />
    </div>
  );
  return (
    <article class="in-wave">
      <h3>
        <Pill tone={card.state} /> <a href={cardLink(card.id)}>{card.title}</a> <code class="quiet">{card.id}</code>
      </h3>
      {!["staged", "done"].includes(card.state) && (
        <p class="quiet">
          <Standing card={card} />
        </p>
      )}
      {detail && (
        <>
          <Highlights detail={detail} />
          <Criteria detail={detail} />
          {detail.rounds.length > 0 && (
            <Fold
              class="file"
              summary={`${count(detail.checks.length, "check")} and ${count(detail.rounds.length, "round")}, ${dollars(detail.usd)}`}
              content={() => evidence(detail)}
            />
          )}
          <Files card={card.id} files={detail.files} target="" opens={opens} />
        </>
      )}
    </article>
  );
}

export function WavePage({ wave, overview, route }: { wave: WaveRow; overview: Overview; route: Route }) {
  // What stands out comes first.
  const cards = overview.cards
    .filter((card) => card.wave === wave.wave)
    .sort((a, b) => Math.sign(b.marks) - Math.sign(a.marks));
  const [shown, more] = useFolded(cards, 40, "card");
  const details = useDetails(shown);
  const byId = new Map(details?.map((detail) => [detail.id, detail]));
  const usd = sum([...byId.values()].map((detail) => detail.usd));
  useArrival(route, true);
  return (
    <div id={wave.id}>
      <h2 tabIndex={-1}>
        Wave {wave.wave}
        {wave.title && `: ${wave.title}`}
      </h2>
      <p class="byline">
        <Pill tone={wave.state} /> {count(cards.length, "card")}
        {details && shown.length === cards.length && (
          <>
            , {dollars(usd)}, <FileCount files={details.flatMap(({ files }) => files)} />
          </>
        )}
        {wave.checkpoint !== "none" && <span class="quiet"> Its checkpoint: {wave.checkpoint}.</span>}
      </p>
      <Entries entries={overview.entries.filter((entry) => entry.wave === wave.wave)} isLinked={false} />
      {shown.map((card) => (
        <CardInWave key={card.id} card={card} detail={byId.get(card.id)} opens={cards.length <= FEW_CARDS} />
      ))}
      {more}
    </div>
  );
}
