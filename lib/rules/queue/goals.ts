// The goals that an auditor found unmet.
import { answersTo, auditsOf, waveId } from "../state/checkpoint.ts";
import type { State } from "../state/state.ts";

export interface MissedGoal {
  id: string;
  wave: number;
  goal: string;
  reason: string;
  /** forge cannot tell whether the code or the requirement is wrong, so it names both. */
  triage: "untriaged" | "code" | "requirement";
  routes: string[];
  audit: string;
}

export function missedGoals({ facts, waves }: State): MissedGoal[] {
  return waves.flatMap((view) => {
    const { wave } = view;
    const audit = auditsOf(facts, view).find(({ goals }) => goals.length > 0);
    return (audit?.goals ?? []).flatMap(({ goal, met, reason }, index): MissedGoal[] => {
      if (met || !audit) return [];
      const id = `${waveId(wave)}.goal-${index + 1}`;
      const word = answersTo(facts, id).find(({ follows }) => follows.includes(audit.id))?.answer;
      const triage = word === "code" || word === "requirement" ? word : "untriaged";
      return [
        {
          id,
          wave,
          goal,
          reason,
          triage,
          routes: [`forge answer ${id} code`, `forge answer ${id} requirement`],
          audit: audit.id,
        },
      ];
    });
  });
}
