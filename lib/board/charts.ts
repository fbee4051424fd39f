// The graph of needs, and the run as a timeline.
import type { RunFile } from "../rules/generated/formats.ts";
import { groupBy } from "../rules/lists.ts";
import { oneLine } from "../rules/text.ts";
import { spoken } from "../rules/time.ts";
import type { Board } from "./facts.ts";
import { type Html, html } from "./html.ts";

const [WIDTH, HEIGHT, GAP_X, GAP_Y, TOP] = [148, 30, 44, 12, 26];

/** Waves run from left to right, and within a wave each card stands to the right of its needs. */
export function needsGraph({ state, shown }: Board): Html {
  const places = new Map<string, { column: number; x: number; y: number }>();
  const heights: number[] = [];
  const labels: Html[] = [];
  for (const { wave, cards } of state.waves.filter((view) => view.cards.some((card) => shown.has(card)))) {
    const first = heights.length;
    labels.push(html`<text class="label" x="${first * (WIDTH + GAP_X)}" y="13">Wave ${wave}</text>`);
    for (const { id, card } of cards.filter((view) => shown.has(view))) {
      const column = Math.max(first, ...card.needs.map((need) => (places.get(need)?.column ?? -1) + 1));
      const row = heights[column] ?? 0;
      heights[column] = row + 1;
      places.set(id, { column, x: column * (WIDTH + GAP_X) + 1, y: TOP + row * (HEIGHT + GAP_Y) });
    }
  }
  const views = [...shown].flatMap((view) =>
    [places.get(view.id) ?? []].flat().map((place) => ({ ...view, ...place })),
  );
  const edges = views.flatMap(({ card, x, y }) =>
    card.needs
      .flatMap((need) => places.get(need) ?? [])
      .map((from) => {
        const [x1, y1, y2] = [from.x + WIDTH, from.y + HEIGHT / 2, y + HEIGHT / 2];
        return html`<path d="M${x1} ${y1}C${x1 + GAP_X} ${y1} ${x - GAP_X} ${y2} ${x} ${y2}"/>`;
      }),
  );
  const nodes = views.map(
    ({ id, state: is, x, y }) =>
      html`<a href="#card-${id}" class="${is}"><title>${id}: ${is}</title><rect x="${x}" y="${y}" width="${WIDTH}" height="${HEIGHT}" rx="6"/><text x="${x + 10}" y="${y + 20}">${oneLine(id, 17)}</text></a>`,
  );
  const size = [
    Math.max(heights.length * (WIDTH + GAP_X) - GAP_X + 2, 0),
    TOP + Math.max(0, ...heights) * (HEIGHT + GAP_Y),
  ];
  return html`<div class="scroll"><svg class="graph" role="img" aria-label="The graph of needs" width="${size[0]}" height="${size[1]}">${labels}${edges}${nodes}</svg></div>`;
}

const MOST_LANES = 60;

export function timeline({ started, ended, timeline: calls }: RunFile): Html {
  const start = Date.parse(started);
  const length = Math.max(Date.parse(ended) - start, 1);
  const share = (ms: number) => ((100 * ms) / length).toFixed(2);
  const lanes = [...groupBy(calls, ({ card }) => card)].slice(-MOST_LANES).map(([card, own]) => {
    const bars = own.map(({ role, from, to }) => {
      const ms = Date.parse(to) - Date.parse(from);
      return html`<rect class="${role}" x="${share(Date.parse(from) - start)}%" width="${share(Math.max(ms, length / 300))}%" height="12" rx="2"><title>${role}, ${spoken(ms / 1000)}</title></rect>`;
    });
    return html`<span>${card}</span><svg height="12" role="img" aria-label="The agent calls of ${card}">${bars}</svg>`;
  });
  const legend = ["engineer", "reviewer", "manager", "auditor"].map(
    (role) => html`<span class="key ${role}">${role}</span>`,
  );
  return html`<div class="timeline">${lanes}</div><p class="quiet">${legend} over ${spoken(length / 1000)}</p>`;
}
