// Codex, behind the guard, and inside its own sandbox where forge has none.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { writeWhole } from "../os/files.ts";
import type { AgentConfig } from "../rules/generated/formats.ts";
import { jsonLines, oneLine, parsed } from "../rules/text.ts";
import type { Adapter, Reply, Transcript } from "./adapter.ts";
import { lacksLogin } from "./login/codex.ts";
import { LOGIN_ARGUMENTS } from "./login/login.ts";
import { crashed, fromProse, resultLines, troubleIn } from "./transcript.ts";

interface Event {
  type: string;
  item?: {
    id: string;
    type: string;
    text?: string;
    command?: string;
    aggregated_output?: string;
    changes?: { path: string; kind: string }[];
  };
  thread_id?: string;
  error?: { message: string };
  usage?: { input_tokens: number; cached_input_tokens: number; output_tokens: number };
}

const isEnd = ({ type }: Event) => type === "turn.completed" || type === "turn.failed";

function replyOf(transcript: Transcript, events: readonly Event[], end: Event | undefined): Reply {
  // Without any login it exits before its first event.
  const [noLogin] = /\bNot logged in\b.*/.exec(transcript.stderr) ?? [];
  if (!end) return noLogin ? { is: "login", detail: noLogin } : crashed(transcript);
  if (end.error) return troubleIn(end.error.message);
  const text = events.findLast(({ item }) => item?.type === "agent_message")?.item?.text ?? "";
  const output = parsed(text);
  return output === undefined ? fromProse(text) : { is: "output", output };
}

function narrate(stdout: string): string[] {
  return jsonLines<Event>(stdout).flatMap(({ type, item }) => {
    if (item?.type === "command_execution")
      return type === "item.started"
        ? `$ ${oneLine(item.command ?? "", 400)}`
        : resultLines(item.aggregated_output ?? "");
    if (type !== "item.completed" || !item) return [];
    // The last message is its reply.
    if (item.text) return parsed(item.text) === undefined ? item.text.trim().split("\n") : [];
    return item.changes?.map(({ kind, path }) => `${kind} ${path}`) ?? [];
  });
}

function costOf(
  usage: Event["usage"],
  { input, cached_input = input, output }: NonNullable<AgentConfig["price"]>,
): number | undefined {
  if (!usage || input === undefined || cached_input === undefined || output === undefined) return undefined;
  const fresh = usage.input_tokens - usage.cached_input_tokens;
  return (fresh * input + usage.cached_input_tokens * cached_input + usage.output_tokens * output) / 1e6;
}

export const codex: Adapter = {
  program: "codex",
  unsafeArgs:
    /^(--yolo|--dangerously-bypass-approvals|(--config=|-c)?(features\.)?hooks\b|(features\.)?unified_exec_tty)/,
  reportsCost: false,

  asksGuard: true,
  lacksLogin,
  login: () => ({ folders: [], variables: /^CODEX_ACCESS_TOKEN$/ }),

  launch({ agent, request, folder, root, scratch, hook, sandboxed, resumes }) {
    const writes = request.role === "engineer";
    const schema = join(folder, "schema.json");
    writeWhole(schema, JSON.stringify(request.schema));
    const settings = [
      'approval_policy="never"',
      'web_search="disabled"',
      // Subagents' tokens are missing from the reported usage.
      "agents.enabled=false",
      "check_for_update_on_startup=false",
      "analytics.enabled=false",
      // It would read the worktree's AGENTS.md, which the engineer can change. The prompt has the one from base.
      "project_doc_max_bytes=0",
      "sandbox_workspace_write.exclude_slash_tmp=true",
      // Tests listen on loopback.
      "sandbox_workspace_write.network_access=true",
      `hooks.PreToolUse=[{matcher=".*",hooks=[{type="command",command=${JSON.stringify(hook)},timeout=20,onFailure="block"}]}]`,
    ];
    // Text typed into a terminal session would not reach the hook.
    const disabled = ["unified_exec_tty", "unbounded_connection_retries", "plugins", "apps"];
    const ownSandbox = writes
      ? [
          "workspace-write",
          ...[scratch, join(homedir(), ".cache")].filter(existsSync).flatMap((path) => ["--add-dir", path]),
        ]
      : ["read-only"];
    const sandbox = sandboxed ? ["danger-full-access"] : ownSandbox;
    const argv = [
      [agent.run ?? "codex", "exec", "--json", "--ignore-user-config", "-C", root, "--output-schema", schema],
      writes ? [] : ["--ephemeral"],
      // Without this flag an untrusted hook is skipped, and nothing says so.
      ["--dangerously-bypass-hook-trust", "--sandbox", ...sandbox],
      disabled.flatMap((feature) => ["--disable", feature]),
      settings.flatMap((setting) => ["-c", setting]),
      agent.model ? ["-m", agent.model] : [],
      agent.args ?? [],
      [LOGIN_ARGUMENTS],
      resumes ? ["resume", resumes, "-"] : ["-"],
    ];
    return { argv: argv.flat(), input: request.prompt };
  },

  narrate,

  pulse(stdout) {
    const events = jsonLines<Event>(stdout);
    if (events.some(isEnd)) return "finished";
    const last = events.findLast(({ item }) => item?.type === "command_execution");
    return last?.type === "item.started" ? "in-tool" : "working";
  },

  read(transcript, agent) {
    const events = jsonLines<Event>(transcript.stdout);
    const end = events.findLast(isEnd);
    const conversation = events.find(({ type }) => type === "thread.started")?.thread_id;
    return { reply: replyOf(transcript, events, end), usd: costOf(end?.usage, agent.price ?? {}), conversation };
  },
};
