// What the page is given. The server and the page share these types, and nothing else.
import type { Highlight } from "../messages/proof.ts";
import type { Check, Proof, Round, RunFile } from "../rules/generated/formats.ts";
import type { FileDiff } from "../rules/review/patch.ts";
import type { CardState, WaveState } from "../rules/sets.ts";

export type { Highlight };

/** A command that the page can have run, without the word forge. */
export interface Action {
  label: string;
  args: string[];
  /** Whether the person's note goes with it. */
  note?: "optional" | "required";
}

/** What an action is about, as the person saw it. An action is refused if that has changed since. */
export interface Subject {
  id: string;
  stamp: string;
}

export interface CardRow extends Subject {
  title: string;
  wave: number | null;
  state: CardState;
  why: string;
  needs: string[];
  /** The card at the root of what blocks it. */
  heldBy?: string;
  /** What its run is doing with it. */
  step?: string;
  /** How many highlights it has. */
  marks: number;
}

export interface WaveRow extends Subject {
  wave: number;
  title?: string;
  state: WaveState;
  checkpoint: string;
}

/** One thing that needs a person. */
export interface Entry extends Subject {
  kind: string;
  card?: string;
  wave?: number;
  title: string;
  reason: string;
  details: string[];
  output?: string;
  options: { text?: string; command: string; recommended?: boolean; action?: Action }[];
}

export interface RunRow extends Pick<RunFile, "started" | "ended" | "timeline" | "warnings" | "suggestions"> {
  summary: string;
  ending?: string;
  gauges: { name: string; used: string; limit?: string; share?: number }[];
}

export interface Overview {
  name: string;
  branch?: string;
  live: boolean;
  entries: Entry[];
  waves: WaveRow[];
  cards: CardRow[];
  run?: RunRow;
  readiness: string;
}

export interface Citation {
  ref: string;
  quote: string;
  /** Where the quote stands in the diff, or in which check's output. */
  path?: string;
  line?: number;
  command?: string;
}

export interface ShownFile extends FileDiff {
  /** Its hunks are too large for the page, and have been left out. */
  omitted?: boolean;
}

export interface CardDetail {
  id: string;
  goal?: string;
  notes?: string;
  highlights: Highlight[];
  /** The manager's reason. An overridden card has none. */
  reason?: string;
  criteria: { text: string; evidence: Citation[] }[];
  checks: Check[];
  proof?: Proof;
  /** Who did what, where, and at what cost. */
  facts: [name: string, value: string][];
  usd: number;
  rounds: Round[];
  history: string[];
  files: ShownFile[];
  actions: Action[];
}

export interface LogPart {
  id: string;
  heading: string;
  text: string;
}

/** What the server answers at each poll. While the plan cannot be read, `overview` is the last good one. */
export interface Update {
  overview: Overview;
  problems?: string;
}

/** What is written into the page. A page that stands alone has every card's details, each as JSON that is parsed when it is opened. */
export interface Embedded extends Update {
  details?: Record<string, string>;
}

export interface Outcome {
  ok: boolean;
  text: string;
}
