// Reading a wave's case from the commit that is judged. Work and approvals count only if they are in it.
import { codeChanges, listFiles } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import { whyText } from "../messages/card.ts";
import { completePlan, joinRecords } from "../project/project.ts";
import { changeDigest } from "../rules/plan/fingerprint.ts";
import { outOfScope } from "../rules/plan/scope.ts";
import type { WaveEvidence } from "../rules/review/conditions.ts";
import { checkpointState } from "../rules/state/checkpoint.ts";
import type { Landing, Receipt, Records } from "../rules/state/facts.ts";
import { type CardView, deriveState, type State } from "../rules/state/state.ts";
import { readCommittedPlan, readCommittedRecords, readFiles, valuesOf } from "../store/committed.ts";
import { CONFIG, receiptPath } from "../store/layout.ts";
import { assemblePlan } from "../store/plan.ts";
import type { Logged } from "./history.ts";
import { idsOf } from "./new-work.ts";

/** A commit's state, with the receipts that nobody has signed counted as passed rather than done. */
export interface Judged {
  commit: string;
  state: State;
  records: Records;
  /** What could not be read in the commit's plan. */
  unreadable: string[];
}

/** `local` adds its objections: parks, and answers that ask for a redo. */
export async function readJudged(repo: Repo, commit: string, local?: Records): Promise<Judged> {
  const [read, records] = await Promise.all([readCommittedPlan(repo, commit), readCommittedRecords(repo, commit)]);
  const open = records.unsigned.filter(({ solo }) => !solo);
  const landed = new Map(records.landed);
  for (const { card } of open) landed.delete(card);
  const objected = local
    ? joinRecords(records, {
        ...local,
        audits: [],
        answers: local.answers.filter(({ answer }) => answer === "redo" || answer === "revise"),
      })
    : records;
  const state = deriveState({
    plan: await completePlan(read),
    records: { ...objected, landed, unsigned: [] },
    passed: open.map((receipt) => ({ ...receipt, commit })),

    workers: new Map(),
  });
  return {
    commit,
    state,
    records,
    unreadable: read.problems.map(({ file = ".forge", problem }) => `${file}: ${problem}`),
  };
}

/** A squash of several cards, or of a card with its landing, can hold a person's own work too, and is not one card's commit. */
function outsideScope(receipts: readonly Receipt[], commits: readonly Logged[], protect: readonly string[]): string[] {
  const ownCommits = new Map<string, Logged>();
  for (const commit of commits.toReversed()) {
    const added = commit.changes.filter(({ status }) => status === "A");
    const [card, ...more] = idsOf(added, "receipt");
    if (card && more.length === 0 && idsOf(added, "landing").length === 0) ownCommits.set(card, commit);
  }
  return receipts.flatMap((receipt) => {
    const { card, solo, parent, change, files } = receipt;
    const own = ownCommits.get(card);
    // With no landing beside it, only its message tells a person's own commit from the squash of their whole branch.
    const commit =
      solo && (!own?.message.includes(`\nForge-Card: ${card}`) || /^\* /m.test(own.message)) ? undefined : own;
    const changes = codeChanges(commit?.changes ?? []);
    const outside = [...files, ...changes.map(({ path }) => path)].flatMap((path) => {
      const why = outOfScope(path, { ...receipt, protect });
      return why ? `${card} changes ${path}, which ${why}` : [];
    });
    const tweaked = solo && commit?.parents[0] === parent && changeDigest(changes) !== change;
    return tweaked
      ? [
          ...outside,
          `${card} was changed after it passed: undo its commit with git reset ${parent.slice(0, 8)}, and run forge gate ${card} --recheck`,
        ]
      : outside;
  });
}

export const waveOfReceipt = ({ state }: Judged, { card, wave }: Receipt): number =>
  state.cards.get(card)?.wave ?? wave;

export const parkedIn = (cards: readonly CardView[]): string[] =>
  cards.flatMap(({ id, park }) => (park ? `${id} is parked at ${park.station}` : []));

