import type { Problem } from "./refusal.ts";
import type { State } from "./state.ts";
import { waitsOf } from "./waits.ts";

/** Answers to a wait that were written by hand and could never end it. Ignoring them would leave a person sure that they had answered. */
export function waitAnswerProblems(state: State): Problem[] {
  const waits = waitsOf(state).filter(({ words }) => words.length > 0);
  return state.facts.plan.answers.flatMap(({ id, to, by, follows }) => {
    const wait = !by && follows.length === 0 && waits.find((one) => one.id === to);
    if (!wait) return [];
    const [problem, cure] =
      wait.follows.length > 0
        ? [
            "It does not say what it answers.",
            `Add the line: follows: [${wait.follows.filter((other) => other !== id).join(", ")}]`,
          ]
        : [`${to} is answered in its own document.`, `Delete this file, and run: ${wait.route}`];
    return [{ file: `.forge/answers/${id}.yaml`, line: 1, problem, cure }];
  });
}
