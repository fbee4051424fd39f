// Judging a call of an agent in a run, where each verdict is noted.
import { appendFileSync, readFileSync } from "node:fs";
import type { ToolEvent } from "./event.ts";
import { judge } from "./judge.ts";
import type { GuardNote, RunPolicy } from "./policy.ts";

/** Any agent of a run can call the guard, and finds its policy in the environment. Anything else in a run may only read. */
export function readPolicy(file = process.env.FORGE_POLICY): RunPolicy | undefined {
  if (file) return JSON.parse(readFileSync(file, "utf8"));
  return process.env.FORGE_RUN
    ? { root: process.cwd(), scratch: "/dev/null", undo: [], log: "/dev/null", sayAllow: false }
    : undefined;
}

export async function judgeAndNote(event: ToolEvent, policy: RunPolicy | undefined) {
  const { denial, question } = await judge(event, policy);
  const note: GuardNote = { tool: event.tool_name, denied: denial?.why, question };
  if (policy) appendFileSync(policy.log, `${JSON.stringify(note)}\n`);
  return { denial, question };
}
