// A night as a pull request's description: what needs attention, each card with its evidence, and the cost.

import { count, dollars } from "../rules/amounts.ts";
import type { ReceiptFile, RunFile } from "../rules/generated/formats.ts";
import type { HostKind } from "../rules/hosts/host.ts";
import { criteriaOf } from "../rules/review/citations.ts";
import type { CardView } from "../rules/state/state.ts";
import { listed, oneLine } from "../rules/text.ts";
import { spoken } from "../rules/time.ts";
import { blocks, lines, mark } from "./layout.ts";
import { code, fitted, html, inert, list, text } from "./markdown.ts";
import { highlightsOf } from "./proof.ts";
import type { Queue } from "./queue-entries.ts";
import { attentionLines } from "./queue-markdown.ts";
import { costText, endingText, spendByAgent, totalsText } from "./report.ts";

export interface NightCard {
  id: string;
  state: string;
  usd: number;
  /** What the last run said of it. */
  note: string;
  isReverted?: boolean;
  card?: CardView["card"];
  receipt?: ReceiptFile;
}

export interface Night {
  runs: readonly RunFile[];
  cards: readonly NightCard[];
  /** In Markdown, a line for each card whose work the host has refused. */
  unpushed?: readonly string[];
}

const titleOfCard = ({ id, card, receipt }: NightCard) => card?.title ?? receipt?.title ?? id;

export function titleOf({ cards }: Night): string {
  const [first] = cards;
  if (!first) return "Changes to the plan";
  const title = first.isReverted ? `Revert "${titleOfCard(first)}"` : titleOfCard(first);
  return `${inert(oneLine(title, 160))}${cards.length > 1 ? `, and ${count(cards.length - 1, "more card")}` : ""}`;
}

function criteriaLines({ card, receipt }: NightCard): string[] {
  return (card ? criteriaOf(card.acceptance) : []).map(({ id, text: what }) => {
    const verdict = receipt?.criteria.find((one) => one.id === id);
    const evidence = (verdict?.evidence ?? [])
      .slice(0, 3)
      .map(({ ref, quote }) => `  - ${code(ref)}: ${text(quote, 160)}`);
    return lines(`${verdict?.met ? "✓" : "○"} ${text(what, 300)}`, evidence);
  });
}

function proofText({ proof }: ReceiptFile): string | undefined {
  const old = {
    untouched: "No existing test was changed.",
    hold: "The old tests still hold.",
    broken: "Old tests are broken.",
  };
  return (
    proof &&
    `**Proof.** Its verify ${proof.fails_before ? "fails" : "passes"} without the change. ${old[proof.old_tests]}`
  );
}

/** In full, and as one line. */
function cardForms(one: NightCard): string[] {
  const { id, state, usd, note, card, receipt } = one;
  const standing = `${state}${usd > 0 ? `, ${dollars(usd)}` : ""}`;
  const files = receipt?.files ?? [];
  const full = blocks(
    `<details><summary><b>${html(titleOfCard(one), 200)}</b> <code>${id}</code> (${standing})</summary>`,
    card?.goal && text(card.goal, 1000),
    list("**Criteria**", criteriaLines(one)),
    files.length > 0 && `**Files.** ${listed(files.map(code), 20)}`,
    list(
      "**Checks**",
      (receipt?.checks ?? []).map(({ ok, flaky, command }) => `${mark(ok)} ${code(command)}${flaky ? " (flaky)" : ""}`),
    ),
    receipt && proofText(receipt),
    receipt ? `**Why it was passed.** ${text(receipt.decision.reason)}` : text(note),
    "</details>",
  );
  return [full, `\`${id}\` ${text(titleOfCard(one), 40)} (${state})`];
}

/** The host closes an issue when the pull request that names it so is merged. Only a card that has landed does that. */
function closingLines({ cards }: Night, host: HostKind | undefined): string[] {
  return cards.flatMap(({ state, card }) => {
    const [, kind, number] = /^(github|gitlab):(\d+)$/.exec(card?.source ?? "") ?? [];
    return state === "done" && kind && kind === (host ?? kind) ? `Closes #${number}` : [];
  });
}

function runLines(run: RunFile): string[] {
  const summary = `${totalsText(run)}. ${spoken(run.seconds)}, ${costText(run)}. ${endingText(run) ?? ""}`;
  return [
    lines(
      `- Run ${code(run.run)} (${run.mode}): ${text(summary)}`,
      spendByAgent(run).map((line) => `  - ${text(line)}`),
    ),
  ];
}

const headed = (heading: string, body: string) => body && blocks(heading, body);

/** It has at most `room` characters. Each part gets its share, and what the others leave goes to the cards. */
export function descriptionMarkdown(night: Night, queue: Queue, room: number, host?: HostKind): string {
  const { runs, cards, unpushed = [] } = night;
  const last = runs.at(-1);
  const bullets = (items: readonly string[], share: number) =>
    fitted(
      items.map((item) => [`- ${item}`]),
      room * share,
      "\n",
    );
  const highlights = cards.flatMap(({ id, receipt }) =>
    (receipt ? highlightsOf(receipt) : []).map((one) => ({ id, ...one })),
  );
  const gravestFirst = highlights.toSorted((a, b) => Number(a.kind === "finding") - Number(b.kind === "finding"));
  const ending = last && endingText(last);
  const head = blocks(
    "## What needs a person",
    ending && `> ${text(ending)}`,
    bullets(attentionLines(queue), 0.15) || (unpushed.length === 0 && "Nothing."),
    headed("### Not pushed", bullets(unpushed, 0.1)),
    headed(
      "### Worth a look",
      bullets(
        gravestFirst.map(({ id, text: what }) => `${code(id)}: ${text(what)}`),
        0.15,
      ),
    ),
    headed(
      "### Warnings",
      bullets(
        (last?.warnings ?? []).map((warning) => text(warning)),
        0.03,
      ),
    ),
    headed(
      "### Suggestions",
      bullets(
        (last?.suggestions ?? []).map((suggestion) => text(suggestion)),
        0.02,
      ),
    ),
  );
  const foot = blocks(
    headed("## Cost and time", fitted(runs.toReversed().map(runLines), room * 0.04, "\n")),
    fitted(
      closingLines(night, host).map((line) => [line]),
      room * 0.25,
      "\n",
    ),
  );
  const marked = new Set(highlights.map(({ id }) => id));
  const ordered = cards.toSorted((a, b) => Number(marked.has(b.id)) - Number(marked.has(a.id)));
  const left = room - head.length - foot.length - 40;
  return blocks(head, headed(`## ${count(cards.length, "card")}`, fitted(ordered.map(cardForms), left, "\n\n")), foot);
}
