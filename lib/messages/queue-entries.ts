// Open items in the words and the shape that `forge queue --json` has.

import { count } from "../rules/amounts.ts";
import type { Question } from "../rules/generated/formats.ts";
import { designFile, featureFolder } from "../rules/plan/features.ts";
import type { Alert, Offer, OpenItem, Word } from "../rules/queue/item.ts";
import { NO_ANSWER } from "../rules/queue/item.ts";
import { serious } from "../rules/review/rounds.ts";
import type { Cause, Station, WaitKind } from "../rules/sets.ts";
import { lastAttempt } from "../rules/state/chain.ts";
import { isUnowned } from "../rules/state/checkpoint.ts";
import { listed, oneLine, tail } from "../rules/text.ts";
import { whyText, workerText } from "./card.ts";
import { lines } from "./layout.ts";
import { proofWarnings } from "./proof.ts";

export interface Parked {
  card: string;
  service?: string;
  title: string;
  wave: number | null;
  station: Station;
  cause: Cause;
  reason: string;
  route: string;
  options: { id: string; answer: Word; text: string; command: string }[];
  recommended: string;
  question?: Question;
  /** The serious findings of each round, or else what failed in it. */
  rounds: { attempt: number; round: number; outcome: string; findings: string[] }[];
  /** What the check that ended it printed, with its line breaks. */
  output?: string;
  /** The run that parked it. Its logs are on the machine that made it. */
  run?: string;
  /** The cards that wait for it. */
  blocks: string[];
  /** What an answer written by hand has to list. */
  follows: string[];
}

export interface Wait extends Pick<OpenItem, "id" | "route" | "words" | "follows" | "feature"> {
  kind: WaitKind;
  reason: string;
  service?: string;
}

export interface Queue {
  alerts: string[];
  /** One command for each alert. */
  alert_routes: string[];
  parked: Parked[];
  waiting: Wait[];
  missed_goals: {
    id: string;
    wave: number;
    goal: string;
    reason: string;
    triage: "untriaged";
    route: string;
    routes: string[];
    audit?: string;
  }[];
  /** Cards that wait for one that will never come, such as an abandoned card, and drafts that hold up a wave. */
  stranded: { card: string; reason: string; route: string }[];
}

function offerText(offer: Offer): string {
  if (offer.kind === "allow") return `Allow ${listed(offer.paths)}, and go on from the saved work.`;
  if (offer.kind === "defer")
    return `Move it to a later wave, where it stays parked, so that wave ${offer.wave} can land.`;
  return offer.text;
}

function parkedEntry(item: Extract<OpenItem, { kind: "parked" }>): Parked {
  const { id, view, park, offers, route, recommended, blocks, follows } = item;
  const last = park.rounds.at(-1);
  const rounds = park.rounds.map(({ attempt, round, outcome, findings, detail }) => {
    const named = serious(findings).map(({ family, text }) => `${family}: ${text}`);
    return { attempt, round, outcome, findings: named.length > 0 ? named : [detail] };
  });
  return {
    card: id,
    title: view.card.title,
    wave: view.wave,
    station: park.station,
    cause: park.cause,
    reason: park.reason,
    route,
    options: offers.map((offer) => ({
      id: offer.id,
      answer: offer.answer,
      text: offerText(offer),
      command: offer.command,
    })),
    recommended,
    question: park.question,
    rounds,
    output: park.output ?? (last?.outcome === "checks" && last.detail.includes("\n") ? last.detail : undefined),
    run: lastAttempt(view.links)?.run ?? undefined,
    blocks,
    follows,
  };
}

function alertText(alert: Alert): string {
  switch (alert.kind) {
    case "no-wave":
      return `Workers leave ${listed(alert.cards)} alone, for lack of a wave. Run forge plan waves, then commit and push.`;
    case "parked-work": {
      const commit = alert.commit ? `, since commit ${alert.commit.slice(0, 8)}` : "";
      return `Parked work of ${alert.id} is in this branch${commit}, so it cannot be pushed. An answer to ${alert.id} takes that work out again, with a new commit.`;
    }
    case "unsigned": {
      const cure = alert.isVoid
        ? "its card has changed since, so it cannot be pushed. An answer takes that work out again, with a new commit."
        : "it is red, and cannot be pushed until forge land passes.";
      return `${listed(alert.cards)} reached this branch with no sign-off: ${cure}`;
    }
    case "foreign-staging":
      return `forge/wave-${alert.wave} holds commits that are no card's. They have to be saved to a ref before it can land.`;
    case "stale-lock":
      return `${alert.text} Run forge unlock, and start the run again: it goes on where it was.`;
    case "outage":
      return `The last run was stopped, and no card is at fault. ${alert.why} Once that is put right, try again: the run goes on from the work that is there.`;
    case "gated":
      return workerText(alert.id, alert.worker);
  }
}

function heldText({ id, worker, route }: Extract<OpenItem, { kind: "held" }>): string {
  if (worker.kind !== "person") return workerText(id, worker);
  const where = worker.folder ?? "your own checkout";
  const advice = route.startsWith("forge finish")
    ? "Have your work judged."
    : `Do the work and run forge finish ${id}, or give the card back. Whatever is there is saved first.`;
  return `You have started ${id}, in ${where}, and other cards depend on how it ends. ${advice}`;
}

