// The waves, and each card's rounds, evidence and diff.
import { whyText } from "../messages/card.ts";
import { criteriaOf } from "../rules/review/citations.ts";
import { lastAttempt } from "../rules/state/chain.ts";
import type { CardView } from "../rules/state/state.ts";
import { count, visible } from "../rules/text.ts";
import type { Board } from "./facts.ts";
import { type Html, html } from "./html.ts";

const pill = (state: string): Html => html`<span class="pill ${state}">${state}</span>`;

const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "quiet", d: "file" };

const diffOf = (patch: string) =>
  html`<pre class="diff">${visible(patch)
    .trimEnd()
    .split("\n")
    .map((line) => html`<span class="${LINE_KINDS[line.charAt(0)]}">${line}\n</span>`)}</pre>`;

function cardOf({ landed, diffs, steps }: Board, view: CardView): Html {
  const { id, card, state, links, receipt: unlanded } = view;
  const receipt = unlanded ?? landed.get(id);
  const rounds = (receipt ?? lastAttempt(links))?.rounds ?? [];
  const criteria = criteriaOf(card.acceptance).map((criterion) => {
    const evidence = receipt?.criteria.find((verdict) => verdict.id === criterion.id)?.evidence ?? [];
    return html`<li>${criterion.text}${evidence.map(({ ref, quote }) => html`<div class="evidence"><span class="quiet">${ref}</span> <code>${quote}</code></div>`)}</li>`;
  });
  const diff = diffs.get(id);
  return html`<details id="card-${id}"><summary>${pill(state)} <b>${id}</b> <span>${card.title}</span> <em>${steps.get(id)}</em></summary>
<p>${whyText(view)} ${card.goal}</p>
<h4>Acceptance${receipt && ", with the reviewer's evidence"}</h4><ul>${criteria}</ul>
${rounds.length > 0 && html`<h4>Rounds</h4><ul>${rounds.map(({ attempt, round, outcome, detail }) => html`<li><b>${attempt}.${round} ${outcome}</b> ${detail.includes("\n") ? html`<pre class="output">${detail}</pre>` : detail}</li>`)}</ul>`}
${diff && html`<h4>Diff</h4>${diffOf(diff)}`}</details>`;
}

export function wavesOf(board: Board): Html[] {
  const { state, shown } = board;
  const drafts = [...state.cards.values()].filter(({ wave }) => wave === null);
  const group = (heading: Html, cards: readonly CardView[]) => {
    const full = cards.filter((view) => shown.has(view));
    return html`<article><h3>${heading}</h3>${full.map((view) => cardOf(board, view))}${full.length < cards.length && html`<p class="quiet">${count(cards.length - full.length, "card")} not shown</p>`}</article>`;
  };
  const waves = state.waves.map(({ wave, state: is, cards, checkpoint }) =>
    group(
      html`Wave ${wave} <span class="title">${state.facts.plan.waves.get(wave)?.title}</span> ${pill(is)} ${checkpoint !== "none" && html`<span class="quiet">checkpoint ${checkpoint}</span>`}`,
      cards,
    ),
  );
  return drafts.length > 0 ? [...waves, group(html`Drafts`, drafts)] : waves;
}
