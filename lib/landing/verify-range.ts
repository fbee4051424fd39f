// Verifying each wave that a push, a merge or a pull request brings work of.

import type { Repo } from "../git/repo.ts";
import { completePlan, readLocalRecords } from "../project/project.ts";
import { groupBy, unique } from "../rules/lists.ts";
import type { Verification, WaveEvidence } from "../rules/review/conditions.ts";
import { settingChanges } from "../rules/review/settings.ts";
import type { Landing, Plan } from "../rules/state/facts.ts";
import { receiptPath } from "../store/layout.ts";
import { assemblePlan } from "../store/plan.ts";
import { openCommandRunner } from "../worktrees/command-runner.ts";
import { commandsIn, holdToDestination, readDestination } from "./destination.ts";
import { signedEvidence, soloEvidence, unsignedEvidence, waveOfReceipt } from "./evidence.ts";
import { isBackedOut, type Logged, type Range, readLog } from "./history.ts";
import type { Judged } from "./judged.ts";
import { readJudged } from "./judged.ts";
import { idsOf, type NewWork } from "./new-work.ts";
import { knownReceipts } from "./receipts.ts";
import { type VerifyOptions, verifyEvidence } from "./verify.ts";

/** The cases of the signed work among `cards`, oldest first. */
export async function allSignedEvidence(
  repo: Repo,
  tip: Judged,
  cards: readonly string[],
  known: readonly Logged[],
): Promise<WaveEvidence[]> {
  const wanted = new Set(cards);
  const landings = tip.records.landings.filter(({ receipts }) => receipts.some(({ card }) => wanted.has(card)));
  const solos = tip.records.unsigned.filter(({ card, solo }) => solo && wanted.has(card));
  const pathOf = ({ id }: Landing) => `.forge/landings/${id}.yaml`;
  const paths = [...landings.map(pathOf), ...solos.map(({ card }) => receiptPath(card))];
  const additions = (log: readonly Logged[]) =>
    log.flatMap(({ oid, changes }) =>
      changes.flatMap(({ path, status }) => (status === "A" ? [[path, oid] as const] : [])),
    );
  const seen = new Map(additions(known));
  const older = paths.filter((path) => !seen.has(path));
  const log = [
    ...known,
    ...(older.length > 0 ? await readLog(repo, { tip: tip.commit, since: [] }, [], older) : []),
  ].toReversed();
  const addedIn = new Map(additions(log));
  const commitOf = (path: string) => addedIn.get(path) ?? tip.commit;

  const cases: WaveEvidence[] = [];
  for (const landing of landings)
    cases.push(await signedEvidence(repo, tip, landing, commitOf(pathOf(landing)), known));
  for (const receipt of solos)
    cases.push(await soloEvidence(repo, tip, receipt, commitOf(receiptPath(receipt.card)), known));
  const age = new Map(log.map(({ oid }, index) => [oid, index]));
  return cases.sort((a, b) => (age.get(a.commit) ?? log.length) - (age.get(b.commit) ?? log.length) || a.wave - b.wave);
}

/** Card work in the range that no receipt at its tip and no landing accounts for, unless it has been backed out. */
async function unaccounted(repo: Repo, range: Range, tip: Judged, { claims }: NewWork) {
  const signed = tip.records.landings.flatMap(({ receipts }) => receipts);
  const receipts = knownReceipts(tip);
  const cards = new Set([...tip.records.landed.keys(), ...signed.map(({ card }) => card)]);
  const found: NewWork["claims"] = [];
  for (const { card, commit } of claims) {
    const own = commit.changes.find(({ path, status }) => path === receiptPath(card) && status === "A");
    const accounted =
      !idsOf(commit.changes, "marker").includes(card) && (own ? receipts.has(own.oid) : cards.has(card));
    // A squash message lists every commit of its branch, also those of cards that were dropped again.
    const dropped =
      !own &&
      tip.state.cards.get(card)?.state === "abandoned" &&
      idsOf(commit.changes, "marker").length === 0 &&
      idsOf(commit.changes, "landing").length > 0;
    if (!accounted && !dropped && !(await isBackedOut(repo, range, commit))) found.push({ card, commit });
  }
  return found;
}

/** Who asks: the hook of a person's own push, the hook of a merge that may bring anybody's commits, or CI. */
export type Occasion = "push" | "merge" | "review";

/** What may reach this machine's files and secrets comes from the config as it was before the range. */
async function optionsFor(
  occasion: Occasion,
  { since }: Range,
  before: Plan | undefined,
): Promise<Partial<VerifyOptions>> {
  const plan = before ?? (await completePlan(assemblePlan([])));
  const { sandbox, copy, setup, test, smoke } = plan.config;
  if (occasion === "merge")
    return { trusting: true, settings: { sandbox, copy, setup, test, smoke }, knownCommands: commandsIn(plan) };
  if (occasion === "review") return { doubting: since.length > 0, settings: { sandbox, copy } };
  return before ? { settings: { sandbox } } : {};
}

export async function verifyRange(
  repo: Repo,
  range: Range,
  work: NewWork,
  occasion: Occasion,
  given: VerifyOptions,
): Promise<Verification> {
  const tip = await readJudged(repo, range.tip, await readLocalRecords(repo));
  const cards = unique([...work.receipts, ...work.claims.map(({ card }) => card)]);
  const strays = groupBy(await unaccounted(repo, range, tip, work), ({ card }) => tip.state.cards.get(card)?.wave ?? 0);
  const unsigned = tip.state.facts.passed
    .filter(({ card }) => cards.includes(card))
    .map((receipt) => waveOfReceipt(tip, receipt));
  const open: WaveEvidence[] = [];
  for (const wave of unique([...unsigned, ...strays.keys()]).sort((a, b) => a - b)) {
    const one = await unsignedEvidence(repo, tip, wave, work.commits);
    for (const { card, commit } of strays.get(wave) ?? []) {
      const isParked = idsOf(commit.changes, "marker").includes(card);
      const fault =
        isParked || tip.state.cards.has(card)
          ? `holds work of ${card} that has not passed: revert it`
          : `says "Forge-Card: ${card}", and there is no such card: revert it, or reword it if it is no card's work`;
      one.faults[isParked ? "unparked" : "finished"]?.push(`commit ${commit.oid.slice(0, 8)} ${fault}`);
    }
    open.push(one);
  }
  const cases = [...(await allSignedEvidence(repo, tip, cards, work.commits)), ...open];
  const { config } = tip.state.facts.plan;
  const destination = await readDestination(repo, range);

  const options = { ...given, ...(await optionsFor(occasion, range, destination?.plan)) };
  const runner = await openCommandRunner(repo, { ...config, ...options.settings }, given.say, given.abort);
  if (occasion === "merge" && runner.isolation.is === "missing") {
    given.say(
      `No commands were run on the merged code, because there is no sandbox: ${runner.isolation.why}. See: forge doctor`,
    );
    options.knownCommands = new Set();
  }
  if (occasion === "review" && destination) await holdToDestination(runner, cases, tip, destination, given.fresh);
  const changed_settings = destination ? settingChanges(destination.parted, config) : [];
  return {
    ...(await verifyEvidence(runner, cases, tip, options)),
    ...(changed_settings.length > 0 && { changed_settings }),
  };
}