function redText({ view, verdict }: Extract<OpenItem, { kind: "red-wave" }>): string {
  const { red, culprits = [] } = verdict;
  const unowned = isUnowned(verdict) ? " No unlanded card is at fault, so try again once the cause is gone." : "";
  const owner = culprits.length > 0 ? ` It is green without ${listed(culprits)}.` : unowned;
  return `Wave ${view.wave} is RED, and lands only once that is put right.${owner} ${red}`;
}

function signOffText({ view, baseHasMoved, inTheWay, gitChanges }: Extract<OpenItem, { kind: "sign-off" }>): string {
  const where = view.cards.some(({ receipt }) => receipt) ? "staged" : "in base with no sign-off";
  const moved = baseHasMoved ? " Base has changed since it was verified, so landing verifies it again." : "";
  const stash =
    inTheWay.length > 0 ? ` It would overwrite your ${listed(inTheWay)}, so commit or stash that first.` : "";
  const notes = [...proofWarnings(view.cards.flatMap(({ receipt }) => receipt ?? [])), ...gitChanges];
  return [`Wave ${view.wave} is ${where}: ${count(view.receipts.length, "card")}.${moved}${stash}`, ...notes].join(" ");
}

function checkpointText({ view, check, failure }: Extract<OpenItem, { kind: "checkpoint" }>): string {
  if (view.checkpoint !== "failed") return `Check wave ${view.wave}: ${check}`;
  return `The checkpoint of wave ${view.wave} failed: ${check}${failure ? ` (${oneLine(tail(failure, 200))})` : ""}`;
}

function decisionText({
  id,
  decision: { title, file, decision, why, rejected },
}: Extract<OpenItem, { kind: "decision" }>): string {
  return lines(
    `${title} (${file})`,
    decision !== undefined && `Proposed: ${decision}`,
    why !== undefined && `Because: ${why}`,
    rejected.map((other) => `Turned down: ${other.option} (${other.why})`),
    `For another option: forge answer ${id} reject --why "…"`,
  );
}

type Waiting = Exclude<OpenItem, Alert | { kind: "parked" | "goal" }>;

function waitWords(item: Waiting): [WaitKind, string] | undefined {
  switch (item.kind) {
    case "merge":
      return ["merge", `${item.id} passed. Read it with: forge diff ${item.id}`];
    case "conflict":
      return [
        "merge",
        `${item.id} passed, but now conflicts in ${listed(item.paths)}. It goes on from its work, with the conflict marked.`,
      ];
    case "altered":
      return [
        "merge",
        `${item.id} cannot land: its commit was changed after it passed, or holds a path that is now protected.`,
      ];
    case "held":
      return ["stuck", heldText(item)];
    case "checkpoint":
      return ["checkpoint", checkpointText(item)];
    case "sign-off":
      return ["sign-off", signOffText(item)];
    case "red-wave":
      return ["sign-off", redText(item)];
    case "brainstorm": {
      const pages = item.missing.map((page) => `${page}.md`).join(" and ");
      const advice = item.drafted ? " Read and edit the drafts there, and then accept them." : "";
      return ["brainstorm", `${featureFolder(item.feature ?? "")} needs ${pages}.${advice}`];
    }
    case "design-review": {
      const read = item.approvedBefore ? "It changed after its approval: read" : "Read";
      const byHand = `To approve by hand, put "approved: ${item.code}" in its front matter.`;
      return ["design-review", `${read} ${designFile(item.feature ?? "")}. ${byHand}`];
    }
    case "decision":
      return ["decision", decisionText(item)];
    case "split": {
      const since = item.words.includes("accept") ? "" : ", which has passed since";
      return [
        "decision",
        `Proposed in place of ${item.replaces}${since}: ${item.drafts.map(({ file }) => file).join(", ")}`,
      ];
    }
    case "recorded":
      return [item.wait.kind, item.wait.reason];
    case "stopped-feature":
      return ["stuck", `${item.id} was stopped by a person.`];
    case "stranded":
    case "draft":
      return undefined;
  }
}

function addEntry(queue: Queue, item: OpenItem): void {
  const { id, route, words, follows, feature } = item;
  switch (item.kind) {
    case "no-wave":
    case "parked-work":
    case "unsigned":
    case "foreign-staging":
    case "stale-lock":
    case "outage":
    case "gated":
      queue.alerts.push(alertText(item));
      queue.alert_routes.push(route);
      return;
    case "parked":
      queue.parked.push(parkedEntry(item));
      return;
    case "goal": {
      const { goal, reason, view } = item;
      const routes = words.map((word) => `forge answer ${id} ${word}`);
      queue.missed_goals.push({
        id,
        wave: view.wave,
        goal,
        reason,
        triage: "untriaged",
        route,
        routes,
        audit: follows[0],
      });
      return;
    }
    case "stranded":
      queue.stranded.push({ card: id, reason: whyText(item.view), route });
      return;
    case "draft": {
      const reason = `It is a draft, and keeps wave ${item.view.wave} from landing. Finish it, or take it out of the wave.`;
      queue.stranded.push({ card: id, reason, route });
      return;
    }
    default: {
      const [kind, reason] = waitWords(item) ?? [];
      // A card's words are for the card, and not for its wait.
      const takes = "view" in item && "card" in item.view ? NO_ANSWER : { words, follows };
      if (kind && reason) queue.waiting.push({ id, kind, reason, route, ...takes, feature });
    }
  }
}

export function queueOf(items: readonly OpenItem[]): Queue {
  const queue: Queue = { alerts: [], alert_routes: [], parked: [], waiting: [], missed_goals: [], stranded: [] };
  for (const item of items) addEntry(queue, item);
  return queue;
}
