// Claude Code, fail-closed: nothing is allowed beforehand, and only the guard's "allow" lets a tool run.

import { join } from "node:path";
import { QUESTION_TOOLS, questionIn } from "../guard/event.ts";
import { lines } from "../messages/layout.ts";
import { writeWhole } from "../os/files.ts";
import { jsonLines, oneLine } from "../rules/text.ts";
import type { Adapter, Reply, Transcript } from "./adapter.ts";
import { lacksLogin, login } from "./login/claude.ts";
import { asQuestion, crashed, fromProse, OVERLOAD, resultLines } from "./transcript.ts";

interface Block {
  type: string;
  id?: string;
  tool_use_id?: string;
  name?: string;
  input?: Record<string, unknown>;
  text?: string;
  content?: string | Block[];
}

interface Event {
  type: string;
  subtype?: string;
  /** On an assistant event that stands for a failed request. */
  error?: string;
  message?: {
    content?: string | Block[];
  };
  rate_limit_info?: { status: string; resetsAt?: number };
  is_error?: boolean;
  api_error_status?: number | null;
  result?: string;
  structured_output?: unknown;
  total_cost_usd?: number;
  session_id?: string;
  permission_denials?: { tool_name: string; tool_input?: { file_path?: string; command?: string } }[];
}

const blocksOf = (events: readonly Event[]) =>
  events.flatMap(({ message }) => (Array.isArray(message?.content) ? message.content : []));

function narrate(stdout: string): string[] {
  const blocks = blocksOf(jsonLines<Event>(stdout));
  const replies = new Set(blocks.filter(({ name }) => name === "StructuredOutput").map(({ id }) => id));
  return blocks.flatMap(({ type, id, tool_use_id, name, input = {}, text = "", content = "" }) => {
    if (type === "text") return text.trim().split("\n");
    if (replies.has(id ?? tool_use_id)) return [];
    if (type === "tool_result")
      return resultLines(typeof content === "string" ? content : lines(content.map((block) => block.text ?? "")));
    const subject = oneLine(String(input.command ?? input.pattern ?? input.file_path ?? ""), 400);
    return type === "tool_use" ? `${name === "Bash" ? "$" : name} ${subject}` : [];
  });
}

/** Only the program's own fields are read. The same words inside a tool's result mean nothing. */
function failureOf(events: readonly Event[], result: Event): Reply {
  const detail = oneLine(result.result ?? result.subtype ?? "");
  const error = events.findLast((event) => event.type === "assistant" && event.error)?.error;
  const limit = events.findLast(({ rate_limit_info }) => rate_limit_info?.status === "rejected")?.rate_limit_info;
  if (result.subtype === "error_max_budget_usd") return { is: "budget", detail };
  if (result.subtype === "error_max_structured_output_retries")
    return { is: "malformed", detail: "Its output never matched the schema." };
  if (error === "authentication_failed" || error === "billing_error" || result.api_error_status === 401)
    return { is: "login", detail };
  if (limit || error === "rate_limit" || OVERLOAD.test(`${result.api_error_status} ${detail}`))
    return { is: "limit", detail, resetsAtMs: limit?.resetsAt && limit.resetsAt * 1000 };
  return { is: "environment", detail };
}

function replyOf(transcript: Transcript, events: readonly Event[], result: Event | undefined): Reply {
  // The question tool is not offered, so a call of it reaches no hook and shows only here.
  const asked = blocksOf(events).find(({ type, name = "" }) => type === "tool_use" && QUESTION_TOOLS.has(name));
  if (asked) return asQuestion(questionIn(asked.input));
  if (!result) return crashed(transcript);
  if (result.is_error) return failureOf(events, result);
  return result.structured_output === undefined
    ? fromProse(result.result ?? "")
    : { is: "output", output: result.structured_output };
}

export const claude: Adapter = {
  program: "claude",
  unsafeArgs: /^--(bare|safe-mode|settings|permission-mode|allowed-?tools|(allow-)?dangerously-skip-permissions)\b/i,
  needsAllow: true,
  reportsCost: true,
  takesCap: true,
  asksGuard: true,
  login,
  lacksLogin,
  launch({ agent, request, folder, scratch, hook, usdLeft, resumes, commandMs }) {
    const settings = join(folder, "settings.json");
    const guard = { type: "command", command: hook, timeout: 20, onFailure: "block" };
    writeWhole(
      settings,
      JSON.stringify({ disableAllHooks: false, hooks: { PreToolUse: [{ matcher: "*", hooks: [guard] }] } }),
    );
    const options = {
      "--output-format": "stream-json",
      "--json-schema": JSON.stringify(request.schema),
      "--settings": settings,
      // A project's own settings could switch hooks off. Its CLAUDE.md goes with them, so the prompt carries that.
      "--setting-sources": "",
      "--permission-mode": "dontAsk",
      "--permission-prompts": "none",
      "--tools": request.role === "engineer" ? "Bash,Read,Edit,Write,Grep,Glob" : "Bash,Read,Grep,Glob",
      ...(agent.model && { "--model": agent.model }),
      ...(usdLeft !== undefined && { "--max-budget-usd": Math.max(usdLeft, 0.0001).toFixed(4) }),
      ...(resumes && { "--resume": resumes }),
    };
    const flags = [
      "-p",
      "--verbose",
      "--strict-mcp-config",
      ...(request.role === "engineer" ? [] : ["--no-session-persistence"]),
    ];
    return {
      argv: [agent.run ?? "claude", ...Object.entries(options).flat(), ...flags, ...(agent.args ?? [])],
      input: request.prompt,
      env: {
        // Its memory is shared by all worktrees, and would carry the engineer's words to the reviewer.
        CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
        // So would an @path in the prompt, which it fills in from the worktree.
        CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
        // With a command in the background, its first result would not be its last.
        CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
        BASH_DEFAULT_TIMEOUT_MS: String(commandMs),
        BASH_MAX_TIMEOUT_MS: String(commandMs),
        DISABLE_AUTOUPDATER: "1",
        // It would try hosts that the sandbox refuses.
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        // On macOS it ignores TMPDIR, and would use the folder of the person's own sessions.
        CLAUDE_CODE_TMPDIR: scratch,
      },
    };
  },

  narrate,

  pulse(stdout) {
    const events = jsonLines<Event>(stdout);
    if (events.some(({ type }) => type === "result")) return "finished";
    const blocks = blocksOf(events);
    const answered = new Set(blocks.map(({ tool_use_id }) => tool_use_id));
    return blocks.some(({ type, id }) => type === "tool_use" && !answered.has(id)) ? "in-tool" : "working";
  },

  read(transcript) {
    const events = jsonLines<Event>(transcript.stdout);
    const result = events.findLast(({ type }) => type === "result");
    return {
      reply: replyOf(transcript, events, result),
      usd: result?.total_cost_usd,
      conversation: result?.session_id,
      denied: result?.permission_denials?.map(
        ({ tool_name, tool_input }) => `${tool_name} ${tool_input?.file_path ?? tool_input?.command ?? ""}`,
      ),
    };
  },
};
