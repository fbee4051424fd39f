// How far a feature has come, from its files alone, so that `forge plan` can always be run again.

import { planningItems } from "../queue/planning-items.ts";
import type { Feature } from "../state/facts.ts";
import type { State } from "../state/state.ts";
import { briefOf, contractVersions, isApproved } from "./features.ts";
import { digest } from "./fingerprint.ts";

export type PlanStep = "brainstorm" | "research" | "design" | "cards" | "wait" | "done";

/** What cards are planned against. A new design or contract version has them planned again. */
export const basisOf = (feature: Feature): string =>
  digest([feature.design?.code, [...contractVersions(feature)].sort()], 8);

export const planPage = (feature: Feature): string => `plans/${basisOf(feature)}.md`;

/** A feature that lists services has its cards planned in them, unless this repository is acting as one. */
export function decidePlanStep(state: State, feature: Feature, asService = false): PlanStep {
  const has = (file: string) => feature.files.includes(file);
  const { missing, drafted } = briefOf(feature);
  if (missing.length > 0) return drafted ? "wait" : "brainstorm";
  if (!has("research.md")) return "research";
  const decisions = state.facts.plan.decisions.filter((decision) => decision.feature === feature.name);
  if (!feature.design || feature.design.rejected || decisions.some(({ status }) => status === "rejected"))
    return "design";
  const waiting = planningItems(state).some(
    (item) =>
      item.feature === feature.name &&
      (item.kind === "decision" || (item.kind === "recorded" && item.wait.kind === "contract")),
  );
  if (waiting || !isApproved(feature)) return "wait";
  return has(planPage(feature)) || (feature.conduct && !asService) ? "done" : "cards";
}
