import { readChanges } from "../landing/changes.ts";
import { historyLines } from "../messages/card.ts";
import { lines } from "../messages/layout.ts";
import { highlightsOf } from "../messages/proof.ts";
import type { Project } from "../project/project.ts";
import { readReceipts } from "../project/runs.ts";
import { count, dollars } from "../rules/amounts.ts";
import type { Check, Evidence, Tally } from "../rules/generated/formats.ts";
import { citedPath, criteriaOf } from "../rules/review/citations.ts";
import type { FileDiff } from "../rules/review/patch.ts";
import { filesOfPatch } from "../rules/review/patch.ts";
import { lastAttempt } from "../rules/state/chain.ts";
import type { Receipt } from "../rules/state/facts.ts";
import type { CardView } from "../rules/state/state.ts";
import { plain, visible } from "../rules/text.ts";
import { spoken } from "../rules/time.ts";
import { readSecrets } from "../secrets/secrets.ts";
import { readCardLog } from "../session/card-log.ts";
import type { CardDetail, Citation, LogPart, ShownFile } from "./data.ts";
import { cardActions } from "./entries.ts";

// All that the page shows of one card.

/** Hunks past these sizes are left out. Their files are listed all the same. */
const LARGEST_FILE = 400 * 1024;
const LARGEST_PAGE = 24 * 1024 * 1024;

/** The number, in the new file, of the line that holds the quote. Of several, the nearest to the line that was cited. */
function lineOf({ hunks }: FileDiff, quote: string, cited: number): number | undefined {
  const squeezed = (text: string) => text.replace(/\s+/g, "");
  const wanted = squeezed(quote.trim().split("\n")[0]?.replace(/^\+/, "") ?? "");
  const found: number[] = [];
  let number = 0;
  for (const line of hunks.split("\n")) {
    if (line.startsWith("@@")) number = Number(/\+(\d+)/.exec(line)?.[1]) - 1;
    if (!/^[+ ]/.test(line)) continue;
    number += 1;
    if (wanted !== "" && squeezed(line).includes(wanted)) found.push(number);
  }
  return found.sort((a, b) => Math.abs(a - cited) - Math.abs(b - cited))[0];
}

function citationOf({ kind, ref, quote }: Evidence, files: readonly FileDiff[], checks: readonly Check[]): Citation {
  if (kind === "command") return { ref, quote, command: checks.find(({ command }) => ref.includes(command))?.command };
  const file = files.find(({ path }) => `/${citedPath(ref)}`.endsWith(`/${path}`));
  return { ref, quote, path: file?.path, line: file && lineOf(file, quote, Number(/:L?(\d+)/.exec(ref)?.[1] ?? 0)) };
}

/** A squash holds other cards' files too. A file that lies past the end of a diff that was cut is known from the receipt. */
function filesOf(all: readonly FileDiff[], receipt: Receipt | undefined, isShared: boolean): ShownFile[] {
  const own = isShared && receipt ? all.filter(({ path }) => receipt.files.includes(path)) : all;
  const shown = new Set(own.flatMap(({ path, from }) => [path, from]));
  const unseen = receipt?.files.filter((path) => !shown.has(path)) ?? [];
  return [
    ...own,
    ...unseen.map(
      (path): ShownFile => ({ path, status: "changed", added: 0, removed: 0, binary: false, hunks: "", omitted: true }),
    ),
  ];
}

function factsOf(receipt: Receipt | undefined, tally: Tally | undefined): CardDetail["facts"] {
  const facts: [string, string | undefined][] = [
    [
      "Cost",
      tally &&
        `${dollars(tally.usd)} for ${count(tally.calls, "call")}${tally.unpriced_calls > 0 ? `, ${tally.unpriced_calls} of unknown cost` : ""}`,
    ],
    ["Time", tally && spoken(tally.seconds)],
    ["Engineer", receipt?.by.engineer],
    ["Reviewer", receipt?.by.reviewer],
    ["Isolation", receipt?.isolation],
  ];
  return facts.flatMap(([name, value]) => (value ? [[name, value]] : []));
}

function detailOf(view: CardView, receipt: Receipt | undefined, files: ShownFile[]): CardDetail {
  const { id, card, links } = view;
  const last = receipt ?? lastAttempt(links);
  const checks = receipt?.checks ?? [];
  const evidenceFor = (criterion: string) =>
    receipt?.criteria.filter((verdict) => verdict.id === criterion).flatMap(({ evidence }) => evidence) ?? [];
  return {
    id,
    goal: card.goal,
    notes: card.notes,
    highlights: receipt ? highlightsOf(receipt) : [],
    reason: receipt?.override ? undefined : receipt?.decision.reason,
    criteria: criteriaOf(card.acceptance).map(({ id: criterion, text }) => ({
      text,
      evidence: evidenceFor(criterion).map((one) => citationOf(one, files, checks)),
    })),
    checks,
    proof:
      receipt && receipt.verify.length + Number(receipt.proof?.old_tests !== "untouched") > 0
        ? receipt.proof
        : undefined,
    facts: factsOf(receipt, last?.tally),
    usd: last?.tally.usd ?? 0,
    rounds: last?.rounds ?? [],
    history: historyLines(links),
    files,
    actions: cardActions(view),
  };
}

/** The cards that come first get the room for their diffs. */
export async function readDetails(project: Project, views: readonly CardView[]): Promise<CardDetail[]> {
  const [changes, found, { clean }] = await Promise.all([
    readChanges(project, views),
    readReceipts(
      project,
      views.map(({ id }) => id),
    ),
    readSecrets(project.repo, project.plan.config),
  ]);
  const receipts = new Map(found.map((receipt) => [receipt.card, receipt]));
  const byCommit = new Map<string | undefined, FileDiff[]>();
  let room = LARGEST_PAGE;
  const details = views.map((view) => {
    const { commit = view.id, patch = "" } = changes.get(view.id) ?? {};
    const all = byCommit.get(commit) ?? filesOfPatch(patch);
    byCommit.set(commit, all);
    const files = filesOf(all, receipts.get(view.id), view.state === "done").map((file) => {
      const fits = file.hunks.length <= Math.min(LARGEST_FILE, room);
      room -= fits ? file.hunks.length : 0;
      return fits ? { ...file, hunks: visible(file.hunks) } : { ...file, hunks: "", omitted: true };
    });
    return detailOf(view, receipts.get(view.id), files);
  });
  return clean(details);
}

const LOG_LINES = 200;

export async function readLogParts({ repo, plan }: Project, id: string): Promise<LogPart[]> {
  const entries = readCardLog(repo, id, await readSecrets(repo, plan.config));
  return entries.map(({ at, heading, lines: told, errors, ending = [] }, index) => ({
    id: `${at} ${index}`,
    heading,
    text: plain(lines([...told, ...errors, ...ending].slice(-LOG_LINES))),
  }));
}
