// An ACP tool call, in the words that the guard reads.

import { resolve } from "node:path";
import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { ToolEvent } from "../guard/event.ts";
import { unique } from "../rules/lists.ts";
import { oneLine, shellQuote } from "../rules/text.ts";

const textsIn = (...values: unknown[]) => values.filter((value) => typeof value === "string");

/** All of the events have to be allowed. The protocol makes nearly every field optional, and a call that lacks what it takes to judge it is denied. */
export function guardEventsOf(
  { kind, title, rawInput, locations, content }: ToolCallUpdate,
  root: string,
): ToolEvent[] {
  const input: Record<string, unknown> = Object(rawInput);
  const cwd = resolve(root, textsIn(input.cwd, input.workdir, input.directory, input.dir_path)[0] ?? ".");
  if (input.questions) return [{ tool_name: "AskUserQuestion", tool_input: input }];
  if (kind === "read" || kind === "search" || kind === "think") return [{ tool_name: "Read" }];
  if (kind === "execute") {
    // Gemini CLI gives the command only as the title.
    const command = Array.isArray(input.command) ? input.command.map(shellQuote).join(" ") : (input.command ?? title);
    return [{ tool_name: "Bash", tool_input: { command }, cwd }];
  }
  if (kind !== "edit" && kind !== "delete" && kind !== "move")
    return [{ tool_name: `"${oneLine(title ?? kind ?? "", 60)}"` }];
  const paths = unique([
    ...(locations ?? []).map(({ path }) => path),
    ...(content ?? []).flatMap((part) => (part.type === "diff" ? part.path : [])),
    ...textsIn(input.file_path, input.filePath, input.path),
  ]);
  return (paths.length > 0 ? paths : [undefined]).map((file_path) => ({
    tool_name: "Write",
    tool_input: { file_path },
    cwd,
  }));
}
