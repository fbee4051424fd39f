// One PreToolUse event in, one verdict out. Whatever goes wrong denies.

import { readSync, writeSync } from "node:fs";
import type { ToolEvent } from "../guard/event.ts";
import { judgeAndNote, readPolicy } from "../guard/noted.ts";
import { codeOf } from "../os/files.ts";
import { LIMITS } from "../rules/limits.ts";
import { messageOf } from "../rules/refusal.ts";
import { plain } from "../rules/text.ts";

const DENIED = 2;

/** Reads the descriptor itself: setting up `process.stdin` would cost a tenth of the call. */
function readEvent(): ToolEvent {
  const bytes = Buffer.allocUnsafe(LIMITS.guardEventBytes);
  let size = 0;
  for (let read = -1; read !== 0 && size < bytes.length; size += Math.max(read, 0)) {
    try {
      read = readSync(0, bytes, size, bytes.length - size, null);
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") throw error;
      read = -1;
    }
  }
  if (size === bytes.length) throw new Error(`the event is larger than ${LIMITS.guardEventBytes / 2 ** 20} MiB`);
  const event = JSON.parse(bytes.toString("utf8", 0, size));
  if (typeof event?.tool_name !== "string") throw new Error("the event names no tool");
  return event;
}

export async function guardCall(policyFile: string | undefined): Promise<number> {
  try {
    const policy = readPolicy(policyFile);
    const { denial } = await judgeAndNote(readEvent(), policy);
    if (denial) writeSync(2, plain(`forge: ${denial.why}. ${denial.instead}\n`));
    else if (policy?.sayAllow)
      writeSync(
        1,
        JSON.stringify({ hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "allow" } }),
      );
    return denial ? DENIED : 0;
  } catch (error) {
    writeSync(2, plain(`forge: the guard failed, so the call is denied: ${messageOf(error)}\n`));
    return DENIED;
  }
}
