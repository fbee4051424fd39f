// What needs a person.
import type { Entry } from "../data.ts";
import { useActing } from "./actions.tsx";
import { Command, Output, Pill, useFolded } from "./parts.tsx";
import { cardLink } from "./route.ts";

function EntryView({ entry, isLinked }: { entry: Entry; isLinked: boolean }) {
  const { id, kind, card, wave, title, reason, details, output, options } = entry;
  const { button, noteField } = useActing(entry);
  const link = card ? cardLink(card) : wave && `#wave-${wave}`;
  const name = card ?? (wave ? `Wave ${wave}` : id.replace(/^alert-.*/, "This checkout"));
  return (
    <article class={`entry ${kind.replace(" ", "-")}`}>
      <h3>
        <Pill tone={kind} /> {isLinked && (link ? <a href={link}>{name}</a> : name)}{" "}
        {isLinked && <span class="title">{title}</span>}
      </h3>
      <p>{reason}</p>
      {details.length > 0 && (
        <ul class="quiet">
          {details.map((detail) => (
            <li key={detail}>{detail}</li>
          ))}
        </ul>
      )}
      {output && <Output text={output} label={`The failure of ${id}`} />}
      {noteField(options.map(({ action }) => action))}
      {options.map(({ text, command, recommended, action }, index) => (
        <div class="option" key={command}>
          <div>
            {text && (
              <p>
                {text} {recommended && <b>Recommended.</b>}
              </p>
            )}
            <Command text={command} />
          </div>
          {action && button(action, recommended ?? index === 0)}
        </div>
      ))}
    </article>
  );
}

/** On the page of its own card or wave, an entry need not name that again. */
export function Entries({ entries, isLinked = true }: { entries: readonly Entry[]; isLinked?: boolean }) {
  const [shown, more] = useFolded(entries, 12, "item");
  return (
    <>
      {shown.map((entry) => (
        <EntryView key={`${entry.kind} ${entry.id}`} entry={entry} isLinked={isLinked} />
      ))}
      {more}
    </>
  );
}
