// Why a card passed: what stands out, the criteria with their lines, the proof, and the checks.
import type { CardDetail, Citation } from "../data.ts";
import { Fold, Output, Pill } from "./parts.tsx";
import { placeId } from "./route.ts";

const HIGHLIGHT_NAMES = {
  override: "overridden",
  "old-tests": "old tests",
  "passed-before": "passed before",
  flaky: "flaky",
  finding: "finding",
};

export function Highlights({ detail: { highlights, reason } }: { detail: CardDetail }) {
  return (
    <>
      {highlights.map(({ kind, text }) => (
        <p key={text} class={`highlight ${kind}`}>
          <Pill tone={kind}>{HIGHLIGHT_NAMES[kind]}</Pill> {text}
        </p>
      ))}
      {reason && (
        <p>
          <span class="quiet">The manager:</span> {reason}
        </p>
      )}
    </>
  );
}

function Cited({ card, citation: { ref, quote, path, line, command } }: { card: string; citation: Citation }) {
  const place = path ?? (command && `$ ${command}`);
  const name = path && line ? `${path}:${line}` : ref;
  return (
    <div class="evidence">
      {place ? <a href={`#${placeId(card, place, line)}`}>{name}</a> : <span class="quiet">{name}</span>}{" "}
      <code>{quote}</code>
    </div>
  );
}

export const Criteria = ({ detail: { id, criteria } }: { detail: CardDetail }) => (
  <ul class="criteria">
    {criteria.map(({ text, evidence }) => (
      <li key={text} class={evidence.length > 0 ? "met" : undefined}>
        {text}
        {evidence.map((citation) => (
          <Cited card={id} citation={citation} />
        ))}
      </li>
    ))}
  </ul>
);

const OLD_TESTS = {
  untouched: "No existing test was changed.",
  hold: "Tests were changed, and the old ones still pass.",
  broken: "Old tests fail on the new code.",
};

const Mark = ({ ok }: { ok: boolean }) => (
  <span class={ok ? "plus" : "minus"} role="img" aria-label={ok ? "Good:" : "Mind:"}>
    {ok ? "✓" : "✗"}
  </span>
);

export function Checks({ detail: { id, checks, proof }, target }: { detail: CardDetail; target: string }) {
  return (
    <>
      {proof && (
        <ul class="proof">
          <li>
            <Mark ok={proof.fails_before} /> Its verify {proof.fails_before ? "fails" : "passes"} without the change.
          </li>
          <li>
            <Mark ok={proof.old_tests !== "broken"} /> {OLD_TESTS[proof.old_tests]}
          </li>
        </ul>
      )}
      {checks.map(({ command, ok, flaky, output }) => {
        const place = placeId(id, `$ ${command}`);
        const summary = (
          <>
            <Mark ok={ok} /> <code class="path">{command}</code> {flaky && <Pill tone="flaky" />}
          </>
        );
        return (
          <Fold
            key={command}
            id={place}
            class="file"
            summary={summary}
            startsOpen={output !== ""}
            isWanted={place === target}
            content={() => <Output text={output || "It printed nothing."} label={`The output of ${command}`} />}
          />
        );
      })}
    </>
  );
}

export const Rounds = ({ detail: { rounds, history } }: { detail: CardDetail }) => (
  <ul class="rounds">
    {rounds.map(({ attempt, round, outcome, detail }) => (
      <li key={`${attempt}.${round}`}>
        <Pill tone={outcome === "passed" ? "done" : "parked"}>{outcome}</Pill>{" "}
        <span class="quiet">
          Attempt {attempt}, round {round}.
        </span>{" "}
        {detail.includes("\n") ? <Output text={detail} label={`Attempt ${attempt}, round ${round}`} /> : detail}
      </li>
    ))}
    {history.map((event) => (
      <li class="quiet">{event}</li>
    ))}
  </ul>
);
