// Why a card is in its state, as data. lib/messages turns it into a sentence.
import type { CardState } from "../sets.ts";
import type { Worker } from "./facts.ts";

export type Reason =
  | { kind: "landed" | "draft" | "passed" | "untried" | "standing-answer" | "foundation-changed" }
  | { kind: "staged"; wave: number }
  | { kind: "answered"; word: string; by?: string }
  | { kind: "partner-abandoned"; card: string }
  | { kind: "worker"; worker: Worker }
  | { kind: "parked" | "retry" | "returned"; text: string }
  | { kind: "edited"; after: "park" | "pass" | "fork" | "revert" }
  | { kind: "needs"; card: string; state: CardState | "deleted" }
  | { kind: "wave-open" | "checkpoint"; wave: number }
  | { kind: "same-file"; card: string; path: string };
