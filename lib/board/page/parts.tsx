// Small pieces that every view uses.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

import { count } from "../../rules/amounts.ts";

export const Pill = ({ tone, children }: { tone: string; children?: ComponentChildren }) => (
  <span class={`pill ${tone.replace(" ", "-")}`}>{children ?? tone}</span>
);

/** A region that scrolls has to be reachable by the keyboard. */
export const Output = ({ text, label }: { text: string; label: string }) => (
  // biome-ignore lint/a11y: See above.
  <pre class="output" tabIndex={0} role="group" aria-label={label}>
    {text}
  </pre>
);

export function Command({ text }: { text: string }) {
  const [isCopied, setCopied] = useState(false);
  async function copy() {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(setCopied, 1500, false);
  }
  return (
    <div class="command">
      <code>{text}</code>
      <button type="button" class="plain" aria-label={`Copy ${text}`} onClick={copy}>
        {isCopied ? "Copied" : "Copy"}
      </button>
    </div>
  );
}

/** The first items of a long list, and a button for more. */
export function useFolded<Item>(
  items: readonly Item[],
  first: number,
  noun: string,
): [readonly Item[], ComponentChildren] {
  const [shown, setShown] = useState(first);
  const left = items.length - shown;
  const step = Math.min(left, 200);
  const more = left > 0 && (
    <button type="button" class="plain more" onClick={() => setShown(shown + step)}>
      Show {step < left ? `${step} of ` : ""}
      {count(left, `more ${noun}`)}
    </button>
  );
  return [items.slice(0, shown), more];
}

interface FoldProps {
  summary: ComponentChildren;
  /** It is made only once it is open. */
  content(): ComponentChildren;
  startsOpen?: boolean;
  /** It opens when this becomes true, as for the target of a link. */
  isWanted?: boolean;
  id?: string;
  class?: string;
}

export function Fold({ summary, content, startsOpen = false, isWanted = false, id, class: name }: FoldProps) {
  const [chosen, setChosen] = useState(startsOpen);
  const isOpen = chosen || isWanted;
  return (
    <details class={name} open={isOpen} onToggle={({ currentTarget }) => setChosen(currentTarget.open)}>
      <summary id={id}>{summary}</summary>
      {isOpen && content()}
    </details>
  );
}

export const Sizes = ({ added, removed }: { added: number; removed: number }) => (
  <span class="sizes">
    <span class="plus">+{added}</span> <span class="minus">−{removed}</span>
  </span>
);
