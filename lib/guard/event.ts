// From a PreToolUse event of Claude Code or Codex to the actions of its tool call.

import { type Action, forbidden, setOf, staticArg, writes } from "./actions.ts";
import { patchedFiles } from "./patches.ts";
import type { Place } from "./place.ts";
import { shellActions } from "./shell.ts";

export interface ToolEvent {
  tool_name: string;
  tool_input?: Record<string, unknown>;
  cwd?: string;
}

export const QUESTION_TOOLS = setOf(
  "AskUserQuestion request_user_input request_user_input_async send_message_to_user_async",
);
const FILE_TOOLS = setOf("Write Edit MultiEdit NotebookEdit write_file replace");
const SHELL_TOOLS = setOf("Bash Monitor PowerShell shell exec_command run_shell_command");
/** In a run every other tool is denied. `exec` and `wait` are Codex's code mode, whose inner calls come here too. */
const HARMLESS_TOOLS = setOf("Read Grep Glob StructuredOutput TodoWrite update_plan view_image write_stdin exec wait");

/** The words of a question, however the tool nests them. */
export function questionIn(input: unknown): string {
  const { questions, message } = (input ?? {}) as {
    questions?: { question?: string; title?: string }[];
    message?: string;
  };
  const asked = Array.isArray(questions) ? questions.map((one) => one?.question ?? one?.title ?? "").join(" ") : "";
  return String(asked || message || JSON.stringify(input ?? ""));
}

export function actionsOf({ tool_name: tool, tool_input: input = {} }: ToolEvent, place: Place): Action[] {
  const unreadable = [forbidden(`The guard cannot read this call of ${tool}`, "Call it with its usual arguments.")];
  const { command } = input;
  if (tool === "apply_patch") {
    const paths = patchedFiles(String(command));
    return paths.length > 0 ? writes(paths, place.cwd) : unreadable;
  }
  if (FILE_TOOLS.has(tool)) {
    const path = input.file_path ?? input.notebook_path;
    return typeof path === "string" ? writes([staticArg(path)], place.cwd) : unreadable;
  }
  if (SHELL_TOOLS.has(tool)) return typeof command === "string" ? shellActions(command, place) : unreadable;
  if (!place.inRun) return typeof command === "string" ? shellActions(command, place) : [];
  if (QUESTION_TOOLS.has(tool)) return [{ is: "question", text: questionIn(input) }];
  return HARMLESS_TOOLS.has(tool)
    ? []
    : [forbidden(`The tool ${tool} is not available in a run`, "Use the shell and the file tools.")];
}