/** A wave that no landing record covers. */
export function unsignedEvidence(
  judged: Judged,
  wave: number,
  commits: readonly Logged[],
  accepted: readonly string[] = [],
): WaveEvidence {
  const { commit, state, records, unreadable } = judged;
  const { plan, passed } = state.facts;
  const view = state.waves.find((other) => other.wave === wave);
  const cards = view?.cards ?? [];
  const receipts = passed.filter((receipt) => waveOfReceipt(judged, receipt) === wave);
  const missing = cards.filter(({ state: is, receipt }) => !receipt && is !== "done" && is !== "abandoned");
  const void_ = receipts.filter(({ id, card }) => state.cards.get(card)?.receipt?.id !== id);
  const whyVoid = (card: string) => {
    const holder = state.cards.get(card);
    if (!holder) return "its card was deleted";
    if (holder.stale) return "what it was built on has changed";
    return holder.state === "blocked" ? "its card was edited or answered" : whyText(holder);
  };
  const checkpoint = plan.waves.get(wave)?.checkpoint;
  const unchecked = checkpoint?.manual && checkpointState(state.facts, view ?? { wave, receipts: [] }) !== "passed";
  const faults = {
    finished: [
      ...unreadable,
      ...void_.map(({ card }) => `the work of ${card} is here, but its receipt no longer holds (${whyVoid(card)})`),
      ...missing
        .filter(({ id }) => !void_.some(({ card }) => card === id))
        .map(({ id, card }) =>
          card.draft ? `${id} is a draft: finish it, or take it out of the wave` : `${id} has no receipt here`,
        ),
    ],
    "in-scope": outsideScope(receipts, commits, plan.config.protect),
    unparked: [...parkedIn(cards), ...records.markers.map((card) => `parked work of ${card} is here`)],
    green: unchecked ? [`its manual checkpoint has not been passed: forge answer wave-${wave} pass`] : [],
  };
  return { wave, commit, config: plan.config, checkpoint, receipts, accepted, faults };
}

async function readTerms(repo: Repo, commit: string, wave: number, cards: readonly string[]) {
  const paths = [CONFIG, CONFIG.replace("yaml", "yml"), ".forge/waves", ...cards.map(receiptPath)];
  const files = await readFiles(repo, await listFiles(repo, commit, paths), () => true);
  const plan = await completePlan(assemblePlan(files.filter(([, { kind }]) => kind !== "receipt")));
  return { config: plan.config, checkpoint: plan.waves.get(wave)?.checkpoint, receipts: valuesOf(files, "receipt") };
}

/** A wave as of the commit that added its landing record, so that later history cannot block a push for ever. */
export async function signedEvidence(
  repo: Repo,
  tip: Judged,
  landing: Landing,
  commit: string,
  commits: readonly Logged[],
): Promise<WaveEvidence> {
  const { wave, accepted, signed_by, tree } = landing;
  const terms = await readTerms(
    repo,
    commit,
    wave,
    landing.receipts.map(({ card }) => card),
  );
  const settled = (card: string) => ["done", "abandoned"].includes(tip.state.cards.get(card)?.state ?? "abandoned");
  const held = new Map(terms.receipts.map(({ card, id }) => [card, id]));
  const faults = {
    finished: landing.receipts
      .filter(({ card }) => !held.has(card) && !settled(card))
      .map(({ card }) => `${card} was signed with this wave, and its commit is missing`),
    "in-scope": outsideScope(terms.receipts, commits, []),
    signed: landing.receipts
      .filter(({ card, receipt }) => (held.get(card) ?? receipt) !== receipt)
      .map(({ card }) => `the receipt of ${card} is not the one that was signed`),
  };
  return { ...terms, wave, commit, accepted, signedBy: signed_by, tested: tree, faults };
}

/** A card that a person committed themselves. That commit is the sign-off, and it publishes without its wave. */
export async function soloEvidence(
  repo: Repo,
  receipt: Receipt,
  commit: string,
  commits: readonly Logged[],
): Promise<WaveEvidence> {
  const { config } = await readTerms(repo, commit, receipt.wave, []);
  const faults = { "in-scope": outsideScope([receipt], commits, config.protect) };
  return {
    wave: receipt.wave,
    commit,
    config,
    receipts: [receipt],
    accepted: [],
    signedBy: `the person who committed ${receipt.card}`,
    faults,
  };
}
