// The closed sets. A test holds the schemas' enums to these lists.

export const CARD_STATES = [
  "done",
  "abandoned",
  "draft",
  "running",
  "parked",
  "staged",
  "passed",
  "blocked",
  "ready",
] as const;
export type CardState = (typeof CARD_STATES)[number];

export type WaveState = "landed" | "open" | "parked" | "unmerged" | "staged";

export const MODES = ["interactive", "auto", "autonomy", "gate"] as const;

export const STATIONS = ["implementation", "decompose", "architect", "hung", "breaker"] as const;
export type Station = (typeof STATIONS)[number];

/** Each cause with its station. For the last two an agent names the station; these apply when it names none. */
export const CAUSES = {
  checks: "implementation",
  scope: "implementation",
  "no-change": "implementation",
  review: "implementation",
  integration: "implementation",
  secret: "implementation",
  question: "decompose",
  neighbour: "decompose",
  "recurring-finding": "decompose",
  "card-budget": "decompose",
  reverted: "decompose",
  forked: "decompose",
  silent: "hung",
  environment: "breaker",
  malformed: "breaker",
  "bad-evidence": "breaker",
  escalated: "architect",
  blocked: "decompose",
} as const satisfies Record<string, Station>;
export type Cause = keyof typeof CAUSES;

export const WAITS = [
  "brainstorm",
  "design-review",
  "decision",
  "contract",
  "checkpoint",
  "merge",
  "sign-off",
  "stuck",
  "breaker",
] as const;
export type WaitKind = (typeof WAITS)[number];

export const ROLES = ["engineer", "reviewer", "manager", "auditor", "planner"] as const;
export type Role = (typeof ROLES)[number];

export const CONDITIONS = ["finished", "in-scope", "unforced", "unparked", "clean", "green", "signed"] as const;
export type ConditionName = (typeof CONDITIONS)[number];

export const EXIT = { fine: 0, red: 1, refused: 2, stopped: 3, fault: 70, interrupted: 130 } as const;
