// One page that needs nothing from anywhere else.
import { createHash } from "node:crypto";
import { roundName } from "../messages/queue.ts";
import type { Parked } from "../messages/queue-entries.ts";
import { costText, endingText, totalsText } from "../messages/report.ts";
import { template } from "../os/build.ts";
import { noTouchLine } from "../rules/services/readiness.ts";
import { dollars, oneLine } from "../rules/text.ts";
import { spoken, toMs } from "../rules/time.ts";
import { wavesOf } from "./cards.ts";
import { needsGraph, timeline } from "./charts.ts";
import type { Board } from "./facts.ts";
import { Html, html } from "./html.ts";

const copyable = (command: string) =>
  html`<div class="command"><code>${command}</code><button type="button" aria-label="Copy ${command}">Copy</button></div>`;

function parkedOf({ card, title, station, cause, reason, rounds, options, recommended, blocks }: Parked): Html {
  const findings = rounds.flatMap((round) =>
    round.findings.map(
      (finding) => html`<li><span class="quiet">${roundName(round, rounds)}</span> ${oneLine(finding, 300)}</li>`,
    ),
  );
  return html`<article class="urgent"><h3><a href="#card-${card}">${card}</a> <span class="title">${title}</span></h3>
<p><span class="pill parked">${station} · ${cause}</span> ${reason} ${blocks.length > 0 && `It blocks ${blocks.join(", ")}.`}</p><ul>${findings}</ul>
${options.map(({ id, text, command }) => html`<p class="option"><b>${id}${id === recommended && ", recommended"}.</b> ${text}</p>${copyable(command)}`)}</article>`;
}

function needsOf({ queue: { alerts, alert_routes, parked, waiting, missed_goals, stranded } }: Board): Html {
  const others = [
    ...alerts.map((alert, index) => html`<p class="alert">${alert}</p>${copyable(alert_routes[index] ?? "")}`),
    ...waiting.map(
      ({ kind, reason, route }) => html`<p><span class="pill">${kind}</span> ${reason}</p>${copyable(route)}`,
    ),
    ...missed_goals.map(
      ({ goal, reason, routes }) =>
        html`<p><span class="pill parked">missed goal</span> ${goal}: ${reason}</p>${routes.map(copyable)}`,
    ),
    ...stranded.map(
      ({ card, reason, route }) => html`<p><span class="pill">blocked</span> ${card}: ${reason}</p>${copyable(route)}`,
    ),
  ];
  if (parked.length + others.length === 0) return html`<p class="quiet">Nothing needs you.</p>`;
  return html`<div class="grid">${parked.map(parkedOf)}${others.length > 0 && html`<article><h3>Waiting</h3>${others}</article>`}</div>`;
}

function figuresOf({ run, state, readiness }: Board): Html {
  const { run_usd, run_calls, run_time } = state.facts.plan.config.budget;
  const gauge = (name: string, used: number | null, limit: number | undefined, shown: (value: number) => string) =>
    html`<article><h4>${name}</h4><b>${used === null ? "unknown" : shown(used)}</b> <span class="quiet">${limit === undefined ? "no limit" : `of ${shown(limit)}`}</span>${limit !== undefined && html`<progress aria-label="${name}" max="${limit}" value="${used ?? 0}"></progress>`}</article>`;
  const gauges = run && [
    gauge("Spend", run.cost_usd, run_usd, dollars),
    gauge("Agent calls", run.calls, run_calls, String),
    gauge("Time", run.seconds, run_time ? toMs(run_time) / 1000 : undefined, spoken),
  ];
  return html`<div class="figures">${gauges}<article><h4>Readiness L${readiness.level}</h4>${noTouchLine(readiness)}</article></div>`;
}

function mainOf(board: Board): Html {
  const { name, branch, live, run } = board;
  const ending = run && endingText(run);
  return html`<header><h1>${name}</h1><span class="quiet">${branch}</span>${live && html`<span class="pill running">a run is under way</span>`}</header>
<section><h2>What needs you</h2>${needsOf(board)}</section>
<section><h2>Waves</h2><article>${needsGraph(board)}</article>${wavesOf(board)}</section>
<section><h2>${live ? "This run" : "The last run"}</h2>${figuresOf(board)}
${run ? html`<article><p>${run.run} (${run.mode}): ${totalsText(run)}. ${costText(run)}.</p>${ending && html`<p class="alert">${ending}</p>`}${timeline(run)}</article>` : html`<p class="quiet">There has been no run yet.</p>`}</section>`;
}

const hashOf = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

/** The policy lets only this style and this script apply, whatever a card or a diff holds. A `served` page refreshes itself. */
export function pageOf(content: Board | string, served: boolean): string {
  const [style, script] = [template("board", "style.css"), template("board", "script.js")];
  const policy = `default-src 'none'; style-src ${hashOf(style)}; script-src ${hashOf(script)}; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'`;
  const main = typeof content === "string" ? html`<pre class="alert">${content}</pre>` : mainOf(content);
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}"><link rel="icon" href="data:,">
<title>${typeof content !== "string" && `${content.name} · `}forge</title><style>${new Html(style)}</style></head>
<body data-served="${served && "yes"}"><main>${main}</main><script>${new Html(script)}</script></body></html>
`.source;
}
