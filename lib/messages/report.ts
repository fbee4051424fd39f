import { count, dollars } from "../rules/amounts.ts";
import type { ReceiptFile, RunFile } from "../rules/generated/formats.ts";
import { groupBy, sum } from "../rules/lists.ts";
import type { Verification } from "../rules/review/conditions.ts";
import { ENDED_BY_PERSON } from "../rules/schedule/breaker.ts";
import { oneLine } from "../rules/text.ts";
import { spoken } from "../rules/time.ts";
import { blocks, indent, lines, mark, section, table } from "./layout.ts";
import { highlightsOf, proofWarnings } from "./proof.ts";

export function costText({ cost_usd, calls, unpriced_calls }: RunFile): string {
  if (cost_usd === null) return `${count(calls, "agent call")} of unknown cost`;
  return `${dollars(cost_usd)} for ${count(calls, "agent call")}${unpriced_calls > 0 ? `, ${unpriced_calls} of them of unknown cost` : ""}`;
}

export const totalsText = ({ cards }: RunFile): string =>
  [...groupBy(cards, ({ state }) => state)].map(([state, all]) => `${all.length} ${state}`).join(", ") || "no cards";

export function endingText({ stop, ended_by_person }: RunFile): string | undefined {
  if (ended_by_person && (!stop || stop.reason === ENDED_BY_PERSON.reason)) return ENDED_BY_PERSON.reason;
  return stop ? `Stopped (${stop.kind}): ${stop.reason}` : undefined;
}

/** Who did what, in a run where a fallback has stood in. */
export function spendByAgent({ timeline }: RunFile): string[] {
  if (!timeline.some(({ by }) => by?.endsWith("(fallback)"))) return [];
  return [...groupBy(timeline, ({ role, by }) => `${role}, ${by}`)].map(
    ([who, calls]) => `${who}: ${count(calls.length, "call")}, ${dollars(sum(calls.map(({ usd }) => usd ?? 0)))}`,
  );
}

/** `receipts` are those of the report's cards. */
export function reportText(report: RunFile, receipts: readonly ReceiptFile[]): string {
  const reasons = new Map(receipts.map(({ card, decision }) => [card, decision.reason]));
  const highlights = receipts.flatMap((receipt) => highlightsOf(receipt).map(({ text }) => `${receipt.card}: ${text}`));
  // The highlights say all that these warnings do.
  const repeated = proofWarnings(receipts);
  const { run, mode, seconds, cards, warnings, suggestions } = report;
  const ending = endingText(report);
  const rows = cards.map(({ id, state, usd, note }) => [
    id,
    state,
    usd > 0 ? dollars(usd) : "",
    oneLine(["staged", "passed", "done"].includes(state) ? (reasons.get(id) ?? "") : note, 200),
  ]);
  return blocks(
    lines(
      `Run ${run} (${mode}): ${totalsText(report)}. ${spoken(seconds)}, ${costText(report)}.`,
      ending && `✗ ${ending}`,
    ),
    section("Worth a look", highlights),
    indent(lines(table(rows))),
    section("Spend", spendByAgent(report)),
    section(
      "Warnings",
      warnings.filter((warning) => !repeated.includes(warning)),
    ),
    section("Suggestions", suggestions),
  );
}

function verdictText(failed: Verification["conditions"]): string {
  if (failed.some(({ name }) => name !== "signed")) return "red";
  return failed.length > 0 ? "green, and not signed off" : "green and signed";
}

export function verificationText({ conditions, changed_settings = [] }: Verification, onlyFailures = false): string {
  const waves = [...groupBy(conditions, ({ wave }) => wave)].map(([wave, own]) => {
    const failed = own.filter(({ ok }) => !ok);
    return section(
      `${wave === 0 ? "Work of no known wave" : `Wave ${wave}`} is ${verdictText(failed)}.`,
      table((onlyFailures ? failed : own).map(({ ok, name, detail }) => [`${mark(ok)} ${name}`, detail])),
    );
  });
  return blocks(...waves, lines(changed_settings.map((change) => `! ${change}`)));
}
