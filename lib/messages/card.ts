// Sentences about a card's state.

import { lacksOf } from "../rules/plan/lacks.ts";
import type { Problem } from "../rules/refusal.ts";
import { Refusal } from "../rules/refusal.ts";
import type { Link } from "../rules/state/chain.ts";
import type { Card, Worker } from "../rules/state/facts.ts";
import { cardIn } from "../rules/state/find.ts";
import type { Obstacle, StartTerms } from "../rules/state/startable.ts";
import { whyNotStartable } from "../rules/state/startable.ts";
import type { CardView, State } from "../rules/state/state.ts";
import { listed, oneLine } from "../rules/text.ts";
import { spoken } from "../rules/time.ts";
import { section } from "./layout.ts";

const EDITED = {
  park: "It was edited after it parked.",
  pass: "It was edited after it passed, so its receipt no longer holds.",
  fork: "It was edited after its records forked.",
  revert: "It was edited after its work was reverted.",
};

export function workerText(id: string, worker: Worker): string {
  switch (worker.kind) {
    case "run":
      return `forge (process ${worker.pid}) is working on it in ${worker.folder}.`;
    case "person":
      return `A person has started it, in ${worker.folder ?? "their own checkout"}. Next: forge finish ${id}`;
    case "stray":
      return `Its agent (process ${worker.pid}) has outlived the run. The next run takes it over.`;
    case "hung":
      return `Its hung agent (process ${worker.pid}) is still alive. End it with: forge answer ${id} redo --end-agent`;
    case "gated":
      return `${id} has passed the gate, and waits for your commit. Runs leave it alone while .forge/receipts/${id}.yaml is there.`;
    case "claim":
      return `It is claimed by ${worker.owner}.`;
    case "stale-claim":
      return `It is claimed by ${worker.owner}, whose last known heartbeat was ${spoken(worker.silentMs / 1000)} ago.`;
    case "ahead":
      return `It has passed on newer commits of ${worker.remote}. Pull to see it.`;
  }
}

/** Why the card is in its state. */
export function whyText({ id, reason }: Pick<CardView, "id" | "reason">): string {
  switch (reason.kind) {
    case "landed":
      return "Its receipt is in base.";
    case "draft":
      return "It is marked as a draft.";
    case "passed":
      return "It passed, and waits for its merge.";
    case "staged":
      return `It is in forge/wave-${reason.wave}.`;
    case "untried":
      return "Its needs are met.";
    case "standing-answer":
      return "Its question now has a standing answer.";
    case "foundation-changed":
      return "Work that it was built on has changed, so it will be replayed and checked again.";
    case "answered":
      return `${reason.by ?? "A person"} answered ${reason.word}.`;
    case "partner-abandoned":
      return `It is one unit with ${reason.card}, which was abandoned.`;
    case "worker":
      return workerText(id, reason.worker);
    case "parked":
      return reason.text;
    case "retry":
      return `It gets its one retry, after: ${reason.text}`;
    case "returned":
      return `It goes on from its work. ${reason.text}`;
    case "edited":
      return EDITED[reason.after];
    case "needs":
      return `It needs ${reason.card}, which is ${reason.state === "draft" ? "a draft" : reason.state}.`;
    case "wave-open":
      return `Wave ${reason.wave} has not ended.`;
    case "checkpoint":
      return `The checkpoint of wave ${reason.wave} has not passed.`;
    case "same-file":
      return `It names ${reason.path}, and so does ${reason.card}, which is running.`;
  }
}

export function draftCure(card: Card): string {
  const lacks = lacksOf(card);
  return `In ${card.file}, ${lacks.length > 0 ? `fill in ${listed(lacks)}, and ` : ""}remove the draft line.`;
}

function obstacleProblem(id: string, obstacle: Obstacle): Problem {
  switch (obstacle.kind) {
    case "state": {
      const { view } = obstacle;
      if (view.state === "draft") return { problem: `${id} is a draft.`, cure: draftCure(view.card) };
      return {
        problem: `${id} is ${view.state}. ${whyText(view)}`,
        cure: view.park?.route ?? "See what can start: forge next",
      };
    }
    case "checkpoint":
      return {
        problem: `The checkpoint of wave ${obstacle.wave} has to pass before ${id} starts.`,
        cure: "See: forge status, forge queue",
      };
    case "unlanded-needs":
      return {
        problem: `${id} needs ${listed(obstacle.cards)}, which this branch does not hold.`,
        cure: "Land that first.",
      };
    case "red-alone":
      return {
        problem: `${id} is a red card, and its failing tests cannot be committed alone.`,
        cure: `forge start ${id}`,
      };
    case "no-wave":
      return { problem: `${id} has no wave written down.`, cure: "Run forge plan waves, then commit and push." };
  }
}

export function refuseUnlessStartable(state: State, id: string, terms?: StartTerms): CardView {
  const view = cardIn(state, id);
  const obstacle = whyNotStartable(state, view, terms);
  if (obstacle) throw new Refusal(obstacleProblem(id, obstacle));
  return view;
}

function eventText(link: Link): string {
  if (link.type === "reverted") return `landed with wave ${link.record.wave}, and was reverted`;
  if (link.type === "answer") {
    const { by = "a person", answer, why } = link.record;
    return `${by} answered ${answer}${why ? `: ${oneLine(why)}` : ""}`;
  }
  const attempt = `attempt ${link.record.attempt}`;
  if (link.type === "receipt") return `${attempt} passed`;
  if (link.type === "retry" && link.record.returned)
    return `${attempt} had passed, and went back to its engineer: ${link.record.reason}`;
  return `${attempt} ${link.type === "park" ? "parked" : "failed"} (${link.record.cause}): ${link.record.reason}`;
}

/** What has happened to a card, oldest first. */
export const historyLines = (links: readonly Link[]): string[] =>
  links.toSorted((a, b) => a.follows.length - b.follows.length).map(eventText);

export function termsText({ acceptance, must_not_break, needs, allow, forbid, verify }: Card): (string | false)[] {
  const terms = {
    Acceptance: acceptance,
    "Must not break": must_not_break,
    Needs: needs,
    Allow: allow,
    Forbid: forbid,
    Verify: verify,
  };
  return Object.entries(terms).map(([heading, items]) => section(heading, items));
}
