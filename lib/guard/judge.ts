import type { Action, GitAction } from "./actions.ts";
import { CLASSES, type Class } from "./actions.ts";
import { actionsOf, type ToolEvent } from "./event.ts";
import { judgePersonalWrites, judgeRunWrites } from "./paths.ts";
import type { Denial, RunPolicy } from "./policy.ts";
import { DEFAULT_DENY, deniedProgram } from "./programs.ts";
import { judgePush, setting } from "./project.ts";

export interface Verdict {
  /** The least reversible class among the call's git and gh commands. */
  class: Class | "none";
  why: string;
  denial?: Denial;
  question?: string;
}

function judgeClass(action: GitAction, run: RunPolicy | undefined): Denial | undefined {
  const { class: of, why, instead = "", personOnly } = action;
  if (!run || of === "read") return of === "forbidden" ? { why, instead } : undefined;
  if (of === "stage" && run.scope && !personOnly) return undefined;
  // Advice that is meant for a person's own agent, or for an engineer, would lead to the next denial.
  const isAdviceUsable =
    of === "forbidden" && !personOnly && (run.scope || !/git (add|mv|rm|restore|apply)/.test(instead));
  const advice = `Read with \`git diff\`, \`git log\` or \`git show\`${run.scope ? ", and stage with `git add <path>`" : ""}. forge commits, and a person pushes.`;
  return {
    why: of === "forbidden" ? why : `An agent in a run may not do this (${why})`,
    instead: isAdviceUsable ? instead : advice,
  };
}

/** Judges one tool call: of an agent in a run if there is a policy, and of a person's own agent if not. */
export async function judge(event: ToolEvent, run?: RunPolicy): Promise<Verdict> {
  const cwd = event.cwd ?? process.cwd();
  const actions = actionsOf(event, {
    cwd,
    inRun: run !== undefined,
    temp: run?.scratch ?? process.env.TMPDIR ?? "/tmp",
  });
  const gits = actions.filter((action) => action.is === "git");
  const worst = gits.reduce<GitAction | undefined>(
    (a, b) => (a && CLASSES.indexOf(a.class) >= CLASSES.indexOf(b.class) ? a : b),
    undefined,
  );
  const verdict: Verdict = { class: worst?.class ?? "none", why: worst?.why ?? "it runs no git or gh command" };
  let deny: readonly string[] | undefined;
  let switched: Extract<Action, { is: "switch" }> | undefined;

  for (const action of worst?.class === "forbidden" ? [worst] : actions) {
    let denial: Denial | undefined;
    if (action.is === "git") denial = judgeClass(action, run);
    else if (action.is === "switch") switched = action;
    else if (action.is === "push") denial = await judgePush(action, switched);
    else if (action.is === "question") {
      return {
        ...verdict,
        question: action.text,
        denial: {
          why: "Nobody is here to answer",
          instead: "forge has noted the question for a person. End your turn now.",
        },
      };
    } else if (action.is === "program") {
      deny ??= (run ? run.deny : await setting(cwd, "deny")) ?? DEFAULT_DENY;
      const why = deniedProgram(action.words, deny, run !== undefined);
      const instead = run
        ? "Leave that to the person, and say so in your summary."
        : "Give the person the command, for their own shell.";
      denial = why ? { why, instead } : undefined;
    }
    if (denial) return action.is === "git" ? { ...verdict, denial } : { class: "forbidden", why: denial.why, denial };
  }
  const written = actions.filter((action) => action.is === "write");
  const denial = await (run ? judgeRunWrites(written, run) : judgePersonalWrites(written, cwd));
  return denial ? { class: "forbidden", why: denial.why, denial } : verdict;
}
